"""How each metric is named, its unit, and how many digits it is written with."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

from scenarios.model import Objective

_ROUNDING = 1e-9
_NOTHING = 1e-30  # such as the travel over a path with no limit on its bandwidth
_SOLVER_TOLERANCE = 1e-4  # in percentage points


@dataclass(frozen=True)
class Quantity:
    label: str
    unit: str = ""

    @property
    def factor(self) -> float:
        """From the stored number to the shown one."""
        return 100 if self.unit == "%" else 1

    @property
    def heading(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label

    def show(self, value: float, interval: float = math.nan, signed: bool = False) -> str:
        sign = "+" if signed and value > 0 else ""
        return sign + " ± ".join(self.digits(value, interval))

    def digits(self, value: float, interval: float = math.nan) -> list[str]:
        """The value, and any interval. That gets two digits, and the value ends where it does."""
        value, interval = value * self.factor, interval * self.factor
        if math.isnan(value):
            return ["-"]
        noise = _SOLVER_TOLERANCE if self.unit == "%" else max(_ROUNDING * abs(value), _NOTHING)
        if not interval > noise:
            return [self._alone(value) if abs(value) > noise or math.isinf(value) else "0"]
        last = _magnitude(float(f"{interval:.1e}")) - 1
        return [_to_place(value, last), _to_place(interval, last)]

    def brief(self, value: float, interval: float) -> str:
        """For the end of a bar: with no interval, and not all the digits that a narrow one allows."""
        return self.digits(value, interval if interval > abs(value) / 1000 else math.nan)[0]

    def _alone(self, value: float) -> str:
        if self.unit == "%" and abs(value) < 1000:
            return f"{value:,.2f}" if abs(value) >= 0.005 else f"{value:.1g}"
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:,.5g}"


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def _to_place(value: float, last: int) -> str:
    """Rounded to a multiple of 10 ** last."""
    if not (value := round(float(value), -last) + 0.0) or (last >= -7 and abs(value) < 1e12):
        return f"{value:,.{max(-last, 0) * (last >= -7)}f}"
    return f"{value:.{_magnitude(value) - last}e}"


_KNOWN = {
    "objective_value": Quantity("objective"),
    "admission_uncertainty": Quantity("admission slack", "%"),
    "cost_uncertainty": Quantity("slack", "%"),
    "objective_uncertainty": Quantity("slack", "%"),
    "response_time_mean": Quantity("mean response", "s"),
    "response_time_max": Quantity("longest response", "s"),
    "response_time_bound": Quantity("response if alone", "s"),
    **{f"response_time_p{level}": Quantity(f"p{level} response", "s") for level in (50, 90, 95, 99)},
    "cost_mean": Quantity("cost per request"),
    "energy_mean": Quantity("energy per request", "J"),
    "device_energy_mean": Quantity("device energy per request", "J"),
}
_UNITS = {
    "%": r"(objective|admission|cost|response_time)_gap|late_rate|failure_rate(_.+)?"
    r"|(sent|allocated)_share_.+|(cpu_|memory_|gpu_)?utilisation|cpu_utilisation_.+",
    "s": r"(total_execution|travel|processing|thinking|training)_time|makespan",
    "J": r"(link_|device_)?energy|energy_above_idle",
}
"""By unit, the names of our metrics that have it. Nothing is guessed about a policy's own."""

Describe = Callable[[str], Quantity]


def quantity(metric: str) -> Quantity:
    unit = next((unit for unit, names in _UNITS.items() if re.fullmatch(names, metric)), "")
    return _KNOWN.get(metric, Quantity(metric.replace("_", " "), unit))


def held_out(objective: Objective) -> Quantity:
    """What a learning curve measures."""
    return quantity(objective.figures[0] if objective.timed else "cost_mean")


_OF_SETTINGS = {
    "s": r"latency|deadline|delay|(mean_)?duration",
    "requests/s": r"rate(_per_gateway)?",
    "Gb/s": r"bandwidth",
    "Gb": r"(input|response)_size",
    "MI": r"length",
    "MI/s": r"(edge_)?mips",
    "W": r"(idle_|busy_)?power",
    "km": r"radius",
}


def setting(key: str) -> Quantity:
    """A sweep's axis in words: `links.access.latency` is "access links: latency (s)"."""
    table, *rest = parts = key.split(".")
    if table == "fields" and rest:  # of a Java class
        return Quantity(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", rest[-1]).lower())
    if table not in ("nodes", "paths", "links", "requests", "view") or not rest:
        return Quantity(": ".join(parts[1:] or parts).replace("_", " "))
    if rest[-1] in ("gateways", "access_points"):
        return Quantity(f"number of {rest[-1].replace('_', ' ')}")
    if table == "nodes" and rest in (["cloud"], ["medium"], ["edge"]):
        return Quantity(f"number of {rest[0]} nodes")
    of = f"{rest.pop(0)} {table}" if table in ("nodes", "links") and len(rest) > 1 else table
    if rest == ["count"]:
        return Quantity(f"number of {of}")
    name = rest[-2] if len(rest) > 1 and rest[-1] in ("mean", "low", "high") else rest[-1]
    unit = next((unit for unit, names in _OF_SETTINGS.items() if re.fullmatch(names, name)), "")
    return Quantity(f"{of}: {' '.join(rest)}".replace("_", " "), unit)
