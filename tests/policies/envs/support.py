"""Whole episodes under a simple rule."""

import numpy as np
import pytest

ENGINES = ["builtin", pytest.param("ifogsim", marks=pytest.mark.ifogsim)]


def steps(env, choose, seed=0):
    """Each step's observation, reward and info. `choose` takes the mask."""
    env.reset(seed=seed)
    return rest(env, choose)


def rest(env, choose):
    taken, done = [], False
    while not done:
        observation, reward, done, _, info = env.step(choose(env.action_masks()))
        taken.append((observation, reward, info))
    return taken


def following(actions):
    actions = iter(actions)
    return lambda mask: next(actions)


def at_random(seed=0):
    rng = np.random.default_rng(seed)
    return lambda mask: rng.choice(np.flatnonzero(mask))


def total(taken):
    return sum(reward for _, reward, _ in taken)
