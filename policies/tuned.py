"""`tuned`: the strongest simple rule that we know, with its few weights searched on the training requests.

It is the policy that `wodrl`'s whales adjust, with nothing learnt: no table, and no guess at what is hidden.
"""

import numpy as np
from pydantic import Field

from policies.interface import Task
from policies.learning import baseline
from policies.learning.arena import Arena
from policies.learning.critic import Critic
from policies.learning.episodes import held_out
from policies.learning.learner import Learner
from policies.learning.modelfile import Arrays
from policies.learning.placing import placer
from policies.learning.search import ADMISSION_WEIGHT, Search, merit
from policies.wodrl.evaluation import Evaluator, Setting
from policies.wodrl.pricing import Pricing, settled_table
from policies.wodrl.problem import other_tiers
from scenarios.files.validation import Block
from scenarios.model import UNPLACED
from scenarios.request import Request
from scenarios.view import Nodes

_FIRST_SPREAD, _EFFORT = 0.4, 0.4  # of the search on cost


class Settings(Block):
    rounds: int = Field(baseline.ROUNDS, ge=0)
    """Rounds of the search. With 0 it is `paced` on cost, and otherwise the best of three fixed rules."""


class Tuned(Learner[Settings]):
    name = "tuned"
    Settings = Settings
    attributes = (*Learner.attributes, "_search", "_table", "_layout", "_place")

    @property
    def rounds(self) -> int:
        return self.settings.rounds

    def initialise(self, task: Task) -> None:
        if task.objective.timed:
            self._search = baseline.new_search(Arena(task))
            self._table, self._layout = np.zeros(0), np.zeros(0, np.int64)
        else:
            problem = Setting(task, Pricing).problem()
            self._search = Search.around(np.zeros(problem.dimensions), _FIRST_SPREAD)
            self._table, self._layout = settled_table(task), problem.layout

    def train_round(self, task: Task, index: int) -> dict[str, float]:
        return self._timed_round(task, index) if task.objective.timed else self._cost_round(task, index)

    def arrays(self) -> Arrays:
        return self._search._asdict() | {"table": self._table, "layout": self._layout}

    def restore(self, arrays: Arrays) -> None:
        self._search = Search(*(arrays[name] for name in Search._fields))
        self._table, self._layout = arrays["table"], arrays["layout"]

    def misfit(self, task: Task) -> str | None:
        if task.objective.timed:
            return None
        return other_tiers(self._search.weights, Setting(task, Pricing).problem().dimensions)

    def begin(self, task: Task) -> None:
        if task.objective.timed:
            self._place = placer(Arena(task).outlook(), self._critic(task))
        else:
            problem = Setting(task, Pricing).problem()
            table = problem.carried_over(task, self._table, self._layout)
            self._place = problem.placer(table, self._search.weights)

    def place(self, request: Request, nodes: Nodes) -> int | None:
        return None if (node := self._place(request, nodes)) == UNPLACED else node

    def _timed_round(self, task: Task, index: int) -> dict[str, float]:
        self._search = baseline.search_round(arena := Arena(task), self._search, index)
        admitted, objective = arena.results([self._critic(task)], [held_out(task)])
        return {"score": merit(admitted, objective)[0], "admitted": admitted[0], "held_out": objective[0]}

    def _cost_round(self, task: Task, index: int) -> dict[str, float]:
        setting, rng = Setting(task, Pricing), task.rng(index)
        evaluator = Evaluator(setting, _EFFORT, ADMISSION_WEIGHT, rng)
        self._search = self._search.generation(
            lambda tried: evaluator.evaluate(self._table, tried).score, 1, rng
        )
        (score,), (admitted,), _ = evaluator.evaluate(self._table, self._search.weights[None])
        return {"score": score, "admitted": admitted} | setting.examine(self._table, self._search.weights)

    def _critic(self, task: Task) -> Critic:
        return Critic.of(len(task.topology), self._search.weights)
