"""A policy's own figures: what its `metrics(result)` is given, and the checks on what it gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bridge.runs.frames import frame
from scenarios.episode import blame
from scenarios.errors import PolicyError
from scenarios.model import Scenario
from scenarios.results.export import requests_table
from scenarios.simulation import metrics
from scenarios.simulation.timing import Played

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Measured:
    """A run as `api.run` gives it, before it has its gaps. Each table is made when it is first asked for."""

    _scenario: Scenario
    _played: Played

    @cached_property
    def summary(self) -> "pd.DataFrame":
        return frame([metrics.summarise(self._scenario, self._played)])

    @cached_property
    def placements(self) -> "pd.DataFrame":
        return frame(metrics.per_request(self._scenario, self._played))

    @cached_property
    def nodes(self) -> "pd.DataFrame":
        return frame(metrics.per_node(self._scenario, self._played))

    @cached_property
    def requests(self) -> "pd.DataFrame":
        return frame(requests_table(self._scenario.topology, self._scenario.requests))


def checked_metrics(measure: Callable[[Any], Any], result: object) -> dict[str, float]:
    try:
        given = measure(result)
    except (Exception, SystemExit) as error:
        raise blame(error, "in metrics") from error
    if not isinstance(given, Mapping):
        raise PolicyError(f"the policy's metrics gave {given!r}; expected a dictionary of numbers")
    return {str(name): _number(name, value) for name, value in given.items()}


def add_own(summary: dict[str, Any], own: Mapping[str, float]) -> PolicyError | None:
    """Add them to a summary. One whose name is taken is left out, and gives an error to report."""
    taken = [name for name in own if name in summary or name in ("version", "sweep")]
    summary |= {name: value for name, value in own.items() if name not in taken}
    if taken:
        return PolicyError(f"the policy's metrics gave '{taken[0]}', which is a name of fogbridge's own")
    return None


def _number(name: object, value: Any) -> float:
    if (array := np.asarray(value)).size != 1 or array.dtype.kind not in "biuf":
        raise PolicyError(f"the policy's metrics gave {str(value)[:60]!r} for '{name}'; expected one number")
    return float(array.item())
