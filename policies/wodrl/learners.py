"""The three learners: each trains tables, and `wodrl` then lets whales tune the policy that they give."""

from typing import ClassVar, TypeVar

import numpy as np

from policies.interface import Task
from policies.learning.baseline import starting_rule
from policies.learning.belief import belief_of
from policies.learning.learner import Learner
from policies.learning.modelfile import Arrays
from policies.wodrl import released
from policies.wodrl.evaluation import Evaluator, Setting
from policies.wodrl.offloading import Offloading
from policies.wodrl.pricing import Pricing
from policies.wodrl.problem import Problem, other_tiers
from policies.wodrl.settings import TableSettings, WhaleSettings
from policies.wodrl.tables import Schedule, estimate, new_tables
from policies.wodrl.whales import Population
from scenarios.model import UNPLACED, Floats
from scenarios.request import Request
from scenarios.view import Nodes

S = TypeVar("S", bound=TableSettings)


class _Tabular(Learner[S]):
    attributes = (
        *Learner.attributes,
        "tables",
        "whale",
        "rule",
        "_layout",
        "_evaluator",
        "_place",
        "_population",
    )
    _table_count: ClassVar[int] = 2
    _evaluator: Evaluator | None = None

    @property
    def rounds(self) -> int:
        return self.settings.rounds

    def initialise(self, task: Task) -> None:
        self.rule = starting_rule(task, self.settings.start, self.rounds)
        problem = self._setting(task).problem()
        self.tables, self._layout = new_tables(self._table_count, problem.cells), problem.layout
        self.whale: Floats = np.zeros(problem.dimensions)

    def train_round(self, task: Task, index: int) -> dict[str, float]:
        if task.objective.timed and released.problem(task, self._layout, self.whale):
            raise self._cannot_train()
        return self._round(task, index)

    def arrays(self) -> Arrays:
        return {"tables": self.tables, "layout": self._layout, "whale": self.whale, "rule": self.rule}

    def restore(self, arrays: Arrays) -> None:
        self.tables, self._layout, self.whale = arrays["tables"].copy(), arrays["layout"], arrays["whale"]
        self.rule, self._evaluator = arrays.get("rule", np.zeros(0)), None

    def misfit(self, task: Task) -> str | None:
        problem = self._problem(task)
        return problem.misfit(self._layout) or other_tiers(self.whale, problem.dimensions)

    def begin(self, task: Task) -> None:
        problem = self._problem(task)
        self._place = problem.placer(
            problem.carried_over(task, estimate(self.tables), self._layout), self.whale
        )

    def place(self, request: Request, nodes: Nodes) -> int | None:
        node = self._place(request, nodes)
        return None if node == UNPLACED else node

    def _setting(self, task: Task) -> Setting:
        return (
            Setting(task, Offloading, self.rule, belief_of(task))
            if task.objective.timed
            else Setting(task, Pricing)
        )

    def _problem(self, task: Task) -> Problem | released.Auction:
        return released.problem(task, self._layout, self.whale) or self._setting(task).problem()

    def _round(self, task: Task, index: int) -> dict[str, float]:
        self._learn_tables(task, index, self.rounds)
        return self._point(task)

    def _learn_tables(self, task: Task, index: int, rounds: int) -> None:
        settings, rng = self.settings, task.rng(index)
        schedule = Schedule(settings.exploration * (1 - index / rounds), settings.discount, settings.patience)
        setting = self._setting(task)
        problem, traffic = setting.episodes(setting.kind.practice * settings.effort, rng)
        for requests in traffic:
            problem.learn_from(requests, self.tables, schedule, rng)

    def _evaluation(self, task: Task) -> Evaluator:
        if self._evaluator is None:
            self._evaluator = Evaluator(
                self._setting(task), self.settings.effort, self.settings.admission_weight, task.rng()
            )
        return self._evaluator

    def _point(self, task: Task) -> dict[str, float]:
        table = estimate(self.tables)
        (score,), (admitted,), (objective,) = self._evaluation(task).evaluate(table, self.whale[None])
        point = {"score": score, "admitted": admitted, str(task.objective): objective}
        return point | self._setting(task).examine(table, self.whale)


class DoubleQ(_Tabular[TableSettings]):
    """Level one of WODRL alone."""

    name = "double-q"
    Settings = TableSettings


class ExpectedSarsa(_Tabular[TableSettings]):
    """Expected SARSA on the same states: a stand-in for the agent that the paper compares with."""

    name = "expected-sarsa"
    Settings = TableSettings
    _table_count = 1


class WODRL(_Tabular[WhaleSettings]):
    """Double Q-learning, and then a whale search that starts from its policy and keeps the best."""

    name = "wodrl"
    Settings = WhaleSettings
    _population: Population | None = None

    def _round(self, task: Task, index: int) -> dict[str, float]:
        table_rounds = (self.rounds + 1) // 2
        if self._population is None and index < table_rounds:
            self._learn_tables(task, index, table_rounds)
            return self._point(task) | {"level": 1}
        evaluator, table, rng = self._evaluation(task), estimate(self.tables), task.rng(index)

        def losses(whales: Floats) -> Floats:
            return -evaluator.evaluate(table, whales).score

        if self._population is None:
            self._population = Population.around(self.whale, self.settings.whales, losses, rng)
        else:
            self._population = self._population.hunt(max(2 * index / self.rounds - 1, 0), losses, rng)
        self.whale = self._population.best
        return self._point(task) | {"level": 2}

    def arrays(self) -> Arrays:
        population = (
            {"whales": self._population.whales, "loss": np.array([self._population.loss])}
            if self._population
            else {}
        )
        return super().arrays() | population

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        self._population = (
            Population(arrays["whales"], self.whale, arrays["loss"].item()) if "whales" in arrays else None
        )
