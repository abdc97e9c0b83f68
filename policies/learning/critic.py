"""A node's score, of which the least wins: a weighted rule over its terms, less whatever has been learnt."""

from typing import NamedTuple

import numpy as np

from policies.learning.network import Networks, Singles, rate
from policies.learning.outlook import (
    ACCESS,
    ALONE,
    BACKLOG,
    LINK,
    OWN,
    SERVICE,
    SPENT,
    TERMS,
    WAIT,
    Outlook,
    survey,
)
from policies.learning.recall import Ask, note
from scenarios.model import UNPLACED, Floats, Ints
from scenarios.simulation.jit import inner_kernel, subroutine

PATIENCE, CAUTION, SOFTNESS, NOISE, CHARGES = range(5)
KNOBS = CHARGES + TERMS - OWN
"""A rule's knobs each run from -1 to 1, and zeros give `greedy`. The last set a charge on each term."""

BUSY = SPENT
SPARE, SPARE_ALONE, BEHIND, MEAN_WAIT, LOCAL, REGRET, FEATURES = range(TERMS, TERMS + 7)
"""A network's inputs: whether all cores are busy; the terms in seconds; the time to spare before the
deadline, as forecast and alone; the lag behind the soonest node; the mean waiting; whether it is local; and
how much worse the rule scores it than the best."""

URGENCIES, LEVELS = 5, 6
"""A table has values by the time that a request would have to spare, and at some backlogs. Those between
the backlogs are interpolated."""


class Critic(NamedTuple):
    rule: Floats  # see `weights_of`
    trust: float  # the weight of what has been learnt
    table: Floats  # empty, or URGENCIES x LEVELS for each class of node
    classes: Ints  # per node
    networks: Networks  # it may have no agents
    agent_of: Ints  # per gateway
    scores: Floats  # these are filled in for each request, with a row for each node that fits
    known: Floats  # the rule's part of the score, without noise
    learnt: Floats  # in the outlook's `unit`
    features: Singles
    scratch: Singles

    @classmethod
    def of(
        cls,
        nodes: int,
        knobs: Floats,
        table: tuple[Floats, Ints] | None = None,
        agents: tuple[Networks, Ints] | None = None,
        trust: float = 1.0,
    ) -> "Critic":
        networks, agent_of = agents or (
            Networks(np.zeros(0, np.float32), np.ones(1, np.int64), 0),
            np.zeros(0, np.int64),
        )
        values, classes = table or (np.zeros(0), np.zeros(0, np.int64))
        rows = np.zeros(nodes), np.zeros(nodes), np.zeros(nodes), np.zeros((nodes, FEATURES), np.float32)
        return cls(
            weights_of(knobs), float(trust), values, classes, networks, agent_of, *rows, networks.scratch()
        )


def weights_of(knobs: Floats) -> Floats:
    """The weights on waiting, in the time and in the lateness; the lateness's width; noise; charges."""
    weights = np.sinh(5 * knobs[:KNOBS]) / 4
    weights[[PATIENCE, CAUTION]] = 8.0 ** knobs[[PATIENCE, CAUTION]]
    weights[SOFTNESS], weights[NOISE] = 0.03 * 30 ** knobs[SOFTNESS], max(weights[NOISE], 0)
    return weights


@inner_kernel
def choose(outlook: Outlook, critic: Critic, ask: Ask) -> int:
    count, best = judge(outlook, critic, ask)
    node = outlook.nodes[best] if count else UNPLACED
    note(outlook.recall, ask[0], node)
    return node


@subroutine
def judge(outlook: Outlook, critic: Critic, ask: Ask) -> tuple[int, int]:
    """Score the nodes that fit. Returns how many they are, and the row of the best; -1 if there is none."""
    count, best = survey(outlook, ask), -1
    for row in range(count):
        critic.known[row] = _by_rule(outlook, critic.rule, ask, row)
    if critic.networks.agents:
        _describe(outlook, ask, count, critic)
        if count > 1:
            agent = critic.agent_of[ask[1]]
            rate(critic.networks, agent, critic.features[:count], critic.learnt, critic.scratch)
    for row in range(count):
        learnt = 0.0
        if len(critic.table):
            cell, first, second = cells_of(outlook, critic.classes, row, ask[-1])
            learnt = first * critic.table[cell] + second * critic.table[cell + 1]
        if critic.networks.agents and count > 1:
            learnt = critic.learnt[row]
        # Noise keeps gateways that see the same stale load from all rushing to one node.
        draw = ((ask[0] * 7919 + outlook.nodes[row] * 104729) % 1009) ** 2 % 1009 / 1009
        score = critic.known[row] + outlook.unit * (critic.rule[NOISE] * draw - critic.trust * learnt)
        critic.learnt[row], critic.scores[row] = learnt, score
        if best < 0 or score < critic.scores[best]:
            best = row
    return count, best


@subroutine
def cells_of(outlook: Outlook, classes: Ints, row: int, deadline: float) -> tuple[int, float, float]:
    """The two cells that a node reads, and how much of each: in all, more for a longer service."""
    terms = outlook.terms[row]
    level = (LEVELS - 1) * terms[BACKLOG] / (terms[BACKLOG] + outlook.typical)
    below, service = min(int(level), LEVELS - 2), terms[OWN] + terms[SERVICE] + terms[ACCESS] + terms[LINK]
    service /= service + outlook.typical
    spare = 2 * (deadline - terms[ALONE] - terms[WAIT]) / outlook.typical
    urgency = int(min(max(spare + 2, 0), URGENCIES - 1))
    return (
        (classes[outlook.nodes[row]] * URGENCIES + urgency) * LEVELS + below,
        service * (1 - level + below),
        service * (level - below),
    )


@subroutine
def _by_rule(outlook: Outlook, rule: Floats, ask: Ask, row: int) -> float:
    terms, weights, deadline = outlook.terms[row], outlook.weights, ask[-1]
    time, charge = terms[ALONE] + rule[PATIENCE] * terms[WAIT], 0.0
    for term in range(OWN, TERMS):
        charge += rule[CHARGES + term - OWN] * terms[term]
    # score = cost and energies + the weights x (time, chance of lateness) + a second's worth x the charges
    time = min(time, deadline) if outlook.drops else time
    score = terms[SPENT] + (weights.response_time + weights.makespan) * time
    if weights.late and deadline < np.inf:
        over = (terms[ALONE] + rule[CAUTION] * terms[WAIT] - deadline) / (rule[SOFTNESS] * deadline + 1e-300)
        score += weights.late * (1 + np.tanh(over)) / 2
    return score + outlook.unit * charge / outlook.typical


@subroutine
def _describe(outlook: Outlook, ask: Ask, count: int, critic: Critic) -> None:
    """Each term against a typical response, and then the deadline and how things stand on the other nodes."""
    typical, soonest, least, waiting = outlook.typical, np.inf, np.inf, 0.0
    for row in range(count):
        least = min(least, critic.known[row])
        soonest = min(soonest, outlook.terms[row, ALONE] + outlook.terms[row, WAIT])
        waiting += min(outlook.terms[row, WAIT], 4 * typical) / count
    for row in range(count):
        terms, out = outlook.terms[row], critic.features[row]
        for term in range(ALONE, TERMS):
            out[term] = 4 * terms[term] / (terms[term] + 2 * typical)
        time = terms[ALONE] + terms[WAIT]
        out[BUSY] = outlook.running[outlook.nodes[row]] >= outlook.chart.stations[outlook.nodes[row]].cores
        out[SPARE] = np.tanh((ask[-1] - time) / typical)
        out[SPARE_ALONE] = np.tanh((ask[-1] - terms[ALONE]) / (2 * typical))
        out[BEHIND], out[MEAN_WAIT] = np.tanh((time - soonest) / typical), waiting / typical
        out[LOCAL] = terms[OWN] > 0
        out[REGRET] = 2 * np.tanh((critic.known[row] - least) / (2 * outlook.unit))
