"""A policy that takes the cheapest node if its sign is 1 and the dearest if it is -1, and what each costs."""

import json
from pathlib import Path

import pandas as pd

CHEAP, DEAR = 2, 6
SCENARIO = {
    "nodes": [{"name": "a", "cpu": 9, "cpu_cost": 1}, {"name": "b", "cpu": 9, "cpu_cost": 3}],
    "requests": [{"cpu": 1}, {"cpu": 1}],
}


def signed(sign, setup="", step=""):
    return f"{setup}\ndef place(request, nodes):\n    {step}\n    return ({sign} * nodes.cost).argmin()\n"


def scenario_file(name="s.yaml", **keys):
    Path(name).write_text(json.dumps(SCENARIO | keys), encoding="utf-8")
    return name


def costs(folder="out"):
    if Path(folder, "summary.json").exists():
        return [json.loads(Path(folder, "summary.json").read_bytes())["cost"]]
    return pd.read_csv(Path(folder, "summary.csv"))["cost"].tolist()
