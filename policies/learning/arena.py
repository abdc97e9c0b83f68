"""Where critics of a timed task are compared: each meets the same episodes, so that luck favours none."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numba
import numpy as np

from policies.interface import Task
from policies.learning.critic import Critic
from policies.learning.episodes import Episode, resample
from policies.learning.outlook import Outlook
from policies.learning.plays import play
from policies.learning.search import merit
from policies.learning.trials import Trials
from scenarios.model import Floats
from scenarios.simulation.stepper import Stepper

_PER_NODE = 10  # an episode with fewer requests for each node would be a different problem
_MOST = 4  # episodes that stand in for one long one


class Arena(NamedTuple):
    task: Task
    belief: Floats | None = None

    def outlook(self) -> Outlook:
        return Outlook.of(self.task.topology, self.task.requests, self.belief)

    def episodes(self, requests: int, rng: np.random.Generator) -> list[Episode]:
        """Fresh ones, with about so many requests in all."""
        first = resample(self.task, rng, limit := max(requests, _PER_NODE * len(self.task.topology)))
        return [
            first,
            *(resample(self.task, rng, limit) for _ in range(1, min(requests // len(first[1]), _MOST))),
        ]

    def results(self, critics: Sequence[Critic], episodes: list[Episode]) -> tuple[Floats, Floats]:
        """Per critic, the share admitted and the objective."""

        def some(rows: range) -> list[Floats]:
            outlook, totals = self.outlook(), np.zeros((len(rows), 2))
            for episode in episodes:
                trials = Trials.none(stepper := Stepper.of(*episode, timed=True))
                for total, row in zip(totals, rows, strict=True):
                    outcome = play(stepper, outlook, critics[row], trials)
                    total += outcome.admitted, outcome.admitted * outcome.objective
            return list(totals)

        # Critics with networks may share them, and a user's module is not made for threads.
        most = 1 if critics[0].networks.agents else numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
        size = -(-len(critics) // min(most, len(critics)))
        with ThreadPoolExecutor(most) as pool:
            parts = pool.map(
                some, [range(len(critics))[at : at + size] for at in range(0, len(critics), size)]
            )
            admitted, total = np.vstack([row for part in parts for row in part]).T
        return admitted / sum(len(requests) for _, requests in episodes), total / np.maximum(admitted, 1)

    def merits(self, critics: Sequence[Critic], episodes: list[Episode]) -> Floats:
        return merit(*self.results(critics, episodes))
