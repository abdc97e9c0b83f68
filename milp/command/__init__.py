"""What `python -m milp.solve` does, prints and exports."""
