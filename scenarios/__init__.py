"""A scenario and what happens in it: tables, the ledger, the builtin engine and the metrics."""
