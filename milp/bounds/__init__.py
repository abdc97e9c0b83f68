"""What no plan can beat: prices on capacity, and the bracket that they give."""
