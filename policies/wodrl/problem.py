"""What the learners need to know of an objective."""

from typing import ClassVar, NamedTuple, Protocol

from numba import njit

from policies.rollout import Rollout
from policies.wodrl.tables import Lesson
from scenarios.model import UNPLACED, Floats, Ints, Requests, Topology
from scenarios.view import Nodes, Request


class Plays(NamedTuple):
    """What each whale of a population made of the same requests."""

    plans: Ints  # whales x requests, in the order of decision
    totals: Floats  # per whale, the objective summed over the requests


class Placer(Protocol):
    def __call__(self, request: Request, nodes: Nodes, /) -> int:
        """A node's index, or `UNPLACED`."""


class Problem(Protocol):
    """One objective on one topology. A policy is a `table` and a `whale`; zeros give the untrained one."""

    dimensions: ClassVar[int]
    """The length of a whale."""

    cells: int
    """The length of a table."""

    layout: Ints
    """What a table assumes of the topology."""

    def __init__(self, topology: Topology, expected: Requests) -> None:
        """Take the units, and what else a policy may know in advance, from requests like the coming ones."""

    def misfit(self, layout: Ints) -> str | None:
        """Why a table that was learnt under `layout` is of no use here, if it is not."""

    def practise(self, requests: Requests, tables: Floats, lesson: Lesson, draws: Floats) -> None:
        """Play one episode and learn from each step. `draws` is uniform, requests x (explore, node, coin)."""

    def play(self, requests: Requests, table: Floats, whales: Floats) -> Plays:
        """Play the requests once for each whale, all in one compiled call."""

    def placer(self, table: Floats, whale: Floats) -> Placer:
        """The same policy for one real run."""


@njit(cache=True)
def reopened(unused: Rollout, plan: Ints) -> Rollout:
    """A ledger of its own for one whale, which books into `plan`."""
    plan.fill(UNPLACED)
    return Rollout(unused.rows, plan, unused.cpu_room.copy(), unused.memory_room.copy(), *unused[4:])
