"""The engine at the other end of a link: Java runs the clock and calls for each decision."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache

import numpy as np

from bridge.jvm.link import Link
from bridge.jvm.wire import FORMAT, Endings, LiveState, Placements, encode_scenario
from scenarios.errors import InputError, RunError
from scenarios.model import Requests, Topology
from scenarios.simulation.timing import Decide, Ended, Ending, Live, Timing

DRY_RUN = "builtin (dry run)"
_ANSWERS_KEPT = 2**14
_STOCK_MIPS = 1, 2**31 - 1  # CloudSim keeps a speed in an int
_STOCK_LENGTH = 2**63 / 1e6  # and counts single instructions in a long

_Ask = Callable[[Live, Iterable[Ending]], int]
"""Tells the policy of these endings, and then takes its decision."""

_Run = tuple[Timing, Iterable[Ending]]
"""With the endings after the last decision."""


class RemoteEngine:
    """`name` says what Java runs: "ifogsim", "ifogsim-stock" or `DRY_RUN`. `version` is iFogSim's."""

    def __init__(self, link: Link, name: str, version: str | None = None) -> None:
        self.name, self._link, self.version = name, link, version
        self.ready = True
        """Java's next call asks for a run. False during one, and after an interruption in mid-message."""

    def simulate(
        self, topology: Topology, requests: Requests, decide: Decide, ended: Ended | None = None
    ) -> Timing:
        if stock := self.name == "ifogsim-stock":
            _check_stock_model(topology, requests)
            _check_stock_units(topology, requests)
        self._begin(encode_scenario(topology, requests, stock, listens=ended is not None))
        run = self._dry_run if self.name == DRY_RUN else self._real_run
        timing, last = run(topology, requests, self._asking(decide, ended))
        self._link.answer(True)
        self.ready = True
        if ended:
            for ending in last:
                ended(ending)
        return timing

    def dismiss(self, failure: str | None = None) -> None:
        """Tell Java that there are no more runs, and whether to exit with success."""
        with suppress(RunError):
            if self.ready:
                self._link.expect("next")
                if failure is None:
                    self._link.answer(b"")
                else:
                    self._link.refuse(failure)

    def _begin(self, scenario: bytes) -> None:
        if not self.ready:
            raise RunError("the link to Java was cut off in an earlier run")
        self.ready = False
        if self._link.expect("next") != [FORMAT]:
            raise self._link.refuse_version("it runs scenarios in another format")
        self._link.answer(scenario)

    def _asking(self, decide: Decide, ended: Ended | None) -> _Ask:
        def ask(live: Live, endings: Iterable[Ending]) -> int:
            try:
                if ended:
                    for ending in endings:
                        ended(ending)
                return int(decide(live))
            except BaseException:
                self._link.refuse("the run was abandoned")
                self.ready = True
                raise

        return ask

    def _real_run(self, topology: Topology, requests: Requests, ask: _Ask) -> _Run:
        state, endings = LiveState(topology), Endings()
        encode = lru_cache(_ANSWERS_KEPT)(Placements(topology).encode)
        expect, answer = self._link.expect_decide, self._link.answer_decide
        update, look, order = state.update, state.look, requests.order
        for arrival, gateway in zip(requests.arrival[order].data, requests.gateway[order].data, strict=True):
            changes, own, news = expect()
            update(arrival, changes, own)
            answer(encode(gateway, ask(look, endings.add(news) if news else ())))
        news, meters = self._link.expect("finish")
        last = endings.add(news)
        return endings.timing(topology, requests, meters), last

    def _dry_run(self, topology: Topology, requests: Requests, ask: _Ask) -> _Run:
        from scenarios.builtin import BuiltinEngine

        untold: list[Ending] = []  # until Java calls, there is nothing to refuse if the policy fails

        def when_asked(live: Live) -> int:
            self._link.expect_decide()
            node = ask(live, untold)
            untold.clear()
            self._link.answer_decide(b"")
            return node

        timing = BuiltinEngine().simulate(topology, requests, when_asked, untold.append)
        self._link.expect("finish")
        return timing, untold


def _check_stock_model(topology: Topology, requests: Requests) -> None:
    fix = "Use the ifogsim engine"
    if topology.links:
        raise InputError(
            "stock iFogSim cannot run `links`: its devices form a tree, and each has one queue for all its "
            f"links down. {fix}, or give `paths`"
        )
    if topology.conditions.drops and np.isfinite(requests.deadline).any():
        raise InputError(f"stock iFogSim cannot run `overdue: drop`: its tuples have no deadline. {fix}")
    for node in np.flatnonzero(topology.cores != 1):
        raise InputError(
            f"node {topology.names[node]}: stock iFogSim cannot run {topology.cores[node]:g} `cores`: "
            f"it pools a device's processors into one. {fix}"
        )
    for node in np.flatnonzero(topology.queue):
        raise InputError(
            f"node {topology.names[node]}: stock iFogSim cannot run `queue: fifo`: "
            f"its scheduler always shares the processor. {fix}"
        )


def _check_stock_units(topology: Topology, requests: Requests) -> None:
    least, most = _STOCK_MIPS
    fix = "Scale mips and length alike, or use the ifogsim engine, which takes any units"
    for node in np.flatnonzero((topology.mips < least) | (topology.mips > most)):
        raise InputError(
            f"node {topology.names[node]}: stock iFogSim needs mips from {least} to {most}, "
            f"not {topology.mips[node]:g}. {fix}"
        )
    for row in np.flatnonzero(
        requests.length * topology.slowdown.max(axis=1)[requests.kind] >= _STOCK_LENGTH
    ):
        raise InputError(
            f"request {row}: stock iFogSim needs a length under {_STOCK_LENGTH:.2g}, slowdown included. {fix}"
        )
