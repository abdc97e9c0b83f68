"""What an RL agent sees. Our two vectors are free of units, and between 0 and 1."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from policies.envs.actions import Actions
from policies.envs.scales import fill_merit, fill_shares
from scenarios.errors import InputError
from scenarios.model import Bools, Floats, Ints, Topology
from scenarios.model.tables import ANY, TIERS
from scenarios.request import Request
from scenarios.simulation.jit import inner_kernel
from scenarios.simulation.ledger import share
from scenarios.view import Nodes

Vector = NDArray[np.float32]


class _Blocks:
    """Blocks with an entry for each action's node, and then a few entries about the request."""

    def __init__(self, topology: Topology, actions: Actions, blocks: int, tail: int) -> None:
        self._actions, self._blocks = actions, blocks + 2 * len(topology.resources)
        # What an amount is divided by to give its share. A share of no limit, or of nothing, is 0.
        self._whole = np.where(share(topology.capacity, topology.capacity), topology.capacity, np.inf)
        # Where actions are not node numbers, one more block says which node each is.
        self._numbers = np.arange(1, len(topology) + 1) / len(topology)
        self._tail = (self._blocks + (not actions.in_table_order)) * actions.width
        self.size = self._tail + tail

    def __call__(self, request: Request, nodes: Nodes) -> Vector:
        vector, width = np.zeros(self.size, np.float32), self._actions.width
        blocks = vector[: self._tail].reshape(-1, width)
        if self._actions.in_table_order:
            self._fill(blocks, vector[self._tail :], request, nodes)
        else:
            self._fill(
                by_node := np.empty((self._blocks, len(nodes)), np.float32),
                vector[self._tail :],
                request,
                nodes,
            )
            offered = self._actions.offered(request, nodes)
            blocks[:-1, : len(offered)], blocks[-1, : len(offered)] = (
                by_node[:, offered],
                self._numbers[offered],
            )
        return vector

    def _fill(self, blocks: Vector, tail: Vector, request: Request, nodes: Nodes) -> None:
        raise NotImplementedError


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

    def _fill(self, blocks: Vector, tail: Vector, request: Request, nodes: Nodes) -> None:
        estimates = nodes.eligible, nodes.cost, nodes.response_time
        _fill_basic(blocks, nodes.fits, *estimates, nodes.running, nodes.free, request.demand, self._whole)
        tail[:] = self._tiers[request.tier_index]


@inner_kernel
def _fill_basic(
    blocks: Vector,
    fits: Bools,
    eligible: Bools,
    cost: Floats,
    time: Floats,
    running: Ints,
    free: Floats,
    demand: tuple[float, ...],
    whole: Floats,
) -> None:
    fill_merit(blocks[1], cost, eligible)
    fill_merit(blocks[2], time, eligible)
    fill_shares(blocks[3:], free, demand, whole)
    for node in range(len(fits)):
        blocks[0, node], blocks[-1, node] = fits[node], running[node] / (running[node] + 1)


class Full(_Blocks):
    """An estimate of each term of any objective. A node that the request may not go to has zeros."""

    def __init__(self, topology: Topology, actions: Actions) -> None:
        super().__init__(topology, actions, 11, len(topology.kinds))
        # Kinds are numbered by first mention, which another seed may change; their names' order stays.
        self._kinds = np.argsort(np.argsort(topology.kinds))

    def _fill(self, blocks: Vector, tail: Vector, request: Request, nodes: Nodes) -> None:
        eligible, time = nodes.eligible, nodes.expected_time
        blocks[0], blocks[1] = nodes.fits, nodes.local
        estimates = nodes.objective, nodes.cost, time, nodes.energy, nodes.device_energy
        for block, estimate in zip(blocks[2:7], estimates, strict=True):
            fill_merit(block, estimate, eligible)
        blocks[7] = nodes.late
        blocks[8] = _against(time, request.deadline)
        blocks[9] = _against(nodes.running, nodes.cores)
        # How long the request would keep others from a core, against the least time that it can take.
        service = request.length * nodes.slowdown / nodes.mips
        blocks[10] = _against(service, time.min(where=eligible, initial=np.inf))
        fill_shares(blocks[11:], nodes.free, request.demand, self._whole)
        blocks *= eligible
        tail[self._kinds[request.kind_index]] = 1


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
