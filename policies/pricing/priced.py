"""`priced`: the least cost plus charge, at LP prices that are solved again as room is used.

The LP shares the room that will be left at a horizon among the demand expected until then. The horizon is
the run's expected end or, if sooner, a few leases ahead.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field
from threadpoolctl import ThreadpoolController

from milp.bounds.prices import Prices, capacity_prices
from policies.interface import Task
from policies.pricing.shifts import Shifts
from policies.rules.scores import least
from scenarios.files.validation import Block, validated
from scenarios.model import UNPLACED, Floats, Requests
from scenarios.model.tables import REQUESTS, RESOURCES
from scenarios.request import Request
from scenarios.view import Nodes

_PAIRS = 400_000
"""The most requests x nodes in one LP. More requests are sampled."""
_LEASES_AHEAD = 2.0
_COLUMNS = ("gateway_index", "tier_index", *RESOURCES, "input_size", "response_size", "duration")
_DEMAND = slice(2, 2 + len(RESOURCES))


class Settings(Block):
    solves: int = Field(20, ge=1)
    """How often the prices are solved over the length of one horizon. They come faster near the end."""


class Priced:
    Settings = Settings
    needs_training_requests = True

    def __init__(self, **settings: Any) -> None:
        self.settings = validated(Settings, settings, "settings of priced")

    def start(self, task: Task) -> None:
        training = task.requests
        self._topology, self._rng, self._threads = task.topology, task.rng(), ThreadpoolController()
        self._known = np.column_stack([getattr(training, name.removesuffix("_index")) for name in _COLUMNS])
        self._training_time = float(np.ptp(training.arrival)) if len(training) else 0.0
        self._expected = task.horizon or len(training)
        self._fresh: list[tuple[Request, int]] = []  # decided since the last solve
        self._held = np.empty(
            (0, 2 + len(task.topology.resources))
        )  # the node, end and demand of each lease that may still run
        self._prices: Prices | None = None
        self._turn = self._next_solve = 0
        self._began, self._shifts = math.nan, Shifts(task)

    def place(self, request: Request, nodes: Nodes) -> int | None:
        if self._shifts.changed(request.gateway_index) or self._turn == self._next_solve:
            with self._threads.limit(limits=1, user_api="blas"):  # so that sums repeat to the last bit
                self._solve(request, nodes)
        self._turn += 1
        prices = self._prices
        assert prices is not None
        share = min(request.duration, self._horizon) / self._horizon
        # score = cost + the sum over resources of (the share of the horizon held) x demand x price
        score = nodes.cost
        for amount, price in zip(request.demand, prices.capacity, strict=True):
            score = score + share * amount * price
        node = least(score, nodes)
        if node is not None and score[node] > (prices.admission[request.tier_index] or math.inf):
            node = None
        self._fresh.append((request, UNPLACED if node is None else node))
        return node

    def _solve(self, request: Request, nodes: Nodes) -> None:
        now = request.arrival
        self._began = self._began if self._turn else now
        self._absorb(now)
        if self._turn >= self._expected:  # the run is longer than expected, so expect half as much again
            self._expected = self._turn + max(self._turn // 2, 10)
        sample, ahead = self._shifts.moved(self._sample(), self._rng), float(self._expected - self._turn)

        # Seconds between arrivals, and from them the horizon in requests and in seconds.
        interval = (self._training_time + now - self._began) / max(len(self._known), 1)
        if interval and len(sample):
            stay = np.minimum(sample.duration / interval, ahead).mean()
            ahead = min(ahead, max(_LEASES_AHEAD * stay, 1))
        self._horizon = ahead * interval or math.ulp(0)
        left = nodes.free.T.copy()
        ending = self._held[self._held[:, 1] <= now + self._horizon]
        np.add.at(left, ending[:, 0].astype(int), ending[:, 2:])

        self._prices = capacity_prices(
            self._topology,
            replace(sample, duration=np.full(len(sample), np.inf)),
            left,
            copies=ahead / max(len(sample), 1),
            shares=np.minimum(sample.duration, self._horizon) / self._horizon,
            start=self._prices,
            evaluations=40 if self._prices else 150,
        )
        # However short the horizon, solves stay a bounded share of the work.
        self._next_solve = self._turn + max(1, int(max(ahead, self._expected / 12) / self.settings.solves))

    def _absorb(self, now: float) -> None:
        """Add the requests since the last solve to the known demand, and their leases to those held."""
        if self._fresh:
            seen = [[getattr(request, name) for name in _COLUMNS] for request, _ in self._fresh]
            leases = [(node, each.arrival + each.duration, *each.demand) for each, node in self._fresh]
            self._known, held = np.vstack([self._known, seen]), np.vstack([self._held, leases])
            self._held = held[(held[:, 0] != UNPLACED) & (now < held[:, 1]) & (held[:, 1] < math.inf)]
            self._fresh.clear()

    def _sample(self) -> Requests:
        """The known demand, thinned evenly by tier and size if it is too much for one LP."""
        known: Floats = self._known
        most = max(_PAIRS // len(self._topology), 500)
        if len(known) > most:
            size = (known[:, _DEMAND] / np.maximum(known[:, _DEMAND].mean(axis=0), np.finfo(float).tiny)).sum(
                axis=1
            )
            picks = (np.arange(most) + self._rng.random()) * len(known) / most
            known = known[np.lexsort([size, known[:, 1]])[picks.astype(int)]]
        columns = dict(zip((name.removesuffix("_index") for name in _COLUMNS), known.T.copy(), strict=True))
        columns |= {name: columns[name].astype(int) for name in ("gateway", "tier")}
        unused: dict[str, Any] = {
            name: np.zeros(len(known)) for name, each in REQUESTS.items() if each.since == 1
        }
        return Requests(**unused | columns)
