"""Federated deep Q-networks: `PaperFDQN` as published, and `FDQN`, built to come near the optimum."""

from policies.fdqn.federation import Reports
from policies.fdqn.paper import PaperFDQN
from policies.fdqn.strong import FDQN

__all__ = ["FDQN", "PaperFDQN", "Reports"]
