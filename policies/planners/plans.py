"""Reading plans as users and their libraries write them, and playing one in a run."""

from collections.abc import Callable
from typing import Any

import numpy as np

from scenarios.errors import PolicyError
from scenarios.model import UNPLACED, Ints
from scenarios.request import Request


def as_plans(given: Any, requests: int, nodes: int, source: str) -> Ints:
    """One plan or a population. Fractions go to the nearest index, and None or -1 declines."""
    numbers = _numbers(given, requests, source, blank=UNPLACED)
    plans = np.rint(numbers) if numbers.dtype.kind == "f" else numbers
    if plans.size and not UNPLACED <= plans.min() <= plans.max() < nodes:
        expected = f"a node's index from 0 to {nodes - 1}, or None or -1 to decline"
        raise _refusal(numbers, (plans >= UNPLACED) & (plans < nodes), source, expected)
    return plans.astype(np.int64, copy=False)


def decoded(given: Any, counts: Ints, nodes: Ints) -> Ints:
    """Plans from keys in [0, 1], a range that each request's `counts` choices share equally.

    `nodes` has the choices of one request after another. A request with none gets its last entry.
    """
    keys = _numbers(given, len(counts), source := "problem.decode was given", blank=np.nan)
    if not (within := (keys >= 0) & (keys <= 1)).all():
        raise _refusal(keys, within, source, "a number from 0 to 1")
    picked = np.minimum((keys * counts).astype(np.int64), counts - 1)
    return nodes[np.where(counts > 0, counts.cumsum() - counts + picked, -1)]


def returned_plan(answer: Any, requests: int, nodes: int) -> list[int]:
    """What a policy's `plan` returned, which must be one plan."""
    source = "the policy's plan returned"
    try:
        plans = np.atleast_2d(as_plans(answer, requests, nodes, source))
    except ValueError as error:
        raise PolicyError(str(error)) from None
    if len(plans) != 1:
        raise PolicyError(f"{source} {len(plans):,} plans; expected one, with a node for each request")
    return plans[0].tolist()


def replaying(answer: Any, requests: int, nodes: int) -> Callable[[Request, Any], int | None]:
    """A `place` that follows what `plan` returned."""
    by_row = [None if node == UNPLACED else node for node in returned_plan(answer, requests, nodes)]
    return lambda request, _: by_row[request.row]


def _numbers(given: Any, requests: int, source: str, blank: float) -> np.ndarray:
    expected = f"expected a number for each of the {requests:,} requests"
    try:
        array = np.asarray(given)
        if array.dtype == object and array.ndim:
            array = np.array(np.where(np.equal(array, np.array(None)), blank, array).tolist())
    except (TypeError, ValueError):
        raise ValueError(f"{source} rows of unequal length; {expected}") from None
    if array.dtype.kind not in "iuf" or not array.ndim:
        raise ValueError(f"{source} {' '.join(repr(given)[:60].split())}; {expected}")
    if array.ndim > 2 or array.shape[-1] != requests:
        raise ValueError(f"{source} an array of shape {array.shape}; {expected}, with a row for each plan")
    return array


def _refusal(numbers: np.ndarray, right: np.ndarray, source: str, expected: str) -> ValueError:
    *plan, request = at = tuple(np.argwhere(~right)[0])
    place = f"request {request}" + "".join(f" of plan {index}" for index in plan)
    return ValueError(f"{source} {numbers[at]:g} for {place}; expected {expected}")
