"""The engines against a plain simulator in exact fractions, on scenarios that use every feature."""

import pytest

from scenarios.loading import from_document
from scenarios.simulation.metrics import per_request, summarise
from tests.helpers import play
from tests.scenarios.reference import Reference, exact
from tests.scenarios.support import document_of, scatter


def close_to(value):
    return pytest.approx(float(value), rel=1e-8, abs=1e-8)


@pytest.mark.parametrize("seed", range(60))
def test_each_request_and_the_metrics_are_the_references(engine, seed):
    weights = {
        "response_time": 1,
        "energy": 0.1,
        "device_energy": 0.2,
        "late": 3,
        "cost": 0.5,
        "makespan": 0.1,
    }
    document = document_of(seed, objective=weights, start=None if seed % 4 else 1)
    played = play(scenario := from_document(document), scatter, engine)
    rows, summary = per_request(scenario, played), summarise(scenario, played)
    reference = Reference(document, rows["node"]).run()
    assert len(reference.jobs) > 20
    for row, job in reference.jobs.items():
        assert (rows["outcome"][row], rows["late"][row]) == (
            "dropped" if job.dropped else "admitted",
            job.late,
        )
        for name in ("response_time", "energy", "device_energy", "cost"):
            assert rows[name][row] == close_to(getattr(job, name)), (name, row)
    for name, value in reference.metrics().items():
        assert summary[name] == close_to(value), name


@pytest.mark.parametrize("seed", range(12))
def test_a_policy_sees_its_own_machine_as_it_is_and_the_others_as_they_were(engine, seed):
    document, seen = document_of(seed, requests=24, view={"delay": (0, 0.25, 0.5, 1)[seed % 4]}), []

    def place(request, nodes):
        seen.append((request, nodes.running, nodes.backlog))
        return scatter(request, nodes)

    scenario = from_document(document)
    plan = scenario.topology.node_names(play(scenario, place, engine).booking.plan)
    decided = [None] * len(plan)
    for request, running, backlog in seen:
        now = exact(document["requests"][request.row], "arrival")
        present = Reference(document, decided).run(now)
        past = Reference(document, decided).run(now - exact(document["view"], "delay"))
        for node, name in enumerate(scenario.topology.names):
            count, work = (present if name == request.gateway else past).load(name)
            assert (running[node], backlog[node]) == (count, pytest.approx(float(work), abs=1e-5))
        decided[request.row] = plan[request.row]
