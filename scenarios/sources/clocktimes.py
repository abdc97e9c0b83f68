"""Arrivals that were read off a clock, as seconds from the start. No digit is lost on the way."""

from datetime import UTC, datetime
from decimal import Decimal

from scenarios.errors import WARNING, InputError
from scenarios.files.times import CLOCK, earliest, elapsed, exact
from scenarios.model import Floats

_UNITS = {
    1e17: ("nanoseconds since 1970", "1e-9"),
    1e14: ("microseconds since 1970", "1e-6"),
    1e11: ("milliseconds since 1970", "0.001"),
}
"""By the least number that a time since 1973 is in that unit."""
_DAYS = 40_000, 50_000  # 2009 to 2036, as a spreadsheet numbers them


def in_seconds(
    instants: Floats, dated: bool, factor: float, start: float | None, source: str
) -> tuple[Floats, list[str]]:
    """Clock times count from `start`, or else from the first. Other times stay. Also what is to be said."""
    first = earliest(instants)
    said = [] if dated else doubts(instants, factor, source)
    if not dated and (float(first) * max(factor, 1) if start is None else start) < CLOCK:
        return instants[:, 0] * factor, said
    origin = first if start is None or start < CLOCK else exact(start) / exact(factor)
    if origin > first:
        raise InputError(f"{source}: start, {exact(start or 0):f}, is after the first arrival, at {first:f}")
    counted = f"{source}: arrivals are clock times, and count from {shown(origin)}."
    return elapsed(instants, origin, factor), [counted, *said]


def doubts(instants: Floats, factor: float, source: str) -> list[str]:
    """Of times with no `scale` that look like a clock's in another unit than seconds."""
    values = instants[:, 0]
    first, last = values.min(), values.max()
    found = next((each for least, each in _UNITS.items() if first >= least), None)
    if first >= _DAYS[0] and last < _DAYS[1] and (values != values.round(3)).any():
        found = "a spreadsheet's dates, in days", "86400"
    if factor != 1 or not found:
        return []
    return [
        f"{WARNING}{source}: arrivals are read as seconds, but look like {found[0]}. "
        f"If they are, add scale: {{arrival: {found[1]}}}."
    ]


def shown(instant: Decimal) -> str:
    if 1e9 <= instant < 5e9:
        return f"{datetime.fromtimestamp(int(instant), UTC):%Y-%m-%d %H:%M:%S}"
    return f"{instant.normalize():f}"
