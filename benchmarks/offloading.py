"""Offloading: the builtin engine against the same model in SimPy, and how it scales."""

import sys
import tempfile
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import numpy as np
import simpy

from benchmarks import harness
from benchmarks.simpy_stations import Queue, Shared
from policies.rules.scores import greedy
from scenarios.builtin import BuiltinEngine
from scenarios.episode import Place, Player
from scenarios.loading import load_scenario
from scenarios.model import Scenario
from scenarios.simulation.timing import Timing

Settings = dict[str, Any]
OVERLOAD = {"requests.rate_per_gateway": 20}
LOADS: dict[str, Settings] = {
    "as bundled": {},
    "overload, dropping": OVERLOAD,
    "overload, queueing": OVERLOAD | {"overdue": "finish"},
}
TRIVIAL = """
def place(request, nodes):
    own, devices = request.gateway_index, {}
    edges, clouds = devices // 8, max(devices // 24, 1)
    return (own, devices + own % edges, devices + edges + own % clouds)[request.row % 3]
"""
"""`trivial`, as a user's file."""


def sized(devices: int, requests: int) -> Settings:
    """The bundled scenario, with an edge server for every 8 devices and a cloud server for every 24."""
    counts = {"device": devices, "edge": devices // 8, "cloud": max(devices // 24, 1)}
    return {"requests.count": requests} | {f"nodes.{tier}.count": count for tier, count in counts.items()}


def in_turn(devices: int) -> Callable[[int, int], int]:
    """By row and gateway: the device itself, the edge server of its access point, and a cloud server."""
    edges, clouds = devices // 8, max(devices // 24, 1)
    return lambda row, own: (own, devices + own % edges, devices + edges + own % clouds)[row % 3]


def trivial(devices: int) -> Place:
    choose = in_turn(devices)
    return lambda request, nodes: choose(request.row, request.gateway_index)


def in_simpy(scenario: Scenario, choose: Callable[[int, int], int]) -> np.ndarray:
    """Each request's response time, energy and device energy. It is given the routes, and keeps no ledger."""
    env, topology, requests = simpy.Environment(), scenario.topology, scenario.requests
    links, routes, drops = topology.links, topology.routes, topology.conditions.drops
    powers = (topology.busy_power - topology.idle_power) / topology.cores
    nodes = [
        (Queue if fifo else Shared)(env, mips, int(cores), power)
        for fifo, mips, cores, power in _rows(topology.queue, topology.mips, topology.cores, powers)
    ]
    channels = [
        (Queue(env, bandwidth, 1, power), latency)
        for bandwidth, power, latency in _rows(links.bandwidth, links.power, links.latency)
        for _ in range(2)
    ]
    first, hops, crossed = (each.tolist() for each in (routes.first, routes.hops, routes.channels))
    results = [[0.0, 0.0, 0.0] for _ in range(len(requests))]

    def journey(result: list[float], stops: list[Any], arrival: float) -> Generator[Any, None, None]:
        try:
            for stage, (station, latency, work) in enumerate(stops):
                yield from station.serve(work, result, stage in (0, len(stops) - 1))
                if latency:
                    yield env.timeout(latency)
        except simpy.Interrupt:
            pass
        result[0] = env.now - arrival

    def arrivals() -> Generator[Any, None, None]:
        columns = ("gateway", "arrival", "length", "input_size", "response_size", "deadline")
        for row, values in enumerate(_rows(*(getattr(requests, name) for name in columns))):
            gateway, arrival, length, out, back, deadline = values
            yield env.timeout(max(arrival - env.now, 0))
            node = choose(row, gateway)
            route = crossed[first[gateway][node] : first[gateway][node] + hops[gateway][node]]
            stops = [(*channels[each], out) for each in route] + [(nodes[node], 0, length)]
            stops += [(*channels[each ^ 1], back) for each in reversed(route)]
            process = env.process(journey(results[row], stops, arrival))
            if drops:  # a callback is quicker than a second process
                env.timeout(deadline).callbacks.append(
                    lambda _, late=process: late.is_alive and late.interrupt()
                )

    env.process(arrivals())
    env.run()
    return np.array(results)


def _rows(*columns: np.ndarray) -> Any:
    return zip(*(column.tolist() for column in columns), strict=True)


def builtin(scenario: Scenario, place: Place) -> Timing:
    return Player(scenario.topology, scenario.requests, place).play(BuiltinEngine()).timing


def against_simpy(load: str, count: int) -> tuple[object, ...]:
    scenario = load_scenario("offloading", harness.SEED, sized(24, count) | LOADS[load])
    timing = builtin(scenario, place := trivial(24))
    results = np.transpose([timing.response_time, timing.request_energy, timing.device_energy])
    np.testing.assert_allclose(results, in_simpy(scenario, in_turn(24)), rtol=1e-6, atol=1e-9)
    ours, theirs = harness.cpu_times(
        lambda: builtin(scenario, place), lambda: in_simpy(scenario, in_turn(24))
    )
    return load, count, ours, theirs, theirs / ours


def engine_run(policy: str, load: str, devices: int, count: int) -> Callable[[], object]:
    scenario = load_scenario("offloading", harness.SEED, sized(devices, count) | LOADS[load])
    return lambda: builtin(scenario, greedy if policy == "greedy" else trivial(devices))


def whole_command(policy: str, load: str, devices: int, count: int) -> Callable[[], object]:
    settings = [f"--set={key}={value}" for key, value in (sized(devices, count) | LOADS[load]).items()]

    def run() -> None:
        with tempfile.TemporaryDirectory() as folder, harness.cold_cache():
            (file := Path(folder, "trivial.py")).write_text(TRIVIAL.format(devices), encoding="utf-8")
            options = ["--policy", policy if policy == "greedy" else file, "--seed", harness.SEED]
            options += ["--engine", "builtin", "--out", Path(folder, "out"), *settings]
            harness.measure([sys.executable, "-m", "bridge", "run", "offloading", *map(str, options)])

    return run


def scaling(
    prepare: Callable[..., Any], case: tuple[str, str], sizes: Any, repeats: int
) -> tuple[object, ...]:
    small, large = harness.cpu_times(*(prepare(*case, *size) for size in sizes), repeats=repeats)
    return *case, small, large, large / small


def main() -> None:
    quick = harness.parser(__doc__).parse_args().quick
    devices, count = (8, 100) if quick else (200, 20_000)
    harness.print_table(
        "Builtin engine against SimPy on `offloading`: a trivial Python policy, CPU time",
        ["load", "requests", "builtin (s)", "SimPy (s)", "ratio"],
        (against_simpy(load, count) for load in LOADS),
    )
    cases = [*(("trivial", load) for load in LOADS), ("greedy", "as bundled")]
    # A whole command also bounds the optimum, in memory that grows as requests x nodes. So it gets fewer.
    subjects = ("the engine", engine_run, count, 3), ("`fogbridge run`", whole_command, count // 10, 1)
    for title, prepare, count, repeats in subjects:
        for more in (devices, 10 * devices)[quick:]:
            sizes = (devices, count), (more, 10 * count)
            harness.print_table(
                f"CPU time of {title}: {devices:,} to {more:,} devices, {count:,} to {10 * count:,} requests",
                ["policy", "load", "small (s)", "large (s)", "ratio"],
                (scaling(prepare, case, sizes, repeats) for case in cases[: 1 if quick else None]),
            )


if __name__ == "__main__":
    main()
