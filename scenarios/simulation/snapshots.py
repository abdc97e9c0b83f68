"""Going back to an earlier moment of a run, so that a search can try another decision from there."""

from typing import NamedTuple

import numpy as np

from scenarios.model import Ints
from scenarios.simulation.clock import Clock
from scenarios.simulation.events import ALARM, unpack
from scenarios.simulation.jit import subroutine
from scenarios.simulation.stations import NONE


class Snapshots(NamedTuple):
    """Room for some moments of one clock. The first axis of each array is the slot."""

    turns: Ints  # the jobs that are kept
    kept: Ints  # and how many they are
    jobs: np.ndarray
    stations: np.ndarray
    events: np.ndarray
    state: np.ndarray

    @classmethod
    def of(cls, clock: Clock, slots: int) -> "Snapshots":
        arrays = clock.jobs, clock.stations, clock.events, clock.state
        kept = np.zeros((slots, len(clock.jobs)), np.int64), np.zeros(slots, np.int64)
        return cls(*kept, *(np.zeros((slots, len(array)), array.dtype) for array in arrays))


@subroutine
def save(clock: Clock, saved: Snapshots, slot: int, seen: np.ndarray) -> None:
    """Keep all that can still change. `seen` is scratch: false for each turn, and left so."""
    turns, count = saved.turns[slot], 0
    for station in range(len(clock.stations)):
        saved.stations[slot, station] = clock.stations[station]
        count = _note(turns, count, seen, clock.stations[station].head)
    # A queue may still hold a job that was dropped, so queues are followed from job to job.
    followed = 0
    while followed < count:
        job = clock.jobs[turns[followed]]
        count, followed = _note(turns, _note(turns, count, seen, job.left), seen, job.right), followed + 1
    for at in range(clock.events[0].rank + 1):
        saved.events[slot, at] = clock.events[at]
        kind, subject = unpack(clock.events[at].rank)
        if at and kind != ALARM:
            count = _note(turns, count, seen, subject)
    for at in range(count):
        saved.jobs[slot, at], seen[turns[at]] = clock.jobs[turns[at]], False
    saved.kept[slot], saved.state[slot, 0] = count, clock.state[0]


@subroutine
def restore(clock: Clock, saved: Snapshots, slot: int) -> None:
    for station in range(len(clock.stations)):
        clock.stations[station] = saved.stations[slot, station]
    for at in range(saved.events[slot, 0].rank + 1):
        clock.events[at] = saved.events[slot, at]
    for at in range(saved.kept[slot]):
        clock.jobs[saved.turns[slot, at]] = saved.jobs[slot, at]
    clock.state[0] = saved.state[slot, 0]


@subroutine
def _note(turns: Ints, count: int, seen: np.ndarray, turn: int) -> int:
    if turn == NONE or seen[turn]:
        return count
    turns[count], seen[turn] = turn, True
    return count + 1
