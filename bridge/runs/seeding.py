"""Seeding the libraries' global generators, so that a policy that draws from them repeats too."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

import numpy as np

from scenarios.model import stream


@contextmanager
def seeded(seed: int, stage: str) -> Iterator[None]:
    """torch is seeded now, or else as soon as the block imports it."""
    seed = int(stream(seed, f"globals to {stage}").integers(2**32))
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002 - this is the generator that users' code draws from
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
    sys.meta_path.insert(0, finder := _SeedsTorch(seed))
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


class _SeedsTorch:
    def __init__(self, seed: int) -> None:
        self._seed = seed

    def find_spec(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        if name != "torch" or not (spec := PathFinder.find_spec(name, path)):
            return None
        loader: Any = spec.loader
        run_module = loader.exec_module

        def run_and_seed(torch: Any) -> None:
            run_module(torch)
            torch.manual_seed(self._seed)

        loader.exec_module = run_and_seed
        return spec
