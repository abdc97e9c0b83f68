"""fogbridge compare hot-spots --policies cheapest,examples/my_learner.py:Tuned"""

import json
from pathlib import Path

import numpy as np
from my_policy import place

from policies.interface import Task
from scenarios.builtin import BuiltinEngine
from scenarios.episode import Player
from scenarios.view import Nodes, Request


class Tuned:
    """Learns `my_policy`'s one parameter by trying values on the training requests."""

    def __init__(self, tries: int = 8) -> None:
        self.tries, self.caution = tries, 0.0

    def place(self, request: Request, nodes: Nodes) -> int | None:
        return place(request, nodes, self.caution)

    def train(self, task: Task) -> None:
        results = []
        for caution in np.geomspace(0.05, 10, self.tries).tolist():
            self.caution = caution
            booking = Player(task.topology, task.requests, self.place).play(BuiltinEngine()).booking
            results.append((-booking.admitted, booking.cost, self.caution))
            task.report({"score": -min(results)[1]})
        self.caution = min(results)[2]

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(self.caution), encoding="utf-8")

    def load(self, path: Path) -> None:
        self.caution = json.loads(path.read_bytes())
