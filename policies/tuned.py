"""`tuned`: the strongest simple rule that we know, with its few weights searched on the training requests.

It is the policy that `wodrl`'s whales adjust, with nothing learnt: no table, and no guess at what is hidden.
"""

import numpy as np
from pydantic import Field

from policies.interface import Task
from policies.learning.learner import Learner
from policies.learning.modelfile import Arrays
from policies.wodrl.evaluation import Evaluator, Setting
from policies.wodrl.offloading import Offloading
from policies.wodrl.pricing import Pricing, settled_table
from policies.wodrl.problem import other_tiers
from scenarios.files.validation import Block
from scenarios.model import UNPLACED
from scenarios.request import Request
from scenarios.view import Nodes

_PAIRS, _ELITE, _FIRST_SPREAD, _EFFORT, _ADMISSION_WEIGHT = 12, 6, 0.4, 0.4, 20.0


class Settings(Block):
    rounds: int = Field(24, ge=0)
    """Generations of the search. With 0 it is `paced` on cost, and otherwise much as `greedy`."""


class Tuned(Learner[Settings]):
    name = "tuned"
    Settings = Settings
    attributes = (*Learner.attributes, "weights", "_spread", "_table", "_layout", "_place")

    @property
    def rounds(self) -> int:
        return self.settings.rounds

    def initialise(self, task: Task) -> None:
        problem = _setting(task).problem()
        self.weights, self._spread = np.zeros(problem.dimensions), np.full(problem.dimensions, _FIRST_SPREAD)
        self._table, self._layout = (
            np.zeros(0) if task.objective.timed else settled_table(task),
            problem.layout,
        )

    def train_round(self, task: Task, index: int) -> dict[str, float]:
        """A generation of the cross-entropy method, on fresh episodes that all its members share."""
        rng = task.rng(index)
        steps = self._spread * rng.standard_normal((_PAIRS, len(self.weights)))
        tried = np.vstack([self.weights, self.weights + steps, self.weights - steps]).clip(-1, 1)
        scores = Evaluator(_setting(task), _EFFORT, _ADMISSION_WEIGHT, rng).evaluate(self._table, tried)
        elite = tried[np.argsort(-scores.score, kind="stable")[:_ELITE]]
        self._spread = np.sqrt(0.7 * self._spread**2 + 0.3 * ((elite - self.weights) ** 2).mean(axis=0))
        self.weights = elite.mean(axis=0)
        return {
            "score": scores.score[0],
            "admitted": scores.admitted[0],
            str(task.objective): scores.objective[0],
        } | _setting(task).examine(self._table, self.weights)

    def arrays(self) -> Arrays:
        return {"weights": self.weights, "spread": self._spread, "table": self._table, "layout": self._layout}

    def restore(self, arrays: Arrays) -> None:
        self.weights, self._spread, self._table = arrays["weights"], arrays["spread"], arrays["table"]
        self._layout = arrays["layout"]

    def misfit(self, task: Task) -> str | None:
        return other_tiers(self.weights, _setting(task).problem().dimensions)

    def begin(self, task: Task) -> None:
        problem = _setting(task).problem()
        self._place = problem.placer(problem.carried_over(task, self._table, self._layout), self.weights)

    def place(self, request: Request, nodes: Nodes) -> int | None:
        return None if (node := self._place(request, nodes)) == UNPLACED else node


def _setting(task: Task) -> Setting:
    return Setting(task, Offloading if task.objective.timed else Pricing)
