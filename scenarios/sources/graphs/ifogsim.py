"""The topology JSON that iFogSim's editor saves and its `JsonToTopology` reads."""

from pathlib import Path
from typing import Any

import orjson

from scenarios.errors import InputError, suggest
from scenarios.files.text import open_text
from scenarios.model import limits
from scenarios.sources.graphs.graph import Graph, Part, Record

_DEVICE, _SENSOR, _ACTUATOR = "FOG_DEVICE", "SENSOR", "ACTUATOR"
_IDLE_POWER, _BUSY_POWER = 83.4333, 107.339  # which `JsonToTopology` gives every device
_NO_DELAY = 1e12  # Gb/s: iFogSim charges a sensor's link only its latency


def read_ifogsim(path: Path) -> Graph:
    """Fog devices are nodes, and sensors are gateways."""
    entities, links = _parse(path)
    kind = {name: _kind(path, each) for name, each in entities.items()}
    devices = {name: each for name, each in entities.items() if kind[name] == _DEVICE}
    level = {name: _number(path, each, "level") for name, each in devices.items()}
    joined = []  # the lower end, the upper end, and the link
    for link in links:
        ends = [_end(path, link, key, entities) for key in ("source", "destination")]
        if _ACTUATOR not in map(kind.get, ends):
            lower, upper = sorted(ends, key=lambda name: -level.get(name, limits.LARGEST))
            joined.append((lower, upper, link))
    parents = {upper for lower, upper, _ in joined if lower in devices}
    tiers = ["cloud" if level[name] == 0 else "medium" if name in parents else "edge" for name in devices]
    sensors = [each["name"] for name, each in entities.items() if kind[name] == _SENSOR]
    part = _links(path, joined, entities, devices)
    if others := len(entities) - len(devices):
        part.remarks["from"] = (
            f"{len(sensors):,} sensors are gateways, and their types and emission times are not read; "
            f"{others - len(sensors):,} actuators are left out, as a response returns to its gateway"
        )
    return Graph(_nodes(path, list(devices.values()), tiers), part, sensors)


def _nodes(path: Path, devices: list[Record], tiers: list[str]) -> Part:
    derived: dict[str, Any] = {
        "tier": tiers,
        "cpu": [_number(path, each, "mips") for each in devices],
        "memory": [each.get("ram") for each in devices],
        "cpu_cost": [each.get("ratePerMips") for each in devices],
        "idle_power": [_IDLE_POWER] * len(devices),
        "busy_power": [_BUSY_POWER] * len(devices),
    }
    used = {"tier": ["level", "type", "upbw"], "memory": ["ram"], "cpu_cost": ["ratepermips"]}
    return Part([f"node {each['name']}" for each in devices], devices, derived, used)


def _links(
    path: Path, joined: list[tuple[str, str, Record]], entities: dict[str, Record], devices: dict[str, Record]
) -> Part:
    lower = [entities[name]["name"] for name, _, _ in joined]
    upper = [entities[name]["name"] for _, name, _ in joined]
    derived: dict[str, Any] = {
        "from": lower,
        "to": upper,
        "latency": [_number(path, link, "latency") / 1000 for *_, link in joined],
        "bandwidth": [
            _number(path, devices[name], "upBw") / 1000 if name in devices else _NO_DELAY
            for name, *_ in joined
        ],
    }
    read = ("source", "destination", "latency")
    own = [{key: value for key, value in link.items() if key not in read} for *_, link in joined]
    remarks = {
        "latency": "latency is read as ms",
        "bandwidth": "bandwidth is the lower device's upBw, as Mb/s",
    }
    return Part([f"link {a} - {b}" for a, b in zip(lower, upper, strict=True)], own, derived, {}, remarks)


def _parse(path: Path) -> tuple[dict[str, Record], list[Record]]:
    """The entities by their names in lower case, as iFogSim matches them, and the links."""
    with open_text(path) as file:
        content = file.read(limits.YAML_BYTES + 1)
    limits.check(len(content), limits.YAML_BYTES, "characters", str(path))
    try:
        document = orjson.loads(content)
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None
    parts = [document.get(key) if isinstance(document, dict) else None for key in ("nodes", "links")]
    if not all(isinstance(part, list) and all(isinstance(each, dict) for each in part) for part in parts):
        raise InputError(f"{path}: not an iFogSim topology, which has the lists `nodes` and `links`")
    entities: dict[str, Record] = {}
    for index, each in enumerate(document["nodes"]):
        if not isinstance(name := each.get("name"), str):
            raise InputError(f"{path}: not an iFogSim topology: nodes[{index}] has no name")
        if entities.setdefault(name.lower(), each) is not each:
            raise InputError(f"{path}: the name '{name}' is given twice")
    return entities, document["links"]


def _kind(path: Path, entity: Record) -> str:
    if (kind := str(entity.get("type")).upper()) not in (_DEVICE, _SENSOR, _ACTUATOR):
        cause = f"type {entity.get('type')!r} is none of {_DEVICE}, {_SENSOR} and {_ACTUATOR}"
        raise InputError(f"{path}, node {entity['name']}: {cause}")
    return kind


def _end(path: Path, link: Record, key: str, entities: dict[str, Record]) -> str:
    if (name := str(link.get(key)).lower()) not in entities:
        raise InputError(f"{path}: a link's {key} {link.get(key)!r} is unknown; {suggest(name, entities)}")
    return name


def _number(path: Path, record: Record, key: str) -> float:
    try:
        return float(record[key])
    except (KeyError, TypeError, ValueError):
        what = record.get("name") or f"{record.get('source')} - {record.get('destination')}"
        raise InputError(f"{path}, {what}: {key} {record.get(key)!r} is not a number") from None
