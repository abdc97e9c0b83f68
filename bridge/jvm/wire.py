"""The messages of a run. Their other ends are `Scenario`, `Changes` and `Timing` in `fogbridge.client`."""

import struct
from binascii import a2b_base64
from typing import Any

import numpy as np

from scenarios.model import Floats, Ints, Requests, Topology
from scenarios.model.columns import on_the_wire
from scenarios.model.tables import NODES, PATHS, REQUESTS
from scenarios.simulation.timing import INSTANT, Timing

CHANGE = struct.Struct("<iidd")
"""A node, its running requests, their backlog, and since when it has been working that off."""


def encode_scenario(topology: Topology, requests: Requests, stock: bool) -> bytes:
    """Little-endian doubles: each column is its length and then its values."""
    nodes = (getattr(topology, name) for name in on_the_wire(NODES | PATHS))
    rows = (getattr(requests, name)[requests.order] for name in on_the_wire(REQUESTS))
    columns = np.array(stock), np.array(INSTANT), *nodes, *rows
    return b"".join(np.append(column.size, column).astype("<f8").tobytes() for column in columns)


def decode_timing(message: str, requests: Requests) -> Timing:
    values = np.frombuffer(a2b_base64(message), "<f8").astype(float)
    busy_time, energy = values[len(requests) : -1].reshape(2, -1).copy()
    return Timing(values[requests.turn], busy_time, energy, float(values[-1]))


class LiveState:
    """The nodes as the simulator last described them. A message names only those that changed."""

    def __init__(self, mips: Floats) -> None:
        self._mips, self._zero, self._now = mips, np.zeros(len(mips)), 0.0
        self._running = np.zeros(len(mips), np.int64)
        self._backlog, self._since = np.zeros(len(mips)), np.full(len(mips), np.inf)
        self._cells: tuple[Any, ...] = self._running.data, self._backlog.data, self._since.data

    def update(self, now: float, changes: bytes) -> None:
        self._now = now
        running, backlog, since = self._cells
        for node, count, work, start in CHANGE.iter_unpack(a2b_base64(changes)):
            running[node], backlog[node], since[node] = count, work, start

    def look(self) -> tuple[Ints, Floats]:
        """`(running, backlog)` now."""
        worked = np.maximum(self._now - self._since, self._zero) * self._mips
        return self._running.copy(), np.maximum(self._backlog - worked, self._zero)
