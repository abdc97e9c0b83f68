"""The settings of `double-q`, `expected-sarsa` and `wodrl`. None of them has a unit."""

from typing import Literal

from pydantic import Field

from scenarios.files.validation import Block


class TableSettings(Block):
    rounds: int = Field(20, ge=0)
    """Rounds of training. With 0 the policy runs untrained."""

    start: Literal["tuned", "greedy"] = "tuned"
    """On a timed objective, the rule that the table corrects."""

    effort: float = Field(1.0, gt=0, le=100)
    """Scales how many requests are played in each round."""

    exploration: float = Field(0.01, ge=0, le=1)
    """Epsilon in the first round: the chance of taking a random node that fits. It falls linearly."""

    discount: float = Field(0.97, ge=0, lt=1)
    """Gamma, on `cost`. A trial spans the future itself."""

    patience: float = Field(5.0, gt=0)
    """A cell's learning rate is 1 / (1 + visits x (1 - gamma) / patience)."""

    admission_weight: float = Field(20.0, ge=0)
    """In the score, admitting 1% more of the requests is worth this many percent of the objective."""


class WhaleSettings(TableSettings):
    rounds: int = Field(40, ge=0)
    """Rounds of training: the first half for the tables, the rest for the whales. 0 leaves it untrained."""

    whales: int = Field(16, ge=2, le=1000)
    """The size of the population."""
