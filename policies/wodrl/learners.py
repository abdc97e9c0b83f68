"""The three learners: each trains tables, and `wodrl` then lets whales tune the policy that they give."""

from typing import ClassVar, TypeVar

import numpy as np

from policies.interface import Task
from policies.learner import Learner
from policies.modelfile import Arrays
from policies.wodrl.panel import PROBLEMS, Panel, episodes, problem_of
from policies.wodrl.settings import TableSettings, WhaleSettings
from policies.wodrl.tables import Lesson, estimate, new_tables
from policies.wodrl.whales import Pod
from scenarios.episode import Episode
from scenarios.model import UNPLACED, Floats
from scenarios.view import Nodes, Request

S = TypeVar("S", bound=TableSettings)


class _Tabular(Learner[S]):
    attributes = (*Learner.attributes, "tables", "whale", "_layout", "_panel", "_place", "_pod")
    _table_count: ClassVar[int] = 2
    _panel: Panel | None = None

    @property
    def rounds(self) -> int:
        return self.settings.rounds

    def initialise(self, task: Task) -> None:
        problem = problem_of(task)
        self.tables, self._layout = new_tables(self._table_count, problem.cells), problem.layout
        self.whale: Floats = np.zeros(problem.dimensions)

    def train_round(self, task: Task, index: int) -> dict[str, float]:
        self._practise(task, index, self.rounds)
        return self._point(task)

    def arrays(self) -> Arrays:
        return {"tables": self.tables, "layout": self._layout, "whale": self.whale}

    def restore(self, arrays: Arrays) -> None:
        self.tables, self._layout, self.whale = arrays["tables"].copy(), arrays["layout"], arrays["whale"]
        self._panel = None

    def misfit(self, task: Task) -> str | None:
        return problem_of(task).misfit(self._layout)

    def begin(self, task: Task) -> None:
        problem, table = problem_of(task), estimate(self.tables)
        self._place = problem.placer(table, self.whale)
        # A decision on the side compiles the kernel now, so that it does not count as thinking time.
        idle = np.zeros(len(task.topology), np.int64), np.zeros(len(task.topology))
        first = Episode(task.topology, task.requests.take(np.arange(1))).observe(lambda: idle)
        problem.placer(table, self.whale)(*first)

    def place(self, request: Request, nodes: Nodes) -> int | None:
        node = self._place(request, nodes)
        return None if node == UNPLACED else node

    def _practise(self, task: Task, index: int, rounds: int) -> None:
        settings, rng = self.settings, task.rng(index)
        lesson = Lesson(settings.exploration * (1 - index / rounds), settings.discount, settings.patience)
        problem, traffic = episodes(task, PROBLEMS[task.objective].practice * settings.effort, rng)
        for requests in traffic:
            problem.practise(requests, self.tables, lesson, rng)

    def _judges(self, task: Task) -> Panel:
        if self._panel is None:
            self._panel = Panel(task, self.settings.effort, self.settings.admission_weight)
        return self._panel

    def _point(self, task: Task) -> dict[str, float]:
        (score,), (admitted,), (objective,) = self._judges(task).judge(
            estimate(self.tables), self.whale[None]
        )
        return {"score": score, "admitted": admitted, task.objective: objective}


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
    _pod: Pod | None = None

    def train_round(self, task: Task, index: int) -> dict[str, float]:
        table_rounds = (self.rounds + 1) // 2
        if self._pod is None and index < table_rounds:
            self._practise(task, index, table_rounds)
            return self._point(task) | {"level": 1}
        panel, table, rng = self._judges(task), estimate(self.tables), task.rng(index)

        def losses(whales: Floats) -> Floats:
            return -panel.judge(table, whales).score

        if self._pod is None:
            self._pod = Pod.around(self.whale, self.settings.whales, losses, rng)
        else:
            self._pod = self._pod.hunt(max(2 * index / self.rounds - 1, 0), losses, rng)
        self.whale = self._pod.best
        return self._point(task) | {"level": 2}

    def arrays(self) -> Arrays:
        pod = {"whales": self._pod.whales, "loss": np.array([self._pod.loss])} if self._pod else {}
        return super().arrays() | pod

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        self._pod = Pod(arrays["whales"], self.whale, arrays["loss"].item()) if "whales" in arrays else None
