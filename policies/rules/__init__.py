"""The simple rules. Each chooses among the nodes that fit, and declines only when none of its own does."""
