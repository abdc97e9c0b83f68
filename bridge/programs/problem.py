"""What a planner is given of a program: as `policies.planners.problem.Problem`, and real simulations too."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, Self

import numpy as np

from bridge.programs.goals import GOALS
from bridge.programs.tree import Tree
from bridge.programs.view import device_columns
from bridge.programs.walk import DeadEnd, mended
from bridge.runs.pools import cores
from milp.modules.problem import Plan
from policies.planners.plans import as_plans, decoded, returned_plan
from scenarios.model import Bools, Floats, Ints, frozen, stream

Simulate = Callable[[Plan, int], dict[str, Any]]


class ModuleProblem:
    """A plan has a device's index for each of `requests`: a module that is not pinned, for one gateway.

    Where a plan would lose tuples, the nearest eligible device takes the module instead.
    """

    def __init__(self, tree: Tree, objective: str, seed: int, simulate: Simulate) -> None:
        self._tree, self._goal, self._simulate = tree, GOALS[objective](tree), simulate
        self.objective, self.seed = objective, seed
        self.requests = [tree.requests[row]._replace(row=turn) for turn, row in enumerate(tree.open)]
        self.nodes = device_columns(tree.applications[0])
        self._simulated: dict[tuple[Any, ...], dict[str, Any]] = {}

    def __len__(self) -> int:
        return len(self.requests)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def rng(self, *keys: int) -> np.random.Generator:
        return stream(self.seed, "policy", len(keys), *keys)

    @cached_property
    def allowed(self) -> Bools:
        """requests x devices: on the way up from its gateway."""
        everywhere = np.arange(len(self._tree.devices))
        return frozen(
            np.array([np.isin(everywhere, self._tree.modules.allowed[row]) for row in self._tree.open])
        )

    @cached_property
    def cost(self) -> Floats:
        """requests x devices: Eq. 1."""
        return frozen(np.outer([request.cpu for request in self.requests], self.nodes["cpu_cost"]))

    def decode(self, keys: Any) -> Ints:
        """Plans from numbers in [0, 1]. Each request's devices share that range, from the bottom up."""
        options = [self._tree.modules.allowed[row] for row in self._tree.open]
        return decoded(keys, np.array(list(map(len, options))), np.concatenate(options))

    def evaluate(self, plans: Any, simulate: bool = False) -> Any:
        """The number to minimise, for one plan or for each of a population.

        It is the objective, + `penalty` x (1 + the overload) if a processor is overbooked. With `simulate`
        the objective is iFogSim's figure, and infinite if that is a delay and no loop completes.
        """
        given, modules = self._read(plans), self._tree.modules
        whole = [self._whole(plan) for plan in np.atleast_2d(given)]
        if simulate:
            values = np.nan_to_num(
                [run[self.objective] if run else np.nan for run in self._runs(whole, self.seed)], nan=np.inf
            )
        else:
            values = np.array([modules.value(self._goal, plan) if plan else np.inf for plan in whole])
        overload = np.array([modules.overload(plan or {}).sum() for plan in whole])
        values += self.penalty * np.where(overload > 0, 1 + overload, 0)
        return values if given.ndim == 2 else float(values[0])

    def simulate(self, plans: Any, seed: int | None = None) -> Any:
        """The simulated figures of a run, as a dictionary; or a list of them, with a run on each core."""
        given = self._read(plans)
        runs = self._runs(
            [self._whole(plan) for plan in np.atleast_2d(given)], self.seed if seed is None else seed
        )
        return runs if given.ndim == 2 else runs[0]

    @cached_property
    def penalty(self) -> float:
        """A power of ten far above the model's objective for any plan, to allow for a simulation's queues."""
        goal, fans = self._goal, self._tree.modules.fans
        most = goal.constant + sum(np.abs(weights).max() for weights in goal.weights)
        most += sum(
            f.size * (sum(f.by_request.values()) + f.periodic[1] * len(fans)) for f in goal.floods
        ) * sum(fans.values())
        return 10.0 ** math.ceil(math.log10(most or 1) + 6)

    def accept(self, answer: Any) -> Plan:
        """What `plan` returned, as a plan of the whole tree."""
        return mended(self._tree, returned_plan(answer, len(self), len(self._tree.devices)))

    def _read(self, plans: Any) -> Ints:
        return as_plans(plans, len(self), len(self._tree.devices), "the problem was given")

    def _whole(self, plan: Ints) -> Plan | None:
        try:
            return mended(self._tree, plan.tolist())
        except DeadEnd:
            return None

    def _runs(self, plans: Sequence[Plan | None], seed: int) -> list[dict[str, Any] | None]:
        """A seed repeats exactly, so no plan is simulated twice."""
        keys = [(seed, *sorted((plan or {}).items())) for plan in plans]
        new = {
            key: plan for key, plan in zip(keys, plans, strict=True) if plan and key not in self._simulated
        }
        with ThreadPoolExecutor(cores()) as threads:
            self._simulated |= zip(
                new, threads.map(self._simulate, new.values(), [seed] * len(new)), strict=True
            )
        return [dict(self._simulated[key]) if key in self._simulated else None for key in keys]
