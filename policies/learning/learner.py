"""What the built-in learners share: settings, training in rounds, saving, loading and resuming."""

import hashlib
import sys
from abc import ABC, abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from policies.interface import Task
from policies.learning import modelfile
from policies.learning.modelfile import Arrays, Header
from policies.learning.ownstate import NotPlain, OwnState, restore_generators, users_classes
from scenarios.errors import InputError
from scenarios.files.validation import Block, validated
from scenarios.model import Requests
from scenarios.model.history import History
from scenarios.request import Request
from scenarios.view import Nodes

S = TypeVar("S", bound=Block)


class Learner(ABC, Generic[S]):
    """A policy that trains in rounds. What `save` writes after any round is a checkpoint to resume from."""

    name: ClassVar[str]
    Settings: type[S]
    attributes: ClassVar[tuple[str, ...]] = (
        *("settings", "curve", "_given", "_source", "_objective", "_task", "trained_on", "_own", "_resumed"),
    )
    """Those that fogbridge's own classes set. Any other is a subclass's, and is saved with the model."""

    def __init__(self, **settings: Any) -> None:
        self.settings: S = validated(self.Settings, settings, f"settings of {self.name}")
        self.curve: list[dict[str, float]] = []
        self._given = settings
        self._source = self.name
        self._objective: str | None = None
        self._task = ""
        self.trained_on: History | None = None
        self._own: OwnState | None = None
        self._resumed: tuple[Header, Arrays] | None = None

    @property
    @abstractmethod
    def rounds(self) -> int:
        """How many rounds the whole training takes. With 0 the policy runs untrained."""

    @abstractmethod
    def initialise(self, task: Task) -> None:
        """Set up the untrained model."""

    @abstractmethod
    def train_round(self, task: Task, index: int) -> dict[str, float]:
        """Train one round and return its point of the learning curve: finite numbers, `score` among them.

        Randomness comes from `task.rng(index, ...)`, and all that carries over to the next round is in
        `arrays`, so that a resumed training equals an unbroken one.
        """

    @abstractmethod
    def arrays(self) -> Arrays:
        """The model, and the state that further training needs."""

    @abstractmethod
    def restore(self, arrays: Arrays) -> None:
        """Take back what `arrays` gave."""

    def misfit(self, task: Task) -> str | None:
        """Why this model cannot run on the task's topology, if it cannot."""
        return None

    @abstractmethod
    def begin(self, task: Task) -> None:
        """Get ready for a run from its first request."""

    @abstractmethod
    def place(self, request: Request, nodes: Nodes) -> int | None: ...

    def train(self, task: Task) -> None:
        """Train the rounds that remain."""
        if self._objective and (self._objective, self._task) != (task.objective, _digest(task)):
            raise InputError(f"{self._source}: cannot resume: it was trained on another scenario or seed")
        self._resume_own_state()
        self.trained_on = History.of(task.requests)
        if self._objective is None:
            self._objective, self._task = str(task.objective), _digest(task)
            self.initialise(task)
        for index in range(len(self.curve), self.rounds):
            point = self.train_round(task, index)
            self.curve.append({"round": index + 1, **{key: float(value) for key, value in point.items()}})
            task.report(self.curve[-1])

    def start(self, task: Task) -> None:
        reason = self.misfit(task) if self._trained_for() == task.objective else None
        if self._objective != task.objective:
            reason = f"it was trained for the objective {self._objective}, not {task.objective}"
        if reason:
            raise InputError(f"{self._source}: the model does not fit this scenario: {reason}")
        self.begin(task)

    def save(self, path: Path) -> None:
        objective = self._trained_for()
        arrays, own_state, unsaved = self.arrays() | modelfile.history_arrays(self.trained_on), None, ""
        if self._resumed:
            header, arrays = self._resumed
            own_state, unsaved = header.own_state, header.unsaved
        elif self._own:
            try:
                own_state = self._own.saved(arrays)
            except NotPlain as variable:
                unsaved = str(variable)
        header = Header(
            policy=self.name,
            objective=objective,
            settings=self.settings.model_dump(mode="json"),
            task=self._task,
            curve=self.curve,
            own_state=own_state,
            unsaved=unsaved,
        )
        modelfile.write(Path(path), header, arrays)

    def load(self, path: Path) -> None:
        """Read a model. It brings its own settings; one given to the constructor must agree, bar `rounds`."""
        header, arrays = modelfile.read(Path(path))
        if header.policy != self.name:
            raise InputError(f"{path}: this is a model of {header.policy}, not of {self.name}")
        asked = self.settings.model_dump(mode="json", include=set(self._given))
        for key, value in asked.items():
            if key != "rounds" and value != (saved := header.settings.get(key)):
                raise InputError(f"{path}: the model was trained with {key} = {saved}, not {value}")
        self.settings = validated(self.Settings, header.settings | asked, str(path))
        self.curve, self._objective, self._task = header.curve, header.objective, header.task
        self._source = str(path)
        self.trained_on = modelfile.history_in(arrays)
        self.restore(arrays)
        if users_classes(self):
            self._own, self._resumed = OwnState(self, self.attributes), (header, arrays)
            if header.own_state:
                self._own.restore(header.own_state, arrays)

    def recall_history(self, task: Task, graded: Requests) -> History | None:
        """Its history. A model of format 1 has only its task's digest, which one of these tables may give."""
        if self.trained_on is None:
            for requests in (task.requests, graded):
                if _digest(replace(task, requests=requests)) == self._task:
                    return History.of(requests)
        return self.trained_on

    def _resume_own_state(self) -> None:
        """Without all of a subclass's state, only training from the start equals an unbroken training."""
        if self._resumed:
            (header, arrays), self._resumed = self._resumed, None
            if header.own_state and self._own:
                self._own.restore(header.own_state, arrays)  # again, as its `train` may have reset it
                restore_generators(header.own_state, arrays)
            else:
                lost = header.unsaved or f"the state of {type(self).__name__}"
                print(f"{self._source} does not hold {lost}, so training starts again.", file=sys.stderr)
                self._objective, self.curve = None, []
        elif users_classes(self) and not self._own:
            self._own = OwnState(self, self.attributes)

    def _cannot_train(self) -> InputError:
        return InputError(
            f"{self._source}: cannot resume: it is a model of version 0.1.0, which still runs, "
            f"but {self.name} now learns in another way; train a new model"
        )

    def _trained_for(self) -> str:
        if self._objective is None:
            raise InputError(f"{self.name} has no model yet: train it or load one")
        return self._objective


def _digest(task: Task) -> str:
    parts = f"{task.topology.digest}{task.requests.digest}{task.seed}/{task.horizon}"
    return hashlib.sha256(parts.encode()).hexdigest()
