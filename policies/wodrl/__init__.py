"""WODRL (Bhargavi, Sathish Babu and Subramanya, 2021), its first level alone, and the paper's comparison."""

from policies.wodrl.learners import WODRL, DoubleQ, ExpectedSarsa

__all__ = ["WODRL", "DoubleQ", "ExpectedSarsa"]
