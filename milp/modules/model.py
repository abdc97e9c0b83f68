"""The modules' problem in PuLP."""

from collections import defaultdict
from typing import Any

import pulp

from milp.modules.problem import Flood, Goal, Modules


class Formulation:
    """The constraints, with the overload of the processors as a quantity that may be limited or minimised."""

    def __init__(self, modules: Modules) -> None:
        self.modules, self.problem = modules, pulp.LpProblem("modules", pulp.LpMinimize)
        # Eq. 5: alpha is 1 if a request goes to a device.
        self.alpha = [
            {at: self.problem.add_variable(f"alpha_{row}_{at}", 0, 1, pulp.LpInteger) for at in allowed}
            for row, allowed in enumerate(modules.allowed)
        ]
        # Eq. 4: each request goes to one device.
        for options in self.alpha:
            self.problem += pulp.lpSum(options.values()) == 1
        self._instance = self._instances()
        self.overload = self._capacities()
        self._routing()

    def expression(self, goal: Goal) -> Any:
        """Eq. 1, or another goal in its place."""
        paths = self.modules.path
        terms = [
            (alpha, float(goal.weights[row][paths[row].index(at)]))
            for row, options in enumerate(self.alpha)
            for at, alpha in options.items()
        ]
        return pulp.LpAffineExpression(terms, goal.constant) + pulp.lpSum(map(self._flood, goal.floods))

    def _instances(self) -> dict[tuple[int | None, int], Any]:
        """Per module and device, 1 if there is an instance: where one stands, or a request goes."""
        users = defaultdict(list)
        for module, options in zip(self.modules.module, self.alpha, strict=True):
            for at, alpha in options.items():
                users[module, at].append(alpha)
        instance: dict[tuple[int | None, int], Any] = dict.fromkeys(self.modules.standing, 1)
        for (module, at), alphas in users.items():
            if (module, at) not in instance and len(alphas) == 1:
                instance[module, at] = alphas[0]
            elif (module, at) not in instance:
                instance[module, at] = y = self.problem.add_variable(f"y_{module}_{at}", 0, 1, pulp.LpInteger)
                self.problem += y <= pulp.lpSum(alphas)
                for alpha in alphas:
                    self.problem += alpha <= y
        return instance

    def _capacities(self) -> Any:
        modules, work, new, overloads = self.modules, defaultdict(list), defaultdict(list), []
        # Eq. 2: (the load of a device) / (its MIPS) <= 1 + its overload.
        for cpu, options in zip(modules.cpu, self.alpha, strict=True):
            for at, alpha in options.items():
                work[at].append((alpha, float(cpu / modules.mips[at])))
        for at, taken in enumerate((modules.load / modules.mips).tolist()):
            if taken + sum(share for _, share in work[at]) > 1:
                overloads.append(over := self.problem.add_variable(f"overload_{at}", 0))
                self.problem += pulp.LpAffineExpression(work[at], taken) <= 1 + over
        # Eq. 3: RAM, bandwidth and storage, which each new instance takes once.
        for (module, at), y in self._instance.items():
            if (module, at) not in modules.standing:
                new[at].append((y, modules.needs[module]))
        for at, instances in new.items():
            for resource, free in enumerate(modules.free[at].tolist()):
                if sum(needs[resource] for _, needs in instances) > free:
                    self.problem += pulp.lpSum(float(needs[resource]) * y for y, needs in instances) <= free
        return pulp.lpSum(overloads)

    def _routing(self) -> None:
        modules, has = self.modules, self._has
        # Tuples stop at the first instance on their way up, so a request is served from no higher.
        for row, path in enumerate(modules.path):
            for level, at in enumerate(path[:-1]):
                self._require(has(modules.module[row], at) + self._above(row, level), 1)
        # The end of an edge that sends up, or that receives from above, is the lower one.
        for low, high in [*modules.upward, *((low, high) for high, low in modules.downward)]:
            for level in range(len(modules.path[low]) - 1):
                self._require(self._above(low, level) - self._above(high, level), 0)
        # On their way back down, tuples must not meet another instance before their own.
        for high, low in modules.downward:
            for level, at in enumerate(modules.path[low]):
                if level:
                    between = self._above(high, level - 1) - self._above(low, level - 1)
                    self._require(has(modules.module[low], at) + between, 1)
        # The same two rules hold under the lowest instance of a sender that serves only other gateways.
        for sender, low in modules.passing:
            path = modules.path[low]
            for top, source in enumerate(path):
                lowest = has(sender, source) - pulp.lpSum(has(sender, at) for at in path[:top])
                self._require(lowest + self._above(low, top), 1)
                for level in range(1, top + 1):
                    catches = has(modules.module[low], path[level])
                    self._require(lowest + catches - self._above(low, level - 1), 1)

    def _flood(self, flood: Flood) -> Any:
        """What leaves a device downward >= what comes from above + what starts there, unless it stops."""
        modules, (sender, periodic), leaving = self.modules, flood.periodic, dict[int, Any]()
        for at in modules.fans:
            starting = [
                (self.alpha[row][at], rate) for row, rate in flood.by_request.items() if at in self.alpha[row]
            ]
            arriving = leaving.get(modules.parent[at], 0) + pulp.LpAffineExpression(starting)
            arriving += periodic * self._has(sender, at)
            if at in flood.ends or (flood.module, at) in modules.standing:
                continue
            leaving[at] = arriving
            if (flood.module, at) in self._instance:
                most = sum(flood.by_request.values()) + periodic * max(map(len, modules.path))
                leaving[at] = self.problem.add_variable(f"flood_{self.problem.numConstraints()}", 0)
                self.problem += leaving[at] >= arriving - most * self._has(flood.module, at)
        return pulp.lpSum(flood.size * modules.fans[at] * rate for at, rate in leaving.items())

    def _has(self, module: int | None, device: int) -> Any:
        return self._instance.get((module, device), 0)

    def _above(self, row: int, level: int) -> Any:
        """1 if the request is above this level."""
        options = self.alpha[row]
        return pulp.LpAffineExpression(
            [(options[at], 1) for at in self.modules.path[row][level + 1 :] if at in options]
        )

    def _require(self, expression: Any, most: int) -> None:
        """expression <= most, which is left out if no values of the variables could break it."""
        if expression.constant + sum(weight for weight in expression.values() if weight > 0) > most:
            self.problem += expression <= most
