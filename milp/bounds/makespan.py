"""Lower bounds on makespan, and on an objective that has it as a term. docs/makespan.md has the proofs.

A solver only suggests prices for the rows of `Workloads`. The bound is worked out here, and holds for any.
"""

from typing import Any, NamedTuple

import highspy
import numpy as np
from scipy import sparse

from milp.bounds.workloads import Workloads, rounding
from milp.budget import Budget
from milp.standing import Standing
from scenarios.model import Floats, Ints

_STEPS = 0.3, 0.002  # the first and the last of an ascent


class Priced(NamedTuple):
    bound: float  # on `costs` + makespan, in units of the ceiling
    prices: Floats  # per row
    reduced: Floats  # per option: a plan that takes it is at least this far above the bound
    chosen: Ints  # per request, the option that the relaxation leans to
    lapses: float  # the latest of `Workloads.lapses` among the options that it uses


def alone_bound(standing: Standing) -> float:
    """No request ends sooner than it would alone on its quickest node, nor a run before its last arrival."""
    options, requests = standing.options, standing.requests
    # If a request's options were cut short, the quickest is among them only if nothing else ranks them.
    known = np.isinf(options.rest) | (sum(standing.weights) == standing.weights.makespan)
    return float((requests.arrival[requests.order] + options.smallest("time") * known).max() - standing.start)


def pooled_bound(standing: Standing) -> tuple[float, float]:
    """A bound from each tier's nodes taken as one processor, and the arrival from which its work counts."""
    topology, requests = standing.topology, standing.requests.take(standing.requests.order)
    arrival, best = requests.arrival - standing.start, (0.0, 0.0)
    must_run = standing.admitted & ~(topology.conditions.drops & np.isfinite(requests.deadline))
    for tier in np.unique(requests.tier[must_run]):
        nodes = topology.members[tier]
        confined = must_run & ~(topology.members & ~nodes).any(axis=1)[requests.tier]
        work = confined * requests.length * topology.slowdown[:, nodes].min(axis=1)[requests.kind]
        # makespan >= any arrival + the work that arrives from then on / the speed of all the cores
        ends = arrival + work[::-1].cumsum()[::-1] / (topology.mips * topology.cores)[nodes].sum()
        best = max(best, (float(ends.max()), float(arrival[ends.argmax()])))
    return best[0] - rounding(standing, best[0]), best[1]


def certify(model: Workloads, costs: Floats, prices: Floats) -> Priced:
    """bound = each request's least priced cost + prices x offsets + the unpriced part of makespan."""
    prices = np.maximum(np.nan_to_num(prices, posinf=0), 0)
    priced, unpriced = costs + prices @ model.loads, 1 - prices @ model.rows["slope"]
    chosen = model.cheapest(priced)
    terms = np.array([priced[chosen].sum(), prices @ model.offsets, min(unpriced * model.floor, unpriced)])
    margin = 1e-12 * (np.abs(terms).sum() + prices.sum())
    reduced = priced - priced[chosen][model.request]
    return Priced(float(terms.sum() - margin), prices, reduced, chosen, model.lapses[chosen].max())


def ascend(model: Workloads, costs: Floats, steps: int, budget: Budget) -> Priced:
    """Prices for a model too large for the simplex method: a station that ends late becomes dearer."""
    rows, loads = model.rows, model.loads
    # Prices in proportion to speed are the best there are for nodes that differ in nothing else.
    prices = np.diff(loads.indptr) / loads.sum(axis=1) * model.of_nodes
    prices += 0.01 * prices.max(initial=0) * ((rows["slope"] > 0) & (rows["level"] == 0) & ~model.of_nodes)
    best = certify(model, costs, np.zeros(len(rows)))
    for step in np.geomspace(*_STEPS, steps) if prices.any() else ():
        found = certify(model, costs, prices := prices / prices.sum())
        best = max(best, found, key=lambda each: each.bound)
        if budget.spent:
            break
        ends = loads @ np.bincount(found.chosen, minlength=len(costs)) + model.offsets
        prices = prices * np.exp(step * np.clip(ends / (prices @ ends) - 1, -1, 1))
    return best


def solve_relaxation(model: Workloads, costs: Floats, budget: Budget) -> Priced:
    """The LP: least costs + makespan, if requests may be split among their options."""
    count, rows, requests = len(costs), len(model.rows), len(model.first)
    once = sparse.csr_array((np.ones(count), (model.request, np.arange(count))))
    matrix = sparse.bmat([[model.loads, -model.rows["slope"][:, None]], [once, None]], "csr")
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("threads", 1)
    highs.setOptionValue("time_limit", max(budget.left, 0.0))
    # The makespan has no limits here, so that all of its price goes to the rows.
    highs.addVars(count + 1, np.zeros(count + 1), np.full(count + 1, np.inf))
    highs.changeColsCost(count + 1, np.arange(count + 1, dtype=np.int32), np.append(costs, 1) * requests)
    lower = np.append(np.full(rows, -np.inf), np.ones(requests))
    upper = np.append(-model.offsets, np.ones(requests))
    highs.addRows(len(lower), lower, upper, matrix.nnz, matrix.indptr, matrix.indices, matrix.data)

    def interrupt_if_spent(event: Any) -> None:
        event.interrupt(budget.spent)

    highs.cbSimplexInterrupt += interrupt_if_spent
    highs.run()
    solution = highs.getSolution()
    if not (solution.dual_valid and solution.value_valid):
        return certify(model, costs, np.zeros(rows))
    found = certify(model, costs, -np.array(solution.row_dual)[:rows] / requests)
    shares = np.array(solution.col_value)[:count]
    return found._replace(chosen=model.cheapest(-shares), lapses=model.lapses[shares > 1e-9].max(initial=0))
