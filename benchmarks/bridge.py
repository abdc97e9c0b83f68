"""The bridge beside plain Py4J, and the corrected iFogSim device beside the stock one."""

import json
import secrets
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from py4j.clientserver import ClientServer, JavaParameters, PythonParameters

from benchmarks.families import family
from benchmarks.harness import SEED, best_time, parser, print_table
from bridge.jvm.child import OPTIONS, ChildEngine, java_command
from bridge.jvm.ifogsim import find_ifogsim
from bridge.jvm.jar import class_path, compile_jar, joined
from bridge.jvm.jdk import find_jdk
from bridge.jvm.wire import Placements, encode_scenario
from bridge.runs.engines import open_engine, require_ifogsim
from policies.rules.scores import least_loaded
from scenarios.episode import Player
from scenarios.loading import from_document
from scenarios.model import Scenario
from scenarios.simulation.timing import Engine, Live

Row = list[object]
ROUNDS = 12


class PlainPolicy:
    """Each way that has state ends with arrays, as the bridge does."""

    class Java:
        implements = ("Baselines$Policy",)

    def bare(self, turn: int) -> int:
        return 0

    def json(self, message: str) -> int:
        for column in json.loads(message).values():
            np.array(column)
        return 0

    def proxies(self, nodes: Any) -> int:
        np.array([(node["running"], node["backlog"]) for node in nodes])
        return 0


@contextmanager
def plain_py4j(command: list[str]) -> Iterator[Any]:
    """benchmarks/java/Baselines.java, in a JVM of its own."""
    token = secrets.token_hex()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as jvm:
        assert jvm.stdin and jvm.stdout
        print(token, file=jvm.stdin, flush=True)
        java = JavaParameters(port=int(jvm.stdout.readline()), auth_token=token)
        gateway = ClientServer(java, PythonParameters(port=0, daemonize=True, auth_token=token))
        try:
            yield gateway.entry_point
        finally:
            gateway.shutdown()


def workload(count: int, nodes: int, utilisation: float = 0.8) -> Scenario:
    overrides = {"nodes.edge": nodes, "requests.utilisation": utilisation}
    return family("balancing", count, SEED, overrides=overrides)


def offloading(count: int, devices: int, utilisation: float) -> Scenario:
    """Phones, twenty to a mast, and a cloud, behind links. The processors have this load in all."""
    rng, masts = np.random.default_rng(SEED), devices // 20
    nodes = [{"name": f"phone{index}", "tier": "device", "queue": "fifo"} for index in range(devices)]
    nodes += [{"name": f"mast{index}", "tier": "edge"} for index in range(masts)]
    nodes += [{"name": "dc", "tier": "cloud"}]
    pairs = [(f"phone{index}", f"mast{index % masts}") for index in range(devices)]
    pairs += [(f"mast{index}", "dc") for index in range(masts)]
    links = [{"from": one, "to": other, "latency": 0.01} for one, other in pairs]
    arrivals = rng.exponential(1 / (utilisation * len(nodes)), count).cumsum().tolist()
    sizes = {"input_size": 0.02, "response_size": 0.002, "deadline": 5}
    requests = [{"gateway": f"phone{rng.integers(devices)}", "arrival": at, **sizes} for at in arrivals]
    return from_document({"nodes": nodes, "links": links, "requests": requests, "overdue": "drop"})


def play(engine: Engine, scenario: Scenario) -> Callable[[], object]:
    return lambda: Player(scenario.topology, scenario.requests, least_loaded).play(engine)


def decision(baselines: Any, engine: Engine, count: int, nodes: int) -> list[Row]:
    scenario, policy, few = workload(count, nodes), PlainPolicy(), 1 + count // 400

    def look_and_answer(live: Live) -> int:
        live()
        return 0

    ways: dict[str, tuple[int, Callable[[], object]]] = {
        "the bridge": (count, lambda: engine.simulate(scenario.topology, scenario.requests, look_and_answer)),
        "a bare Py4J call, with no state": (count, lambda: baselines.bare(policy, count)),
        "JSON of all four live columns": (count, lambda: baselines.json(policy, count, nodes, 4)),
        "JSON of running and backlog only": (count, lambda: baselines.json(policy, count, nodes, 2)),
        "proxies for running and backlog": (few, lambda: baselines.proxies(policy, few, nodes)),
    }
    # The ways take turns, so that a busy spell of the machine hits them alike.
    rounds = [[1e6 * best_time(work, 1) / calls for calls, work in ways.values()] for _ in range(ROUNDS)]
    times = np.min(rounds, axis=0).tolist()
    return [[nodes, way, each, each / times[0]] for way, each in zip(ways, times, strict=True)]


def whole_run(command: list[str], count: int) -> Row:
    scenario = workload(count, 37)

    def ours() -> None:
        with open_engine("ifogsim") as engine:
            play(engine, scenario)()

    def bare() -> None:
        with plain_py4j(command) as baselines:
            baselines.bare(PlainPolicy(), count)

    run, floor = best_time(ours), best_time(bare)
    return [count, run, floor, run / floor]


def alone(command: list[str], count: int, utilisation: float) -> Row:
    scenario, times, lost = workload(count, 10, utilisation), [], []
    encode, gateways = (
        Placements(scenario.topology).encode,
        scenario.requests.gateway[scenario.requests.order],
    )
    round_robin = b" ".join(encode(gateway, turn % 10) for turn, gateway in enumerate(gateways.tolist()))
    for stock in (False, True):
        message = encode_scenario(scenario.topology, scenario.requests, stock)
        with plain_py4j(command) as baselines:
            start = time.perf_counter()
            lost.append(baselines.alone(message, round_robin.decode()))
            times.append(time.perf_counter() - start)
    return [count, utilisation, *times, times[1] / times[0], *lost]


def growth(engine: Engine, count: int, nodes: int, utilisation: float) -> Row:
    small, large = (best_time(play(engine, workload(n, nodes, utilisation)), 2) for n in (count, 10 * count))
    return [nodes, utilisation, small, large, large / small]


def growth_behind_links(engine: Engine, count: int, devices: int, utilisation: float) -> Row:
    sizes = (count, devices), (10 * count, devices), (count, 10 * devices)
    base, *larger = (best_time(play(engine, offloading(*size, utilisation)), 2) for size in sizes)
    return [utilisation, base, *(each / base for each in larger)]


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    if not find_ifogsim():
        print("The bridge is not measured: iFogSim is not installed.")
        return
    count, jdk = 400 if quick else 40_000, find_jdk()
    libraries = class_path(jdk, require_ifogsim())
    with tempfile.TemporaryDirectory() as folder:
        jar = Path(folder, "baselines.jar")
        compile_jar(jdk, sorted(Path(__file__).parent.glob("java/*.java")), libraries, jar)
        command = [jdk.java, *OPTIONS, "-cp", joined([jar, *libraries]), "Baselines"]
        bridge_only = java_command(jdk, [jar, *libraries], stock=False, main="BridgeOnly")
        with plain_py4j(command) as baselines, closing(ChildEngine("ifogsim", bridge_only)) as engine:
            print_table(
                "One decision with live state, in microseconds",
                ["nodes", "way", "time", "time / the bridge's"],
                (row for nodes in (37, 100) for row in decision(baselines, engine, count // 8, nodes)),
            )
        with open_engine("ifogsim") as engine:
            print_table(
                "Ten times the requests in iFogSim with least-loaded, in seconds",
                ["nodes", "load", f"{count:,} requests", f"{10 * count:,} requests", "ratio"],
                (
                    growth(engine, count, *case)
                    for case in [(10, 0.3), (10, 3.0), (1000, 0.8)][: 1 if quick else 3]
                ),
            )
            devices = 20 if quick else 200
            print_table(
                f"The same behind links with drops, from {count // 4:,} requests and {devices} devices",
                ["load", "seconds", "ratio for 10 x requests", "ratio for 10 x devices"],
                (growth_behind_links(engine, count // 4, devices, load) for load in (0.5, 3.0)),
            )
        print_table(
            "A whole iFogSim run with least-loaded on 37 nodes, JVM start included, in seconds",
            ["requests", "run", "as many bare calls", "run / bare"],
            [whole_run(command, count)],
        )
        print_table(
            "iFogSim alone with round robin on 10 nodes, in a fresh JVM, in seconds",
            [
                "requests",
                "load",
                "corrected",
                "stock",
                "stock / corrected",
                "lost by corrected",
                "lost by stock",
            ],
            [alone(command, count // 2, 1.25)],
        )


if __name__ == "__main__":
    main()
