"""Seeing a launched program through: its questions, its results, and whether it really finished.

Java asks `launch` for its orders, or says that they hold a `mistake`. When the simulation starts it asks
`begin`, then `handover` or `request` any number of times, and last it reports.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from bridge.jvm.link import LinkLost
from bridge.programs.description import Application
from bridge.programs.launch import Launched, Runtime, launched
from bridge.programs.program import Program
from scenarios.errors import InputError, RunError, suggest
from scenarios.files.validation import validated

_TRACE = re.compile(r"^.*\n(?:\t(?:at |\.\.\. ).*\n(?:Caused by: .*\n)?)+", re.MULTILINE)
_EDGEWARDS = re.compile(r"\tat org\.fog\.placement\.ModulePlacement(Mobile)?Edgewards")
_MAPPING = "ModulePlacementMapping"


@dataclass
class Setup:
    """What a program has built when its simulation starts."""

    family: str
    applications: list[Application]
    placements: list[str]  # per application, the class that the program places it with
    freed: list[str] = field(default_factory=list)  # what a `ModulePlacementMapping` maps, but is not pinned


class Decider(Protocol):
    def begin(self, setup: Setup) -> Any:
        """Per application and device, the modules to create. None leaves the program's own placement."""

    def answer(self, topic: str, question: dict[str, Any]) -> Any: ...


@dataclass(frozen=True)
class Outcome:
    setup: Setup
    results: dict[str, Any]
    output: str
    written: dict[str, bytes]


class EdgewardsCrashed(RunError):
    """In its constructor, before the simulation began."""


def play(
    program: Program,
    runtime: Runtime,
    scratch: Path | None,
    decider: Decider,
    replaces: bool = True,
    meanwhile: Callable[[], object] = lambda: None,
) -> Outcome:
    """A placement that the decider `replaces` anyway may crash. `meanwhile` is called as the JVM starts."""
    try:
        with launched(program, runtime, scratch) as running:
            meanwhile()
            return _converse(running, program, runtime, decider)
    except EdgewardsCrashed:
        if not replaces:
            raise
    with launched(program, runtime, scratch, spare_edgewards=True) as running:
        return _converse(running, program, runtime, decider)


def _converse(running: Launched, program: Program, runtime: Runtime, decider: Decider) -> Outcome:
    link, options = running.jvm.connect(), program.options
    setup, results = None, None
    try:
        while True:
            method, (*topic, message) = link.receive()
            question = json.loads(message)
            if method == "report":
                results = question
                running.jvm.release()
                link.answer(True)
                continue
            if topic == ["launch"]:
                answer: Any = {"main": program.main, "args": options.args, "fields": options.fields}
            elif topic == ["mistake"]:
                raise InputError(f"{program.name}: {question}")
            elif topic != ["begin"]:
                answer = decider.answer(topic[0], question)
            elif setup:
                raise InputError(
                    f"{program.name}: it starts a second simulation, and a run is one. Let an argument "
                    "choose which, and vary that with `fogbridge sweep`"
                )
            else:
                answer = decider.begin(setup := _setup(program, question))
            link.answer(json.dumps(answer))
    except LinkLost:
        status, output = running.jvm.ending()
    # Programs catch their own exceptions, print them and exit with 0.
    trace = _TRACE.search(output) if "\n\tat " in output else None
    if setup and results and not (status or trace):
        return Outcome(setup, results, output, running.written())
    said = trace[0] if trace else "".join(output.splitlines(keepends=True)[-20:])
    what = (
        "raised an exception"
        if trace
        else "failed"
        if results
        else f"ended before its simulation {'did' if setup else 'began'}"
    )
    message = f"{program.name} {what} (exit status {status})"
    if trace:
        message += f": {said.splitlines()[0].strip()}"
    if not (setup or runtime.data) and re.search(r"dataset|mobilitydata|ApplicationConfig", output):
        message += ". This copy of iFogSim lacks its data files: run `fogbridge install-ifogsim` again"
    error = (EdgewardsCrashed if not setup and _EDGEWARDS.search(said) else RunError)(message)
    error.add_note(said.rstrip() or "It printed nothing.")
    raise error


def _setup(program: Program, question: dict[str, Any]) -> Setup:
    if not question["applications"]:
        raise InputError(
            f"{program.name}: no controller of its simulation holds a ModulePlacement or placement requests, "
            "so there is nothing to place"
        )
    applications = [validated(Application, each, program.name) for each in question["applications"]]
    setup, chosen = Setup(question["family"], [], question["placements"]), program.options.pinned
    mapped = sorted(
        {module for each in applications for modules in each.pinned.values() for module in modules}
    )
    for module in set(chosen or ()) - set(mapped):
        raise InputError(f"{program.name}: pinned: it maps no module '{module}'; {suggest(module, mapped)}")
    for application, placement in zip(applications, setup.placements, strict=True):
        stay = mapped if chosen is None else chosen
        if chosen is None and placement == _MAPPING:  # whose mapping is the whole placement
            gateways = [application.devices[origin].name for origin in application.origins]
            stay = [module for name in gateways for module in application.pinned.get(name, ())]
            setup.freed += [module for module in application.needs if module in mapped and module not in stay]
        pinned = {
            name: [each for each in modules if each in stay] for name, modules in application.pinned.items()
        }
        setup.applications.append(application.changed(pinned=pinned))
    return setup
