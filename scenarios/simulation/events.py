"""The one queue of events: a binary heap by time, then kind, then the request's turn.

Times are compared in whole ticks, so that rounding decides no tie: 0.1 + 0.2 is the same time as 0.3.
"""

import numpy as np

from scenarios.simulation.jit import subroutine
from scenarios.simulation.timing import INSTANT

ALARM, END, LANDING, DEADLINE = range(4)
"""The kinds, in the order in which they happen at one time. An `ALARM` is a shared node's."""

EVENT = np.dtype([("time", "f8"), ("tick", "f8"), ("rank", "i8")])
"""The heap starts at index 1. The `rank` at index 0 is its size."""

_SHIFT = 40
_TICKS_A_SECOND = 10 / INSTANT


@subroutine
def schedule(heap: np.ndarray, time: float, kind: int, subject: int) -> None:
    heap[0].rank += 1
    at, tick, rank = heap[0].rank, np.rint(time * _TICKS_A_SECOND), kind << _SHIFT | subject
    while at > 1 and _before(tick, rank, heap[at >> 1]):
        heap[at] = heap[at >> 1]
        at >>= 1
    heap[at].time, heap[at].tick, heap[at].rank = time, tick, rank


@subroutine
def is_due(heap: np.ndarray, until: float) -> bool:
    return heap[0].rank > 0 and heap[1].tick <= np.rint(until * _TICKS_A_SECOND)


@subroutine
def take(heap: np.ndarray) -> tuple[float, int, int]:
    """Remove the first event, and give its time, kind and subject."""
    first, size = (heap[1].time, *unpack(heap[1].rank)), heap[0].rank
    time, tick, rank, at = heap[size].time, heap[size].tick, heap[size].rank, 1
    heap[0].rank = size - 1
    while 2 * at < size:
        child = 2 * at
        child += _before(heap[child + 1].tick, heap[child + 1].rank, heap[child])  # at worst, the last itself
        if child == size or _before(tick, rank, heap[child]):
            break
        heap[at] = heap[child]
        at = child
    heap[at].time, heap[at].tick, heap[at].rank = time, tick, rank
    return first


@subroutine
def unpack(rank: int) -> tuple[int, int]:
    """An event's kind and subject."""
    return rank >> _SHIFT, rank & (1 << _SHIFT) - 1


@subroutine
def _before(tick: float, rank: int, event: np.record) -> bool:
    """With no branch, as the outcome cannot be predicted."""
    return (tick < event.tick) | ((tick == event.tick) & (rank < event.rank))
