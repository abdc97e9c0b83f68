"""The engines against queueing theory, and against Ciw on the same arrivals, request by request."""

import math

import ciw
import numpy as np
import pytest

from tests.helpers import build, play

MANY, FEW = 20_000, 600


def poisson(rng, rate, count):
    return rng.exponential(1 / rate, count).cumsum()


def timing_of(engine, node, columns, ways=(), **keys):
    """One node of 1 MI/s, so lengths are seconds. It is behind a line of links, if there are `ways`."""
    places = ["gateway", *(f"switch{index}" for index in range(1, len(ways))), "node"]
    links = [{"from": places[index], "to": places[index + 1], **way} for index, way in enumerate(ways)]
    values = zip(*(each.tolist() for each in np.broadcast_arrays(*columns.values())), strict=True)
    rows = [dict(zip(columns, row, strict=True), gateway="gateway") for row in values]
    scenario = build([{"name": "node", "mips": 1, **node}], rows, links=links or None, **keys)
    return play(scenario, lambda *_: 0, engine).timing


def assert_mean_is(times, expected):
    """Within four standard errors, from the means of 20 batches; and those must be narrow enough to tell."""
    batches = times.reshape(20, -1).mean(axis=1)
    error = batches.std(ddof=1) / math.sqrt(len(batches))
    assert abs(batches.mean() - expected) < 4 * error < 0.12 * expected


def mmc_time(rate, cores):
    """The mean time in an M/M/c queue with unit service: 1 + Erlang's C / (c - rate)."""
    waiting = rate**cores / math.factorial(cores) / (1 - rate / cores)
    return 1 + waiting / (waiting + sum(rate**k / math.factorial(k) for k in range(cores))) / (cores - rate)


@pytest.mark.parametrize(("cores", "load"), [(1, 0.5), (2, 0.6), (5, 0.7)])
def test_fifo_cores_are_an_m_m_c_queue(engine, cores, load):
    rng = np.random.default_rng(cores)
    columns = {"arrival": poisson(rng, load * cores, MANY), "length": rng.exponential(1, MANY)}
    timing = timing_of(engine, {"cores": cores, "queue": "fifo"}, columns)
    assert_mean_is(timing.response_time, mmc_time(load * cores, cores))
    assert timing.busy_time[0] / timing.end == pytest.approx(load, rel=0.03)


@pytest.mark.parametrize("cores", [1, 3])
@pytest.mark.parametrize("lengths", [[1], [0.25, 0.25, 0.25, 3.25]])
def test_shared_cores_take_the_time_of_m_m_c_whatever_the_lengths(engine, cores, lengths):
    rng = np.random.default_rng(cores)
    columns = {"arrival": poisson(rng, 0.6 * cores, MANY), "length": rng.choice(lengths, MANY)}
    assert_mean_is(timing_of(engine, {"cores": cores}, columns).response_time, mmc_time(0.6 * cores, cores))


@pytest.mark.parametrize("size", ["input_size", "response_size"])
def test_each_direction_of_a_link_is_an_m_d_1_queue(engine, size):
    columns = {"arrival": poisson(np.random.default_rng(0), 0.6, MANY), "length": 0, size: 4}
    timing = timing_of(engine, {}, columns, [{"bandwidth": 4, "latency": 0.25}])
    # Pollaczek-Khinchine: wait = load x service / (2 (1 - load))
    assert_mean_is(timing.response_time - 2 * 0.25, 1 + 0.6 / (2 * 0.4))


def test_a_link_and_a_node_in_tandem_are_two_independent_queues(engine):
    rng = np.random.default_rng(0)
    columns = {
        "arrival": poisson(rng, 1.2, MANY),
        **{name: rng.exponential(1, MANY) for name in ("input_size", "length")},
    }
    timing = timing_of(engine, {"cores": 2, "queue": "fifo"}, columns, [{"bandwidth": 2}])
    # Burke: what leaves an M/M/1 queue is Poisson again.
    assert_mean_is(timing.response_time, 1 / (2 - 1.2) + mmc_time(1.2, 2))


def test_equal_messages_wait_in_a_line_of_links_as_at_its_narrowest_alone(engine):
    columns = {"arrival": poisson(np.random.default_rng(1), 0.6, MANY), "length": 0, "input_size": 1}
    timing = timing_of(engine, {}, columns, [{"bandwidth": each} for each in (2, 1, 4)])
    assert_mean_is(timing.response_time - (1 / 2 + 1 / 4), 1 + 0.6 / (2 * 0.4))


class ByCustomer(ciw.dists.Distribution):
    def __init__(self, values):
        self.values = values

    def sample(self, t=None, ind=None):
        return float(self.values[ind.id_number - 1])


def in_ciw(arrival, stations, patience=None):
    """Each customer's time in a line of stations (service times, servers, Ciw's class), and if it reneged."""
    services, servers, classes = zip(*stations, strict=True)
    gaps = ciw.dists.Sequential([*np.diff(arrival, prepend=0).tolist(), math.inf])
    network = ciw.create_network(
        arrival_distributions=[gaps] + [None] * (len(stations) - 1),
        service_distributions=list(map(ByCustomer, services)),
        number_of_servers=[math.inf if kind is ciw.PSNode else n for _, n, kind in stations],
        ps_thresholds=[1 if n == math.inf else n for n in servers],
        routing=np.eye(len(stations), k=1).tolist(),
        **({} if patience is None else {"reneging_time_distributions": [ByCustomer(patience)]}),
    )
    simulation = ciw.Simulation(network, node_class=list(classes))
    simulation.simulate_until_max_time(1e9)
    records = sorted(simulation.get_all_records(), key=lambda record: (record.id_number, record.node))
    last = {record.id_number: record for record in records}.values()
    reneged = np.array([record.record_type == "renege" for record in last])
    return np.array([record.exit_date for record in last]) - arrival, reneged


@pytest.mark.parametrize("load", [0.7, 1.1])
@pytest.mark.parametrize("cores", [1, 3])
@pytest.mark.parametrize(("queue", "kind"), [("fifo", ciw.Node), ("shared", ciw.PSNode)])
def test_a_node_is_ciws(engine, queue, kind, cores, load):
    rng = np.random.default_rng(cores)
    arrival, length = poisson(rng, load * cores, FEW), rng.lognormal(-0.5, 1, FEW)
    timing = timing_of(engine, {"cores": cores, "queue": queue}, {"arrival": arrival, "length": length})
    np.testing.assert_allclose(timing.response_time, in_ciw(arrival, [(length, cores, kind)])[0], rtol=1e-6)


@pytest.mark.parametrize(("queue", "kind"), [("fifo", ciw.Node), ("shared", ciw.PSNode)])
def test_two_links_out_a_node_and_two_links_back_are_ciws_tandem(engine, queue, kind):
    rng = np.random.default_rng(2)
    arrival, (out, length, back) = poisson(rng, 0.8, FEW), rng.exponential(1, (3, FEW))
    ways = [{"bandwidth": 1.5, "latency": 0.3}, {"bandwidth": 1, "latency": 0.1}]

    def cross(way, size):
        return [(size / way["bandwidth"], 1, ciw.Node), (np.full(FEW, way["latency"]), math.inf, ciw.Node)]

    line = [*cross(ways[0], out), *cross(ways[1], out), (2 * length, 2, kind)]
    line += [*cross(ways[1], back), *cross(ways[0], back)]
    columns = {"arrival": arrival, "input_size": out, "length": 2 * length, "response_size": back}
    timing = timing_of(engine, {"cores": 2, "queue": queue}, columns, ways)
    np.testing.assert_allclose(timing.response_time, in_ciw(arrival, line)[0], rtol=1e-6)


@pytest.mark.parametrize("cores", [1, 2])
def test_dropping_from_a_queue_is_ciws_reneging(engine, cores):
    """Ciw's customers never leave in service. So those with a deadline are brief, and only wait."""
    rng = np.random.default_rng(cores)
    arrival, hurried = poisson(rng, 1.8 * cores, FEW), rng.random(FEW) < 0.5
    length = np.where(hurried, 1e-5, rng.exponential(1, FEW))
    deadline = np.where(hurried, rng.uniform(0.5, 4, FEW), 1e6)
    columns = {"arrival": arrival, "length": length, "deadline": deadline}
    timing = timing_of(engine, {"cores": cores, "queue": "fifo"}, columns, overdue="drop")
    times, reneged = in_ciw(arrival, [(length, cores, ciw.Node)], deadline)
    assert 50 < reneged.sum() < hurried.sum() - 50
    np.testing.assert_array_equal(timing.dropped, reneged)
    np.testing.assert_allclose(timing.response_time, times, rtol=1e-6)
