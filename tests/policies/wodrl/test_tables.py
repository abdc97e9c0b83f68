import numpy as np
import pytest

from policies.wodrl.tables import ACTION, VALUE, VISITS, Schedule, estimate, explore, new_tables, update
from scenarios.model import UNPLACED


def actions(*cells):
    """Plain look-ups of the given cells."""
    return np.array([(0, cell, 1, 0, 1 / len(cells)) for cell in cells], ACTION)


def filled(*values):
    tables = new_tables(len(values), len(values[0]))
    tables[:, :, VALUE], tables[:, :, VISITS] = values, 2
    return tables


HALF = Schedule(exploration=0.2, discount=0.5, patience=1.0)  # after two visits, alpha is 1/2


@pytest.mark.parametrize(
    ("coin", "expected"), [(0.1, [(1 + 3 + 2 / 2) / 2, 5]), (0.9, [1, (5 + 3 + 4 / 2) / 2])]
)
def test_one_table_picks_the_next_action_and_the_other_values_it(coin, expected):
    tables = filled([1, 10, 4, 0], [5, 2, 8, 0])
    update(tables, HALF, coin, actions(0)[0], 3.0, actions(1, 2))
    assert tables[:, 0, VALUE].tolist() == expected


def test_one_table_alone_takes_the_expectation_under_epsilon_greedy():
    tables = filled([1, 10, 4, 0])
    update(tables, HALF, 0.7, actions(0)[0], 3.0, actions(1, 2))
    assert tables[0, 0, VALUE] == pytest.approx((1 + 3 + (0.9 * 10 + 0.1 * 4) / 2) / 2)


def test_the_known_part_of_a_reward_counts_in_the_choice_and_the_value():
    tables, following = filled([1, 10, 4, 0], [5, 2, 8, 0]), actions(1, 2)
    following["known"] = 0, 7
    update(tables, HALF, 0.1, actions(0)[0], 3.0, following)
    assert tables[0, 0, VALUE] == (1 + 3 + (7 + 8) / 2) / 2


def share_of_left(table_count, seed):
    """Example 6.7 of Sutton and Barto: right ends with 0; left leads to ten bets that each average -0.1."""
    rng, tables = np.random.default_rng(seed), new_tables(table_count, 13)
    start, bets, end = actions(0, 1), actions(*range(2, 12)), actions()
    # With one table and no exploration in the target, Expected SARSA is plain Q-learning.
    schedule = Schedule(exploration=0.0, discount=0.99, patience=0.01)

    def choose(options):
        values = estimate(tables)[options["cell"]]
        noise = rng.random(len(options))
        return options[(noise if rng.random() < 0.1 else values + 1e-9 * noise).argmax()]

    lefts = 0
    for _ in range(100):
        action = choose(start)
        update(tables, schedule, rng.random(), action, 0.0, bets if action["cell"] == 0 else end)
        if action["cell"] == 0:
            lefts += 1
            update(tables, schedule, rng.random(), choose(bets), rng.normal(-0.1, 1), end)
    return lefts / 100


def test_double_q_learning_escapes_the_maximisation_bias_that_misleads_q_learning():
    single, double = (np.mean([share_of_left(count, seed) for seed in range(80)]) for count in (1, 2))
    assert single > 0.55
    assert double < 0.35


def test_exploring_picks_evenly_among_the_nodes_that_fit():
    fits = np.array([False, True, True, False, True])
    assert [explore(fits, draw) for draw in np.arange(0.5, 6) / 6] == [1, 1, 2, 2, 4, 4]
    assert explore(np.zeros(3, bool), 0.5) == UNPLACED
