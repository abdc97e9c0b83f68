"""A bound from a reward for each request, which knows how a single core serves its queue.

Eq. 4 is relaxed: each node takes whichever requests earn it most, their rewards less what they add to the
objective. It finds them in order of landing. A *label* stands for a set taken so far: its profit, and the
work that it leaves. This needs landing times that no plan changes, so paths, and no dropping.
"""

import numpy as np

from milp.bounds.multipliers import Relaxation
from milp.rounds import Round
from milp.standing import Standing
from scenarios.model import Floats, Ints
from scenarios.model.tables import QUEUES
from scenarios.simulation.jit import outer_kernel, subroutine
from scenarios.simulation.timing import INSTANT

OFFER = np.dtype([("turn", "i8"), *((name, "f8") for name in ("landing", "service", "alone", "slack"))])

_STEP = 2.0
_FEWEST, _MOST = 12, 32  # labels, in the first round and in the last
_JOBS = 4  # a label keeps the work of so many; to forget the smallest only lowers the bound
_PROFIT, _TRAIL, _WIDTH = _JOBS, _JOBS + 1, _JOBS + 2
"""A label is a row: the seconds of work left of each job, largest first; its profit; and its last choice."""


class Labels(Relaxation):
    def __init__(self, standing: Standing, excess: float, rewards: Floats) -> None:
        """`excess` is as for `Passages`, whose payments are good `rewards` to start from."""
        self._standing, topology, options = standing, standing.topology, standing.options
        asked, node = standing.requests.take(standing.requests.order[options.turns]), options.table["node"]
        offers = np.zeros(len(node), OFFER)
        path = asked.gateway, node
        way_out = topology.latency[path] + asked.input_size / topology.bandwidth[path]
        offers["turn"], offers["alone"] = options.turns, options.table["alone"]
        offers["landing"] = asked.arrival + way_out
        offers["service"] = asked.length * topology.slowdown[asked.kind, node] / topology.mips[node]
        offers["slack"] = asked.deadline - options.table["time"] + INSTANT
        self._offers = offers[np.lexsort((offers["turn"], offers["landing"], node))]
        self._first = np.cumsum(np.append(0, np.bincount(node, minlength=len(topology))))
        # The order of two landings at one instant may hang on rounding, so such a queue is left out.
        landing, turn = self._offers["landing"], self._offers["turn"]
        unsure = (np.diff(landing) < 2 * INSTANT) & (np.diff(turn) < 0) & (np.diff(np.sort(node)) == 0)
        self._fifo = topology.queue == QUEUES.index("fifo")
        has_ties = np.isin(np.arange(len(topology)), np.sort(node)[1:][unsure])
        self._queues = (topology.cores == 1) & ~(self._fifo & has_ties)
        least = options.smallest("alone")
        share = np.where(standing.admitted, 0.5 + 0.5 * least / max(least.sum() / standing.count, 1e-300), 0)
        super().__init__(rewards, _STEP * excess * share, least, np.where(standing.admitted, options.rest, 0))

    @staticmethod
    def applies_to(standing: Standing) -> bool:
        topology = standing.topology
        landings_stay = not (topology.links or topology.drops_any(standing.requests))
        return landings_stay and bool((topology.cores == 1).any())

    def evaluate(self, multipliers: Floats, slope: Floats, stretch: Round) -> tuple[float, float]:
        weights, refund, most = self._standing.weights, 0.0, min(_FEWEST + 4 * stretch.number, _MOST)
        labels = np.empty((2, 2 * most, _WIDTH))
        trail = np.empty((np.diff(self._first).max() * most + 1, 2), np.int64)
        slope[:] = 1
        for node in np.flatnonzero(np.diff(self._first)).tolist():
            if stretch.budget.spent:
                return 0.0, 0.0
            offers, queues = self._offers[self._first[node] : self._first[node + 1]], self._queues[node]
            rates = weights.response_time * queues, weights.late * queues
            profit, steps = _most_profit(offers, multipliers, self._fifo[node], *rates, labels, trail, slope)
            refund, stretch.done = refund + profit, stretch.done + 20 + steps / 56
        stretch.done += 150
        return float(multipliers.sum()), refund


@outer_kernel
def _most_profit(
    offers: np.ndarray,
    rewards: Floats,
    fifo: bool,
    per_second: float,
    late: float,
    labels: Floats,
    trail: Ints,
    slope: Floats,
) -> tuple[float, int]:
    """A bound on what one node can earn, and the steps taken. Each one it takes lowers `slope`."""
    kept, fresh, most = labels[0], labels[1], labels.shape[1] // 2
    kept[0, :], kept[0, _TRAIL] = 0.0, -1
    count, choices, now, steps = 1, 0, 0.0, len(offers) // 8
    for offer in offers:
        gain = rewards[offer.turn] - offer.alone
        if gain <= 0:
            continue
        total = count
        for label in range(count):
            _drain(kept[label], max(offer.landing - now, 0.0))
            for entry in range(_WIDTH):
                fresh[label, entry] = kept[label, entry]
            if fifo:  # it waits for all the work that is left
                harm = per_second * kept[label, 0] + late * (0 <= offer.slack < kept[label, 0] - INSTANT)
            else:  # it and each other job delay one another by the shorter one's work
                harm = 0.0
                for job in range(_JOBS):
                    harm += 2 * per_second * min(offer.service, kept[label, job])
            if gain > harm:
                _extend(kept[label], fresh[total], offer.service * (per_second + late > 0), fifo)
                fresh[total, _PROFIT], fresh[total, _TRAIL] = kept[label, _PROFIT] + gain - harm, choices
                trail[choices, 0], trail[choices, 1] = offer.turn, int(kept[label, _TRAIL])
                total, choices = total + 1, choices + 1
        count, now = _keep_best(fresh, total, kept, most), offer.landing
        steps += total * (4 + count // 3)
    choice = int(kept[0, _TRAIL])
    while choice >= 0:
        slope[trail[choice, 0]] -= 1
        choice = trail[choice, 1]
    return kept[0, _PROFIT], steps


@subroutine
def _drain(label: Floats, seconds: float) -> None:
    """Share the core for a while."""
    served = 0.0  # to each job that is still there
    for job in range(_JOBS - 1, -1, -1):
        more = min(label[job] - served, seconds / (job + 1))
        served, seconds = served + more, seconds - more * (job + 1)
        if label[job] > served:
            break
    for job in range(_JOBS):
        label[job] = max(label[job] - served, 0.0)


@subroutine
def _extend(label: Floats, longer: Floats, service: float, fifo: bool) -> None:
    """Add a job. In a queue, only the total work matters."""
    for job in range(_JOBS):
        if fifo:
            longer[job] = 0.0 if job else label[0] + service
        else:
            longer[job], service = max(label[job], service), min(label[job], service)


@subroutine
def _keep_best(fresh: Floats, total: int, kept: Floats, most: int) -> int:
    """Keep, by falling profit, the labels that no richer one beats on work. Merge them down to `most`."""
    count = 0
    for _ in range(total):
        best = 0
        for label in range(1, total):
            if fresh[label, _PROFIT] > fresh[best, _PROFIT]:
                best = label
        for other in range(count - 1, -1, -1):
            no_more_work = True
            for job in range(_JOBS):
                no_more_work &= kept[other, job] <= fresh[best, job]
            if no_more_work:
                break
        else:
            for entry in range(_WIDTH):
                kept[count, entry] = fresh[best, entry]
            count += 1
        fresh[best, _PROFIT] = -np.inf
    for size in range(count, most, -1):
        _merge_nearest(kept, size)
    return min(count, most)


@subroutine
def _merge_nearest(kept: Floats, count: int) -> None:
    """The two labels that are nearest in profit become one, with the greater profit and the lesser work."""
    first, least = 0, np.inf
    for label in range(count - 1):
        apart = kept[label, _PROFIT] - kept[label + 1, _PROFIT]
        if apart < least:
            first, least = label, apart
    for job in range(_JOBS):
        kept[first, job] = min(kept[first, job], kept[first + 1, job])
    for label in range(first + 1, count - 1):
        for entry in range(_WIDTH):
            kept[label, entry] = kept[label + 1, entry]
