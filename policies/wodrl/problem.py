"""What the learners need to know of an objective."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple, Self

import numpy as np

from policies.interface import Task
from policies.learning.placing import Placer
from policies.wodrl.tables import Schedule
from scenarios.model import Floats, Ints, Requests, Topology


class Plays(NamedTuple):
    """What each whale of a population made of the same requests."""

    plans: Ints  # whales x requests, in the order of decision
    totals: Floats  # per whale, the objective summed over the requests


class Problem(ABC):
    """One objective on one topology. A policy is a `table` and a `whale`; zeros give the untrained one."""

    work: ClassVar[float]  # requests x (nodes + overhead) that evaluate one whale in one round
    overhead: ClassVar[int]  # the fixed work of playing a request, in nodes
    practice: ClassVar[float]  # how many times that work a round of level one plays
    dimensions: int  # the length of a whale
    cells: int  # the length of a table
    layout: Ints  # what a table assumes of the topology

    @abstractmethod
    def __init__(self, topology: Topology, expected: Requests, horizon: int | None) -> None:
        """Get ready for runs of `horizon` requests like the `expected` ones, which set the units."""

    def given(self, rule: Floats | None, belief: Floats | None) -> Self:
        """The same problem, with the knobs of the rule to correct, and an estimate of a hidden `slowdown`."""
        return self

    def misfit(self, layout: Ints) -> str | None:
        """Why a table that was learnt under `layout` is of no use here, if it is not."""
        return None

    def carried_over(self, task: Task, table: Floats, layout: Ints) -> Floats:
        """What to act on here, of a table that was learnt under `layout`."""
        return table

    @abstractmethod
    def placer(self, table: Floats, whale: Floats) -> Placer:
        """The policy for one real run. With steady demand it decides as `play` does."""

    @abstractmethod
    def play(self, requests: Requests, table: Floats, whales: Floats) -> Plays:
        """Play the requests once for each whale."""

    @abstractmethod
    def learn_from(
        self, requests: Requests, tables: Floats, schedule: Schedule, rng: np.random.Generator
    ) -> None:
        """Play the requests by the tables as they are now, and update them."""


def other_tiers(whale: Floats, dimensions: int) -> str | None:
    """Why a whale is of no use to a problem of so many `dimensions`, if it is not."""
    return None if len(whale) == dimensions else "it has weights for each tier, and the tiers differ"
