"""First plans: each request in turn takes the option that looks best, given the queues that it would join."""

import numpy as np

from milp.budget import Budget
from milp.options import Options
from milp.standing import Standing
from scenarios.model import UNPLACED, Floats
from scenarios.model.objective import Weights
from scenarios.simulation.clock import catch_up, load_of, route, stop
from scenarios.simulation.jit import outer_kernel
from scenarios.simulation.ledger import has_room
from scenarios.simulation.scoring import Scorer
from scenarios.simulation.stepper import Stepper, reset, step

_BLENDS = (1.0, 1.0), (0.5, 0.3), (1.0, 0.4), (0.8, 2.0), (0.5, 4.0), (0.7, 0.15)
"""Weights on the charges and on the waiting."""


class Dispatch:
    def __init__(self, standing: Standing) -> None:
        self._standing, self._stepper = standing, Scorer(standing.topology, standing.requests).stepper
        self.short_of_room = False

    def by_queues(self) -> None:
        self._offer(np.zeros(len(self._standing.options.table)), 1.0)

    def by_prices(self, charges: Floats, budget: Budget) -> None:
        """Per option, a charge stands for its harm to later requests."""
        for weight, crowding in _BLENDS:
            if not budget.spent:
                self._offer(weight * charges, crowding)

    def _offer(self, charges: Floats, crowding: float) -> None:
        standing = self._standing
        self.short_of_room |= _dispatch(self._stepper, standing.options, standing.weights, charges, crowding)
        standing.offer(self._stepper.books.plan)


@outer_kernel
def _dispatch(stepper: Stepper, options: Options, weights: Weights, charges: Floats, crowding: float) -> bool:
    """Returns whether any request met a node with no room."""
    clock, books, blocked = stepper.clock, stepper.books, False
    reset(stepper)
    for turn in range(len(books.plan)):
        row, best, least = clock.rows[turn], int(UNPLACED), np.inf
        catch_up(clock, books.plan, turn, row.arrival)
        for at in range(options.first[turn], options.first[turn + 1]):
            option = options.table[at]
            if option.least >= least:
                break
            if not has_room(books.demand[turn], books.room[:, option.node]):
                blocked = True
                continue
            route(clock, turn, option.node)
            wait = harm = 0.0
            for stage in range(clock.jobs[turn].hops + 1):
                index, work = stop(clock, turn, stage)
                station, (running, backlog, _) = clock.stations[index], load_of(clock, index, row.arrival)
                # On a shared node, it and each other request delay one another by the shorter one's work.
                shares = not (station.fifo or weights.makespan)
                ahead = min(backlog, running * work) if shares else backlog
                ahead *= (running >= station.cores) / (station.speed * station.cores)
                wait, harm = wait + ahead, harm + ahead * shares
            value = option.alone + charges[at] + crowding * weights.response_time * (wait + harm)
            value += weights.late * (option.time <= row.deadline < option.time + wait)
            value += weights.makespan * (option.time + wait)
            if value < least:
                best, least = option.node, value
        step(stepper, turn, best)
    return blocked
