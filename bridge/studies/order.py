"""The order in which policies are started, so that the cores end together and nothing is done twice."""

from collections.abc import Sequence

from bridge.runs.choice import Choice

_SLOWEST_FIRST = (
    *("fdqn", "fdqn-paper", "wodrl", "double-q", "expected-sarsa"),
    *("tuned", "tabu", "hill-climbing", "priced", "optimal"),
)


def in_order_of_work(choices: Sequence[Choice]) -> list[Choice]:
    """One quick rule, users' policies, our slow ones, and then the other rules.

    While the others train, the first compiles the clock and bounds the optimum, which they then find cached.
    """
    theirs = [each for each in choices if not each.is_ours]
    slow = [each for spec in _SLOWEST_FIRST for each in choices if each.is_ours and each.spec == spec]
    quick = [each for each in choices if each not in (*theirs, *slow)]
    return [*quick[:1], *theirs, *slow, *quick[1:]]
