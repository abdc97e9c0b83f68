"""How each kind of policy answers a program."""

from collections.abc import Callable
from time import perf_counter
from typing import Any, cast

from bridge.programs import microservices
from bridge.programs.conversation import Setup
from bridge.programs.goals import GOALS
from bridge.programs.mobility import Handovers
from bridge.programs.placer import Placer
from bridge.programs.program import Program
from bridge.programs.tree import Tree
from bridge.programs.walk import Walk, created
from bridge.runs.choice import Choice
from bridge.runs.prepared import Prepared, call, uses_training_requests
from bridge.runs.pulse import Pulse
from milp.modules.problem import Plan
from policies.interface import Task
from policies.rules.blind import Random
from scenarios.errors import InputError
from scenarios.model import Scenario


class Original:
    """The program's own placement."""

    def __init__(self, program: Program) -> None:
        self._program = program

    def begin(self, setup: Setup) -> None:
        if "ModulePlacementPython" in setup.placements:
            raise InputError(
                f"policy original: {self._program.name} has no placement of its own, since it uses "
                "ModulePlacementPython"
            )

    def answer(self, topic: str, question: dict[str, Any]) -> None:
        raise AssertionError(topic)


class Replaying:
    """A plan that has been made already."""

    def __init__(self, tree: Tree, plan: Plan) -> None:
        self._created = created(tree, plan)

    def begin(self, setup: Setup) -> Any:
        return self._created

    def answer(self, topic: str, question: dict[str, Any]) -> None:
        raise AssertionError(topic)


class Deciding:
    """A policy. `get_ready` trains it or loads its model, and `simulate` runs a plan with a seed."""

    def __init__(
        self,
        program: Program,
        prepared: Prepared,
        choice: Choice,
        pulse: Pulse,
        get_ready: Callable[[Scenario], None],
        simulate: Callable[[Tree, Plan, int], dict[str, Any]],
    ) -> None:
        self._program, self._prepared, self._choice, self._pulse = program, prepared, choice, pulse
        self._get_ready, self._simulate = get_ready, simulate
        self.placer = Placer(getattr(prepared.policy, "place", cast(Any, None)), pulse)
        self.trains = uses_training_requests(prepared.policy)

    def begin(self, setup: Setup) -> Any:
        self._setup, policy = setup, self._prepared.policy
        if setup.family != "tree" and (self.trains or not hasattr(policy, "place")):
            raise InputError(
                f"policy {self._prepared.name}: the optimum, planners and learners are for programs on "
                f"a fixed tree, and {self._program.name} uses {setup.family}. It takes rules, and your own "
                "place(request, nodes)"
            )
        if isinstance(policy, Random):  # which needs only its seed
            policy.start(Task(cast(Any, None), cast(Any, None), cast(Any, "cost"), self._program.seed))
        elif self.trains or self._choice.model or (hasattr(policy, "start") and not self._choice.is_ours):
            self._start(Tree(setup.applications))
        if setup.family == "microservices":
            return []
        tree = Tree(setup.applications)
        if not hasattr(policy, "place"):
            self.placer.note_plan(tree, plan := self._plan(tree) if tree.open else tree.fixed)
            return created(tree, plan)
        self._handovers = Handovers(self.placer, tree, walk := self.placer.walk(tree))
        return created(tree, walk.plan)

    def answer(self, topic: str, question: dict[str, Any]) -> Any:
        if topic == "handover":
            return self._handovers.follow(question)
        return microservices.answer(self.placer, self._setup.applications, question)

    def _start(self, tree: Tree) -> None:
        from bridge.programs.learning import as_scenario, translating

        if not tree.open:
            return
        program = self._program
        scenario = as_scenario(tree, GOALS[program.options.objective](tree), program.name, program.seed)
        self._get_ready(scenario)
        self._pulse.begin("")
        if hasattr(policy := self._prepared.policy, "start"):
            with self._choice.timing(self._pulse, "in start"):
                call(policy, "start", Task.of(scenario))
        if hasattr(policy, "place"):
            self.placer.place = translating(policy.place, scenario) if self.trains else policy.place

    def _plan(self, tree: Tree) -> Plan:
        from bridge.programs.problem import ModuleProblem

        began, policy, objective = perf_counter(), self._prepared.policy, self._program.options.objective
        self._pulse.begin(f"planning with {self._prepared.name}")
        if isinstance(policy, Optimal):
            plan = policy.solve(tree, objective)
        else:
            problem = ModuleProblem(
                tree, objective, self._program.seed, lambda *run: self._simulate(tree, *run)
            )
            with self._choice.timing(self._pulse, "in plan"):
                answer = call(policy, "plan", problem)
            plan = problem.accept(answer)
        self.placer.thinking_time += perf_counter() - began
        return plan


class Optimal:
    """The solver's plan."""

    def solve(self, tree: Tree, objective: str) -> Plan:
        from milp.modules.search import optimise

        goals = [GOALS[name](tree) for name in dict.fromkeys([objective, *GOALS])]
        if optimum := optimise(tree.modules, goals):
            return optimum.plan
        for row in range(len(tree.keys)):
            Walk(tree).eligible(row)  # which names a module that can go nowhere
        raise InputError(
            "no placement was found that loses no tuples within the devices' RAM, bandwidth and storage"
        )
