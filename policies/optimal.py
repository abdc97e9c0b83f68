"""The solver's plan, replayed. It knows every request in advance, so it is a reference and no real policy."""

from milp.gaps import reference
from scenarios.model import UNPLACED, Scenario
from scenarios.view import Nodes, Request


class Optimal:
    def __init__(self, scenario: Scenario) -> None:
        self.solution = reference(scenario)
        self._plan: list[int] = self.solution.plan.tolist()

    def place(self, request: Request, nodes: Nodes) -> int | None:
        node = self._plan[request.row]
        return None if node == UNPLACED else node
