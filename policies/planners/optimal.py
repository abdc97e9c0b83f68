"""The solver's plan, replayed. It knows every request in advance, so it is a reference and no real policy."""

from functools import cached_property

from milp.gaps import reference
from milp.optimum import Solution
from policies.interface import Task
from scenarios.model import UNPLACED, Scenario
from scenarios.request import Request
from scenarios.view import Nodes


class Optimal:
    needs_scenario = True

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario

    @cached_property
    def solution(self) -> Solution:
        return reference(self._scenario)

    def start(self, task: Task) -> None:
        self.solution  # noqa: B018 - solved now, so that it does not count as thinking time

    def place(self, request: Request, nodes: Nodes) -> int | None:
        node = int(self.solution.plan[request.row])
        return None if node == UNPLACED else node
