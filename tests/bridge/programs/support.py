"""A small tree, and applications on it written in a few characters."""

from bridge.programs.description import Application
from scenarios.files.validation import validated

PARENTS = {"cloud": None, "hub": "cloud", "a": "hub", "b": "hub", "far": "cloud", "c": "far"}
NAMES = list(PARENTS)
CHAIN = ["S>first", "first>second"]
ROUND_TRIP = [*CHAIN, "second<first", "first<ACT"]


def application(edges, sensors="ab", actuators="ab", pinned=None, ram=None, mips=None, loops=()):
    """`x>y` is an edge that goes up from x to y, and `x<y` one that goes down. Capitals are endpoints."""
    arcs = [(*edge.replace("<", ">").split(">"), ">" in edge) for edge in edges]
    device = {"uplink_latency": 5, "uplink_bandwidth": 10, "idle_power": 1, "busy_power": 2}
    rams = dict.fromkeys(NAMES, 100) | (ram or {})
    document = {
        "name": "app",
        "devices": [
            {
                "name": name,
                "parent": NAMES.index(parent) if parent else -1,
                "mips": (mips or {}).get(name, 100),
                "ram": rams[name],
                "free": [rams[name], 10, 10],
                "rate_per_mips": 0 if parent else 2,
                **device,
            }
            for name, parent in PARENTS.items()
        ],
        "modules": [
            {"name": name, "needs": [10, 1, 1]}
            for name in dict.fromkeys(end for arc in arcs for end in arc[:2] if end.islower())
        ],
        "edges": [
            {"source": s, "destination": d, "tuple_type": s + d, "up": up, "length": 20, "size": 4, "rate": 0}
            for s, d, up in arcs
        ],
        "mappings": [{"module": "first", "takes": "Sfirst", "gives": "firstsecond", "selectivity": 0.5}],
        "sensors": [{"kind": "S", "device": NAMES.index(name), "rate": 3} for name in sensors],
        "actuators": [{"kind": "ACT", "device": NAMES.index(name)} for name in actuators],
        "pinned": pinned or {},
        "loops": loops,
    }
    return validated(Application, document, "test")
