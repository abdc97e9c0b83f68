"""Policies that see every request in advance."""
