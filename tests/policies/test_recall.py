"""What a gateway infers from a stale view and its own decisions."""

import numpy as np
import pytest

from policies.learning.critic import KNOBS, Critic
from policies.learning.outlook import Outlook
from policies.learning.placing import placer
from scenarios.loading import load_scenario
from tests.helpers import play

SMALL = {"requests.count": 300, "nodes.device.count": 5, "overdue": "finish"}


def backlogs(scenario, plan=None):
    """Per decision, the backlog that the rule works with; and its plan, unless one is forced on the run."""
    outlook, seen, chosen = Outlook.of(scenario.topology, scenario.requests), [], []
    place = placer(outlook, Critic.of(len(scenario.topology), np.zeros(KNOBS)))

    def watched(request, nodes):
        chosen.append(place(request, nodes))
        seen.append((request.gateway_index, outlook.backlog.copy(), np.array(nodes.load[1])))
        return chosen[-1] if plan is None else plan[len(chosen) - 1]

    play(scenario, watched)
    return seen, chosen


@pytest.mark.parametrize("delay", [0.1, 0.5, 3])
def test_a_gateway_knows_its_own_uplink_however_stale_the_view(delay):
    stale = load_scenario("deadlines", 3, SMALL | {"view.delay": delay})
    topology, (inferred, plan) = stale.topology, backlogs(stale)
    truth, _ = backlogs(load_scenario("deadlines", 3, SMALL), plan)
    uplink = len(topology) + topology.routes.channels[topology.routes.first[:, -1]]
    ours, shown, real = np.array(
        [
            [backlog[uplink[gateway]], view[uplink[gateway]], fresh[uplink[gateway]]]
            for (gateway, backlog, view), (_, _, fresh) in zip(inferred, truth, strict=True)
        ]
    ).T
    assert ours == pytest.approx(real, abs=1e-9)
    assert np.abs(shown - real).max() > 1e-3


def test_it_learns_nothing_of_other_gateways_decisions():
    scenario = load_scenario("deadlines", 3, SMALL | {"view.delay": 1000})
    topology, (inferred, plan) = scenario.topology, backlogs(scenario)
    uplink = len(topology) + topology.routes.channels[topology.routes.first[:, -1]]
    assert sum(node not in topology.own for node in plan) > 50
    assert not any(np.delete(backlog[uplink], gateway).any() for gateway, backlog, _ in inferred)
