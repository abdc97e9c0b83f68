"""Where a scenario's tables come from: rows and files, generators, and traces."""
