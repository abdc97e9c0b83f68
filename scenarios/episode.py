"""One pass through the requests: show each to a policy, check its answer, and book it."""

import operator
from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from scenarios.errors import PolicyError
from scenarios.model import UNPLACED, Requests, Topology
from scenarios.model.columns import numbers
from scenarios.model.tables import REQUESTS
from scenarios.simulation.ledger import Ledger
from scenarios.simulation.timing import Engine, Live, Played
from scenarios.view import Nodes, Request

Place = Callable[[Request, Nodes], Any]
_BLOCK = 4096


class Episode:
    """The ledger's side of a run. Call `observe` and then `settle`, once for each request."""

    request: Request

    def __init__(self, topology: Topology, requests: Requests) -> None:
        self.ledger = Ledger(topology, requests)
        self._views = Nodes.per_gateway(topology, self.ledger.books.room)
        self._upcoming = _in_order(topology, requests)
        self._node_count = len(topology)

    def observe(self, live: Live) -> tuple[Request, Nodes]:
        """The next request, and the nodes as they are now."""
        self.request = request = next(self._upcoming)
        nodes = self._views[request.gateway_index]
        nodes._show(request, live)
        return request, nodes

    def settle(self, answer: Any) -> int:
        """Book the policy's answer. Returns the node that admitted the request, or `UNPLACED`."""
        return self.ledger.book(node_of(answer, self._node_count, self.request))


def node_of(answer: Any, node_count: int, request: object) -> int:
    """A policy's answer as a node index, or `UNPLACED` if it declined."""
    if answer is None:
        return UNPLACED
    try:
        if 0 <= (node := operator.index(answer)) < node_count and not isinstance(answer, bool):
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

    def __init__(self, topology: Topology, requests: Requests, place: Place, meter: Any = None) -> None:
        self.episode, self._meter = Episode(topology, requests), [0] if meter is None else meter
        self._tables, self._place, self._thinking_time = (topology, requests), place, 0.0

    def play(self, engine: Engine) -> Played:
        timing = engine.simulate(*self._tables, self.decide)
        return Played(self.episode.ledger.close(), timing, self._thinking_time)

    def decide(self, live: Live) -> int:
        request, nodes = self.episode.observe(live)
        self._meter[0] = count = self.episode.ledger.turn + 1
        asked = perf_counter()
        try:
            answer = self._place(request, nodes)
        except (Exception, SystemExit) as error:
            raise blame(error, f"for {request}") from error
        finally:
            self._meter[0] = -count
        self._thinking_time += perf_counter() - asked
        return self.episode.settle(answer)


def request_at(topology: Topology, requests: Requests, turn: int) -> Request:
    return next(_in_order(topology, requests, turn))


def _in_order(topology: Topology, requests: Requests, first: int = 0) -> Iterator[Request]:
    gateways, tiers = np.array(topology.gateways, object), np.array(topology.tiers, object)
    make: Any = partial(tuple.__new__, Request)  # as `Request._make`, in half the time
    for start in range(first, len(requests), _BLOCK):
        rows = requests.order[start : start + _BLOCK]
        part = requests.take(rows)
        own = (getattr(part, name) for name in numbers(REQUESTS))
        columns = gateways[part.gateway], tiers[part.tier], *own, rows, part.gateway, part.tier
        yield from map(make, zip(*(column.tolist() for column in columns), strict=True))
