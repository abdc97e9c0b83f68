"""Narrowing the bracket of a group that is too large for one table.

Prices from a sample give the bounds and a plan. The plan is then improved a few nodes at a time: those nodes
and the requests on them are a small group, which the usual search can take.
"""

import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np

from milp import pairs
from milp.bounds.bracket import Bracket
from milp.bounds.sampled import Sample
from milp.budget import Budget
from milp.group import Group, members
from milp.search.greedy import first_fit
from scenarios.model import UNPLACED, Ints

_SAMPLE = 1_000_000
"""Pairs in the first round's sample. It doubles with each round."""
_PART = 32
"""The most nodes in a part."""
_CLOSE = 5e-3
"""A search of a few rounds leaves out the parts once it is this close."""


class LargeSearch:
    def __init__(self, bracket: Bracket, gap: float, budget: Budget) -> None:
        self._bracket, self._gap, self._budget = bracket, gap, budget

    def run(self, rounds: int | None, search: Callable[[Bracket], None]) -> None:
        """`search` improves the plan of a small group."""
        bracket, group = self._bracket, self._bracket.group
        for round_ in itertools.islice(itertools.count(), rounds):
            most = min(_SAMPLE << min(round_, 3), group.most_cells // 2)
            sample, evaluations = Sample(group, most, self._budget), 120 << min(round_, 3)
            if not (rounds and round_):
                self._price(sample, evaluations)
            if not self._over and not (rounds and bracket.closed(_CLOSE)):
                improve_by_parts(bracket, round_, search, self._budget)
            # A sample may be unable to decline so few, so a fixed price of declining is tried as well.
            for declined in (None, bracket.may_decline):
                if bracket.may_decline and math.isfinite(self._gap) and not self._over:
                    dual = sample.search(group.admission_value / 10, evaluations, declined)
                    bracket.take_cost_dual(sample.prove(dual))
            if self._over:
                return

    @property
    def _over(self) -> bool:
        return self._budget.spent or self._bracket.closed(self._gap)

    def _price(self, sample: Sample, evaluations: int) -> None:
        bracket, group = self._bracket, self._bracket.group
        guide = sample.search(group.admission_value if bracket.may_decline else np.inf, evaluations)
        decline = guide.decline if bracket.may_decline else np.inf
        plan, least = first_fit(group, self._budget, sample.relaxed.holding, guide.prices, decline)
        bracket.offer(plan)
        bracket.take_cost_dual(sample.dual(guide, least))
        if bracket.may_decline and not self._over:
            dual = sample.search(1.0, evaluations, admissions=True)
            bracket.take_admission_dual(sample.prove(dual, admissions=True))


def improve_by_parts(bracket: Bracket, seed: int, search: Callable[[Bracket], None], budget: Budget) -> None:
    """Deal the nodes into parts, as the seed has it, and `search` each from the best plan."""
    group, plan = bracket.group, bracket.best.plan.copy()
    for rows, nodes in _parts(group, bracket.best.plan, np.random.default_rng(seed)):
        if budget.spent:
            break
        part = Bracket(group.part(rows, nodes))
        if len(part.group) and not part.group.large:
            rows = part.group.rows
            part.offer(np.where(plan[rows] == UNPLACED, UNPLACED, np.searchsorted(nodes, plan[rows])))
            search(part)
            plan[rows] = np.append(nodes, UNPLACED)[part.best.plan]
    bracket.offer(plan)


def _parts(group: Group, plan: Ints, rng: np.random.Generator) -> Iterator[tuple[Ints, Ints]]:
    """Nodes, and the requests on them. A declined request goes with any one of its nodes."""
    home, declined = plan.copy(), np.flatnonzero(plan == UNPLACED)
    for rows, nodes in group.blocks(declined):
        fits = pairs.allowed(group.topology, group.requests.take(rows), nodes)
        home[rows] = nodes[(fits * (1 + rng.random(fits.shape, np.float32))).argmax(axis=1)]
    held, chosen, count = members(home, len(group.nodes)), list[int](), 0
    cells_per_pair = group.cells / len(group) / len(group.nodes)
    for node in [*rng.permutation(len(held)).tolist(), None]:
        cells = np.inf if node is None else (len(chosen) + 1) * (count + len(held[node])) * cells_per_pair
        if chosen and (len(chosen) == _PART or cells > group.most_cells / 2):
            if count:
                yield np.sort(np.concatenate([held[each] for each in chosen])), np.sort(chosen)
            chosen, count = [], 0
        if node is not None:
            chosen.append(node)
            count += len(held[node])
