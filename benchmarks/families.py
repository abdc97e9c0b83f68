"""The scenario families that the benchmarks measure."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from scenarios.loading import from_document
from scenarios.model import Scenario
from scenarios.model.tables import TIERS


def _table2(load: float, network: float, requests: dict[str, Any]) -> dict[str, Any]:
    """Table II with the same load on every tier, and a cheap backbone to the cloud."""
    paths = {"network_weight": {"cloud": 0.04 * network, "medium": network, "edge": network}}
    return {"nodes": {"load": dict.fromkeys(TIERS, load)}, "paths": paths, "requests": requests}


def document(name: str, count: int, seed: int, trace: str | Path | None = None) -> dict[str, Any]:
    """What the family's scenario file would hold. Sizes come from `trace`, or else are generated."""
    families: dict[str, dict[str, Any]] = {
        "tight": _table2(0.92, 0.04, {}),
        "hot": _table2(0.88, 1, {"skew": 1}),
        "swap": _table2(0.88, 1, {"skew": 1, "swap_at": 0.5}),
        "overload": _table2(1.25, 0.04, {}),
        # A lease lasts a fifth of the run on average.
        "leases": _table2(0.75, 0.04, {"rate": 50, "mean_duration": count / 50 / 5}),
        "balancing": {
            "objective": "response_time",
            "nodes": {
                "cloud": 0,
                "medium": 0,
                "edge": 30,
                "speeds": [1, 2, 4, 8],
                "edge_mips": 2000,
                "load": 0.02,
            },
            "paths": {"gateways": 5},
            "requests": {"utilisation": 0.8},
        },
    }
    family = families[name]
    family["requests"]["count"] = count
    if trace and name != "balancing":
        family["requests"] |= {"trace": str(trace), "repeat": count > 100_000}
    return {"name": name, "seed": seed, **family}


def family(
    name: str,
    count: int,
    seed: int,
    trace: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Scenario:
    return from_document(document(name, count, seed, trace), overrides)
