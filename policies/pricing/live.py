"""The congestion prices of a real run. When demand moves to other gateways, they are settled anew."""

from dataclasses import replace

import numpy as np

from policies.interface import Task
from policies.pricing.market import Market, Rates
from policies.pricing.pacing import quote
from policies.pricing.rule import Pass, opening_prices, play
from policies.pricing.shifts import Shifts
from policies.pricing.traffic import Traffic
from policies.rules.scores import least
from scenarios.model import UNPLACED, Floats
from scenarios.request import Request
from scenarios.simulation.jit import entry_point
from scenarios.simulation.ledger import TOLERANCE
from scenarios.view import Nodes

_ROUNDS = 10


class LivePrices:
    """They open at `base`. Unless `watchful`, they only adapt at their `rates`, as in training."""

    def __init__(self, task: Task, base: Floats, rates: Rates, watchful: bool = True) -> None:
        topology, training = task.topology, task.requests
        self._task, self._rates, self.charge = task, rates, np.zeros(len(topology))
        self._market = Market.of(topology, training, task.horizon).opened(base)
        self._shifts = Shifts(task) if watchful else None
        if watchful:  # compile now, so that it does not count as thinking time
            play(Pass(Traffic.of(topology, training.take(np.arange(1))), self._market), base, rates)
        asked = 0, 0, np.zeros(0), 0.0, np.zeros((0, 0))
        self._quote = entry_point(quote, self._market, rates, *asked, self.charge)

    def quote(self, request: Request, nodes: Nodes) -> float:
        """Fill in `charge` for the next request. Returns its displacement."""
        free = nodes.free.copy()
        if self._shifts and self._shifts.changed(request.gateway_index):
            self._settle(self._shifts, free)
        asked = request.gateway_index, request.tier_index, np.array(request.demand), request.duration
        return self._quote(self._market, self._rates, *asked, free, self.charge)

    def place(self, request: Request, nodes: Nodes) -> int:
        """As `rule.choose`."""
        node = None if self.quote(request, nodes) > 1 else least(nodes.cost + self.charge, nodes)
        return UNPLACED if node is None else node

    def _settle(self, shifts: Shifts, free: Floats) -> None:
        """Find the prices for the rest of the run, on training requests moved to where demand now is."""
        task, run = self._task, self._market.run[0]
        rest = replace(task, requests=shifts.moved(task.requests, task.rng(0, 3)))
        if task.requests.leased or run["guessed"] or run["turn"] >= run["horizon"]:
            self._market.base[:] = opening_prices(rest, _ROUNDS)
        else:  # what is left is a run of its own, on the room that is left
            topology = task.topology.with_capacity(np.maximum(free, TOLERANCE * task.topology.capacity))
            rest = replace(rest, topology=topology, horizon=int(run["horizon"] - run["turn"]))
            self._market = Market.of(topology, rest.requests, rest.horizon).opened(
                opening_prices(rest, _ROUNDS)
            )
