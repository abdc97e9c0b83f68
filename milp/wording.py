"""A solution and its explanation in words and tables."""

from milp.explain import Explanation
from milp.optimum import Bounds, Solution

CONDITION = "holds for every plan that admits at least as many requests in each tier as this one"
_SHOWN = 5


def headline(bounds: Bounds) -> str:
    admitted = f"admitted {bounds.admitted:,} of at most {bounds.admitted_bound:,}"
    return f"{admitted}, cost {bounds.cost:.7g}, gap {bounds.gap:.1e}"


def report(solution: Solution, explanation: Explanation) -> str:
    most = solution.admitted_bound
    lines = [
        f"status    {solution.status}",
        f"admitted  {solution.admitted:,} of {len(solution.plan):,}; no plan admits more than {most:,}",
        f"cost      {solution.cost:.9g}; bound {solution.cost_bound:.9g}; gap {solution.gap:.1e}",
    ]
    if solution.admitted < len(solution.plan):
        lines.append(f"          The cost bound {CONDITION}.")
    lines += ["", explanation.tiers.to_string(index=False, float_format="{:.4g}".format)]
    if len(explanation.declined):
        lines += ["", "Turned away:", *_causes(explanation, nowhere_only=False)]
    prices = list(explanation.nodes.columns[-4:])
    valued = explanation.nodes[explanation.nodes[prices].any(axis=1)]
    if len(valued):
        best = valued.sort_values(prices, ascending=False, kind="stable").head(_SHOWN)
        lines += ["", "Where one more unit of capacity is worth most:"]
        lines.append(best.to_string(index=False, float_format="{:.3g}".format))
    return "\n".join(lines)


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
            packing = ", but cannot be packed" if max(tier["cpu_demand"], tier["memory_demand"]) <= 1 else ""
            lines.append(
                f"  {tier['tier']}: at most {tier['admitted_bound']:,} of {placeable:,} fit together; "
                f"they ask for {tier['cpu_demand']:.1%} of its cpu "
                f"and {tier['memory_demand']:.1%} of its memory{packing}"
            )
    return "\n".join([*lines, "Without --strict, the solver admits as many as it can."])


def _causes(explanation: Explanation, nowhere_only: bool) -> list[str]:
    lines = []
    for (tier, reason, resource), group in explanation.declined.groupby(["tier", "reason", "resource"]):
        if not (nowhere_only and reason in ("no room", "out of time")):
            rows = ", ".join(map(str, group["request"].head(_SHOWN))) + (
                ", ..." if len(group) > _SHOWN else ""
            )
            cause = f"{reason}{' for any node' * (reason == 'too large')}" + (
                f" ({resource})" if resource else ""
            )
            lines.append(f"  {tier}: {len(group):,}, {cause}: request{'s' * (len(group) > 1)} {rows}")
    return lines
