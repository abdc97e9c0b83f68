"""A cell is one policy on one resolved scenario. It carries all that it needs, so it can run anywhere."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from bridge.jvm.caller import Caller
from bridge.runs.choice import Choice
from bridge.runs.engines import await_gradle
from bridge.runs.host import Done, Host, Site
from bridge.runs.ownmetrics import Measured, add_own, checked_metrics
from bridge.runs.planning import planned
from bridge.runs.prepared import Prepared, call, get_ready, make_for_scenario
from bridge.runs.run import Run
from bridge.runs.seeding import seeded
from bridge.runs.session import Session, in_session
from policies.interface import Task
from policies.learning.learner import Learner
from policies.registry import hook, is_planner
from scenarios.episode import Player
from scenarios.errors import RunError
from scenarios.model import Scenario
from scenarios.model.history import History
from scenarios.request import in_order
from scenarios.simulation.timing import Engine


@dataclass(frozen=True, eq=False)
class Cell:
    scenario: Scenario
    choice: Choice
    settings: Mapping[str, Any]
    engine: str
    timeout: float | None
    code: str  # `Choice.installed_code` where the study was started
    ifogsim: str | None  # and the version of iFogSim there
    whole: bool  # keep the placements and the model, and not only the summary
    gateway: Caller | None = None  # wait for `gradle run`, on behalf of this process

    def __call__(self, host: Host) -> Done[Run]:
        scenario, choice, engine = self.scenario, self.choice, None if self.gateway else self.engine
        self.check_code()
        if engine == "builtin" and not choice.is_ours:  # load the clock here, for every child to inherit
            host.engine(engine).simulate(scenario.topology, scenario.requests.take(np.arange(1)), lambda _: 0)
        done = host.call(self._play, engine, apart=not choice.is_ours)
        if (run := done.value) and run.played:
            host.pulse.begin(f"bounding the optimum for {choice.name}")
            run.grade(scenario, choice.name)
            done.error = add_own(run.summary, run.own) or done.error
            if not self.whole:
                run.played, run.curve = None, []
        return done

    def check_code(self) -> None:
        if self.choice.installed_code() != self.code:
            raise RunError("this worker's fogbridge or installed policy differs from the study's")

    def check_ifogsim(self, version: str | None) -> None:
        if not self.gateway and version != self.ifogsim:
            raise RunError("this worker's iFogSim differs from the study's")

    def subject(self, turn: int) -> str:
        return f"for {next(in_order(self.scenario.topology, self.scenario.requests, turn - 1))}"

    def _play(self, site: Site) -> Done[Run]:
        return in_session(self.choice, site, partial(self._train_and_run, site))

    def _train_and_run(self, site: Site, session: Session, done: Done[Run]) -> None:
        scenario, choice, pulse = self.scenario, self.choice, site.pulse
        prepared = make_for_scenario(choice.name, session.spec, self.settings, scenario)
        get_ready(prepared, session.spec, session.model, choice.trained_on, scenario, pulse)
        finished, measure = _hooks(prepared.policy)
        done.value = run = Run(curve=prepared.curve, training_time=prepared.training_time)
        if self.whole:
            save_model(prepared, session, run, done)
        pulse.begin("")
        with self._engine(site) as engine, seeded(scenario.seed, "run"):
            run.engine, run.ifogsim = engine.name, getattr(engine, "version", None)
            self.check_ifogsim(run.ifogsim)
            task = _WatchedTask.of(scenario)
            if hasattr(prepared.policy, "start"):
                with choice.timing(pulse, "in start"):
                    call(prepared.policy, "start", task)
            run.offline = is_planner(prepared.policy)
            place, planning_time = (
                planned(prepared.policy, choice, scenario, pulse)
                if run.offline
                else (prepared.policy.place, 0)
            )
            pulse.begin(f"{choice.name} on {engine.name}", len(scenario.requests))
            played = Player(scenario.topology, scenario.requests, place, pulse.meter, finished).play(engine)
            played = replace(played, thinking_time=played.thinking_time + planning_time)
        run.played, run.in_sample = played, _in_sample(prepared, scenario, "looked" in vars(task))
        if measure:
            try:
                run.own = checked_metrics(measure, Measured(scenario, played))
            except RunError as error:
                done.error = done.error or error

    def _engine(self, site: Site) -> AbstractContextManager[Engine]:
        if site.engine:
            return nullcontext(site.engine)
        return await_gradle(self.engine == "ifogsim-stock", self.gateway)


@dataclass(frozen=True, eq=False)
class Check:
    """Makes a policy with each of its sets of settings, to find a mistake before any cell has run."""

    scenario: Scenario
    choice: Choice
    settings: Sequence[Mapping[str, Any]]
    timeout = None

    def __call__(self, host: Host) -> Done[None]:
        return host.call(self._check, None, apart=not self.choice.is_ours)

    def subject(self, turn: int) -> str:
        return ""

    def _check(self, site: Site) -> Done[None]:
        return in_session(self.choice, site, self._make)

    def _make(self, session: Session, done: Done[None]) -> None:
        for settings in self.settings:
            prepared = make_for_scenario(self.choice.name, session.spec, settings, self.scenario)
            _hooks(prepared.policy)
            if session.model:
                prepared.load(session.model, None)
                if self.choice.is_ours:
                    prepared.policy.start(Task.of(self.scenario))


def save_model(prepared: Prepared, session: Session, run: Run, done: Done[Run]) -> None:
    if prepared.trained and hasattr(prepared.policy, "save"):
        try:
            run.model = prepared.saved(session.scratch)
        except RunError as error:  # the run is still worth having
            done.error = error


def _hooks(policy: Any) -> tuple[Any, Any]:
    if is_planner(policy):
        hook(policy, "plan", "problem")
    return hook(policy, "finished", "request", "result"), hook(policy, "metrics", "result")


class _WatchedTask(Task):
    """Notes whether the policy looks at the training requests, which may be the graded ones."""

    def __getattribute__(self, name: str) -> Any:
        if name == "requests":
            vars(self)["looked"] = True
        return super().__getattribute__(name)


def _in_sample(prepared: Prepared, scenario: Scenario, looked: bool) -> bool | None:
    """Whether the policy has seen any of the graded requests beforehand. None if that cannot be told."""
    if looked and History.of(scenario.training_requests).overlaps(scenario.requests):
        return True
    history = prepared.trained_on
    if history is None and isinstance(prepared.policy, Learner):
        history = prepared.policy.recall_history(Task.of(scenario), scenario.requests)
    return history.overlaps(scenario.requests) if history else None
