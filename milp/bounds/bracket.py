"""What is known of one group's optimum: the best plan, and bounds that only ever tighten."""

import math
from dataclasses import dataclass, field

import numpy as np

from milp.bounds.dual import Dual
from milp.group import Group
from scenarios.model import Floats, Ints
from scenarios.simulation.ledger import Booking, Ledger

PROVEN = 1e-6
"""A cost within this share of its bound is optimal."""


@dataclass(eq=False)
class Bracket:
    """One thread narrows it, and others may read it."""

    group: Group
    all_fit: bool = False  # known from elsewhere, so that the cost bound is for admitting all
    best: Booking = field(init=False)
    admitted_bound: int = field(init=False)
    cost_bound: float = 0.0  # for the plans that admit at least as many as `best`
    admission_dual: Dual | None = None  # each decline costs 1, and nothing else costs anything
    cost_dual: Dual | None = None
    worth: Floats = field(init=False)  # 2 x nodes x resources: both duals' prices of a unit held throughout

    def __post_init__(self) -> None:
        self.best = Ledger(self.group.topology, self.group.requests).close()
        self.admitted_bound = len(self.group)
        self.worth = np.zeros((2, *self.group.shape[:2]))

    @property
    def declined(self) -> int:
        return len(self.group) - self.best.admitted

    @property
    def may_decline(self) -> int:
        """How many the plans that the cost bound is for may decline."""
        return 0 if self.all_fit else self.declined

    @property
    def admissions_proven(self) -> bool:
        return self.best.admitted >= self.admitted_bound

    def closed(self, gap: float) -> bool:
        """Whether the admissions are proven, and the cost is within a share `gap` of its bound."""
        return self.admissions_proven and self.best.cost / (1 + gap) <= self.cost_bound * (1 + 1e-12)

    def offer(self, plan: Ints) -> Booking:
        """Put a plan through the ledger, and keep what the ledger admits if that is the best so far."""
        booking = self.group.book(plan)
        if (-booking.admitted, booking.cost) < (-self.best.admitted, self.best.cost):
            self.best = booking
        return booking

    def take_admission_dual(self, dual: Dual) -> None:
        self.admission_dual = dual
        self.bound_declines(dual.value)
        if self.admitted_bound < len(self.group):
            self.worth[0] = dual.prices.sum(axis=2)

    def take_cost_dual(self, dual: Dual) -> None:
        bound = dual.cost_bound(self.may_decline)
        if self.cost_dual is None or bound > self.cost_dual.cost_bound(self.may_decline):
            self.cost_dual, self.worth[1] = dual, dual.prices.sum(axis=2)
        self.bound_cost(bound)

    def bound_declines(self, at_least: float) -> None:
        if math.isfinite(at_least):
            self.admitted_bound = min(self.admitted_bound, len(self.group) - math.ceil(at_least - 1e-6))

    def bound_cost(self, at_least: float) -> None:
        self.cost_bound = max(self.cost_bound, at_least)
