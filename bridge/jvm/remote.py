"""The engine at the other end of a link: Java runs the clock and calls for each decision."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from bridge.jvm.link import Link
from bridge.jvm.wire import LiveState, decode_timing, encode_scenario
from scenarios.errors import InputError, RunError
from scenarios.model import Requests, Topology
from scenarios.simulation.timing import Decide, Live, Timing

DRY_RUN = "builtin (dry run)"
_STOCK_MIPS = 1, 2**31 - 1  # CloudSim keeps a speed in an int
_STOCK_LENGTH = 2**63 / 1e6  # and counts single instructions in a long


class RemoteEngine:
    """`name` says what Java runs: "ifogsim", "ifogsim-stock" or `DRY_RUN`. `version` is iFogSim's."""

    def __init__(self, link: Link, name: str, version: str | None = None) -> None:
        self.name, self._link, self.version = name, link, version
        self.ready = True
        """Java's next call asks for a run. False during one, and after an interruption in mid-message."""

    def simulate(self, topology: Topology, requests: Requests, decide: Decide) -> Timing:
        if stock := self.name == "ifogsim-stock":
            _check_stock_units(topology, requests)
        if not self.ready:
            raise RunError("the link to Java was cut off in an earlier run")
        scenario = encode_scenario(topology, requests, stock)
        self.ready = False
        self._link.expect("next")
        self._link.answer(scenario)
        run: Callable[..., Timing] = self._dry_run if self.name == DRY_RUN else self._real_run
        timing = run(topology, requests, decide)
        self._link.answer(True)
        self.ready = True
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

    def _real_run(self, topology: Topology, requests: Requests, decide: Decide) -> Timing:
        state = LiveState(topology.mips)
        arrivals: Any = requests.arrival[requests.order].data
        expect, update, look = self._link.expect_decide, state.update, state.look
        for arrival in arrivals:
            update(arrival, expect())
            self._answer(decide, look)
        return decode_timing(self._link.expect("finish")[0], requests)

    def _dry_run(self, topology: Topology, requests: Requests, decide: Decide) -> Timing:
        from scenarios.builtin import BuiltinEngine

        def when_asked(live: Live) -> int:
            self._link.expect_decide()
            return self._answer(decide, live)

        timing = BuiltinEngine().simulate(topology, requests, when_asked)
        self._link.expect("finish")
        return timing

    def _answer(self, decide: Decide, live: Live) -> int:
        try:
            node = int(decide(live))
        except BaseException:
            self._link.refuse("the run was abandoned")
            self.ready = True
            raise
        self._link.answer_decide(node)
        return node


def _check_stock_units(topology: Topology, requests: Requests) -> None:
    least, most = _STOCK_MIPS
    fix = "Scale mips and length alike, or use the ifogsim engine, which takes any units"
    for node in np.flatnonzero((topology.mips < least) | (topology.mips > most)):
        raise InputError(
            f"node {topology.names[node]}: stock iFogSim needs mips from {least} to {most}, "
            f"not {topology.mips[node]:g}. {fix}"
        )
    for row in np.flatnonzero(requests.length >= _STOCK_LENGTH):
        raise InputError(f"request {row}: stock iFogSim needs a length under {_STOCK_LENGTH:.2g}. {fix}")
