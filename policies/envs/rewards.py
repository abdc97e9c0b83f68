"""What an RL agent earns: at once, from an estimate, or later, from what became of the request."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from policies.envs.scales import fill_merit
from scenarios.errors import InputError, suggest
from scenarios.model import Floats, Objective, Requests, Topology
from scenarios.request import Request, Result
from scenarios.simulation.ledger import eq1
from scenarios.view import Nodes

Reward = Callable[[Request, Nodes], Floats]
"""Gives, for each node, the reward if that node admits the request."""

OutcomeReward = Callable[[Request, Result], float]
"""Gives the reward for an admitted request, once its response is back or it has been dropped."""

KINDS = ("estimate", "outcome")
_HIDDEN_FACTOR = 100.0


class Rewards:
    """One of `reward` and `outcome_reward` is chosen. A request that is not admitted earns `-penalty`."""

    def __init__(
        self,
        topology: Topology,
        requests: Requests,
        reward: str | Reward | None,
        outcome_reward: OutcomeReward | None,
        penalty: float | None,
    ) -> None:
        _check(reward, outcome_reward, penalty)
        self._objective: Objective = topology.conditions.objective
        if reward is None:
            reward = "estimate" if self._objective.of_the_papers and not outcome_reward else "outcome"
        self._from_outcomes, self._own = reward == "outcome", outcome_reward
        self._estimate: Reward = reward if callable(reward) else self._near_the_best
        if penalty is None:
            penalty = safe_penalty(topology, requests) if self._from_outcomes else 0
        self.penalty = float(penalty)

    def on_decision(self, request: Request, nodes: Nodes) -> Floats | None:
        """Per node, what admitting the request earns at once; None if it earns only when it ends."""
        if self._from_outcomes:
            return None
        rewards = self._estimate(request, nodes)
        if not hasattr(rewards, "__len__"):
            raise InputError(
                "reward: a function of (request, nodes) gives a reward for each node, not one number. "
                "Give a function of (request, result) as outcome_reward"
            )
        return rewards

    def on_ending(self, request: Request, result: Result, longer: float) -> float:
        """`longer` is the time by which this ending has lengthened the makespan."""
        if not self._from_outcomes:
            return 0.0
        if self._own:
            return float(self._own(request, result))
        # reward = -(the sum of weight x term), in which the makespan's term is its growth
        return -self._objective.value(result._asdict() | {"makespan": longer})

    def on_waiting(self, longer: float) -> float:
        """For makespan after the last ending, when the last request to arrive was not admitted."""
        if not self._from_outcomes or self._own:
            return 0.0
        return -self._objective.value(dict.fromkeys(self._objective.weights, 0.0) | {"makespan": longer})

    def _near_the_best(self, request: Request, nodes: Nodes) -> Floats:
        """reward = 0.5 for admitting + 0.5 x the best eligible estimate / this node's"""
        fill_merit(merit := np.empty(len(nodes)), self._objective.rewarded(nodes), nodes.eligible)
        return 0.5 + 0.5 * merit


def safe_penalty(topology: Topology, requests: Requests) -> float:
    """More than the objective's total under any placement. So one more admission always earns more.

    A request's own worst case would not do: admitting it can delay every other request.
    """
    route, links = topology.route, topology.links
    factor = float(topology.slowdown.max())
    if topology.conditions.hides_slowdown:  # a round figure that does not give the table away
        factor = _HIDDEN_FACTOR ** max(1, math.ceil(math.log(factor, _HIDDEN_FACTOR)))
    # service <= length x the greatest slowdown / the least speed + size / the least throughput
    service = requests.length * factor / topology.mips.min()
    service += requests.size / topology.throughput.min(where=route, initial=np.inf)
    # A request waits only while another is served: response time <= all service + latency there and back
    time = np.full(len(requests), service.sum() + 2 * topology.latency.max(where=route, initial=0))
    if topology.conditions.drops:
        time = np.minimum(time, requests.deadline)
    # energy <= the greatest power above idle x the time for which the request is served
    power = max((topology.busy_power - topology.idle_power).max(), links.power.max() if links else 0)
    energy = power * np.minimum(service, time).sum()
    dearest = topology.prices.max(axis=1), requests.size, topology.network_cost.max(where=route, initial=0)
    worst = {
        "cost": eq1(requests.demand(topology), *dearest).sum(),
        "response_time": time.sum(),
        "energy": energy,
        "device_energy": energy,
        "late": np.isfinite(requests.deadline).sum(),
        "makespan": requests.arrival.max() - topology.start_of(requests) + time.max(),
    }
    return 1.01 * float(topology.conditions.objective.value(worst)) or 1.0


def _check(reward: Any, outcome_reward: Any, penalty: Any) -> None:
    if not (reward is None or callable(reward) or (isinstance(reward, str) and reward in KINDS)):
        raise InputError(
            f"reward: {reward!r} is no function of (request, nodes), and no kind of reward; "
            + suggest(str(reward), KINDS)
        )
    if outcome_reward is not None and not callable(outcome_reward):
        raise InputError(f"outcome_reward: expected a function of (request, result), not {outcome_reward!r}")
    if outcome_reward is not None and reward not in (None, "outcome"):
        raise InputError("reward and outcome_reward: give one of them, not both")
    if penalty is not None and not (isinstance(penalty, Real) and 0 <= float(penalty) < math.inf):
        raise InputError(f"penalty: expected a number of 0 or more, which is subtracted, not {penalty!r}")
