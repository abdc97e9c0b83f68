"""What the results of a scenario, or of a program, lead with, and what must be said beside them."""

import math
from collections.abc import Callable, Sequence

from bridge.programs.program import Program
from bridge.report.findings import Findings, Row
from bridge.report.quantities import Quantity, held_out, quantity
from scenarios.errors import WARNING
from scenarios.simulation.metrics import REASONS


class ScenarioHeadline:
    describe = staticmethod(quantity)

    def __init__(self, findings: Findings) -> None:
        self._findings, self._objective = findings, findings.first.objective
        self.lead = [self._objective.figures[0], self._objective.gap[0]]
        self.held_out = held_out(self._objective)
        self.paired = [*self.lead, "admission_gap"]  # the differences that are shown
        self.compared = [*self._objective.headline, "energy"]  # and those that are saved

    @property
    def title(self) -> str:
        findings, first = self._findings, self._findings.first
        size = f"{len(first.requests):,} requests, {len(first.topology):,} nodes"
        return f"{first.name}: {size}, {findings.seed_range}, engine {findings.engine}"

    @property
    def formula(self) -> str:
        axes = (axis for chart in self._findings.charts.values() for axis in chart.axes)
        if any(axis.partition(".")[0] == "objective" for axis in axes):
            return "each point's own"
        weights = self._objective.weights.items()
        terms = (f"{weight:g} \N{MULTIPLICATION SIGN} " * (weight != 1) + term for term, weight in weights)
        return " + ".join(terms).replace("_", " ")

    def on_axis(self, metric: str) -> Quantity:
        """A figure must stand without the remarks."""
        return Quantity(f"objective: {self.formula}") if metric == "objective_value" else quantity(metric)

    def columns(self, plot: Sequence[str] = ()) -> list[str]:
        """Of a comparison, or of a sweep that plots these."""
        objective = self._objective
        gaps = [*objective.gap, "admission_gap", "admission_uncertainty"]
        if plot:
            return [*(metric for metric in plot[:1] if metric not in gaps), *gaps, *plot]
        times = ["response_time_mean", *["response_time_p95"] * objective.timed]
        counts = [name for name in ("dropped", "unfinished") if any(row.get(name) for row in self._rows)]
        rest = [*objective.figures, *times, "late_rate", "admitted", *counts]
        return [self.lead[0], *gaps, *rest, *self._findings.own_metrics]

    def of_one_run(self) -> list[str]:
        failures = (reason for reason in REASONS if self._rows[0][reason])
        return [*self.columns(), "energy", "utilisation", "requests", *failures]

    def remarks(self) -> list[str]:
        findings, those = self._findings, self._findings.those
        said = [
            f"The objective is {self.formula}. Gaps are measured from proven bounds: on admissions, and on "
            "the objective for the same requests. The true distance from the optimum may be smaller by the "
            "slack."
        ]
        if self._objective.timed and those(lambda run: run["engine"] == "ifogsim-stock"):
            said += [
                "The objective's gap is that of the placements on exact queues, not on the stock device."
            ]
        said.append(findings.intervals)
        if findings.seeds > 1 and findings.same_traffic:
            said.append("The requests are fixed, so the intervals cover only the policies' own randomness.")
        if those(lambda run: run.get("offline")):
            said.append("An offline policy planned with every request known in advance, as no gateway could.")
        if names := those(lambda run: run["in_sample"]):
            said.append(f"In-sample: {names} saw graded requests beforehand; train on others.")
        if names := those(lambda run: run["in_sample"] is None):
            said.append(f"It is not known whether {names} trained on the graded requests.")
        if those(lambda run: run.get("dropped")):
            said.append("A dropped request counts as admitted and late, and as having taken its deadline.")
        if those(lambda run: run["unfinished"]):
            said += ["Unfinished requests were admitted but never answered; response times leave them out."]
        return said

    @property
    def _rows(self) -> Sequence[Row]:
        return self._findings.rows


_OF_PROGRAMS = {
    "energy": Quantity("energy"),
    "objective_value": Quantity("model's objective"),
    "objective_gap": Quantity("model's gap", "%"),
    "overbooked": Quantity("overbooked devices"),
}
_GOALS = {
    "loop_delay": "loop delay with no waiting",
    "network_usage": "network usage",
    "cost": "cost a unit of time",
}
_FAULTS: dict[str, Callable[[Row], bool]] = {
    "devices are overbooked": lambda run: run["overbooked"],
    "tuples are lost": lambda run: run["lost_tuples"],
    "over a fifth of the loops did not complete": lambda run: (
        run["loops_completed"] < 0.8 * run["loops_begun"]
    ),
    "some AppLoop never completed": lambda run: run["loops_never_completed"],
}


class ProgramHeadline:
    """Simulated figures come first, with the model's gap beside them."""

    SIMULATED = ("loop_delay", "network_usage", "energy", "cost")
    HEALTH = ("loops_begun", "loops_completed", "overbooked", "lost_tuples")
    held_out = _OF_PROGRAMS["objective_value"]

    def __init__(self, findings: Findings) -> None:
        self._findings, objective = findings, findings.first.options.objective
        self.lead = [objective, "objective_gap"]
        self.compared = list(dict.fromkeys([objective, *self.SIMULATED]))
        self.paired = self.compared[:2]

    @staticmethod
    def describe(metric: str) -> Quantity:
        return _OF_PROGRAMS.get(metric) or quantity(metric)

    def on_axis(self, metric: str) -> Quantity:
        shown = self.describe(metric)
        return Quantity(shown.label, "iFogSim's units") if metric in self.SIMULATED else shown

    @property
    def title(self) -> str:
        findings = self._findings
        return f"{findings.first.name}: {findings.rows[0]['family']}, {findings.seed_range}"

    def columns(self, plot: Sequence[str] = ()) -> list[str]:
        """No delay is shown without what it leaves out."""
        first, *rest = plot or self.compared
        migrations = ["migrations"] * any(row["migrations"] for row in self._findings.rows)
        own = self._findings.own_metrics
        return [first, "objective_gap", "objective_value", *self.HEALTH, *rest, *migrations, *own]

    of_one_run = columns

    def remarks(self) -> list[str]:
        runs, those = self._findings.rows, self._findings.those
        said, trees = ["Figures are in iFogSim's units."], [run for run in runs if run["family"] == "tree"]
        if trees:
            objectives = " or ".join(dict.fromkeys(_GOALS[run["objective"]] for run in trees))
            said.append(
                f"The objective and its gap are the model's: {objectives}, from mean rates, against a "
                "proven bound. All other figures are simulated, and may rank the policies differently."
            )
        if len(trees) < len(runs):
            said.append(
                "The optimum and the learners are for fixed trees, so mobility and microservices have no gap."
            )
        if names := those(lambda run: run["family"] == "tree" and math.isnan(run["objective_gap"])):
            said.append(
                f"No gap for {names}: the placement overbooks more than it must, "
                "or breaks the model's routing."
            )
        if unpinned := runs[0]["unpinned"]:
            said.append(
                f"Its ModulePlacementMapping is its whole placement, so policies may move "
                f"{unpinned.replace(' ', ', ')}; --set pinned=[A,B] chooses what stays."
            )
        if names := those(lambda run: run["in_sample"]):
            said.append(f"{names} trained on this very placement problem.")
        said.append(self._findings.intervals)
        if names := those(lambda run: run["decisions"] == 0):
            said.append(
                f"The program pins every module, so {names} had nothing to decide; see --set pinned=[A,B]."
            )
        if found := [f"{fault} under {names}" for fault, test in _FAULTS.items() if (names := those(test))]:
            said.append(f"{WARNING}A delay is the mean of only the loops that completed: {'; '.join(found)}.")
        return said


def headline_of(findings: Findings) -> ScenarioHeadline | ProgramHeadline:
    return (ProgramHeadline if isinstance(findings.first, Program) else ScenarioHeadline)(findings)
