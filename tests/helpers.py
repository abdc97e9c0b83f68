"""Small scenarios and short cuts that many tests share."""

import contextlib
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil

from bridge.cli import build_parser
from scenarios.builtin import BuiltinEngine
from scenarios.episode import Player
from scenarios.errors import exit_status
from scenarios.loading import from_document
from scenarios.model.tables import TIERS

ROOT = Path(__file__).parent.parent
FOGBRIDGE = [sys.executable, "-P", "-m", "bridge"]


def build(nodes, requests, paths=None, **keys):
    """A scenario from lists of rows."""
    return from_document({"nodes": nodes, "requests": requests, "paths": paths, **keys})


def random_document(seed, requests=8, nodes=3, gateways=2, tiers=2, leases=False, load=1.0):
    """Explicit tables with unequal nodes, some missing routes and some tied arrivals."""
    rng = np.random.default_rng(seed)

    def between(low, high):
        return float(rng.uniform(low, high))

    capacity = requests / nodes / load * (0.4 if leases else 1)
    node_rows = [
        {
            "name": f"n{index}",
            "tier": TIERS[-1 - index % tiers],
            **{name: capacity * between(0.6, 1.4) for name in ("cpu", "memory")},
            **{name: between(0.1, 2) for name in ("cpu_cost", "memory_cost")},
            "mips": between(500, 4000),
            "idle_power": between(10, 50),
            "busy_power": between(60, 120),
        }
        for index in range(nodes)
    ]
    path_rows = [
        {
            "gateway": f"g{gateway}",
            "node": f"n{node}",
            "latency": between(0, 0.2),
            "bandwidth": between(0.5, 5),
            "distance": between(1, 50),
            "hops": int(rng.integers(1, 8)),
            "network_cost": between(0, 3),
        }
        for gateway in range(gateways)
        for node in range(nodes)
        if node == gateway % nodes or rng.random() < 0.85
    ]
    request_rows = [
        {
            "gateway": f"g{rng.integers(gateways)}",
            "tier": node_rows[rng.integers(nodes)]["tier"],
            **{name: between(0.1, 1.9) for name in ("cpu", "memory")},
            "response_size": between(0, 0.5),
            "arrival": int(rng.integers(2 * requests)) / 4,
            "length": between(10, 3000),
            **({"duration": between(0.1, requests / 3)} if leases and rng.random() < 0.9 else {}),
        }
        for _ in range(requests)
    ]
    return {"seed": seed, "nodes": node_rows, "paths": path_rows, "requests": request_rows}


def offloading_document(seed, requests=40, devices=3, links=None, ties=None, **keys):
    """Explicit tables that use every feature of the model. With `ties`, all numbers are round ones."""
    rng = np.random.default_rng(seed)
    links, ties = (bool(rng.integers(2)) if given is None else given for given in (links, ties))

    def number(*choices):
        return float(rng.choice(choices) * (1 if ties else rng.uniform(0.7, 1.4)))

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def node(name, tier, mips, cores):
        speed = {"mips": number(mips, 2 * mips), "cores": cores, "queue": pick("fifo", "shared")}
        power = {"idle_power": number(0, 1), "busy_power": number(2, 8)}
        return {
            "name": name,
            "tier": tier,
            **speed,
            **power,
            "cpu_cost": number(1, 2),
            "gpu_cost": number(1, 4),
        }

    def way(**ends):
        return {
            **ends,
            "latency": number(0, 0.125, 0.25),
            "bandwidth": number(1, 2),
            "network_cost": number(0, 1),
        }

    phones, servers = [f"phone{index}" for index in range(devices)], ["near", "far", "dc"]
    nodes = [node(name, "device", 1000, 1) for name in phones] + [
        node("near", "edge", 2000, pick(1, 2)) | {"cpu": requests / 8},
        node("far", "Fog", 2000, pick(1, 2)) | {"gpu": 2},
        node("dc", "cloud", 4000, pick(1, 3)) | {"gpu": 4, "memory": requests / 4},
    ]
    pairs = [(phone, pick("near", "switch")) for phone in [*phones, "kiosk"]]
    pairs += [("near", "switch"), ("switch", "far"), ("dc", "far"), ("near", "dc")]
    network = (
        {"links": [way(**{"from": one, "to": other}, power=number(0, 1, 2)) for one, other in pairs]}
        if links
        else {
            "paths": [way(gateway=gateway, node=name) for gateway in [*phones, "kiosk"] for name in servers]
        }
    )
    rows = [
        {
            "gateway": pick(*phones, "kiosk"),
            "tier": pick("any", "any", "any", "edge/fog", "cloud"),
            "kind": "video" if row == 0 else pick("video", "text", ""),
            "arrival": 3 + number(*np.arange(requests) / 8),
            **{name: number(0, 0.5, 1) for name in ("cpu", "memory")},
            "gpu": pick(0, 0, 0, 0, 1),
            "length": number(0, 250, 500, 1000, 2000),
            **{name: number(0, 0.125, 0.25, 0.5) for name in ("input_size", "response_size")},
            "deadline": pick(None, number(0.25, 0.5, 1), number(1, 2)),
            "duration": pick(None, number(1, 2)),
        }
        for row in range(requests)
    ]
    return {
        "seed": seed,
        "objective": {"response_time": 1, "energy": 0.1, "device_energy": 0.2, "late": 1, "cost": 0.05},
        "overdue": pick("finish", "drop"),
        "view": {"delay": pick(0, 0, 0.25, 1), "hide": pick([], ["slowdown"])},
        "nodes": nodes,
        **network,
        "slowdown": [
            {"kind": kind, "node": name, "factor": number(0.5, 2)}
            for kind in ("video", "text")
            for name in servers
        ],
        "requests": rows,
    } | keys


def random_scenario(seed, **sizes):
    return from_document(random_document(seed, **sizes))


def play(scenario, place, engine=None, finished=None):
    return Player(scenario.topology, scenario.requests, place, finished=finished).play(
        engine or BuiltinEngine()
    )


def fogbridge(*arguments, **options):
    """Run the command in a process of its own."""
    command = [*FOGBRIDGE, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)


def cli(*arguments):
    """Run the command in this process, which is quicker. Returns its exit status."""
    args = build_parser().parse_args(map(str, arguments))
    return exit_status(lambda: args.run(args))


def put(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def all_ended(processes):
    with contextlib.suppress(psutil.NoSuchProcess):  # one has just gone; look again
        return all(not each.is_running() or each.status() == psutil.STATUS_ZOMBIE for each in processes)
    return False
