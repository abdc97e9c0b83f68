"""Eqs. 1-5 for the modules of applications on a tree of devices, with the routing of their tuples."""
