"""Arrivals that were read off a clock, as seconds from the start. No digit is lost on the way."""

from datetime import UTC, datetime
from decimal import Decimal

from scenarios.errors import WARNING, InputError
from scenarios.files.times import CLOCK, earliest, elapsed, exact
from scenarios.model import Floats

_UNITS = {1e17: ("nanoseconds", "1e-9"), 1e14: ("microseconds", "1e-6"), 1e11: ("milliseconds", "0.001")}
"""By the least number that a time since 1973 is in that unit."""


def in_seconds(
    instants: Floats, dated: bool, factor: float, start: float | None, source: str
) -> tuple[Floats, list[str]]:
    """Clock times count from `start`, or else from the first. Other times stay. Also what is to be said."""
    first = earliest(instants)
    if not dated and (float(first) * max(factor, 1) < CLOCK or (start is not None and start < CLOCK)):
        return instants[:, 0] * factor, []
    origin = first if start is None or start < CLOCK else exact(start) / exact(factor)
    if origin > first:
        raise InputError(f"{source}: start, {exact(start or 0):f}, is after the first arrival, at {first:f}")
    said = [f"{source}: arrivals are clock times, and count from {shown(origin)}."]
    return elapsed(instants, origin, factor), said + doubts(first, factor, source)


def doubts(first: Decimal, factor: float, source: str) -> list[str]:
    """Of times that are too large to be seconds, and have no `scale`."""
    for least, (unit, scale) in _UNITS.items():
        if factor == 1 and first >= least:
            return [
                f"{WARNING}{source}: arrivals are read as seconds, but look like {unit} since 1970. "
                f"If they are, add scale: {{arrival: {scale}}}."
            ]
    return []


def shown(instant: Decimal) -> str:
    if 1e9 <= instant < 5e9:
        return f"{datetime.fromtimestamp(int(instant), UTC):%Y-%m-%d %H:%M:%S}"
    return f"{instant.normalize():f}"
