"""Change what a policy may not know, and all that it is given must stay the same."""

import itertools
from collections.abc import Mapping

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from policies.interface import Task
from scenarios.errors import PolicyError
from scenarios.loading import from_document
from scenarios.request import Result
from scenarios.simulation.metrics import per_request
from tests.helpers import play
from tests.scenarios.support import document_of, scatter

SEEDS = st.integers(0, 10_000)
ROOM = {"fits", "free", "free_cpu", "free_memory", "free_gpu"}
"""The ledger's side of the view. It has no clock and so no delay: a node that fits does admit."""


def public(value):
    """All that can be reached from a value by public names, as plain data."""
    if isinstance(value, np.ndarray | np.generic):
        return repr(value.tolist())
    if isinstance(value, str | int | float | None):
        return repr(value)
    if isinstance(value, Mapping):
        return {key: public(each) for key, each in value.items()}
    if type(value) in (list, tuple):
        return [public(each) for each in value]
    members = {name: getattr(value, name) for name in dir(value) if not name.startswith("_")}
    return {name: public(each) for name, each in members.items() if not callable(each)}


def given_to_a_policy(document, engine, place=scatter):
    """The task, and each call in order: its method, its time, and what it was given."""
    scenario, calls = from_document(document), []

    def watch(request, nodes):
        calls.append(("place", request.arrival, public(request), public(nodes)))
        return place(request, nodes)

    def finished(request, result):
        calls.append(("finished", request.arrival + result.response_time, public(request), public(result)))

    play(scenario, watch, engine, finished)
    return public(Task.of(scenario)), calls


def trained_apart(seed, **keys):
    """With training requests of its own, which name every gateway, tier and kind."""
    document = document_of(seed, requests=24, **keys)
    document["requests"].sort(key=lambda row: row["arrival"])
    return document | {"training_requests": document_of(0, requests=60)["requests"]}


@settings(max_examples=15)
@given(seed=SEEDS, known=st.integers(1, 20))
def test_nothing_reveals_a_later_request(engine, seed, known):
    document = trained_apart(seed)
    past, others = document["requests"][:known], document_of(seed + 1, requests=24)["requests"][known:]
    future = [row | {"arrival": past[-1]["arrival"] + row["arrival"] - 2} for row in others]
    (task, calls), (other_task, other_calls) = (
        given_to_a_policy(each, engine) for each in (document, document | {"requests": past + future})
    )
    told = [index for index, call in enumerate(calls) if call[0] == "place"][known - 1] + 1
    assert task == other_task
    assert calls[:told] == other_calls[:told] and calls != other_calls


def test_a_request_has_the_same_form_whatever_columns_the_later_ones_use():
    forms = []
    for later in ({}, {"deadline": 1, "input_size": 1}):
        document = {"nodes": [{"name": "a"}], "requests": [{"arrival": 0}, {"arrival": 1, **later}]}
        play(from_document(document), lambda request, _: forms.append(public(request)))
    assert forms[0] == forms[2]


@settings(max_examples=15)
@given(seed=SEEDS, hidden=st.booleans())
def test_a_hidden_table_shows_only_once_work_that_it_slows_has_ended(engine, seed, hidden):
    """The factors are so large that no slowed request ends before the last decision, unless it is dropped."""
    document = trained_apart(seed, view={"delay": seed % 2 / 4, "hide": ["slowdown"] * hidden})
    document["requests"] = [row | {"length": row["length"] + 500} for row in document["requests"]]
    seen = []
    for scale in (1000, 3000):
        slowdown = [row | {"factor": row["factor"] * scale} for row in document["slowdown"]]
        task, calls = given_to_a_policy(document | {"slowdown": slowdown}, engine)
        seen.append((task, [call for call in calls if call[0] == "place"]))
    assert [one == other for one, other in zip(*seen, strict=True)] == [hidden, hidden]


@settings(max_examples=15)
@given(seed=SEEDS, turn=st.integers(8, 23), delay=st.sampled_from([0.25, 0.5, 1]))
def test_the_view_holds_none_of_the_other_gateways_last_traffic(engine, seed, turn, delay):
    document = trained_apart(seed, view={"delay": delay})
    mine, delay = document["requests"][turn], document["view"]["delay"]
    fresh = [
        row["gateway"] != mine["gateway"] and row["arrival"] > mine["arrival"] - delay + 1e-6
        for row in document["requests"]
    ]
    heavier = [
        row | {"length": row["length"] + 700, "input_size": row["input_size"] + 0.3} if changed else row
        for row, changed in zip(document["requests"], fresh, strict=True)
    ]

    def view(rows, place):
        calls = given_to_a_policy(document | {"requests": rows}, engine, place)[1]
        return [call[3] for call in calls if call[0] == "place"][turn]

    before = view(document["requests"], scatter)
    assert view(heavier, scatter) == before
    without = view(heavier, lambda request, nodes: None if fresh[request.row] else scatter(request, nodes))
    assert {name for name in before if before[name] != without[name]} <= ROOM


def test_the_same_traffic_does_show_once_it_is_as_old_as_the_delay(engine):
    rows = [{"gateway": "other", "arrival": 0.1}, *({"gateway": "me", "arrival": at} for at in (0.29, 0.3))]
    document = {"nodes": [{"name": "a"}], "gateways": ["me", "other"], "view": {"delay": 0.2}}
    calls = given_to_a_policy(document | {"requests": rows}, engine)[1]
    assert [call[3]["running"] for call in calls[1:3]] == ["[0]", "[1]"]


@settings(max_examples=25)
@given(seed=SEEDS)
def test_finished_comes_once_for_each_admitted_request_in_order_and_before_any_later_decision(engine, seed):
    scenario, times, results = from_document(document_of(seed)), [], []

    def place(request, nodes):
        times.append((round(request.arrival, 8), None))
        return scatter(request, nodes)

    def finished(request, result):
        times.append((round(request.arrival + result.response_time, 8), request.arrival))
        results.append((request.row, *result))

    played = play(scenario, place, engine, finished)
    assert [time for time, _ in times] == sorted(time for time, _ in times)
    for (time, first), (then, arrival) in itertools.pairwise(times):
        # An ending follows a decision of its own time only if that is its own, and it took no time.
        assert first is not None or arrival is None or time < then or arrival == pytest.approx(time)
    table = per_request(scenario, played)
    assert sorted(row for row, *_ in results) == np.flatnonzero(played.booking.plan >= 0).tolist()
    for row, node, *values in results:
        assert node == played.booking.plan[row]
        assert values == pytest.approx([table[name][row] for name in Result._fields[1:]])


def test_the_load_cannot_be_read_between_decisions(engine):
    kept = []
    with pytest.raises(PolicyError) as caught:
        scenario = from_document(document_of(0))
        play(scenario, lambda *given: kept.append(given[1]) or 5, engine, lambda *_: kept[-1].backlog)
    assert "only during place" in str(caught.value.__cause__)
