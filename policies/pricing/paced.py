"""`paced`: the least cost plus congestion charge, with no network and no table."""

from policies.interface import Task
from policies.pricing.live import LivePrices
from policies.pricing.market import Rates
from policies.pricing.rule import opening_prices
from scenarios.model import UNPLACED
from scenarios.request import Request
from scenarios.view import Nodes


class Paced:
    needs_training_requests = True

    def start(self, task: Task) -> None:
        self._prices = LivePrices(task, opening_prices(task), Rates())

    def place(self, request: Request, nodes: Nodes) -> int | None:
        return None if (node := self._prices.place(request, nodes)) == UNPLACED else node
