import numpy as np
import pytest

from scenarios.errors import InputError
from scenarios.loading import from_document
from tests.helpers import put

NODES = {"device": {"count": 4, "mips": 500}, "edge": {"count": 2, "mips": 1000, "cores": 3}}


def generate(nodes=NODES, **requests):
    return from_document({"nodes": nodes, "requests": {"count": 40_000, **requests}})


def counts(times, window):
    return np.bincount((times / window).astype(int))[:-1]


def names(scenario, column):
    return np.array(getattr(scenario.topology, f"{column}s"))[getattr(scenario.requests, column)]


def test_requests_may_go_anywhere_and_reserve_nothing():
    scenario = generate()
    assert set(names(scenario, "tier")) == {"any"}
    assert not any(map(scenario.requests.uses, ("cpu", "memory", "response_size", "deadline")))


def test_columns_follow_their_distributions():
    requests = generate(
        input_size={"low": 2, "high": 5},
        length_per_gb=297,
        deadline=[1, 1, 3],
        cpu={"mean": 2, "spread": 0.5},
        response_size=0.25,
    ).requests
    assert (requests.input_size.mean(), requests.input_size.var()) == pytest.approx((3.5, 9 / 12), rel=0.02)
    assert requests.length == pytest.approx(297 * requests.input_size)
    assert np.mean(requests.deadline == 3) == pytest.approx(1 / 3, abs=0.01)
    assert (requests.cpu.mean(), requests.cpu.std()) == pytest.approx((2, 1), rel=0.02)
    assert set(requests.response_size) == {0.25}


@pytest.mark.parametrize(
    ("keys", "rate"),
    [
        ({"rate": 10}, 10),
        ({"rate_per_gateway": 3, "skew": 1}, 12),
        ({"utilisation": 0.5, "length": 200}, 0.5 * (4 * 500 + 2 * 3000) / 200),
        ({"utilisation": 0.5, "length": 200, "tier": "edge"}, 0.5 * 2 * 3000 / 200),
        ({"rate": 10, "bursts": {"seconds": 0.2}}, 10),
        ({"rate": 10, "bursts": {"seconds": 0.1, "together": True}, "daily": {"period": 50}}, 10),
        ({"rate": 10, "daily": {"amplitude": 1}}, 10),
    ],
)
def test_the_mean_rate_is_as_stated_and_load_multiplies_it(keys, rate):
    for load in (1, 1.4):
        arrival = generate(**keys, load=load).requests.arrival
        assert len(arrival) / arrival[-1] == pytest.approx(
            load * rate, rel=0.1 if keys.get("daily") else 0.03
        )


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("window", [0.5, 5])
def test_bursts_have_the_dispersion_of_a_modulated_poisson_process(together, window):
    bursts = {"factor": 3, "share": 0.2, "seconds": 2, "together": together}
    requests = generate(count=400_000, rate_per_gateway=5, bursts=bursts).requests
    # variance / mean = 1 + 2 var(rate) / (mean rate x r) x (1 - (1 - exp(-r t)) / (r t))
    variance, r = 5**2 * 0.2 * 0.8 * (3 - 0.5) ** 2, 1 / 2 + 1 / 8
    excess = 2 * variance / (5 * r) * (1 - (1 - np.exp(-r * window)) / (r * window))
    one, every = counts(requests.arrival[requests.gateway == 0], window), counts(requests.arrival, window)
    assert one.var() / one.mean() == pytest.approx(1 + excess, rel=0.08)
    assert every.var() / every.mean() == pytest.approx(1 + excess * (4 if together else 1), rel=0.08)


def test_daily_load_follows_its_cosine():
    arrival = generate(rate=100, daily={"amplitude": 0.8, "period": 8}).requests.arrival
    edges = np.linspace(0, 2 * np.pi, 9)
    expected = np.diff(edges - 0.8 * np.sin(edges)) / (2 * np.pi)
    assert np.bincount(arrival.astype(int) % 8) / len(arrival) == pytest.approx(expected, abs=0.006)


def test_kinds_have_their_shares_and_columns():
    kinds = {"ping": {"share": 3, "length": 5, "tier": "Device"}, "scan": {"input_size": 4}}
    scenario = generate(kinds=kinds, input_size=1, length_per_gb=10, rate=1)
    ping, requests = names(scenario, "kind") == "ping", scenario.requests
    assert ping.mean() == pytest.approx(0.75, abs=0.01)
    assert requests.length.tolist() == np.where(ping, 5, 40).tolist()
    assert names(scenario, "tier").tolist() == np.where(ping, "device", "any").tolist()


@pytest.mark.parametrize("alpha", [0.1, 2])
def test_mixes_are_dirichlet_and_the_same_in_training(alpha):
    scenario = generate({"device": {"count": 400}}, count=200_000, kinds=4, mix_alpha=alpha)
    graded, training = (
        np.bincount(each.gateway, each.kind == 1) / np.bincount(each.gateway)
        for each in (scenario.requests, scenario.training_requests)
    )
    assert graded.mean() == pytest.approx(0.25, abs=0.04)
    assert graded.var() == pytest.approx(0.25 * 0.75 / (4 * alpha + 1), rel=0.2)
    assert np.abs(graded - training).max() < 0.15


@pytest.mark.parametrize("keys", [{}, {"bursts": {"seconds": 0.01}}])
def test_busy_gateways_swap_but_not_in_training(keys):
    scenario, shares = generate(skew=1, swap_at=0.5, **keys), np.array([12, 6, 4, 3]) / 25
    assert np.bincount(scenario.requests.gateway[:20_000]) / 20_000 == pytest.approx(shares, abs=0.015)
    assert np.bincount(scenario.requests.gateway[20_000:]) / 20_000 == pytest.approx(shares[::-1], abs=0.015)
    assert np.bincount(scenario.training_requests.gateway) / 40_000 == pytest.approx(shares, abs=0.015)


@pytest.mark.parametrize(
    ("change", "changed"),
    [
        ({"load": 1.4}, {"arrival"}),
        ({"daily": {}}, {"arrival"}),
        ({"bursts": {}}, {"arrival", "gateway"}),
        ({"skew": 1, "swap_at": 0.5}, {"gateway"}),
        ({"kinds": 4, "mix_alpha": 1}, set()),
        ({"input_size": 2}, {"input_size"}),
        ({"length": [1, 2]}, {"length"}),
    ],
)
def test_a_setting_shifts_no_other_column(change, changed):
    keys = {"count": 100, "rate": 5, "input_size": {"mean": 1}, "deadline": {"mean": 1}}
    one, other = generate(**keys).requests, generate(**keys | change).requests
    columns = "arrival", "gateway", "length", "input_size", "deadline"
    assert {name for name in columns if (getattr(one, name) != getattr(other, name)).any()} == changed


def test_written_nodes_of_any_tier_behind_written_links():
    scenario = from_document(
        {
            "nodes": [{"name": "a", "tier": "Fog", "cpu": 1}, {"name": "b", "tier": "core"}],
            "links": [{"from": "kiosk", "to": "a"}, {"from": "a", "to": "b"}],
            "gateways": ["kiosk"],
            "requests": {"count": 20, "tier": "fog/core"},
        }
    )
    assert set(names(scenario, "tier")) == {"core/fog"}
    assert not scenario.requests.uses("cpu")


def test_the_papers_nodes_keep_googles_sizes_whatever_else_is_set():
    plain, more = generate({}).requests, generate({}, tier="any", deadline=1, bursts={}).requests
    assert plain.cpu.tolist() == more.cpu.tolist()
    assert generate(sizes="google").requests.cpu.all()


def test_a_trace_gets_the_columns_that_it_lacks(here):
    put(
        "t.csv",
        "arrival,input_size,app,tier\n" + "".join(f"{n},{n + 1},a{n % 2},device\n" for n in range(40)),
    )
    block = {"trace": "t.csv", "count": 20, "columns": {"kind": "app"}, "length_per_gb": 3, "deadline": 2}
    for _ in range(2):  # the second time, the sample is a stored one
        scenario = generate(**block, load=2)
        requests = scenario.requests
        assert requests.length.tolist() == (3 * (2 * requests.arrival + 21)).tolist()  # the later half
        assert names(scenario, "kind").tolist() == [f"a{int(2 * at) % 2}" for at in requests.arrival]
        assert (set(requests.deadline), set(names(scenario, "tier"))) == ({2}, {"device"})
    assert "Generated: gateway, length, deadline." in scenario.notes[0]
    assert set(names(generate(**block, tier="any"), "tier")) == {"any"}
    with pytest.raises(InputError, match="bursts has no effect: the trace has its own arrival"):
        generate(**block, bursts={})


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"tier": "egde"}, "requests.tier: 'egde' is unknown; did you mean 'edge'"),
        ({"tier": "cloud"}, "no node has the tier 'cloud'"),
        ({"rate": 1, "rate_per_gateway": 1}, "not both"),
        ({"length": 1, "mean_length": 1}, "not both"),
        ({"length_per_gb": 1}, "needs an input_size"),
        ({"mix_alpha": 1}, "needs two kinds"),
        ({"swap_at": 0.5}, "needs a skew"),
        ({"deadline": 1, "kinds": {"a": {"deadline": 2}}}, "deadline has no effect"),
        ({"deadline": 0}, "requests.deadline: should be greater than 0"),
        ({"deadline": {"low": 1}}, "requests.deadline.high"),
        ({"kinds": {"a": {"shar": 1}}}, "did you mean 'share'"),
        ({"kinds": {"a\nb": {}}}, "needs a plain name"),
        ({"bursts": {"factor": 20}}, "factor x share is above 1"),
        ({"length": 0}, "bring no work"),
    ],
)
def test_mistakes_are_named(keys, cause):
    with pytest.raises(InputError, match=cause):
        generate(**keys)
