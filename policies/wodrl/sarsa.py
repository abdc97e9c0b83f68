"""Expected SARSA on trials: one table, and the policy's expectation where double Q-learning has a second."""

import numpy as np

from policies.wodrl.tables import ACTION, Schedule, update
from scenarios.model import Floats
from scenarios.simulation.jit import kernel


def learn_expected(tables: Floats, schedule: Schedule, choices: np.ndarray, surprises: Floats) -> None:
    """Each choice of a trial learns from how it fared against the epsilon-greedy policy among them."""
    tried = ~np.isnan(surprises)
    actions = np.zeros(choices.shape, ACTION)
    for name in ("cell", "first", "second"):
        actions[name] = choices[name]
    # pi = epsilon / the choices tried, and the rest for the policy's own, which is the first
    actions["chance"] = schedule.exploration * tried / np.maximum(tried.sum(axis=1, keepdims=True), 1)
    actions["chance"][:, 0] += 1 - schedule.exploration
    # reward = the outcome expected under pi - this one's, beyond what the rule had foreseen
    gains = surprises + choices["learnt"]
    rewards = gains - np.nansum(actions["chance"] * gains, axis=1, keepdims=True)
    # With an epsilon of 1, `update` takes the expectation under the chances as they are given.
    _update(tables, schedule._replace(exploration=1.0), actions, rewards)


@kernel
def _update(tables: Floats, schedule: Schedule, actions: np.ndarray, rewards: Floats) -> None:
    for trial, tried in enumerate(actions):
        for one in range(len(tried)):
            if not np.isnan(rewards[trial, one]):
                update(tables, schedule, 0.0, tried[one], rewards[trial, one], tried)
