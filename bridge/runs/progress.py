"""One display for a whole command: a bar on a terminal, and elsewhere a plain line now and then."""

import sys
import threading
from collections.abc import Callable
from time import monotonic
from typing import Self

from tqdm import tqdm

from bridge.runs.pulse import Beat, Pulse

_TICK = 0.2
_FIRST_LINE, _RAREST_LINE = 5.0, 600.0  # seconds; the wait for the next line doubles between these
_SHOWN = 3


class Progress:
    """`total` is the number of runs. For a single one, the display follows its rounds and requests."""

    def __init__(self, title: str, total: int, pulses: Callable[[], list[Pulse]], shown: bool) -> None:
        self.done = 0
        self._title, self._total, self._pulses, self._shown = title, total, pulses, shown
        self._bar: tqdm | None = None
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="fogbridge-progress", daemon=True)

    def __enter__(self) -> Self:
        if self._shown:
            self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._ended.set()
        if self._shown:
            self._thread.join()

    def say(self, text: str) -> None:
        if self._shown:
            tqdm.write(text, file=sys.stderr)

    def _watch(self) -> None:
        start, due, on_terminal = monotonic(), _FIRST_LINE, sys.stderr.isatty()
        if self._total > 1 and not on_terminal:
            print(f"{self._title}: {self._total:,} runs", file=sys.stderr, flush=True)
        while not self._ended.wait(_TICK):
            beats = [beat for pulse in self._pulses() if (beat := pulse.read()).stage]
            if on_terminal:
                self._draw(beats)
            elif (elapsed := monotonic() - start) >= due and (beats or self._total > 1):
                counted = [f"{self.done:,} of {self._total:,} runs done"] * (self._total > 1)
                doing = "; ".join([*counted, *map(_doing, beats[:_SHOWN])])
                print(f"{self._title}, {tqdm.format_interval(elapsed)}: {doing}", file=sys.stderr, flush=True)
                due = elapsed + min(elapsed, _RAREST_LINE)
        self._draw(None)

    def _draw(self, beats: list[Beat] | None) -> None:
        if beats is None or (self._total == 1 and not beats):
            self._bar = None if self._bar is None else self._bar.close()  # type: ignore[func-returns-value]
            return
        if self._bar is None:
            form = "{desc} {percentage:3.0f}% |{bar:20}| {n_fmt}/{total_fmt} [{elapsed}{postfix}]"
            self._bar = tqdm(total=1, bar_format=form, leave=False, dynamic_ncols=True)
        bar = self._bar
        if self._total > 1:
            bar.desc, bar.n, bar.total = self._title, self.done, self._total
            bar.set_postfix_str("; ".join(map(_doing, beats[:_SHOWN])), refresh=False)
        else:
            bar.desc, bar.n = beats[0].stage, abs(beats[0].meter)
            bar.total = beats[0].total or bar.n + 1
        bar.refresh()


def _doing(beat: Beat) -> str:
    return f"{beat.stage} {abs(beat.meter) / beat.total:.0%}" if beat.total else beat.stage
