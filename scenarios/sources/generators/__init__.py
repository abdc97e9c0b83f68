"""Tables drawn from a few numbers and a seed."""
