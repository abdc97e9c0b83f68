"""The tuned rule of a timed task: the learners start from it, and their curves are drawn against it."""

from functools import lru_cache

import numpy as np

from policies.interface import Task
from policies.learning.arena import Arena
from policies.learning.belief import belief_of
from policies.learning.critic import CHARGES, KNOBS, Critic
from policies.learning.episodes import held_out
from policies.learning.outlook import CROWD, OVERLAP, OWN
from policies.learning.search import Search
from scenarios.model import Floats

ROUNDS = 24
_GENERATIONS, _PACE, _SPREAD = 3, 0.12, 0.2
_MANY = 150  # nodes, beyond which a round has one generation, as its episodes are long
_WORK, _OVERHEAD = 1e5, 30  # a generation's requests x (nodes + overhead)


def new_search(arena: Arena) -> Search:
    """About the best of a few known rules: no charge, or a large one for sharing a core or for a crowd."""
    known = np.zeros((3, KNOBS))
    known[1, CHARGES + OVERLAP - OWN], known[2, CHARGES + CROWD - OWN] = 0.9, 0.4
    return Search.around(known[_merits(arena, known, arena.task.rng(0, 4)).argmax()], _SPREAD)


def search_round(arena: Arena, search: Search, index: int) -> Search:
    rng = arena.task.rng(index, 3)
    for _ in range(_GENERATIONS if len(arena.task.topology) <= _MANY else 1):
        search = search.generation(lambda tried: _merits(arena, tried, rng), max(_PACE, 1 / (index + 1)), rng)
    return search


@lru_cache(maxsize=2)
def searched(task: Task, believes: bool) -> Floats:
    """The knobs of `tuned`; or, if it `believes`, of that rule given an estimate of what is hidden."""
    search = new_search(arena := Arena(task, belief_of(task) if believes else None))
    for index in range(ROUNDS):
        search = search_round(arena, search, index)
    return search.weights


def starting_rule(task: Task, start: str, rounds: int) -> Floats:
    """The knobs of the rule that a learner corrects. With no rounds, nothing is searched."""
    searches = start == "tuned" and rounds > 0 and task.objective.timed
    return searched(task, task.topology.conditions.hides_slowdown) if searches else np.zeros(KNOBS)


@lru_cache(maxsize=1)
def best_rule(task: Task) -> float:
    """The objective of `tuned` on the held-out episode."""
    critic = Critic.of(len(task.topology), searched(task, False))
    return float(Arena(task).results([critic], [held_out(task)])[1][0])


def _merits(arena: Arena, rules: Floats, rng: np.random.Generator) -> Floats:
    nodes = len(arena.task.topology)
    episodes = arena.episodes(round(_WORK / (nodes + _OVERHEAD)), rng)
    return arena.merits([Critic.of(nodes, knobs) for knobs in rules], episodes)
