"""Makespan in PuLP. For a batch it is the problem itself, and for anything else a relaxation."""

import numpy as np
import pulp

from milp.bounds.workloads import Workloads
from milp.budget import Budget
from milp.standing import Standing
from scenarios.model import Bools, Ints, Requests, Topology


def is_batch(standing: Standing, model: Workloads) -> bool:
    """Whether each node ends at its offset + its load, and the model misses nothing else of the objective."""
    topology, requests, weights = standing.topology, standing.requests, standing.weights
    rows = model.rows[model.of_nodes]
    return bool(
        len(model.first) == standing.count
        and not (topology.links or weights.response_time or weights.late)
        and not topology.drops_any(requests)
        and not (requests.leased and model.scarce)
        and (topology.cores[rows["station"]] == 1).all()
        and (rows["spread"] < 1e-12).all()
        and (requests.length > 0).all()
    )


def batch_problem(topology: Topology, requests: Requests, admitted: Bools) -> pulp.LpProblem | None:
    """The whole problem of placing these rows, with no option left out. None unless they are a batch."""
    standing = Standing(topology, requests, admitted[requests.order], Budget())
    options = standing.options
    if not (admitted.any() and (options.complete == standing.admitted).all()):
        return None
    standing.makespan_bound = float(requests.arrival.max()) - standing.start  # even if the last is declined
    ceiling = 1 + standing.makespan_bound + options.table["time"].max()
    model = Workloads.of(standing, standing.admitted, ceiling)
    if not is_batch(standing, model):
        return None
    return formulate_makespan(standing, model, np.arange(len(model.turn)))[0]


def formulate_makespan(
    standing: Standing, model: Workloads, options: Ints, second: float = 1
) -> tuple[pulp.LpProblem, list[pulp.LpVariable]]:
    """The problem, whose objective is the run's, and its binary for each of `options`.

    A `second` is so many units of time in the problem, and of its objective.
    """
    problem, unit = pulp.LpProblem("fogbridge", pulp.LpMinimize), model.ceiling * second
    row_of, node = standing.requests.order[model.turn[options]], model.node[options]
    alpha = [
        problem.add_variable(f"alpha_{row}_{each}", 0, 1, pulp.LpInteger)
        for row, each in zip(row_of.tolist(), node.tolist(), strict=True)
    ]
    makespan = problem.add_variable("makespan", model.floor * unit)

    def total(which: Ints, weights: np.ndarray) -> pulp.LpAffineExpression:
        return pulp.LpAffineExpression(zip([alpha[index] for index in which], weights.tolist(), strict=True))

    # Eq. 4: each request goes to one node.
    for own in np.split(np.arange(len(options)), np.flatnonzero(np.diff(row_of)) + 1):
        problem += total(own, np.ones(len(own))) == 1, f"eq4_{row_of[own[0]]}"
    loads = model.loads[:, options]
    for index, row in enumerate(model.rows):
        span = slice(*loads.indptr[index : index + 2])
        which, amounts, name = loads.indices[span], loads.data[span], f"{row['station']}_{index}"
        if not len(which):
            continue
        if not row["slope"]:  # Eqs. 2-3, as shares of the node's room
            problem += total(which, amounts) <= 1, f"room_{name}"
        elif row["offset"] <= model.floor:  # offset + load <= makespan
            problem += total(which, amounts * unit) + row["offset"] * unit <= makespan, f"load_{name}"
        else:  # a station so far away counts only if it is used
            used = problem.add_variable(f"used_{name}", 0, 1, pulp.LpInteger)
            problem += total(which, np.ones(len(which))) <= len(which) * used, f"use_{name}"
            problem += total(which, amounts * unit) + row["offset"] * unit * used <= makespan, f"load_{name}"
    priced = np.flatnonzero(model.value[options])
    others = total(priced, model.value[options][priced] * unit)
    problem.setObjective(standing.weights.makespan * (makespan + others))
    return problem, alpha
