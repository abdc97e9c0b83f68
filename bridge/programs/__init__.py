"""Placing the modules of a user's own iFogSim application by a Python policy."""
