"""Sampling a trace that has its own times."""

import numpy as np
import pytest

from bridge import api
from scenarios.errors import InputError
from scenarios.loading import ScenarioSource
from scenarios.model.history import History
from tests.helpers import put

MILLIS = np.cumsum(np.random.default_rng(0).choice([1, 2, 3, 700], 4500))
"""Bursts and lulls. A request's length is its place here."""


@pytest.fixture(autouse=True)
def trace(here):
    rows = np.random.default_rng(1).permutation(len(MILLIS))
    put("t.csv", "arrival,length\n" + "".join(f"{MILLIS[row] / 1000},{row}\n" for row in rows))


def sampled(seed=0, trained_on=None, training=None, **block):
    document = {"seed": seed, "nodes": [{"mips": 1000}], "requests": {"trace": "t.csv", **block}}
    return ScenarioSource.of(document | {"training_requests": training}).load({}, trained_on)


def places(requests):
    return requests.length.astype(int)


def test_a_sample_is_a_stretch_with_its_own_gaps_and_training_is_the_one_before():
    firsts = set()
    for seed in range(4):
        scenario = sampled(seed, count=50)
        firsts.add(first := places(scenario.requests)[0])
        for requests, start in ((scenario.requests, first), (scenario.training_requests, first - 50)):
            assert places(requests).tolist() == list(range(start, start + 50))
            assert requests.arrival.tolist() == ((MILLIS[start : start + 50] - MILLIS[start]) / 1000).tolist()
    assert len(firsts) == 4


def test_a_small_sample_of_an_overload_is_an_overload():
    put("t.csv", "arrival,length\n" + "".join(f"{row / 4},750\n" for row in range(800)))
    row = api.run(sampled(count=40), "cheapest", "builtin").rows[0]
    assert (row["utilisation"], row["makespan"]) == pytest.approx((1, 40 * 0.75))


def test_an_instance_arrives_once_and_ties_keep_the_files_order():
    put("t.csv", "id,arrival,length\nc,5,3\na,1,1\nb,1,2\na,9,4\n")
    requests = sampled(count=3).requests
    assert (places(requests).tolist(), requests.arrival.tolist()) == ([1, 2, 3], [0, 0, 4])


def test_repeats_play_the_stretch_again_at_its_rate():
    put("t.csv", "arrival,length\n0,1\n1,2\n4,3\n10,4\n11,5\n14,6\n")
    scenario = sampled(count=7, repeat=True)
    assert scenario.requests.arrival.tolist() == [0, 1, 4, 6, 7, 10, 12]
    assert (set(places(scenario.requests)), set(places(scenario.training_requests))) == ({4, 5, 6}, {1, 2, 3})


def test_a_training_block_keeps_the_rate_even_where_it_must_pass_over_the_graded_stretch():
    put("t.csv", "arrival,length\n" + "".join(f"{row},{row}\n" for row in range(100)))
    for seed, count in ((0, 10), (1, 10), (0, 60), (1, 60)):
        scenario = sampled(seed, count=40, training={"trace": "t.csv", "count": count})
        assert not set(places(scenario.requests)) & set(places(scenario.training_requests))
        assert scenario.training_requests.arrival.tolist() == list(range(count))


def test_a_stretch_avoids_what_a_model_was_trained_on():
    first = sampled(count=1500)
    history = History.of(first.training_requests)
    assert sampled(count=1500, trained_on=history).requests.digest == first.requests.digest
    for seed in range(1, 5):
        requests = sampled(seed, count=1000, trained_on=history).requests
        assert not history.overlaps(requests) and set(np.diff(places(requests))) == {1}


@pytest.mark.parametrize(("keys", "rate"), [({"rate": 40}, 40), ({"rate_per_gateway": 4, "load": 2}, 8)])
def test_a_rate_stretches_the_traces_times_and_keeps_their_bursts(keys, rate):
    own, arrival = (sampled(count=101, **each).requests.arrival for each in ({}, keys))
    assert arrival == pytest.approx(own / own[-1] * 100 / rate)


def test_so_does_a_utilisation():
    requests = sampled(count=101, utilisation=0.6).requests
    assert 100 / requests.arrival[-1] * requests.length.mean() / 1000 == pytest.approx(0.6)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"mean_length": 5}, "mean_length has no effect: the trace has its own length"),
        ({"length_spread": 0}, "length_spread has no effect"),
        ({"daily": {}}, "daily has no effect: the trace has its own arrival"),
        ({"skew": 2}, "skew has no effect with one gateway"),
        ({"rate": 2, "count": 1}, "rate has no effect: all these requests arrive at once"),
        ({"tiers": {"a": "edge"}}, "tiers needs a tier column"),
        ({"tiers": {"a": "edge"}, "tier": "any"}, "tiers has no effect"),
        ({"scale": {"cpu": 2}}, "cannot scale 'cpu'"),
        ({"sheet": 1}, "only an .xlsx file has a sheet"),
    ],
)
def test_a_setting_with_no_effect_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        sampled(**{"count": 5} | keys)
