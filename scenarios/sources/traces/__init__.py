"""Public traces and any other CSV, streamed and sampled."""
