"""Noticing that demand has moved to other gateways, and what to expect from then on."""

import math
from dataclasses import replace

import numpy as np

from policies.interface import Task
from scenarios.model import Ints, Requests

_EVIDENCE = 14.0  # in nats: with steady demand, false alarms are about exp(14) requests apart
_RECENT = 50  # requests, or more with many gateways, by which a change is foreseen
_WARIER = 1.3  # each change needs this much more evidence than the last, which bounds their number
_TRIED = 50_000  # the most training requests on which the test is tried


class Shifts:
    """Page's CUSUM test on the gateways' shares of the requests."""

    def __init__(self, task: Task) -> None:
        self._topology, training = task.topology, task.requests.gateway[task.requests.order]
        self._gateways = len(task.topology.gateways)
        self._fading = 1 - 1 / max(_RECENT, 2 * self._gateways)
        self._expect(training)
        # Bursts that the training requests have too are no change.
        self._threshold = max([_EVIDENCE, *(2 * self._weigh(each) for each in training[:_TRIED].tolist())])
        self._expect(training)
        self._since: list[int] = []  # the gateways of the requests since the last change
        self._due = math.inf

    def changed(self, gateway: int) -> bool:
        """Note a request. True after a change, and again whenever the requests since then have doubled."""
        if self._since:
            self._since.append(gateway)
        if self._weigh(gateway) > self._threshold:
            self._since, self._threshold = self._suspects, _WARIER * self._threshold
        elif len(self._since) < self._due:
            return False
        self._due = 2 * len(self._since)
        self._expect(np.array(self._since))
        return True

    def moved(self, requests: Requests, rng: np.random.Generator) -> Requests:
        """The same requests, some moved between gateways so that each has the share that it has now."""
        if not self._since:
            return requests
        old, now = requests.gateway, np.array(self._counts) / self._total
        before = np.bincount(old, minlength=self._gateways) / len(old)
        gained = np.maximum(now - before, 0) + 1e-12
        new = rng.choice(self._gateways, len(old), p=gained / gained.sum())
        served = np.asarray(self._topology.eligible.any(axis=2))[new, requests.tier]
        moves = served & (rng.random(len(old)) * before[old] > now[old])
        return replace(requests, gateway=np.where(moves, new, old))

    def _expect(self, gateways: Ints) -> None:
        self._counts = (np.bincount(gateways, minlength=self._gateways) + 0.5).tolist()
        self._total = sum(self._counts)
        self._recent, self._last = [0.0] * self._gateways, [0] * self._gateways
        self._turn, self._evidence = 0, 0.0
        self._suspects: list[int] = []  # the requests over which the evidence has built up

    def _weigh(self, gateway: int) -> float:
        """The evidence for a change, with one more request."""
        self._turn += 1
        # Its share of the recent requests, whose weights fade, and the share that is expected.
        recent = self._recent[gateway] * self._fading ** (self._turn - self._last[gateway] - 1)
        usual = self._counts[gateway] / self._total
        foreseen = recent + usual * self._fading ** (self._turn - 1)
        # evidence = max(0, evidence + log(its chance under a change / its chance under none))
        self._evidence = max(self._evidence + math.log(0.2 + 0.8 * foreseen / usual), 0.0)
        self._recent[gateway], self._last[gateway] = recent * self._fading + 1 - self._fading, self._turn
        self._counts[gateway] += 1
        self._total += 1
        if self._evidence:
            self._suspects.append(gateway)
        else:
            self._suspects = []
        return self._evidence
