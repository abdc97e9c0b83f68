"""A solution and its explanation in words and tables."""

from milp.explain import Explanation
from milp.optimum import Solution, Totals
from scenarios.model import Objective
from scenarios.model.tables import RESOURCES

_SHOWN = 5


def headline(totals: Totals, objective: Objective) -> str:
    admitted = f"admitted {totals.admitted:,} of at most {totals.admitted_bound:,}"
    if not objective.timed:
        return f"{admitted}, cost {totals.cost:.7g}, gap {totals.gap:.1e}"
    if not totals.objective_value:
        return admitted
    return f"{admitted}, objective {totals.objective_value:.7g}, gap {totals.gap:.1e}"


def condition(solution: Solution) -> str:
    """What the cost bound is for."""
    part = "tier" if len(solution.groups) == len(solution.tiers) else "group of connected nodes"
    return f"holds for every plan that admits at least as many requests in each {part} as this one"


def report(solution: Solution, explanation: Explanation, objective: Objective) -> str:
    most = solution.admitted_bound
    lines = [
        f"status    {solution.status}",
        f"admitted  {solution.admitted:,} of {len(solution.plan):,}; no plan admits more than {most:,}",
    ]
    if objective.timed:
        lines += _objective_lines(solution, objective)
    else:
        lines.append(
            f"cost      {solution.cost:.9g}; bound {solution.cost_bound:.9g}; gap {solution.gap:.1e}"
        )
        if solution.admitted < len(solution.plan):
            lines.append(f"          The cost bound {condition(solution)}.")
    lines += ["", explanation.tiers.to_string(index=False, float_format="{:.4g}".format)]
    if len(explanation.declined):
        lines += ["", "Turned away:", *_causes(explanation, nowhere_only=False)]
    prices = [str(name) for name in explanation.nodes if "_per_" in str(name)]
    valued = explanation.nodes[explanation.nodes[prices].any(axis=1)]
    if len(valued):
        best = valued.sort_values(prices, ascending=False, kind="stable").head(_SHOWN)
        lines += ["", "Where one more unit of capacity is worth most:"]
        lines.append(best.to_string(index=False, float_format="{:.3g}".format))
    return "\n".join(lines)


def _objective_lines(solution: Solution, objective: Objective) -> list[str]:
    value, bound = solution.objective_value, solution.objective_bound
    lines = [f"objective {value:.9g}; bound {bound:.9g}; gap {solution.objective_gap:.1e}  ({objective})"]
    if solution.lowest_objective < bound:
        lines.append(
            f"          That bound is for these requests. For any others that are as many it is "
            f"{solution.lowest_objective:.9g}; gap {solution.gap:.1e}."
        )
    return lines


def why_not_all(solution: Solution, explanation: Explanation) -> str:
    """Why Eq. 4 as printed was not met."""
    count = len(solution.plan)
    if solution.admitted_bound == count:
        return (
            f"the search ended with {solution.admitted:,} of {count:,} requests placed, and no proof that "
            "Eq. 4 is infeasible; raise --time-limit, or leave out --strict"
        )
    lines = [
        f"Eq. 4 is infeasible: at most {solution.admitted_bound:,} of the {count:,} requests can be placed."
    ]
    lines += _causes(explanation, nowhere_only=True)
    for tier in explanation.tiers.to_dict("records"):
        if tier["admitted_bound"] < (placeable := tier["requests"] - tier["fit_nowhere"]):
            shares = {name: tier[f"{name}_demand"] for name in RESOURCES if f"{name}_demand" in tier}
            asked = " and ".join(f"{share:.1%} of its {name}" for name, share in shares.items())
            packing = ", but cannot be packed" * (max(shares.values()) <= 1)
            most = f"at most {tier['admitted_bound']:,} of {placeable:,} fit together"
            lines.append(f"  {tier['tier']}: {most}; they ask for {asked}{packing}")
    return "\n".join([*lines, "Without --strict, the solver admits as many as it can."])


def _causes(explanation: Explanation, nowhere_only: bool) -> list[str]:
    lines = []
    for (tier, reason, resource), group in explanation.declined.groupby(["tier", "reason", "resource"]):
        if not (nowhere_only and reason in ("no room", "out of time")):
            rows = ", ".join(map(str, group["request"].head(_SHOWN))) + ", ..." * (len(group) > _SHOWN)
            cause = f"{reason}{' for any node' * (reason == 'too large')}" + f" ({resource})" * bool(resource)
            lines.append(f"  {tier}: {len(group):,}, {cause}: request{'s' * (len(group) > 1)} {rows}")
    return lines
