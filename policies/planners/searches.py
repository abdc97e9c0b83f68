"""Hill climbing and tabu search. Both judge each neighbour by playing the whole plan."""

from itertools import count
from typing import Any

from pydantic import Field

from policies.planners.neighbourhood import Neighbourhood
from policies.planners.problem import Problem
from scenarios.files.validation import Block, validated
from scenarios.model import Ints

_FOR_EACH_REQUEST, _MOST_PLAYED = 100, 10_000_000


class ClimbingSettings(Block):
    evaluations: int | None = Field(None, ge=0)
    """Plans to try. By default 100 for each request, or fewer, so that 10 million requests are played."""

    def budget(self, problem: Problem) -> int:
        usual = min(_FOR_EACH_REQUEST * len(problem), _MOST_PLAYED // len(problem))
        return usual if self.evaluations is None else self.evaluations


class TabuSettings(ClimbingSettings):
    neighbours: int = Field(100, ge=1)
    """The most that one step looks at."""

    tenure: int = Field(10, ge=0)
    """For so many steps, a request may not return to a node that it has left."""


class HillClimbing:
    """Take the first neighbour that is better, again and again."""

    def __init__(self, **settings: Any) -> None:
        self.settings = validated(ClimbingSettings, settings, "settings of hill-climbing")

    def plan(self, problem: Problem) -> Ints:
        neighbourhood = Neighbourhood(problem)
        current = neighbourhood.start()
        for _ in range(self.settings.budget(problem)):
            if (neighbour := neighbourhood.near(current)).rank < current.rank:
                current = neighbour
        return current.plan[problem.requests.turn]


class Tabu:
    """Take the first neighbour that is better or, if a sample has none, the least bad. Keep the best seen."""

    def __init__(self, **settings: Any) -> None:
        self.settings = validated(TabuSettings, settings, "settings of tabu")

    def plan(self, problem: Problem) -> Ints:
        settings, neighbourhood = self.settings, Neighbourhood(problem)
        best = current = neighbourhood.start()
        left, banned_until = settings.budget(problem), dict[tuple[int, int], int]()
        for step in count():
            if not left:
                break
            chosen = None
            for _ in range(min(settings.neighbours, left)):
                neighbour, left = neighbourhood.near(current), left - 1
                is_tabu = any(banned_until.get(move, -1) >= step for move in neighbour.moves.items())
                # A tabu move is allowed if it gives the best plan yet.
                if (is_tabu and neighbour.rank >= best.rank) or (neighbour.plan == current.plan).all():
                    continue
                if chosen is None or neighbour.rank < chosen.rank:
                    chosen = neighbour
                if neighbour.rank < current.rank:
                    break
            if chosen:
                for turn in chosen.moves:
                    banned_until[turn, int(current.plan[turn])] = step + settings.tenure
                current, best = chosen, chosen if chosen.rank < best.rank else best
        return best.plan[problem.requests.turn]
