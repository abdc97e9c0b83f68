"""The knapsack in which requests may be split: an LP with a row for each resource, whose duals are prices."""

import numpy as np

from scenarios.model import Bools, Floats, Ints
from scenarios.simulation.jit import subroutine


@subroutine
def find_prices(
    profit: Floats,  # per request
    size: Floats,  # requests x resources
    count: int,
    items: Ints,  # the first `count` are the requests to choose among
    left: Floats,  # per resource, at most 1
    taken: Bools,  # scratch, per variable: the items, and then each resource's slack
    margin: Floats,  # the answer, per variable. A slack's is minus its resource's price
    along: Floats,  # scratch, per variable
    basis: Ints,  # scratch, per resource
    inverse: Floats,  # scratch, resources x resources
) -> None:
    """The dual simplex method with long steps, from prices of 0. It may stop short of the best prices."""
    resources = len(left)
    for place in range(count + resources):
        taken[place], margin[place] = place < count, profit[items[place]] if place < count else 0.0
    for row in range(resources):
        basis[row] = count + row
        for resource in range(resources):
            inverse[row, resource] = row == resource
    for _ in range(4 * resources):
        # The basic variable that is furthest outside [0, 1] leaves.
        leaving, excess, sign = -1, 1e-9, 1.0
        for row in range(resources):
            value = 0.0
            for resource in range(resources):
                free = left[resource] - taken[count + resource]
                for place in range(count):
                    free -= taken[place] * size[items[place], resource]
                value += inverse[row, resource] * free
            if max(-value, value - 1) > excess:
                leaving, excess, sign = row, max(-value, value - 1), 1.0 if value < 0 else -1.0
        if leaving < 0:
            break
        for place in range(count):
            along[place] = 0
            for resource in range(resources):
                along[place] += sign * inverse[leaving, resource] * size[items[place], resource]
        for resource in range(resources):
            along[count + resource] = sign * inverse[leaving, resource]
        # Prices move until enough others have changed sides to end its excess. The last of them enters.
        taken[basis[leaving]], entering, step = sign < 0, -1, 0.0
        while excess > 0:
            entering, step = -1, np.inf
            for place in range(count + resources):
                if along[place] > 1e-9 if taken[place] else along[place] < -1e-9:
                    reach = margin[place] / along[place]
                    if reach < step:
                        entering, step = place, reach
            if entering < 0:
                return
            taken[entering] = not taken[entering]
            excess -= abs(along[entering])
        for place in range(count + resources):
            margin[place] -= step * along[place]
        taken[entering], basis[leaving] = False, entering
        for resource in range(resources):
            inverse[leaving, resource] *= sign / along[entering]
        for row in range(resources):
            factor = inverse[row, entering - count] if entering >= count else 0.0
            for resource in range(resources if entering < count else 0):
                factor += inverse[row, resource] * size[items[entering], resource]
            for resource in range(resources if row != leaving else 0):
                inverse[row, resource] -= factor * inverse[leaving, resource]
