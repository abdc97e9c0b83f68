"""Printing a result: its table to standard output, and where it is to standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bridge.report.base import Result


def show(result: "Result") -> None:
    if result.rows:
        print(result.text(), flush=True)
    if result.folder:
        report = result.folder / "report.html"
        print(
            f"The report is {report}" if report.exists() else f"Results are in {result.folder}",
            file=sys.stderr,
        )


@contextmanager
def showing_what_finished() -> Iterator[None]:
    from bridge.api import Incomplete

    try:
        yield
    except Incomplete as error:
        show(error.result)
        raise
