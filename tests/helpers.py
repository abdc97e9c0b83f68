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


def random_scenario(seed, **sizes):
    return from_document(random_document(seed, **sizes))


def play(scenario, place, engine=None):
    return Player(scenario.topology, scenario.requests, place).play(engine or BuiltinEngine())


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
