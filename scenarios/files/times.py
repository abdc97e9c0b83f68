"""A column of times, as numbers or dates, read without losing a digit.

A float cannot hold a clock time to the nanosecond, so an instant is two: a value, and the rest. Each stands
for the decimal that it prints as, and their sum is what was typed.
"""

import re
from decimal import Context, Decimal, localcontext

import numpy as np

from scenarios.errors import InputError
from scenarios.files.cells import BLANKS, Cells
from scenarios.model import Floats

CLOCK = 1e8
"""A time of this or more was read off a clock: it is three years in seconds, and 1973 as a Unix time."""

_EXACT = Context(prec=60)
_DAY = 86_400
_TIME = r"(\d\d?):(\d\d)(:\d\d(?:[.,]\d+)?)?\s*([ap]m)?"
_ISO = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?(\D|$)")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(\d{{4}}|\d\d)(?:,?\s+{_TIME})?", re.IGNORECASE)
_OF_DAY = re.compile(_TIME, re.IGNORECASE)
_MONTH = re.compile(r"(?=.*\d{4}).*\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", re.IGNORECASE)


class Times:
    """Reads one file's column, a chunk at a time. Only the whole column tells which part is the day."""

    def __init__(self) -> None:
        self.dated: bool | None = None
        self._forms: dict[str, str] = {}  # each way of writing a date that was met, and where first

    def read(self, cells: Cells, column: str) -> Floats:
        """rows x 2. A blank is NaN."""
        if self.dated is None and (first := [cell for cell in cells.columns[column] if _filled(cell)][:20]):
            self.dated = 2 * sum(_is_date(cell.strip()) for cell in first) > len(first)
        return self._dates(cells, column) if self.dated else _numbers(cells, column)

    def settled(self, instants: Floats) -> Floats:
        """All that were read, with day and month in the order that the file has shown."""
        forms = self._forms
        sure = [form for form in forms if form != "either"]
        if len(sure) > 1 or ("either" in forms and not {"day", "month"}.issuperset(sure)):
            one, other, *_ = (forms[form] for form in (sure if len(sure) > 1 else forms))
            raise InputError(f"{other} is written another way than {one}; write all as 2024-01-31 10:00:00")
        if "either" in forms and not sure and np.ptp(instants[:, 0] // _DAY):
            raise InputError(f"{forms['either']} may have the day or the month first; write it as 2024-01-31")
        steps = np.diff(instants[:, 0]) if "time" in forms else np.zeros(1)
        if (steps < 0).any() and (steps[steps < 0] < -_DAY / 2).all():
            raise InputError(f"{forms['time']} has no date, and later times seem to pass midnight; add dates")
        if "either" not in forms or sure != ["day"]:
            return instants
        days = (instants[:, 0] // _DAY).astype("datetime64[D]")
        months, years = days.astype("datetime64[M]"), days.astype("datetime64[Y]")
        day, month = (days - months).astype(int), (months - years).astype(int)
        swapped = (years.astype(months.dtype) + day).astype(days.dtype) + month
        return instants + np.outer(np.where(day < 12, (swapped - days).astype(int), 0), [_DAY, 0])

    def _dates(self, cells: Cells, column: str) -> Floats:
        import pandas as pd

        texts = [cell.strip() for cell in cells.columns[column]]
        forms, written = zip(*map(_as_iso, texts), strict=True)
        stamps = pd.to_datetime(list(written), format="ISO8601", utc=True, errors="coerce")
        filled = np.array(list(map(_filled, texts)))
        cells.refuse(stamps.isna() & filled, column, "is not a date, such as 2024-01-31 10:00:00")
        for form in sorted(set(forms).difference(self._forms, [""]), key=forms.index):
            self._forms[form] = f"{cells.place(row := forms.index(form))}: {column} {texts[row]!r}"
        per_second = np.timedelta64(1, "s") // np.timedelta64(1, stamps.unit)
        seconds, ticks = np.divmod(stamps.tz_localize(None).to_numpy().astype(np.int64), per_second)
        return np.where(filled[:, None], np.column_stack([seconds, ticks / per_second]), np.nan)


def exact(value: float, rest: float = 0.0) -> Decimal:
    return _EXACT.add(Decimal(repr(float(value))), Decimal(repr(float(rest))))


def earliest(instants: Floats) -> Decimal:
    value = instants[:, 0].min()
    return exact(value, instants[instants[:, 0] == value, 1].min())


def elapsed(instants: Floats, origin: Decimal, factor: float = 1) -> Floats:
    """(instant - origin) x factor, rounded once."""
    values, rests = instants.T
    if factor == 1 and not (rests.any() or origin % 1 or (values % 1).any()) and values.max() < 2**53:
        return values - float(origin)
    with localcontext(_EXACT):
        scale, pairs = exact(factor), zip(values.tolist(), rests.tolist(), strict=True)
        return np.array(
            [float((Decimal(repr(a)) + (Decimal(repr(b)) if b else 0) - origin) * scale) for a, b in pairs]
        )


def _numbers(cells: Cells, column: str) -> Floats:
    values, texts = cells.numbers(column), cells.columns[column]
    rests = np.zeros(len(values))
    for row in np.flatnonzero(values >= CLOCK).tolist():
        # A float prints as it was typed, up to 15 digits.
        if len(text := texts[row]) > 15 and text != (shown := repr(float(values[row]))).removesuffix(".0"):
            rests[row] = float(_EXACT.subtract(Decimal(cells.decimals.plain(text)), Decimal(shown)))
    return np.column_stack([values, rests])


def _filled(cell: str) -> bool:
    return cell.strip().lower() not in BLANKS


def _is_date(text: str) -> bool:
    return bool(_as_iso(text)[0])


def _as_iso(text: str) -> tuple[str, str]:
    """Its form, and the date. One that may have `either` part first is taken to have the month first."""
    if _ISO.match(text):
        return "year", text.replace(",", ".").removesuffix(" UTC")
    if found := _YEAR_LAST.fullmatch(text):
        first, mark, second, year, *time = found.groups()
        form = "day" if mark == "." or int(first) > 12 else "month" if int(second) > 12 else "either"
        month, day = (second, first) if form == "day" else (first, second)
        century = "" if len(year) == 4 else "20" if year < "70" else "19"
        return form, f"{century}{year}-{month:0>2}-{day:0>2} {_of_day(*time)}"
    if found := _OF_DAY.fullmatch(text):
        return "time", f"1970-01-01 {_of_day(*found.groups())}"
    if _MONTH.match(text):
        import pandas as pd

        return "year", str(pd.to_datetime(text, errors="coerce"))
    return "", ""


def _of_day(hour: str | None, minute: str | None, second: str | None, half: str | None) -> str:
    hours = int(hour or 0) % 12 + 12 * (half.lower() == "pm") if half else int(hour or 0)
    return f"{hours:02}:{minute or '00'}{(second or ':00').replace(',', '.')}"
