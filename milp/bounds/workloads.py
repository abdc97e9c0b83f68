"""The work that each option brings to each station, as linear rows that every plan satisfies.

    load of a row + its offset <= slope x makespan

A row of slope 1 is one station and the requests that arrive from some time on: its offset is the earliest
that any lands there, plus the least time that any then needs to get home. A row of slope 0 is a node's room.
Times are from the scenario's start, in units of the `ceiling`. docs/makespan.md has the proofs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from milp.standing import Standing
from scenarios.model import UNPLACED, Bools, Floats, Ints, Requests, Topology
from scenarios.simulation.ledger import room

ROW = np.dtype([("station", "i8"), ("level", "i8"), ("slope", "f8"), ("offset", "f8"), ("spread", "f8")])
"""`level` 0 has all of a station's requests. `spread` is how far their heads and their tails differ."""

_NEXT_LEVEL = 1.5  # each level has this many times fewer requests than the one before
_MOST_CROSSINGS = 1_000_000  # beyond so many, the links get no rows
_Visits = tuple[Ints, Ints, Floats, Floats, Floats]
"""Each visit's option, station, head (the earliest landing), seconds of the whole station, and tail."""


@dataclass(frozen=True, eq=False)
class Workloads:
    """It holds for plans whose makespan is from `floor` to `ceiling`. Its options are in order of turn."""

    floor: float
    ceiling: float  # in seconds
    turn: Ints
    node: Ints
    lapses: Floats  # under a lower ceiling than this, the option would be ruled out or could not be dropped
    value: Floats  # the least that it adds to the objective's other terms, over the weight of makespan
    loads: sparse.csr_array  # rows x options
    rows: np.ndarray  # ROW records
    of_nodes: Bools  # the rows that are a node's whole load
    scarce: bool  # whether any node might run out of room
    turns: int  # in the scenario

    @classmethod
    def of(cls, standing: Standing, among: Bools, ceiling: float, since: float = 0) -> "Workloads":
        """For some turns that have all their options. One level begins `since` the start."""
        topology, options, everyone = standing.topology, standing.options, standing.requests
        turn, arrival = options.turns, everyone.arrival[everyone.order] - standing.start
        end = arrival[turn] + options.table["time"]
        kept = among[turn] & (end <= ceiling + rounding(standing, ceiling))
        turn, end, table = turn[kept], end[kept], options.table[kept]
        requests, node = everyone.take(everyone.order[turn]), table["node"]
        # One whose deadline is below the ceiling may be dropped, and need then do no work.
        deadline = arrival[turn] + requests.deadline
        spared = topology.conditions.drops & (deadline <= ceiling + rounding(standing, ceiling))

        visits = zip(*_visits(topology, requests, node, arrival[turn]), strict=True)
        option, station, head, seconds, tail = map(np.concatenate, visits)
        ranks = _NEXT_LEVEL ** -np.arange(np.log(among.sum()) / np.log(_NEXT_LEVEL) + 1) * among.sum()
        starts = np.unique(np.append(arrival[among][-np.maximum(ranks.astype(int), 1)], since))
        starts = starts[starts >= arrival[among][0]]
        # A visit is in the rows of all the levels that begin by its request's arrival.
        counts = ~spared[option] & (seconds > 0)
        depth = np.searchsorted(starts, arrival[turn[option]], side="right") * counts
        visit = np.repeat(np.arange(len(option)), depth)
        level = np.arange(len(visit)) - np.repeat(depth.cumsum() - depth, depth)
        keys, row = np.unique(level * topology.station_count + station[visit], return_inverse=True)
        rows = np.zeros(len(keys), ROW)
        (rows["level"], rows["station"]), rows["slope"] = np.divmod(keys, topology.station_count), 1
        for times in (head[visit] / ceiling, tail[visit] / ceiling):
            least, most = np.full(len(rows), np.inf), np.zeros(len(rows))
            np.minimum.at(least, row, times)
            np.maximum.at(most, row, times)
            rows["offset"] += least
            rows["spread"] += most - least
        work = sparse.csr_array((seconds[visit] / ceiling, (row, option[visit])), (len(rows), len(turn)))

        demand = requests.demand(topology)
        to_the_end = everyone.release[everyone.order[turn]] == len(everyone)
        held, limits = _room(topology, demand * to_the_end, node)
        rows = np.concatenate([rows, limits])
        return cls(
            min(standing.makespan_bound / ceiling, 1),
            ceiling,
            turn,
            node,
            np.where(spared, deadline, end) / ceiling,
            table["least"] / (standing.count * standing.weights.makespan * ceiling),
            sparse.vstack([work, held], "csr"),
            rows,
            (rows["slope"] > 0) & (rows["level"] == 0) & (rows["station"] < len(topology)),
            len(_room(topology, demand, node)[1]) > 0,
            len(everyone),
        )

    @cached_property
    def first(self) -> Ints:
        """Per request, its first option."""
        return np.flatnonzero(np.diff(self.turn, prepend=-1))

    @cached_property
    def request(self) -> Ints:
        """Per option, its request's place among those here."""
        return np.searchsorted(self.first, np.arange(len(self.turn)), side="right") - 1

    @cached_property
    def offsets(self) -> Floats:
        """Cut to the floor, so that a row also holds for a plan that leaves it empty."""
        return np.minimum(self.rows["offset"], self.floor)

    def cheapest(self, costs: Floats) -> Ints:
        """Per request, its first option of least cost."""
        least = np.flatnonzero(costs == np.minimum.reduceat(costs, self.first)[self.request])
        return least[np.diff(self.request[least], prepend=-1) > 0]

    def options_of(self, plan: Ints) -> Ints:
        """Per request, the option that a plan by turn takes. Its makespan must be within the ceiling."""
        return self.cheapest((plan[self.turn] != self.node).astype(float))

    def plan_of(self, chosen: Ints) -> Ints:
        plan = np.full(self.turns, UNPLACED)
        plan[self.turn[chosen]] = self.node[chosen]
        return plan


def rounding(standing: Standing, makespan: float) -> float:
    """More than the clock's sums can be out by, in seconds."""
    return 4 * (standing.count + 10) * float(np.spacing(abs(standing.start) + makespan))


def _visits(topology: Topology, requests: Requests, node: Ints, arrival: Floats) -> Iterator[_Visits]:
    """`requests` has a row for each option."""
    path, every = (requests.gateway, node), np.arange(len(node))
    running = requests.length * topology.slowdown[requests.kind, node] / topology.mips[node]
    head = arrival + topology.latency[path] + requests.input_size / topology.throughput[path]
    tail = topology.latency[path] + requests.response_size / topology.throughput[path]
    yield every, node, head, running / topology.cores[node], tail
    links, routes = topology.links, topology.routes
    if not (links and routes) or (hops := routes.hops[path]).sum() > _MOST_CROSSINGS:
        return
    end, out, home = head + running + tail, arrival.copy(), np.zeros(len(node))
    for hop in range(hops.max()):
        on = every[hops > hop]
        channel = routes.channels[routes.first[path][on] + hop]
        latency, bandwidth = links.latency[channel // 2], links.bandwidth[channel // 2]
        there, back = requests.input_size[on] / bandwidth, requests.response_size[on] / bandwidth
        yield on, len(topology) + channel, out[on], there, end[on] - out[on] - there
        out[on] += there + latency
        home[on] += back + latency
        yield on, len(topology) + (channel ^ 1), end[on] - home[on], back, home[on] - back


def _room(topology: Topology, demand: Floats, node: Ints) -> tuple[sparse.csr_array, np.ndarray]:
    """Eqs. 2-3 for demands held at once, where they can bind: shares of a node's room sum to 1 at most."""
    most, (resource, option) = room(topology.capacity), demand.nonzero()
    shares = demand[resource, option] / most[resource, node[option]]
    row = resource * len(topology) + node[option]
    held = sparse.csr_array((shares, (row, option)), (most.size, len(node)))
    binding = np.flatnonzero(held.sum(axis=1) > 1)
    rows = np.zeros(len(binding), ROW)
    rows["station"], rows["offset"] = binding % len(topology), -1
    return held[binding], rows
