"""One policy on one program: the jobs that take the place of a scenario's `Cell` and `Check`."""

import importlib
import math
from dataclasses import dataclass, replace
from functools import partial
from types import SimpleNamespace
from typing import Any

from bridge.programs import metrics
from bridge.programs.conversation import Outcome, play
from bridge.programs.deciders import Deciding, Optimal, Original, Replaying
from bridge.programs.launch import Runtime, find_runtime
from bridge.programs.program import Program
from bridge.programs.tree import Tree
from bridge.runs.cell import Cell, Check, save_model
from bridge.runs.choice import ORIGINAL, Choice
from bridge.runs.frames import frame
from bridge.runs.host import Done, Host, Site
from bridge.runs.ownmetrics import add_own, checked_metrics
from bridge.runs.prepared import Prepared, get_ready, make
from bridge.runs.run import Run
from bridge.runs.seeding import seeded
from bridge.runs.session import Session, in_session
from milp.modules.problem import Plan
from policies.registry import hook, is_planner
from scenarios.errors import InputError
from scenarios.files.writing import write_csv

_NEED_ESTIMATES = ("greedy",)


@dataclass(frozen=True, eq=False)
class ProgramCell(Cell):
    scenario: Program  # type: ignore[assignment]

    def __call__(self, host: Host) -> Done[Run]:
        self.check_code()
        self.check_ifogsim((runtime := find_runtime()).version)
        if apart := not self.choice.is_ours:
            self._load_solver()  # once here, and not in every child
        return host.call(partial(self._in_session, runtime), None, apart)

    def subject(self, turn: int) -> str:
        return ""

    def _load_solver(self) -> None:
        if self.scenario.seems_fixed:
            importlib.import_module("milp.modules.search")

    def _in_session(self, runtime: Runtime, site: Site) -> Done[Run]:
        return in_session(self.choice, site, partial(self._run, runtime, site))

    def _run(self, runtime: Runtime, site: Site, session: Session, done: Done[Run]) -> None:
        program, choice, run = self.scenario, self.choice, Run(engine=self.engine, ifogsim=runtime.version)
        prepared = _make(choice, session.spec, self.settings, program)

        def simulate(tree: Tree, plan: Plan, seed: int) -> dict[str, Any]:
            again = replace(program, options=program.options.model_copy(update={"seed": seed}))
            outcome = play(again, runtime, session.scratch, Replaying(tree, plan))
            return metrics.measured(outcome.results, metrics.overbooked(outcome))

        def ready(scenario: Any) -> None:
            get_ready(prepared, session.spec, session.model, choice.trained_on, scenario, site.pulse)
            done.value, run.curve = run, prepared.curve
            if self.whole:
                save_model(prepared, session, run, done)

        deciding = None
        if prepared.policy is not None:
            deciding = Deciding(program, prepared, choice, site.pulse, ready, simulate)
        with seeded(program.seed, "run"):
            decider = deciding or Original(program)
            outcome = play(program, runtime, session.scratch, decider, bool(deciding), self._load_solver)
        site.pulse.begin(f"bounding the optimum for {choice.name}")
        overbooked = metrics.overbooked(outcome)
        placements = deciding.placer.placements if deciding else metrics.last_placements(outcome)
        tables = metrics.tables(outcome.results, overbooked, placements)
        tables["node_results"]["parent"] = metrics.parents(outcome)
        done.value, run.summary = run, self._summary(outcome, overbooked, prepared, deciding)
        if self.whole:
            run.files = {"output.txt": outcome.output.encode()} | {
                f"written/{n}": t for n, t in outcome.written.items()
            }
            for name, table in tables.items():
                write_csv(path := session.scratch / f"{name}.csv", table)
                run.files[path.name] = path.read_bytes()
        if measure := hook(prepared.policy, "metrics", "result"):
            own = checked_metrics(measure, _as_result(run.summary, tables))
            done.error = add_own(run.summary, own) or done.error

    def _summary(
        self, outcome: Outcome, overbooked: set[str], prepared: Prepared, deciding: Deciding | None
    ) -> dict[str, Any]:
        program, setup = self.scenario, outcome.setup
        return {
            "policy": self.choice.name,
            "seed": program.seed,
            "program": program.name,
            "family": setup.family,
            "offline": bool(deciding) and not hasattr(prepared.policy, "place"),
            "in_sample": bool(deciding and deciding.trains and not self.choice.model),
            **metrics.measured(outcome.results, overbooked),
            "objective": program.options.objective,
            **metrics.graded(outcome, program.options.objective),
            "decisions": sum(row["outcome"] == "admitted" for row in deciding.placer.placements)
            if deciding
            else math.nan,
            "unpinned": " ".join(setup.freed),
            "thinking_time": deciding.placer.thinking_time if deciding else 0.0,
            "training_time": prepared.training_time,
        }


@dataclass(frozen=True, eq=False)
class ProgramCheck(Check):
    scenario: Program  # type: ignore[assignment]

    def _make(self, session: Session, done: Done[None]) -> None:
        for settings in self.settings:
            prepared = _make(self.choice, session.spec, settings, self.scenario)
            hook(prepared.policy, "metrics", "result")
            if session.model:
                prepared.load(session.model, None)


def _make(choice: Choice, spec: Any, settings: Any, program: Program) -> Prepared:
    """`original` has no policy."""
    if choice.is_ours and spec in (ORIGINAL, "optimal"):
        for key in [*settings, *["a model"] * bool(choice.model)]:
            raise InputError(f"settings of {choice.name}: unknown key '{key}'; it has none")
        return Prepared(choice.name, None if spec == ORIGINAL else Optimal())
    prepared = make(choice.name, spec, settings, program.seed)
    if choice.is_ours and (is_planner(prepared.policy) or spec in _NEED_ESTIMATES):
        raise InputError(
            f"policy {choice.name}: it needs a scenario's queues, and {program.name} is a program"
        )
    if is_planner(prepared.policy):
        hook(prepared.policy, "plan", "problem")
    return prepared


def _as_result(summary: dict[str, Any], tables: dict[str, Any]) -> SimpleNamespace:
    """What a policy's `metrics` is given."""
    named = {"summary": [summary], "nodes": tables["node_results"]}
    named |= {name: tables[name] for name in ("placements", "loops")}
    return SimpleNamespace(**{name: frame(each) for name, each in named.items()})
