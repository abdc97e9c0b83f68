"""The whole model as an LP or MPS file, for any other solver."""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pulp

from milp import pairs
from milp.group import Costs
from milp.model import Pairs, formulate
from milp.splitting import split
from scenarios.errors import InputError
from scenarios.files.atomic import replacing
from scenarios.model import UNPLACED, Ints, Requests, Topology, limits

_WRITERS = {".lp": pulp.LpProblem.writeLP, ".mps": pulp.LpProblem.writeMPS}
_SECONDS_PER_COEFFICIENT = 2e-6


def whole_problem(topology: Topology, requests: Requests, plan: Ints | None = None) -> pulp.LpProblem:
    """Eqs. 1-5 with a binary for each pair: as printed, or admitting as many in each group as `plan` does."""
    problem, costs = pulp.LpProblem("fogbridge", pulp.LpMinimize), []
    nowhere = np.ones(len(requests), bool)
    for group in split(topology, requests, costs=_costs(topology, requests)):
        admitted = len(group) if plan is None else int((plan[group.rows] != UNPLACED).sum())
        alphas = formulate(problem, group, Pairs.every(group, admitted < len(group)), np.arange(len(group)))
        if admitted < len(group):
            problem += alphas.admitted >= admitted, f"admitted_{group.tier}_{group.nodes[0]}"
        costs.append(alphas.cost)
        nowhere[group.rows] = False
    for row in np.flatnonzero(nowhere).tolist() if plan is None else ():
        problem += problem.add_variable(f"fits_nowhere_{row}", 0, 0) == 1, f"eq4_{row}"
    problem.setObjective(pulp.lpSum(costs))
    return problem


def _costs(topology: Topology, requests: Requests) -> Costs | None:
    """In place of Eq. 1, each request's part of the objective if that depends on its own node alone."""
    if not (topology.conditions.objective.timed and topology.is_separable(requests)):
        return None
    from milp.options import least_costs

    return least_costs(topology)


def check_names(paths: Sequence[Path]) -> None:
    for path in paths:
        if path.suffix.lower() not in _WRITERS:
            raise InputError(f"--export {path}: the name must end in .lp or .mps")
        if path.is_dir():
            raise InputError(f"--export {path}: is a folder")


def seconds_needed(topology: Topology, requests: Requests, files: int, available: float) -> float:
    """About how long `write_models` will take. Raises if that is more than is available."""
    coefficients = 0
    for group in split(topology, requests):
        each = 2 + len(group.size) * np.diff(group.span, axis=0)[0]
        for rows, nodes in group.blocks():
            choices = pairs.allowed(group.topology, group.requests.take(rows), nodes).sum(axis=1)
            coefficients += int(choices @ each[rows])
            if coefficients > limits.EXPORTED:
                raise InputError(
                    f"--export: this model has more than the limit of {limits.EXPORTED:,} coefficients; "
                    "use fewer requests or nodes"
                )
    needed = float(coefficients) * _SECONDS_PER_COEFFICIENT * (1 + files)
    if needed > max(available, 0.5):
        raise InputError(f"--export: writing this model takes about {needed:.0f} s; raise --time-limit")
    return needed


def write_models(paths: Sequence[Path], topology: Topology, requests: Requests, plan: Ints | None) -> None:
    if paths:
        problem, objective = None, topology.conditions.objective
        if objective.vector.makespan:
            from milp.batch import batch_problem  # which loads Numba

            admitted = np.ones(len(requests), bool) if plan is None else plan != UNPLACED
            problem = batch_problem(topology, requests, admitted)
        if problem is None:
            problem = whole_problem(topology, requests, plan)
            if not topology.is_separable(requests):
                print(f"{objective} is not linear here, so the exported model is of cost.", file=sys.stderr)
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as scratch:
                _WRITERS[path.suffix.lower()](problem, scratch)
