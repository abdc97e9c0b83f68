"""Eqs. 1-5 of the FDQN paper: the optimum, bounds on it, and each policy's distance from it."""
