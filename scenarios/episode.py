"""One pass through the requests: show each to a policy, check its answer, and book it."""

import operator
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np

from scenarios.errors import PolicyError
from scenarios.model import UNPLACED, Requests, Topology
from scenarios.request import Request, Result, in_order
from scenarios.simulation.ledger import Ledger, eq1
from scenarios.simulation.timing import Ending, Engine, Live, Played, is_late
from scenarios.view import Nodes, Views

Place = Callable[[Request, Nodes], Any]
Finished = Callable[[Request, Result], Any]
_TRUTHS = bool, np.bool_  # they pass for integers, the second on older NumPy


class Episode:
    """The ledger's side of a run. Call `observe` and then `settle`, once for each request.

    One that `follows` its requests can give the `result` of each that it admitted.
    """

    request: Request

    def __init__(self, topology: Topology, requests: Requests, follows: bool = False) -> None:
        self.ledger, self._topology = Ledger(topology, requests), topology
        self.views = Views(topology, self.ledger.books.room, topology.start_of(requests))
        self._upcoming, self._node_count = in_order(topology, requests), len(topology)
        self._pending: dict[int, tuple[Request, int]] | None = {} if follows else None  # by turn

    def observe(self, live: Live) -> tuple[Request, Nodes]:
        """The next request, and the nodes as they are now."""
        self.request = request = next(self._upcoming)
        nodes = self.views[request.gateway_index]
        nodes._request, nodes._live = request, live
        nodes._fits = nodes._load = nodes._expected = None
        return request, nodes

    def settle(self, answer: Any) -> int:
        """Book the policy's answer. Returns the node that admitted the request, or `UNPLACED`."""
        if type(answer) is not int or not 0 <= answer < self._node_count:
            answer = node_of(answer, self._node_count, self.request)
        node = self.ledger.book(answer)
        if self._pending is not None and node != UNPLACED:
            self._pending[self.ledger.turn - 1] = self.request, node
        return node

    def result(self, ending: Ending) -> tuple[Request, Result]:
        assert self._pending is not None
        request, node = self._pending.pop(ending.turn)
        topology, taken = self._topology, ending.response_time
        size = request.input_size + request.response_size
        network_cost = topology.network_cost[request.gateway_index, node]
        terms: dict[str, Any] = {
            "response_time": taken,
            "late": bool(is_late(taken, request.deadline, ending.dropped)),
            "energy": ending.energy,
            "device_energy": ending.device_energy,
            "cost": float(eq1(request.demand, topology.prices[:, node], size, network_cost)),
        }
        ended = request.arrival - self.views.start + taken
        value = topology.conditions.objective.value(terms | {"makespan": ended})
        return request, Result(node, "dropped" if ending.dropped else "admitted", objective=value, **terms)


def node_of(answer: Any, node_count: int, request: object) -> int:
    """A policy's answer as a node index, or `UNPLACED` if it declined."""
    if answer is None:
        return UNPLACED
    try:
        if not isinstance(answer, _TRUTHS) and 0 <= (node := operator.index(answer)) < node_count:
            return node
    except TypeError:
        pass
    raise PolicyError(
        f"the policy answered {answer!r} for {request}; "
        f"expected a node's index from 0 to {node_count - 1}, or None to decline"
    )


def blame(error: BaseException, doing: str) -> PolicyError:
    """The error to raise for an exception just caught from a policy: it keeps only the policy's frames."""
    failure = PolicyError(f"the policy raised {type(error).__name__} {doing}")
    failure.__cause__ = error.with_traceback(error.__traceback__ and error.__traceback__.tb_next)
    return failure


class Player:
    """Puts an episode's requests to a policy.

    `meter[0]`, which others may watch, is k while the policy thinks about the k-th request, and then -k.
    """

    def __init__(
        self,
        topology: Topology,
        requests: Requests,
        place: Place,
        meter: Any = None,
        finished: Finished | None = None,
    ) -> None:
        self.episode, self._finished = Episode(topology, requests, follows=finished is not None), finished
        self._meter = [0] if meter is None else meter
        self._tables, self._place, self._thinking_time = (topology, requests), place, 0.0

    def play(self, engine: Engine) -> Played:
        timing = engine.simulate(*self._tables, self.decide, self.tell if self._finished else None)
        return Played(self.episode.ledger.close(), timing, self._thinking_time)

    def decide(self, live: Live) -> int:
        episode, meter = self.episode, self._meter
        request, nodes = episode.observe(live)
        meter[0] = count = episode.ledger.turn + 1
        asked = perf_counter()
        try:
            answer = self._place(request, nodes)
        except (Exception, SystemExit) as error:
            raise blame(error, f"for {request}") from error
        finally:
            meter[0] = -count
        self._thinking_time += perf_counter() - asked
        return episode.settle(answer)

    def tell(self, ending: Ending) -> None:
        request, result = self.episode.result(ending)
        assert self._finished is not None
        self._meter[0], told, self.episode.views.deciding = ending.turn + 1, perf_counter(), False
        try:
            self._finished(request, result)
        except (Exception, SystemExit) as error:
            raise blame(error, f"in finished, for {request}") from error
        finally:
            self._meter[0], self.episode.views.deciding = -self.episode.ledger.turn, True
        self._thinking_time += perf_counter() - told
