"""Maximising a smooth concave function over non-negative variables, within a number of evaluations.

Both methods stop once a step promises less than `enough`. SciPy's L-BFGS-B spends longer on its own
bookkeeping than on our function when there are tens of thousands of variables.
"""

from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from scenarios.model import Floats


class Point(NamedTuple):
    at: Floats
    value: float
    slope: Floats
    curvature: Callable[[], Floats]  # minus the Hessian


Function = Callable[[Floats], Point]


def newton(function: Function, start: Floats, enough: float, allowance: Iterator[object]) -> Point:
    """Projected Newton steps, damped as by Levenberg and Marquardt. Curvature should be of order 1."""
    here, damping = function(start), 1e-3
    curvature = here.curvature()
    for _ in allowance:
        step = _bounded_step(here, curvature + damping * np.eye(len(start)))
        promised = here.slope @ step - step @ curvature @ step / 2
        if 0 <= promised < enough and damping <= 1e-3:
            break
        there = function(here.at + step)
        gain = there.value - here.value
        if gain > 0:
            here, curvature = there, there.curvature()
            factor = 0.1 if gain > 0.7 * promised else 1 if gain > 0.2 * promised else 4
            damping = max(damping * factor, 1e-9)
        elif 0 <= promised < enough:
            break
        else:
            damping *= 10
    return here


def _bounded_step(here: Point, curvature: Floats) -> Floats:
    """The Newton step, with the variables that it would make negative held at zero."""
    free = (here.at > 0) | (here.slope > 0)
    while True:
        step = np.where(free, 0, -here.at)
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], (here.slope - curvature @ step)[free])
        negative = here.at + step < 0
        if not negative.any():
            return step
        free &= ~negative


def quasi_newton(function: Function, start: Floats, enough: float, allowance: Iterator[object]) -> Point:
    """Projected L-BFGS steps, for when the Hessian would be too large."""
    here = function(start)
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=8)
    values = deque([here.value], maxlen=10)
    direction, length = _direction(here, history), 1.0
    for _ in allowance:
        there = function(np.maximum(here.at + length * direction, 0))
        if there.value <= here.value:
            length /= 4
            if length < 1e-8:
                break
            continue
        moved, turned = there.at - here.at, here.slope - there.slope
        turned *= moved != 0
        if (product := float(moved @ turned)) > 1e-10 * (moved @ moved):
            history.append((moved, turned, product))
            length = 1.0
        else:  # the function is linear here
            length *= 4
        here, direction = there, _direction(there, history)
        values.append(here.value)
        if len(values) == values.maxlen and values[-1] - values[0] < enough:
            break
    return here


def _direction(here: Point, history: deque[tuple[Floats, Floats, float]]) -> Floats:
    """The two-loop recursion, on the variables that are free to move."""
    free = (here.at > 0) | (here.slope > 0)
    direction, weights = here.slope * free, []
    for moved, turned, product in reversed(history):
        weights.append(moved @ direction / product)
        direction -= weights[-1] * turned
    if history:
        _, turned, product = history[-1]
        direction *= product / (turned @ turned)
    for moved, turned, product in history:
        direction += (weights.pop() - turned @ direction / product) * moved
    return direction * free
