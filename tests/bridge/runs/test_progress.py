import io
import sys
import time

import pytest

from bridge.runs import progress
from bridge.runs.pulse import Pulse


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("stream", [io.StringIO, Terminal])
def test_a_study_has_one_bar_on_a_terminal_and_a_few_plain_lines_elsewhere(stream, monkeypatch):
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setattr(progress, "_TICK", 0.002)
    monkeypatch.setattr(progress, "_FIRST_LINE", 0.02)
    (pulse := Pulse()).begin("training fdqn", 4)
    pulse.meter[0] = -1
    with progress.Progress("compare", 50, lambda: [pulse], shown=True) as display:
        for _ in range(50):
            display.done += 1
            time.sleep(0.01)
    shown = sys.stderr.getvalue()
    if stream is Terminal:
        assert "\n" not in shown and shown.count("\r") > 5 and "/50" in shown
    else:
        assert "\r" not in shown and 1 <= len(shown.splitlines()) <= 10
        assert "of 50 runs done; training fdqn 25%" in shown
