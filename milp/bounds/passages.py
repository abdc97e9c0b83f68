"""A bound from prices on each station's time. It holds for every queue, for links, and with dropping.

Each request takes the node and the delay that are cheapest for it, whatever the others do. At each station it
buys the cheapest moments between its earliest landing and its delayed leaving. All time for sale is refunded.
"""

import numpy as np

from milp.bounds.grid import grid_of, halved
from milp.bounds.multipliers import Relaxation
from milp.budget import Budget
from milp.options import Options
from milp.rounds import Round
from milp.standing import Standing
from scenarios.model import Floats
from scenarios.model.objective import Weights
from scenarios.simulation.clock import Clock, route, stop
from scenarios.simulation.jit import outer_kernel, subroutine
from scenarios.simulation.timing import INSTANT

VISIT = np.dtype(
    [(name, "i8") for name in ("first", "count", "front", "dearest")]
    + [(name, "f8") for name in ("step", "edge")]
)
"""A request at a station. Its cells start at price `first`. It buys in `front` for `edge` seconds more."""

_MOST_STEPS = 200  # in following one delay; what lies beyond is taken to be free
_TURNS_A_CALL = 20_000
_STEP = 2.0


class Passages(Relaxation):
    def __init__(self, standing: Standing, excess: float) -> None:
        """`excess` is how far a typical request is above its least value, in a good plan."""
        self._standing, self._clock = standing, Clock.of(standing.topology, standing.requests)
        self._excess, self._paid = excess, np.zeros(len(standing.requests))
        self._lay_out(grid_of(self._clock, standing.options))
        super().__init__(np.zeros(len(self._step)), self._scale, 0.0, np.inf)

    def refine(self) -> None:
        """Halve the cells. Both halves keep the price, so the bound stays as it is."""
        self.at = np.repeat(self.at, 2)
        self._lay_out(halved(self._fixed[2]))

    def _lay_out(self, grid: np.ndarray) -> None:
        routes, cores = self._standing.topology.routes, self._clock.stations["cores"]
        of_stations = [grid["step"], cores, grid["service"]]
        self._step, self._cores, service = np.repeat(of_stations, grid["count"], axis=1)
        stages = 2 * int(routes.hops.max() if routes else 0) + 1
        scratch = np.zeros(stages, VISIT), np.zeros((stages, grid["count"].max() + _MOST_STEPS + 2))
        self._fixed = (self._clock, self._standing.options, grid, *scratch)
        self._scale = _STEP * self._excess / np.maximum(service, self._step) / np.sqrt(self._cores)

    def evaluate(self, multipliers: Floats, slope: Floats, stretch: Round) -> tuple[float, float]:
        weights, slope[:] = self._standing.weights, 0
        for begin in range(0, len(self._paid), _TURNS_A_CALL):
            if stretch.budget.spent:
                return 0.0, 0.0
            paid = self._paid[begin : begin + _TURNS_A_CALL]
            stretch.done += _choose(*self._fixed, weights, multipliers, begin, paid, slope) / 8
        stretch.done += 150 + len(slope) / 40
        # The slope in a price is the cores in use, less those that there are.
        slope[:] = slope / self._step - self._cores
        return float(self._paid.sum()), float((multipliers * self._step * self._cores).sum())

    def payments(self, budget: Budget) -> Floats:
        """Per turn, at the best prices so far: the value of its cheapest passage, with what that pays."""
        self.evaluate(self.at, np.zeros(len(self.at)), Round(0, 0, budget))
        return self._paid.copy()

    def charges(self) -> Floats:
        """Per option, what an undelayed passage would pay at those prices."""
        _charge(*self._fixed, self.at, charges := np.zeros(len(self._standing.options.table)))
        return charges


@outer_kernel
def _choose(
    clock: Clock,
    options: Options,
    grid: np.ndarray,
    visits: np.ndarray,
    bought: Floats,
    weights: Weights,
    prices: Floats,
    begin: int,
    paid: Floats,
    used: Floats,
) -> int:
    """Find what the turns from `begin` pay for their cheapest passages. Returns the steps that it took."""
    steps = 0
    for turn in range(begin, begin + len(paid)):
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
        paid[turn - begin] = best if options.first[turn] < options.first[turn + 1] else 0.0
    return steps


@outer_kernel
def _charge(
    clock: Clock,
    options: Options,
    grid: np.ndarray,
    visits: np.ndarray,
    bought: Floats,
    prices: Floats,
    charges: Floats,
) -> None:
    for turn in range(len(clock.rows)):
        for index in range(options.first[turn], options.first[turn + 1]):
            count = _board(clock, turn, options.table[index].node, grid, prices, visits, bought, False)
            charges[index] = _bill(prices, visits[:count], bought)


@subroutine
def _bill(prices: Floats, visits: np.ndarray, bought: Floats) -> float:
    paid = 0.0
    for stage in range(len(visits)):
        for cell in range(visits[stage].front + 1):
            paid += bought[stage, cell] * _price(prices, visits[stage], cell)
    return paid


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
            visit.first, visit.count = cells.first + cell, cells.count - cell
            visit.step, visit.front = cells.step, 0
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
    paid, delay = _bill(prices, visits, bought), 0.0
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
                is_dearer = _price(prices, visit, cell) > _price(prices, visit, visit.dearest)
                if bought[stage, cell] > 0 and is_dearer:
                    visit.dearest = cell
            to_swap = bought[stage, visit.dearest] if visit.dearest < visit.front else np.inf
            step = min(step, visit.edge, to_swap)
            saving += _price(prices, visit, visit.dearest) - _price(prices, visit, visit.front)
        if step == np.inf:  # nothing is left to swap
            return best, best_delay, steps
        for stage in range(len(visits)):
            visits[stage].edge -= step
            bought[stage, visits[stage].dearest] -= step
            bought[stage, visits[stage].front] += step
        turns_late = on_time and step >= slack - delay
        delay = slack if turns_late else until if step >= until - delay else delay + step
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
