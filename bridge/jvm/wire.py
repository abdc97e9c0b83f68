"""The messages of a run. Their other ends are the classes of the same names in `fogbridge.client`."""

import struct
from binascii import a2b_base64, b2a_base64
from collections.abc import Iterator
from typing import Any

import numpy as np

from scenarios.model import UNPLACED, Requests, Topology
from scenarios.model.columns import numbers, on_the_wire
from scenarios.model.network import LINKS
from scenarios.model.tables import NODES, REQUESTS
from scenarios.simulation.timing import INSTANT, Ending, Load, Timing

FORMAT = 2
"""Changes whenever one of these messages does. Its twin is in `fogbridge.client.Scenario`."""

CHANGE = struct.Struct("<iidddd")
"""A station; its `running`, `backlog` and `coming`; the cores that are working that off, and since when."""

ENDING = struct.Struct("<id?dd")
"""The fields of an `Ending`."""

PLACEMENT = struct.Struct("<idd")
"""A node, and the latency and bandwidth of the path to it. The channels of its route follow."""

_ENDINGS = np.dtype(
    [(name, f"<{code}") for name, code in zip(Ending._fields, ENDING.format[1:], strict=True)]
)


def encode_scenario(topology: Topology, requests: Requests, stock: bool, listens: bool = False) -> bytes:
    """The format, and then named columns of little-endian doubles. `listens`: endings go with decisions."""
    conditions, links = topology.conditions, topology.links
    columns: dict[str, Any] = {
        "stock": stock,
        "listens": listens,
        "instant": INSTANT,
        **{name: getattr(conditions, name) for name in ("drops", "hides_slowdown", "delay")},
        **{name: getattr(topology, name) for name in ("slowdown", "own")},
        **{f"nodes.{name}": getattr(topology, name) for name in on_the_wire(NODES)},
        **{f"links.{name}": getattr(links, name) if links else () for name in numbers(LINKS)},
        **{f"requests.{name}": getattr(requests, name)[requests.order] for name in on_the_wire(REQUESTS)},
    }
    parts = [struct.pack("<d", FORMAT)]
    for name, column in columns.items():
        values = np.asarray(column, "<f8")
        parts += struct.pack("<ii", len(name), values.size), name.encode(), values.tobytes()
    return b"".join(parts)


class Placements:
    """Answers to Java. Each has its own way, so that no gateways x nodes matrix is ever sent."""

    def __init__(self, topology: Topology) -> None:
        self._path: Any = topology.latency.data, topology.bandwidth.data
        routes = topology.routes
        self._routes: Any = routes and (
            routes.first.data,
            routes.hops.data,
            routes.channels.astype("<i8").data,
        )

    def encode(self, gateway: int, node: int) -> bytes:
        if node == UNPLACED:
            return b""
        pair, (latency, bandwidth) = (gateway, node), self._path
        message = PLACEMENT.pack(node, latency[pair], bandwidth[pair])
        if self._routes:
            first, hops, channels = self._routes
            message += channels[first[pair] : first[pair] + hops[pair]]
        return b2a_base64(message, newline=False)


class LiveState:
    """The stations as the simulator last described them. A message names only those that changed."""

    def __init__(self, topology: Topology) -> None:
        links, count = topology.links, topology.station_count
        self._speed = np.append(topology.mips, np.repeat(links.bandwidth, 2) if links else ())
        self._columns: tuple[Any, ...] = np.zeros(count, np.int64), *np.zeros((4, count))
        self._cells = tuple(column.data for column in self._columns)
        self._delay, self._zero, self._now, self._own = topology.conditions.delay, np.zeros(count), 0.0, b""

    def update(self, now: float, changes: bytes, own: bytes) -> None:
        """`changes` are as old as the view's delay. If there is one, `own` is the gateway's machine now."""
        self._now, self._own = now, own
        running, backlog, coming, cores, since = self._cells
        for at, count, work, on_its_way, busy, start in CHANGE.iter_unpack(a2b_base64(changes)):
            running[at], cores[at], since[at] = count, busy, start
            backlog[at], coming[at] = work, on_its_way if on_its_way > 0 else 0.0

    def look(self) -> Load:
        running, backlog, coming, cores, since = self._columns
        # work done = time since x speed x cores in use
        worked = np.maximum(self._now - self._delay - since, self._zero) * self._speed * cores
        load = running.copy(), np.maximum(backlog - worked, self._zero), coming.copy()
        if self._own:
            at, load[0][at], work, on_its_way, busy, start = CHANGE.unpack(a2b_base64(self._own))
            load[1][at] = max(work - max(self._now - start, 0.0) * self._speed[at] * busy, 0.0)
            load[2][at] = max(on_its_way, 0.0)
        return load


class Endings:
    """All that Java has sent of them in one run, from which the run's `Timing` is made."""

    def __init__(self) -> None:
        self._records = bytearray()

    def add(self, message: bytes | str) -> Iterator[Ending]:
        self._records += (records := a2b_base64(message))
        return map(Ending._make, ENDING.iter_unpack(records))

    def timing(self, topology: Topology, requests: Requests, meters: str) -> Timing:
        """`meters` are each station's busy time, each node's energy, and the end."""
        ended, rows = np.frombuffer(self._records, _ENDINGS), np.zeros(len(requests), _ENDINGS)
        rows["response_time"] = np.nan
        rows[requests.order[ended["turn"]]] = ended
        response_time, dropped, request_energy, device_energy = (
            rows[name].copy() for name in Ending._fields[1:]
        )
        values = np.frombuffer(a2b_base64(meters), "<f8").astype(float)
        busy_time, energy = np.split(values[:-1], [topology.station_count])
        return Timing(
            response_time, dropped, request_energy, device_energy, busy_time, energy, float(values[-1])
        )
