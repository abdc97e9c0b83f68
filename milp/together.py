"""The groups' brackets together: narrowed side by side, and joined into one plan."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from milp.bounds.bracket import Bracket
from milp.budget import Budget
from milp.search import store
from milp.search.narrowing import Effort, narrow
from milp.threads import side_by_side
from scenarios.model import UNPLACED, Ints


def narrow_all(
    brackets: Sequence[Bracket], effort: Effort, budget: Budget, watch: Callable[[], None] = lambda: None
) -> bool:
    """Returns whether Ctrl-C ended it."""
    return side_by_side([partial(narrow, bracket, effort, budget) for bracket in brackets], budget, watch)


def settle(brackets: Sequence[Bracket], effort: Effort, budget: Budget) -> None:
    """Narrow the brackets that the cache does not have. What the clock cut short is not kept."""
    if missing := [bracket for bracket in brackets if not _recall(bracket, effort)]:
        if narrow_all(missing, effort, budget):
            raise KeyboardInterrupt
        if not budget.nearly_spent:
            for bracket in missing:
                figures = [bracket.admitted_bound, bracket.cost_bound, *bracket.worth.flat]
                store.remember(_key(bracket, effort), bracket.best.plan, figures)


def join(brackets: Sequence[Bracket], requests: int) -> Ints:
    """The groups' best plans as one plan for so many requests."""
    plan = np.full(requests, UNPLACED)
    for bracket in brackets:
        plan[bracket.group.rows] = np.append(bracket.group.nodes, UNPLACED)[bracket.best.plan]
    return plan


def offer_all(brackets: Sequence[Bracket], plan: Ints) -> None:
    for bracket in brackets:
        bracket.offer(bracket.group.local(plan))


def _recall(bracket: Bracket, effort: Effort) -> bool:
    """Fill in a new bracket, if the cache has it."""
    if kept := store.recall(_key(bracket, effort)):
        plan, (admitted_bound, cost_bound, *worth) = kept
        bracket.offer(plan)
        bracket.admitted_bound, bracket.cost_bound = int(admitted_bound), cost_bound
        bracket.worth.flat[:] = worth
    return bool(kept)


def _key(bracket: Bracket, effort: Effort) -> object:
    group = bracket.group
    tables = group.topology.digest, group.topology.resources, group.requests.digest
    costs, memory = group.costs and group.costs.digest, group.large and group.most_cells
    return tables, costs, bracket.all_fit, effort, memory
