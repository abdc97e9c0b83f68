"""A bound from prices on each station's time. It holds for every queue, for links, and with dropping.

Each request takes the node and the delay that are cheapest for it, whatever the others do. At each station it
buys the cheapest moments between its earliest landing and its delayed leaving. All time for sale is refunded.
"""

import numpy as np

from milp.bounds.multipliers import Relaxation
from milp.options import Options
from milp.rounds import Round
from milp.standing import Standing
from scenarios.model import Floats
from scenarios.model.objective import Weights
from scenarios.simulation.clock import Clock, route, stop
from scenarios.simulation.jit import outer_kernel, subroutine
from scenarios.simulation.timing import INSTANT

GRID = np.dtype([("first", "i8"), ("count", "i8"), ("step", "f8")])
"""A station's time from the first arrival is `count` cells of `step` seconds, priced from index `first`."""

VISIT = np.dtype(
    [(name, "i8") for name in ("first", "count", "front", "dearest")]
    + [(name, "f8") for name in ("step", "edge")]
)
"""A request at a station. Its cells start at price `first`. It buys in `front` for `edge` seconds more."""

_CELLS_A_REQUEST = 40
_MOST_STEPS = 200  # in following one delay; what lies beyond is taken to be free
_TURNS_A_CALL = 20_000


class Passages(Relaxation):
    def __init__(self, standing: Standing, excess: float) -> None:
        """`excess` is how far a typical request is above its least value, in a good plan."""
        self._standing, options = standing, standing.options
        self._clock = clock = Clock.of(standing.topology, standing.requests)
        work, visits = np.zeros((2, len(clock.stations)))
        _survey(clock, options, work, visits)
        typical = options.smallest("time").sum() / standing.count
        span = np.ptp(clock.rows["arrival"]) + max(
            4 * typical,
            (work / clock.stations["cores"]).sum()
            / max(np.count_nonzero(work), 1)
            * (not np.ptp(clock.rows["arrival"])),
        )
        service = work / np.maximum(visits, 1)
        # Cells are a fraction of a service. A station that is hardly used is not priced.
        step = np.maximum(service / 3, typical / 16)
        count = np.where(
            work > 0.01 * span * clock.stations["cores"], np.ceil(span / np.maximum(step, 1e-300)), 0
        )
        count = np.ceil(count / max(count.sum() / (_CELLS_A_REQUEST * standing.count + 1000), 1)).astype(
            np.int64
        )
        self._grid = grid = np.zeros(len(count), GRID)
        grid["first"], grid["count"], grid["step"] = (
            np.cumsum(count) - count,
            count,
            span / np.maximum(count, 1),
        )
        self._step, self._cores = np.repeat(grid["step"], count), np.repeat(clock.stations["cores"], count)
        stages = 2 * int(standing.topology.routes.hops.max() if standing.topology.routes else 0) + 1
        self._scratch = np.zeros(stages, VISIT), np.zeros((stages, count.max() + _MOST_STEPS + 2))
        scale = excess / np.repeat(np.maximum(service, grid["step"]), count) / np.sqrt(self._cores)
        super().__init__(np.zeros(count.sum()), 3 * scale, 0.0, np.inf)

    def evaluate(self, multipliers: Floats, slope: Floats, stretch: Round) -> tuple[float, float]:
        standing, paid = self._standing, 0.0
        slope[:] = 0
        for begin in range(0, len(self._clock.rows), _TURNS_A_CALL):
            if stretch.budget.spent:
                return 0.0, 0.0
            turns = begin, min(begin + _TURNS_A_CALL, len(self._clock.rows))
            part, steps = _choose(
                self._clock,
                standing.options,
                standing.weights,
                self._grid,
                multipliers,
                *self._scratch,
                *turns,
                slope,
            )
            paid, stretch.done = paid + part, stretch.done + steps / 2
        stretch.done += 500 + len(slope) / 10
        # The slope in a price is the cores in use, less those that there are.
        slope[:] = slope / self._step - self._cores
        return paid, float((multipliers * self._step * self._cores).sum())


@outer_kernel
def _survey(clock: Clock, options: Options, work: Floats, visits: Floats) -> None:
    """Per station, the seconds of service and the visits that it would have if every option were taken."""
    for turn in range(len(clock.rows)):
        for option in options.table[options.first[turn] : options.first[turn + 1]]:
            route(clock, turn, option.node)
            for stage in range(2 * clock.jobs[turn].hops + 1):
                station, size = stop(clock, turn, stage)
                work[station] += size / clock.stations[station].speed
                visits[station] += size > 0


@outer_kernel
def _choose(
    clock: Clock,
    options: Options,
    weights: Weights,
    grid: np.ndarray,
    prices: Floats,
    visits: np.ndarray,
    bought: Floats,
    begin: int,
    end: int,
    used: Floats,
) -> tuple[float, int]:
    """What these turns pay for their cheapest passages, and the steps that finding them took."""
    total, steps = 0.0, 0
    for turn in range(begin, end):
        best, chosen, chosen_delay = options.rest[turn], -1, 0.0
        for index in range(options.first[turn], options.first[turn + 1]):
            option = options.table[index]
            if option.least >= best:
                break
            if option.dropped < best:
                best, chosen = option.dropped, -1
            if option.alone < best:
                count = _board(clock, turn, option.node, grid, prices, visits, bought, False)
                slack = clock.rows[turn].deadline - option.time + INSTANT
                value, delay, taken = _delay(
                    option, slack, weights, prices, visits[:count], bought, best, np.inf
                )
                steps += 2 + count * taken
                if value < best:
                    best, chosen, chosen_delay = value, index if delay >= 0 else -1, delay
        if chosen >= 0:
            option = options.table[chosen]
            count = _board(clock, turn, option.node, grid, prices, visits, bought, True)
            if chosen_delay:
                _delay(option, np.inf, weights, prices, visits[:count], bought, np.inf, chosen_delay)
            for stage in range(count):
                for cell in range(min(visits[stage].front + 1, visits[stage].count)):
                    used[visits[stage].first + cell] += bought[stage, cell]
            steps += 2
        total += best if options.first[turn] < options.first[turn + 1] else 0.0
    return total, steps


@subroutine
def _board(
    clock: Clock,
    turn: int,
    node: int,
    grid: np.ndarray,
    prices: Floats,
    visits: np.ndarray,
    bought: Floats,
    free: bool,
) -> int:
    """Buy the moments of an undelayed passage. Returns the visits that cost something, or all if `free`."""
    time, count = route(clock, turn, node) + clock.rows[turn].arrival - clock.rows[0].arrival, 0
    for stage in range(2 * clock.jobs[turn].hops + 1):
        index, size = stop(clock, turn, stage)
        cells, service = grid[index], size / clock.stations[index].speed
        if service > 0 and time < cells.count * cells.step:
            visit, cell = visits[count], min(int(time / cells.step), cells.count - 1)
            visit.first, visit.count, visit.step, visit.front = (
                cells.first + cell,
                cells.count - cell,
                cells.step,
                0,
            )
            visit.edge, left, priced = max((cell + 1) * cells.step - time, 0.0), service, free
            while True:
                bought[count, visit.front] = min(left, visit.edge)
                priced |= _price(prices, visit, visit.front) > 0
                if left <= visit.edge:
                    break
                left -= visit.edge
                _next_cell(visit)
            visit.edge -= left
            count += priced
        time += service + clock.stations[index].latency
    return count


@subroutine
def _delay(
    option: np.record,
    slack: float,
    weights: Weights,
    prices: Floats,
    visits: np.ndarray,
    bought: Floats,
    to_beat: float,
    until: float,
) -> tuple[float, float, int]:
    """The least of (value alone + weight x delay + lateness + prices paid), its delay, and the steps taken.

    As the delay grows, each visit swaps its dearest moment for the next one if that is cheaper. The delay is
    -1 for a value that pays no prices. With `until`, it only moves `bought` on to that delay.
    """
    paid = delay = 0.0
    for stage in range(len(visits)):
        for cell in range(visits[stage].front + 1):
            paid += bought[stage, cell] * _price(prices, visits[stage], cell)
    best, best_delay, unpriced, on_time = option.alone + paid, 0.0, option.alone, slack >= 0
    for steps in range(1, _MOST_STEPS):
        if on_time and delay >= slack:
            on_time, unpriced = False, unpriced + weights.late
        if delay >= until or (until == np.inf and (unpriced >= min(best, to_beat) or paid <= 0)):
            return best, best_delay, steps
        if not on_time and option.dropped < np.inf and until == np.inf:
            return best, best_delay, steps
        step, saving = min(until, slack if on_time else np.inf) - delay, 0.0
        for stage in range(len(visits)):
            visit = visits[stage]
            if visit.edge <= 0:
                _next_cell(visit)
                bought[stage, visit.front] = 0.0
            visit.dearest = visit.front
            for cell in range(visit.front):
                if bought[stage, cell] > 0 and _price(prices, visit, cell) > _price(
                    prices, visit, visit.dearest
                ):
                    visit.dearest = cell
            step = min(
                step, visit.edge, bought[stage, visit.dearest] if visit.dearest < visit.front else np.inf
            )
            saving += _price(prices, visit, visit.dearest) - _price(prices, visit, visit.front)
        if step == np.inf:  # nothing is left to swap
            return best, best_delay, steps
        for stage in range(len(visits)):
            visits[stage].edge -= step
            bought[stage, visits[stage].dearest] -= step
            bought[stage, visits[stage].front] += step
        delay = (
            slack if on_time and step >= slack - delay else until if step >= until - delay else delay + step
        )
        paid, unpriced = paid - saving * step, unpriced + weights.response_time * step
        if unpriced + paid < best:
            best, best_delay = unpriced + paid, delay
    return (unpriced, -1.0, _MOST_STEPS) if unpriced < best else (best, best_delay, _MOST_STEPS)


@subroutine
def _next_cell(visit: np.record) -> None:
    """After the last cell comes one that is free and has no end."""
    visit.front += 1
    visit.edge = visit.step if visit.front < visit.count else np.inf


@subroutine
def _price(prices: Floats, visit: np.record, cell: int) -> float:
    return prices[visit.first + cell] if cell < visit.count else 0.0
