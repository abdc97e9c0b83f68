"""Gymnasium's description of an observation."""

import copy
from typing import Any

import numpy as np
from gymnasium import spaces


def space_of(observation: Any) -> spaces.Space[Any]:
    """The space of all arrays of this shape, or of all dictionaries of such arrays."""
    if isinstance(observation, dict):
        return spaces.Dict({key: space_of(each) for key, each in observation.items()})
    most = float(np.finfo(np.float32).max)
    return spaces.Box(-most, most, observation.shape, np.float32)


def blank(space: spaces.Space[Any]) -> Any:
    """What is seen when there is no request to decide: zeros, or else a fixed member of the space."""
    if isinstance(space, spaces.Dict):
        return {key: blank(each) for key, each in space.items()}
    if isinstance(space, spaces.Box):
        return np.clip(np.zeros(space.shape, space.dtype), space.low, space.high)
    (space := copy.deepcopy(space)).seed(0)
    return space.sample()
