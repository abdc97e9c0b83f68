"""One policy on one scenario: its description, its snapshot, the process that runs it, and its record."""
