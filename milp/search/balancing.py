"""Local search where makespan is the greatest of the nodes' loads.

It descends on: the options' reduced costs + each node's penalty x its load beyond a target. A step moves a
request, and perhaps a second one away from its new node. A node that is stuck beyond the target has its
penalty raised, and the other penalties decay, which leads the search out of a local optimum.
"""

from typing import NamedTuple

import numpy as np

from milp.bounds.makespan import Priced
from milp.bounds.workloads import Workloads
from milp.rounds import Round
from milp.search.holdings import Holdings, effort_of_check, is_held, move
from milp.standing import Standing
from scenarios.model import Floats, Ints
from scenarios.simulation.jit import outer_kernel, subroutine
from scenarios.simulation.stations import NONE

CHOICE = np.dtype([("request", "i4"), ("node", "i4"), ("load", "f8"), ("reduced", "f8")])
NODE = np.dtype(
    [(name, "i8") for name in ("first", "count")]
    + [(name, "f8") for name in ("load", "offset", "price", "penalty", "target")]
)
"""A node's choices in use are `taken[first : first + count]`."""

_WIDTHS = 0.2, 0.6  # the greatest reduced cost that is tried, as a share of a request's own priced load
_TARGET = 0.95  # of the way from the bound to the best so far
_PACES = (0.05, 0.99), (0.1, 0.99), (0.3, 0.97)  # how a penalty is raised, and how it decays
_LOOKS_A_UNIT, _LOOKS_A_STEP, _LOOKS_A_CALL = 60, 30_000, 3_000_000
_DESCENT = 150  # its work for each request
_AGAIN = 0.7  # the share of descents that begin from the best plan so far


class State(NamedTuple):
    choices: np.ndarray  # by request, and then by reduced cost
    first: Ints  # per request, its first choice
    values: Floats  # per choice, its part of the objective's other terms
    turn: Ints  # per request
    nodes: np.ndarray
    taken: Ints
    slot: Ints  # per request, its place in `taken`
    plan: Ints  # by turn, for `holdings`
    best: Ints  # per request, its choice in the best plan so far
    figures: Floats  # the sum of `values` now, the best objective, and the bound
    scarce: bool  # whether a node may run out of room


def balance(
    standing: Standing, model: Workloads, priced: Priced, starts: list[Ints], stretch: Round, seed: int
) -> Ints:
    """The best plan that it finds, as options of the model. The `starts` must fit the ledger."""
    rng, best, least = np.random.default_rng([stretch.number, seed]), starts[-1], np.inf
    looks = int(min(_DESCENT * len(best), stretch.work / 3) * _LOOKS_A_UNIT)
    for descent, _ in enumerate(stretch.progress()):
        # Many short descents do better than a few long ones, which end up going round in circles.
        start = starts[descent] if descent < len(starts) else best if rng.random() < _AGAIN else starts[0]
        state, options = _state_of(standing, model, priced, start, rng.uniform(*_WIDTHS))
        holdings = Holdings.of(standing.topology, standing.requests, state.plan)
        left, (rise, decay) = looks, _PACES[rng.integers(len(_PACES))]
        _begin(state)
        while left > 0 and not stretch.budget.spent:
            most = min(left, _LOOKS_A_CALL)
            left -= _descend(state, holdings, rise, decay, most, rng.random((most // 200 + 1, 2)))
        stretch.done += (looks - left) / _LOOKS_A_UNIT + len(model.turn)
        if state.figures[1] < least:
            best, least = options[state.best], state.figures[1]
            if stretch.last:  # in any other round, the order of two threads' offers must not decide a tie
                standing.offer(model.plan_of(best))
        if least <= max(priced.bound, model.floor) * (1 + 1e-9):
            break
    return best


def _state_of(
    standing: Standing, model: Workloads, priced: Priced, start: Ints, width: float
) -> tuple[State, Ints]:
    """Also, each choice's option. The rows that are not a node's whole load act only through their prices."""
    own, count = np.flatnonzero(model.of_nodes), len(standing.topology)
    nodes, stations = np.zeros(count, NODE), model.rows["station"][own]
    nodes["offset"][stations], nodes["price"][stations] = model.rows["offset"][own], priced.prices[own]
    nodes["price"] = np.maximum(nodes["price"], 0.01 / count)
    nodes["penalty"], load = nodes["price"] / 3, model.loads[own].sum(axis=0)
    size = (load * nodes["price"][model.node])[priced.chosen]
    reach = width * np.maximum(size, size.mean())[model.request]
    worth_trying = priced.reduced <= reach
    worth_trying[start] = True
    options = np.flatnonzero(worth_trying)
    options = options[np.lexsort((priced.reduced[options], model.request[options]))]
    choices, place = np.zeros(len(options), CHOICE), np.zeros(len(load), np.int64)
    columns = model.request, model.node, load, priced.reduced
    for name, column in zip(CHOICE.names or (), columns, strict=True):
        choices[name] = column[options]
    place[options], most = np.arange(len(options)), np.bincount(choices["node"], minlength=count)
    nodes["first"] = most.cumsum() - most
    state = State(
        choices,
        np.searchsorted(choices["request"], np.arange(len(start) + 1)),
        model.value[options],
        model.turn[start],
        nodes,
        np.zeros(len(options), np.int64),
        np.zeros(len(start), np.int64),
        model.plan_of(start),
        place[start],
        np.array([0, np.inf, priced.bound]),
        model.scarce,
    )
    return state, options


@outer_kernel
def _begin(state: State) -> None:
    for choice in state.best:
        _put(state, choice)
    _note(state)


@outer_kernel
def _descend(state: State, holdings: Holdings, rise: float, decay: float, most: int, draws: Floats) -> int:
    """Take steps until about `most` moves have been looked at. Returns how many were."""
    looks = 0
    for draw in draws:
        source = int(draw[0] * len(state.nodes))
        first, second, more = _best_step(state, holdings, source, draw[1])
        node, looks = state.nodes[source], looks + more + 20
        if first != NONE:
            for choice in (first, second):
                if choice != NONE:
                    _switch(state, holdings, choice)
            _note(state)
            looks += len(state.nodes)
        elif node.load > node.target:
            node.penalty += rise * node.price
        else:
            node.penalty = max(node.penalty * decay, 1e-6 * node.price)
        if looks >= most:
            break
    return looks


@subroutine
def _best_step(state: State, holdings: Holdings, source: int, draw: float) -> tuple[int, int, int]:
    """The new choices of a request that leaves a node, and of one that makes way; and the moves looked at."""
    choices, first, nodes, taken = state.choices, state.first, state.nodes, state.taken
    here, least, looks, best_one, best_two = nodes[source], -1e-14, 0, NONE, NONE
    for index in range(here.count):
        old = choices[taken[here.first + (index + int(draw * here.count)) % here.count]]
        relief = _penalty(here, -old.load) - _penalty(here, 0.0) - old.reduced
        for one in range(first[old.request], first[old.request + 1]):
            new, looks = choices[one], looks + 1
            if relief + new.reduced >= 0:
                break
            if new.node == source:
                continue
            there = nodes[new.node]
            moved = relief + new.reduced - _penalty(there, 0.0)
            change = moved + _penalty(there, new.load)
            if change < least:
                looks += effort_of_check(holdings, state.turn[old.request])
                if _has_room(state, holdings, one, NONE):
                    least, best_one, best_two = change, one, NONE
            looks += there.count
            for slot in range(there.first, there.first + there.count):
                ousted = choices[taken[slot]]
                freed = moved + _penalty(there, new.load - ousted.load) - ousted.reduced
                if freed >= least:
                    continue
                for two in range(first[ousted.request], first[ousted.request + 1]):
                    onward, looks = choices[two], looks + 1
                    if freed + onward.reduced >= least:
                        break
                    third, before = nodes[onward.node], -old.load if onward.node == source else 0.0
                    change = freed + onward.reduced + _penalty(third, before + onward.load)
                    change -= _penalty(third, before)
                    if change < least and onward.node != new.node:
                        looks += 2 * effort_of_check(holdings, state.turn[old.request])
                        if _has_room(state, holdings, one, two):
                            least, best_one, best_two = change, one, two
            if looks > _LOOKS_A_STEP:
                return best_one, best_two, looks
    return best_one, best_two, looks


@subroutine
def _penalty(node: np.record, more: float) -> float:
    return node.penalty * max(node.load + more - node.target, 0.0)


@subroutine
def _has_room(state: State, holdings: Holdings, one: int, two: int) -> bool:
    if not state.scarce:
        return True
    plan, new, onward = state.plan, state.choices[one], state.choices[one if two == NONE else two]
    turn, other = state.turn[new.request], state.turn[onward.request]
    was, other_was = plan[turn], plan[other]
    move(holdings, plan, turn, new.node)
    move(holdings, plan, other, onward.node)
    fits = is_held(holdings, plan, turn) and is_held(holdings, plan, other)
    move(holdings, plan, other, other_was)
    move(holdings, plan, turn, was)
    return fits


@subroutine
def _switch(state: State, holdings: Holdings, choice: int) -> None:
    request = state.choices[choice].request
    slot = state.slot[request]
    old = state.choices[state.taken[slot]]
    node = state.nodes[old.node]
    state.figures[0] -= state.values[state.taken[slot]]
    node.count -= 1
    node.load = node.load - old.load if node.count else 0.0
    state.taken[slot] = last = state.taken[node.first + node.count]
    state.slot[state.choices[last].request] = slot
    move(holdings, state.plan, state.turn[request], state.choices[choice].node)
    _put(state, choice)


@subroutine
def _put(state: State, choice: int) -> None:
    new = state.choices[choice]
    node = state.nodes[new.node]
    state.slot[new.request], state.taken[node.first + node.count] = node.first + node.count, choice
    node.count, node.load = node.count + 1, node.load + new.load
    state.figures[0] += state.values[choice]


@subroutine
def _note(state: State) -> None:
    """Keep the plan if it is the best so far, and then aim lower."""
    figures, makespan = state.figures, 0.0
    for node in state.nodes:
        makespan = max(makespan, node.offset + node.load if node.count else 0.0)
    if figures[0] + makespan < figures[1] - 1e-12:
        figures[1] = figures[0] + makespan
        for request in range(len(state.best)):
            state.best[request] = state.taken[state.slot[request]]
        for node in state.nodes:
            node.target = max(makespan - (1 - _TARGET) * (figures[1] - figures[2]) - node.offset, 0.0)
