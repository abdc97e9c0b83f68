"""What happens to the requests: the ledger, the clock, the stepper that joins them, and the metrics."""
