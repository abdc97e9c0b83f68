"""Prices on capacity: those that adapt during a run, and those of the LP."""
