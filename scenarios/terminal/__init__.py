"""What `fogbridge` and `python -m milp.solve` share: arguments, and standard streams."""
