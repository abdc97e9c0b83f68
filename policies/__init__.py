"""Placement policies: the interface, the simple rules, the learners and the RL environments."""
