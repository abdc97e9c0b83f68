"""How fast `problem.evaluate` scores plans, beside running each; and what the built-in planners reach."""

import time
from collections.abc import Iterator

from benchmarks import harness
from bridge import api
from bridge.runs.engines import open_engine
from policies.planners.plans import replaying
from policies.planners.problem import Problem
from policies.registry import make_policy
from scenarios.episode import Player
from scenarios.model import Scenario
from scenarios.simulation.metrics import summarise
from scenarios.simulation.timing import Engine

PLANNERS = "min-min", "max-min", "hill-climbing", "tabu"


def speeds(scenario: Scenario, engines: list[Engine]) -> list[object]:
    problem = Problem(scenario)
    plans = problem.decode(problem.rng().random((20, len(problem))))
    place = replaying(plans[0], len(problem), len(scenario.topology))

    def through(engine: Engine) -> None:
        summarise(scenario, Player(scenario.topology, scenario.requests, place).play(engine))

    each = harness.best_time(lambda: problem.evaluate(plans)) / len(plans)
    runs = [harness.best_time(lambda engine=engine: through(engine), 5) for engine in engines]
    runs.append(harness.best_time(lambda: api.run(scenario, place, "builtin", progress=False), 2))
    return [scenario.name, len(problem), each * 1e3, *(f"{run / each:,.0f}x" for run in runs)]


def values(scenario: Scenario) -> Iterator[str]:
    problem = Problem(scenario)
    for name in PLANNERS:
        start = time.perf_counter()
        admitted, value = problem.score(make_policy(name).plan(problem))
        yield f"{value:.4g} ({time.perf_counter() - start:.1f} s)" + f", {admitted:,}" * (
            admitted < len(problem)
        )


def main() -> None:
    count = 30 if harness.parser(__doc__).parse_args().quick else 500
    names = "hot-spots", "wodrl-balancing", "offloading", "deadlines"
    scenarios = [api.load(name, harness.SEED, {"requests.count": count}) for name in names]
    with open_engine("builtin") as builtin, open_engine(None) as usual:
        engines = list({engine.name: engine for engine in (builtin, usual)}.values())
        harness.print_table(
            "Scoring a random plan: `evaluate`, and how much longer the other ways take",
            ["Scenario", "Requests", "`evaluate` (ms)", *(f"`{each.name}`" for each in engines), "`api.run`"],
            (speeds(scenario, engines) for scenario in scenarios),
        )
    harness.print_table(
        "The planners' objective, their time, and the admitted if not all are",
        ["Scenario", *PLANNERS],
        ([scenario.name, *values(scenario)] for scenario in scenarios),
    )


if __name__ == "__main__":
    main()
