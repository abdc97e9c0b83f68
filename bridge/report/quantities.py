"""How each metric is named and written."""

import math
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Quantity:
    label: str
    factor: float = 1  # from the stored number to the shown one
    unit: str = ""

    @property
    def heading(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label

    def show(self, value: float, interval: float = math.nan, signed: bool = False) -> str:
        if math.isnan(value):
            return "-"
        text = ("+" if signed and value > 0 else "") + self._number(value, 5)
        return text if math.isnan(interval) else f"{text} ± {self._number(interval, 2)}"

    def _number(self, value: float, digits: int) -> str:
        value *= self.factor
        if self.unit == "%":
            return f"{value:,.2f}" if abs(value) >= 0.005 or abs(value) < 1e-4 else f"{value:.1g}"
        return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value:,.{digits}g}"


_KNOWN = {
    "cost": Quantity("cost"),
    "admission_uncertainty": Quantity("slack", 100, "%"),
    "cost_uncertainty": Quantity("slack", 100, "%"),
    "objective_uncertainty": Quantity("slack", 100, "%"),
    "response_time_mean": Quantity("mean response", unit="s"),
    "response_time_bound": Quantity("alone", unit="s"),
    **{f"response_time_p{level}": Quantity(f"p{level} response", unit="s") for level in (50, 90, 95, 99)},
    "objective_value": Quantity("objective"),
    "cost_mean": Quantity("cost a request"),
    "energy_mean": Quantity("energy a request", unit="J"),
    "device_energy_mean": Quantity("device energy a request", unit="J"),
    "makespan": Quantity("makespan", unit="s"),
}


_OF_PROGRAMS = {
    "energy": Quantity("energy"),
    "objective_value": Quantity("model's objective"),
    "objective_gap": Quantity("model's gap", 100, "%"),
    "loops_begun": Quantity("begun"),
    "loops_completed": Quantity("completed"),
}
Describe = Callable[[str], Quantity]


def quantity(metric: str, ifogsim_units: bool = False) -> Quantity:
    label = metric.replace("_", " ")
    if ifogsim_units and metric in _OF_PROGRAMS:
        return _OF_PROGRAMS[metric]
    if metric in _KNOWN:
        return _KNOWN[metric]
    if any(word in metric for word in ("_gap", "_rate", "_share", "utilisation")):
        return Quantity(label, 100, "%")
    return Quantity(label, unit="s" if "time" in metric else "J" if "energy" in metric else "")
