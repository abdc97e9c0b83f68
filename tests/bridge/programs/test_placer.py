"""What a policy is shown of an application, and that no plan it can make loses tuples. No JVM is needed."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from bridge.programs.placer import Placer
from policies.registry import make_policy
from scenarios.episode import Episode
from scenarios.errors import InputError, PolicyError
from tests.bridge.jvm.support import requests, topology
from tests.bridge.programs.support import CHAIN, NAMES, PARENTS, ROUND_TRIP, application


def offers(app, *choices):
    """What was eligible at each question, answered by the choices and then by the lowest device."""
    asked, choices = [], list(choices)

    def place(request, nodes):
        asked.append((request.gateway, request.module, " ".join(nodes.name[nodes.eligible])))
        return NAMES.index(choices.pop(0)) if choices else np.where(nodes.eligible, nodes.hops, 9).argmin()

    Placer(place).plan(app)
    return asked


def test_a_module_is_offered_its_own_path_at_or_above_the_module_that_feeds_it():
    assert offers(application(CHAIN, "a"), "hub") == [
        ("a", "first", "cloud hub a"),
        ("a", "second", "cloud hub"),
    ]


def test_nothing_above_an_instance_is_offered_since_it_would_catch_the_tuples():
    assert offers(application(CHAIN), "a", "hub")[3] == ("b", "second", "hub b")


def test_a_device_that_another_origins_tuples_pass_through_is_not_offered():
    assert offers(application(CHAIN), "a", "cloud")[3] == ("b", "second", "cloud b")


def test_no_instance_may_stand_in_the_way_of_tuples_coming_back_down():
    assert offers(application(ROUND_TRIP), "a", "cloud")[2] == ("b", "first", "b")
    assert offers(application(ROUND_TRIP), "hub", "cloud")[2] == ("b", "first", "hub b")
    assert offers(application(ROUND_TRIP), "hub", "cloud", "b")[3] == ("b", "second", "b")


def test_a_module_that_drives_an_actuator_on_another_branch_must_be_above_it():
    asked = offers(application([*CHAIN, "second<ACT"], sensors="a", actuators="c"))
    assert asked == [("a", "first", "cloud hub a"), ("a", "second", "cloud")]


def test_a_module_fed_only_from_above_is_placed_for_the_actuators_branch():
    asked = offers(application(["S>first", "first<show", "show<ACT"], sensors="a", actuators="b"))
    assert asked == [("a", "first", "cloud hub"), ("b", "show", "hub b")]


def test_room_and_pinned_modules_limit_the_modules_before_them():
    assert offers(application(CHAIN, "a", ram={"cloud": 9, "a": 9}))[0] == ("a", "first", "hub")
    assert offers(application(CHAIN, "a", pinned={"hub": ["second"]})) == [("a", "first", "hub a")]


def test_a_policy_sees_the_load_and_the_path_and_all_that_it_would_in_a_scenario():
    seen = []
    Placer(lambda *both: seen.append(both) or 1).plan(application(CHAIN))
    (first, empty), (second, _), (_, shared), _ = seen
    assert (first.cpu, second.cpu, second.length, second.memory) == (3 * 20, 1.5 * 20, 20, 10)
    assert empty.latency[:3].tolist() == [10, 5, 0] and empty.cost[:3].tolist() == [120, 0, 0]
    assert empty.tier.tolist() == ["cloud", "medium", "edge", "edge", "medium", "edge"]
    assert (shared.free_cpu[1], shared.free_memory[1], shared.running[1], shared.hosts[1]) == (
        10,
        80,
        2,
        True,
    )
    assert shared.name[shared.fits].tolist() == ["b"] and shared.name[shared.eligible].tolist() == [
        "hub",
        "b",
    ]
    request, nodes = Episode(topology([1]), requests([0], 1)).observe(None)
    assert set(request._fields) <= set(first._fields)
    estimates = {"slowdown", "expected_time", "late", "energy", "device_energy", "objective"}
    with pytest.raises(InputError, match="an application has no objective or estimates"):
        empty.objective  # noqa: B018
    for name in {name for name in dir(nodes) if name[0] != "_"} - estimates - {"tiers", "resources", "load"}:
        assert getattr(empty, name).shape[-1] == 6 and not getattr(empty, name).flags.writeable


@pytest.mark.parametrize(
    "rule", ["cheapest", "nearest", "best-fit", "round-robin", "random", "least-loaded", "soonest"]
)
def test_every_simple_rule_places_modules(rule):
    app = application(ROUND_TRIP, "abc", "abc")
    assert_every_tuple_arrives(app, placer := Placer(make_policy(rule).place), placer.plan(app))
    assert len(placer.placements) == 6


@pytest.mark.parametrize(
    ("place", "message"),
    [
        (lambda request, nodes: None, "declined module 'first' .* It can go on: a, hub, cloud"),
        (lambda request, nodes: 3, "chose 'b' for module 'first' of 'app' for the tuples of 'a'"),
        (lambda request, nodes: "hub", "answered 'hub'"),
        (lambda request, nodes: 1 / 0, "raised ZeroDivisionError for module 'first'"),
    ],
)
def test_an_answer_that_would_lose_tuples_stops_the_run(place, message):
    with pytest.raises(PolicyError, match=message):
        Placer(place).plan(application(CHAIN))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"pinned": {"clowd": ["first"]}}, "did you mean 'cloud'"),
        ({"pinned": {"cloud": ["frist"]}}, "did you mean 'first'"),
        ({"pinned": {"a": ["first"]}, "ram": {"a": 1}}, "puts 'first' on 'a', which lacks the RAM"),
        ({"pinned": {"cloud": ["first"], "a": ["second"]}}, "no device can take module 'first'"),
    ],
)
def test_a_mapping_that_cannot_work_is_refused(mistake, message):
    with pytest.raises(InputError, match=message):
        offers(application(CHAIN, **mistake))


def assert_every_tuple_arrives(app, placer, plan):
    """Forward a tuple along each edge as iFogSim's devices do, and see that it reaches the instance meant."""

    def up(device, module):
        return (
            {device} if device is None or module in plan[NAMES.index(device)] else up(PARENTS[device], module)
        )

    def down(device, module):
        if module in plan[NAMES.index(device)] or (module == "ACT" and device in actuated):
            return {device}
        return {end for child in NAMES if PARENTS[child] == device for end in down(child, module)}

    actuated = {NAMES[actuator.device] for actuator in app.actuators}
    for origin in {NAMES[sensor.device] for sensor in app.sensors}:
        at = {row["module"]: row["node"] for row in placer.placements if row["gateway"] == origin}
        at["S"] = origin
        for edge in (edge for edge in app.edges if edge.source in at):
            ends = (up if edge.up else down)(at[edge.source], edge.destination)
            assert at[edge.destination] in ends if edge.destination in at else ends - {None}, (origin, edge)


@settings(max_examples=300)
@given(
    extra=st.sets(
        st.sampled_from(["second<first", "third<first", "third<second", "first>third", "first<ACT"])
    ),
    tail=st.sampled_from([["third<ACT"], ["third<show", "show<ACT"]]),
    sensors=st.lists(st.sampled_from(["a", "b", "c", "hub"]), min_size=1, unique=True),
    actuators=st.lists(st.sampled_from("abc"), min_size=1, unique=True),
    pinned=st.sampled_from(
        [{}, {"cloud": ["third"]}, {"a": ["first"]}, {"b": ["first"], "cloud": ["third"]}]
    ),
    seed=st.integers(0, 999),
)
def test_no_choice_among_the_eligible_devices_loses_a_tuple(extra, tail, sensors, actuators, pinned, seed):
    app = application(
        [*CHAIN, "second>third", *tail, *sorted(extra)],
        sensors,
        actuators,
        pinned,
        mips=dict.fromkeys(NAMES, 1000),
    )
    rng = np.random.default_rng(seed)
    placer = Placer(lambda request, nodes: rng.choice(np.flatnonzero(nodes.eligible)))
    try:
        plan = placer.plan(app)
    except InputError:
        assume(False)  # refused aloud
    assert_every_tuple_arrives(app, placer, plan)
