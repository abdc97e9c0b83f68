"""What a study does differently for a scenario and for a program."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bridge.programs.program import Program
from bridge.runs.cell import Cell, Check
from bridge.runs.description import Subject
from scenarios.results.export import scenario_file, write_scenario


class Kind(NamedTuple):
    cell: type[Cell]
    check: type[Check]
    file_name: Callable[[Subject], str]  # among a result's resolved files
    write: Callable[[Subject, Path], object]


def kind_of(subject: Subject) -> Kind:
    if isinstance(subject, Program):
        from bridge.programs.cell import ProgramCell, ProgramCheck  # which load Py4J

        return Kind(ProgramCell, ProgramCheck, lambda program: program.file_name, Program.write)
    return Kind(Cell, Check, scenario_file, write_scenario)
