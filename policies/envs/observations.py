"""What an RL agent sees. Our two vectors are free of units, and between 0 and 1."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from policies.envs.actions import Actions
from scenarios.errors import InputError
from scenarios.model import Floats, Topology
from scenarios.model.objective import merit
from scenarios.model.tables import ANY, TIERS
from scenarios.request import Request
from scenarios.simulation.ledger import share
from scenarios.view import Nodes

Vector = NDArray[np.float32]


class _Blocks:
    """Blocks with an entry for each action's node, and then a few entries about the request."""

    def __init__(self, topology: Topology, actions: Actions, blocks: int, tail: int) -> None:
        self._actions, self._resources = actions, len(topology.resources)
        self._blocks = blocks + 2 * self._resources
        # What an amount is divided by to give its share. A share of no limit, or of nothing, is 0.
        self._whole = np.where(share(topology.capacity, topology.capacity), topology.capacity, np.inf)
        # Where actions are not node numbers, one more block says which node each is.
        self._numbers = np.arange(1, len(topology) + 1) / len(topology)
        self.size = (self._blocks + (not actions.in_table_order)) * actions.width + tail

    def _fill_shares(self, rows: Vector, request: Request, nodes: Nodes) -> None:
        """Each resource's free share, and then the share of each that the request needs."""
        rows[: self._resources] = nodes.free / self._whole
        rows[self._resources :] = np.array(request.demand)[:, None] / self._whole

    def _vector(self, blocks: Vector, request: Request, nodes: Nodes) -> Vector:
        """The blocks in the order of the actions, with the tail still zero."""
        vector, width = np.zeros(self.size, np.float32), self._actions.width
        if self._actions.in_table_order:
            np.minimum(blocks.ravel(), 1, out=vector[: blocks.size])
        else:
            offered = self._actions.offered(request, nodes)
            rows = vector[: (self._blocks + 1) * width].reshape(-1, width)[:, : len(offered)]
            rows[:-1], rows[-1] = np.minimum(blocks[:, offered], 1), self._numbers[offered]
        return vector


class Basic(_Blocks):
    """Room, cost and response time, for scenarios like the FDQN and WODRL papers'."""

    def __init__(self, topology: Topology, actions: Actions) -> None:
        super().__init__(topology, actions, 4, len(TIERS))
        # tiers x TIERS. A request that names none, where all nodes have the same, has that one.
        self._tiers = topology.covers[:, : len(TIERS)].copy()
        self._tiers[len(TIERS) :] &= np.isin(range(len(TIERS)), topology.tier)

    @staticmethod
    def suits(topology: Topology) -> bool:
        """Whether the scenario has nothing that matters to a decision and that this vector leaves out."""
        one_tier = len(set(topology.tier)) == 1
        return (
            topology.conditions.objective.of_the_papers
            and topology.tiers in (TIERS, (*TIERS, ANY) if one_tier else TIERS)
            and not (topology.links or topology.conditions.drops or topology.kinds[1:])
            and not any(map(topology.uses, ("cores", "queue", "gpu")))
        )

    def __call__(self, request: Request, nodes: Nodes) -> Vector:
        blocks, eligible, running = (
            np.empty((self._blocks, len(nodes)), np.float32),
            nodes.eligible,
            nodes.running,
        )
        blocks[0] = nodes.fits
        blocks[1] = merit(nodes.cost, eligible)
        blocks[2] = merit(nodes.response_time, eligible)
        self._fill_shares(blocks[3:-1], request, nodes)
        blocks[-1] = running / (running + 1)
        vector = self._vector(blocks, request, nodes)
        vector[-len(TIERS) :] = self._tiers[request.tier_index]
        return vector


class Full(_Blocks):
    """An estimate of each term of any objective. A node that the request may not go to has zeros."""

    def __init__(self, topology: Topology, actions: Actions) -> None:
        super().__init__(topology, actions, 11, len(topology.kinds))
        # Kinds are numbered by first mention, which another seed may change; their names' order stays.
        self._kinds = np.argsort(np.argsort(topology.kinds)) - len(topology.kinds)

    def __call__(self, request: Request, nodes: Nodes) -> Vector:
        blocks, eligible, time = (
            np.empty((self._blocks, len(nodes)), np.float32),
            nodes.eligible,
            nodes.expected_time,
        )
        blocks[0], blocks[1] = nodes.fits, nodes.local
        for row, estimate in enumerate(
            (nodes.objective, nodes.cost, time, nodes.energy, nodes.device_energy), 2
        ):
            blocks[row] = merit(estimate, eligible)
        blocks[7] = nodes.late
        blocks[8] = _against(time, request.deadline)
        blocks[9] = _against(nodes.running, nodes.cores)
        # How long the request would keep others from a core, against the least time that it can take.
        service = request.length * nodes.slowdown / nodes.mips
        blocks[10] = _against(service, time.min(where=eligible, initial=np.inf))
        self._fill_shares(blocks[11:], request, nodes)
        vector = self._vector(blocks * eligible, request, nodes)
        vector[self._kinds[request.kind_index]] = 1
        return vector


VECTORS: dict[str, type[Basic | Full]] = {"basic": Basic, "full": Full}


def _against(amount: Any, measure: Any) -> Floats:
    """amount / (amount + measure): a half where they are equal, and 0 where the amount is."""
    return amount / np.maximum(amount + measure, np.finfo(float).tiny)


def conformed(value: Any, space: Any = None) -> Any:
    """What a user's function gave, as new arrays of the space's types; with no space, of float32."""
    if isinstance(value, Mapping):
        return {key: conformed(each, None if space is None else space[key]) for key, each in value.items()}
    if space is not None and not space.shape:  # such as `Discrete` or `Tuple`
        return value
    try:
        with np.errstate(over="ignore"):
            array = np.array(value, np.float32 if space is None else space.dtype, ndmin=1)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"observation: expected an array of numbers, or a dictionary of them: {error}"
        ) from None
    if space is not None and array.shape != space.shape:
        raise InputError(f"observation: has shape {array.shape}, but its space has {space.shape}")
    if not np.isfinite(array).all():
        raise InputError(
            f"observation: entry {np.isfinite(array).argmin()} is not a finite number. A request with no "
            "deadline or duration, and a node with no limit, have infinite ones; clip them"
        )
    return array
