"""Serving one simulation of a user's Java application: place its modules, then save its results."""

import json
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from bridge.jvm.caller import Caller
from bridge.jvm.link import Link, LinkLost
from bridge.jvm.rendezvous import await_java
from bridge.programs import metrics
from bridge.programs.description import Application
from bridge.programs.placer import Placer
from bridge.runs import record
from bridge.runs.choice import ORIGINAL, Choice
from bridge.runs.host import Done, Host, Site
from bridge.runs.pools import worker_pool
from bridge.runs.prepared import uses_training_requests
from bridge.runs.run import VERSION
from bridge.runs.seeding import seeded
from bridge.runs.session import Session, in_session
from policies.registry import is_planner, make_policy
from scenarios.errors import InputError, RunError
from scenarios.files.validation import validated
from scenarios.files.writing import write_csv, write_json
from scenarios.results.folder import ResultFolder
from scenarios.results.provenance import Provenance

Results = dict[str, Any]
_WHOLE = "Let fogbridge start yours: fogbridge run PROGRAM --policy POLICY"


def serve(policy: str, timeout: float, out: Path | None, overwrite: bool) -> tuple[Results, Path]:
    """Wait for the application and see it through. Returns what summary.json holds, and its folder."""
    choice = Choice.of(policy)

    def objection(path: Path, earlier: Provenance) -> str | None:
        return None if earlier.subject == choice.name else "it is of another policy"

    folder = ResultFolder(out, "application", choice.name, objection, overwrite)
    with worker_pool(1, {}, terminal=True) as pool:
        done = pool.submit(_Simulation(choice, timeout, Caller.this_process())).result()
    if done.error or done.value is None:
        raise done.error or AssertionError
    choice.snapshot.absorb(done.reads, choice.snapshot)
    return _save(done.value, choice, folder), folder.path


@dataclass(frozen=True)
class _Simulation:
    choice: Choice
    timeout: float
    caller: Caller

    def __call__(self, host: Host) -> Done[Results]:
        return host.call(self._in_session, None, apart=not self.choice.is_ours)

    def subject(self, turn: int) -> str:
        return ""

    def _in_session(self, site: Site) -> Done[Results]:
        return in_session(self.choice, site, partial(self._serve, site))

    def _serve(self, site: Site, session: Session, done: Done[Results]) -> None:
        if self.choice.spec == ORIGINAL:
            raise InputError(f"policy {self.choice.name}: ModulePlacementPython has replaced that placement")
        with seeded(0, "make"):
            policy = make_policy(session.spec)
        if is_planner(policy):
            raise InputError(f"policy {self.choice.name}: it plans for a whole scenario or program. {_WHOLE}")
        if uses_training_requests(policy):
            raise InputError(
                f"policy {self.choice.name}: it learns from a whole scenario or program. {_WHOLE}"
            )
        placer, instruction = Placer(policy.place, site.pulse), "Start your iFogSim application."
        with closing(await_java("application", instruction, self.caller)) as link, seeded(0, "run"):
            link.greet()
            try:
                done.value = _converse(link, placer) | {
                    "placements": placer.placements,
                    "overbooked": placer.overbooked,
                }
            except LinkLost:
                raise RunError(
                    "the application ended before its simulation did, so it has no results; see its output"
                ) from None
            except BaseException as error:
                link.refuse(str(error) or type(error).__name__)
                raise
            link.answer(True)


def _converse(link: Link, placer: Placer) -> Results:
    """Plan each application that Java asks about. Its last call, left unanswered, has the results."""
    while True:
        method, (message,) = link.receive()
        if method == "report":
            return json.loads(message)
        application = validated(Application, json.loads(message), "the iFogSim application")
        link.answer(json.dumps(placer.plan(application)))


def _save(results: Results, choice: Choice, folder: ResultFolder) -> Results:
    placements, overbooked = results["placements"], results["overbooked"]
    summary = {
        "version": VERSION,
        "engine": "ifogsim (your application)",
        "policy": choice.name,
        "requests": len(placements),
        "admitted": len(placements),
        **metrics.measured(results, overbooked),
        "loops": results["loops"],
    }
    with folder.writing() as (stage, provenance):
        provenance.options = {
            "policies": {choice.name: record.keep(choice, stage, provenance.inputs).model_dump()}
        }
        for name, table in metrics.tables(results, overbooked, placements).items():
            write_csv(stage / f"{name}.csv", table)
        write_json(stage / "summary.json", summary)
    return summary
