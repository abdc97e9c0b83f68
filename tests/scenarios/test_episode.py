import numpy as np
import pytest

from scenarios.errors import PolicyError, describe
from tests.helpers import build, play

NODES = [{"name": "a", "cpu": 4, "memory": 8, "cpu_cost": 2}, {"name": "b", "cpu": 1, "memory": 8}]
SCENARIO = build(NODES, [{"cpu": 3, "memory": 1}, {"cpu": 1, "arrival": 0.25}])


def test_a_policy_sees_its_request_and_the_nodes_as_they_are():
    seen = []

    def place(request, nodes):
        seen.append((request, nodes.fits, nodes.cost, nodes.free_cpu, nodes.free_memory, nodes.backlog))
        assert nodes.name.tolist() == ["a", "b"] and (nodes.tier == request.tier).all()
        return np.int64(0)

    play(SCENARIO, place)
    (first, *before), (second, *after) = seen
    assert (first.gateway, first.cpu, first.duration, second.row) == ("gateway", 3, np.inf, 1)
    np.testing.assert_allclose(before, [[1, 0], [6, 3], [4, 1], [8, 8], [0, 0]])
    np.testing.assert_allclose(after, [[1, 1], [2, 1], [1, 1], [7, 8], [750, 0]])


@pytest.mark.parametrize("name", ["cpu", "latency", "fits", "cost", "free_cpu", "running", "backlog", "name"])
def test_a_policy_cannot_write_to_what_it_sees(name):
    with pytest.raises(PolicyError) as caught:
        play(SCENARIO, lambda _, nodes: getattr(nodes, name).fill(0))
    assert "read-only" in str(caught.value.__cause__)


@pytest.mark.parametrize("answer", [-1, 2, 0.0, "a", True, np.True_, [0]])
def test_an_answer_that_is_no_node_stops_the_run(answer):
    with pytest.raises(PolicyError, match=r"row=0.*from 0 to 1, or None"):
        play(SCENARIO, lambda *_: answer)


def test_an_exception_shows_the_policys_own_frames_and_the_request():
    def place(request, nodes):
        return 0 // (1 - request.row)

    with pytest.raises(PolicyError) as caught:
        play(SCENARIO, place)
    told = describe(caught.value)
    assert "0 // (1 - request.row)" in told and "ZeroDivisionError" in told and "row=1" in told
    assert "in decide" not in told
