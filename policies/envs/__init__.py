"""Placement as a reinforcement-learning environment. `single` needs Gymnasium, and `multi` PettingZoo too."""
