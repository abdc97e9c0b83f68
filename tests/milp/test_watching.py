"""Progress is read while other threads search."""

import pytest

from milp import optimum
from milp.bounds.bracket import Bracket
from milp.budget import Budget
from milp.search.narrowing import Effort, narrow
from milp.splitting import split
from tests.helpers import random_scenario


class Overtaken:
    """A bracket whose search ends after so many reads of it."""

    def __init__(self, group, reads):
        self.new, self.done, self.reads = Bracket(group), Bracket(group), reads
        narrow(self.done, Effort(1e-6), Budget())

    def __getattr__(self, name):
        self.reads -= 1
        return getattr(self.new if self.reads >= 0 else self.done, name)


@pytest.mark.parametrize("reads", range(4))
def test_a_new_bound_is_never_set_against_an_old_plan(reads):
    scenario = random_scenario(1, tiers=1, load=0.5)
    brackets = [Overtaken(group, reads) for group in split(scenario.topology, scenario.requests)]
    assert all(each.done.cost_bound > 0 for each in brackets)
    total = optimum._total(brackets)
    assert total.cost_bound <= total.cost * (1 + 1e-6)
