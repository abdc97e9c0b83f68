"""Whole processes, from the first after an install on: commands, scripts, environments and programs.

With `--against`, another checkout does each in turn, if it can.
"""

import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks import harness
from benchmarks.uses import FILES, FIRST, USES, Use
from bridge.jvm.ifogsim import find_ifogsim

_TABLES = "first", "small", "large"
_PARTS = "bridge", "milp", "policies", "scenarios", "java/src"
_UNSET = "NUMBA_CACHE_DIR", "PYTHONDONTWRITEBYTECODE", "IFOGSIM_HOME"


class Install:
    """A checkout's copy, with nothing compiled or cached. If it `may_lack` features, failing is no error."""

    def __init__(self, checkout: Path, scratch: Path, may_lack: bool, ifogsim: Path | None) -> None:
        self._home, self._may_lack = Path(tempfile.mkdtemp(dir=scratch)), may_lack
        for part in _PARTS:
            shutil.copytree(checkout / part, self._home / "code" / part, ignore=lambda *_: ["__pycache__"])
        (self._home / "work").mkdir()
        for name, text in FILES.items():
            (self._home / "work" / name).write_text(text, encoding="utf-8")
        places = {"PYTHONPATH": "code", "FOGBRIDGE_CACHE": "cache", "MPLCONFIGDIR": "fonts"}
        self._environment = {name: value for name, value in os.environ.items() if name not in _UNSET}
        self._environment |= {name: str(self._home / place) for name, place in places.items()}
        self._environment |= {"IFOGSIM_HOME": str(ifogsim)} if ifogsim else {}

    def seconds(self, arguments: Sequence[str]) -> float:
        """Wall time, with no bounds in the cache."""
        for stale in ("work/out", "cache/optimum"):
            shutil.rmtree(self._home / stale, ignore_errors=True)
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-P", *arguments],
            cwd=self._home / "work",
            env=self._environment,
            capture_output=True,
            text=True,
        )
        if done.returncode and not self._may_lack:
            raise RuntimeError(f"{' '.join(arguments)} failed:\n{done.stderr}")
        return math.inf if done.returncode else time.perf_counter() - start

    def keep_result(self) -> None:
        if (out := self._home / "work" / "out").exists():
            shutil.rmtree(last := out.with_name("last"), ignore_errors=True)
            out.rename(last)


def side_by_side(installs: Sequence[Install], arguments: Sequence[str], repeats: int) -> list[object]:
    """Each one's best time, and then how many times as fast the first is."""
    rounds = [[each.seconds(arguments) for each in installs] for _ in range(repeats)]
    ours, *others = map(min, zip(*rounds, strict=True))
    for each in installs:
        each.keep_result()
    return [
        ours,
        *(cell for other in others for cell in ((other, other / ours) if other < math.inf else "--")),
    ]


def rows(installs: Sequence[Install], uses: Sequence[Use], large: bool) -> Iterator[list[object]]:
    """A small form runs twice, since the first time may compile. By the large one, all is compiled."""
    for use in uses:
        if arguments := use.large if large else use.small:
            yield [use.name, *side_by_side(installs, arguments, 1 if large else 2)]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--up-to", choices=_TABLES, default="large", help="the last table; default: large")
    args = parser.parse_args()
    checkouts = [Path(__file__).parents[1], *filter(None, [args.against])]
    header = ["", "this version", *["the other", "speed-up"] * bool(args.against)]
    ifogsim = found.home if (found := find_ifogsim()) else None
    uses = [use for use in USES if ifogsim or not use.needs_ifogsim][: 2 if args.quick else None]
    with tempfile.TemporaryDirectory() as scratch:

        def fresh(ifogsim: Path | None) -> list[Install]:
            return [Install(each, Path(scratch), index > 0, ifogsim) for index, each in enumerate(checkouts)]

        if not args.quick:
            firsts = ([name, *side_by_side(fresh(None), arguments, 1)] for name, arguments in FIRST.items())
            harness.print_table("As the first command after an install, in seconds", header, firsts)
        installs = fresh(ifogsim)
        if args.up_to != "first":
            harness.print_table("Small, in seconds", header, rows(installs, uses, large=False))
        if args.up_to == "large":
            harness.print_table("Large, in seconds", header, rows(installs, uses, large=True))


if __name__ == "__main__":
    main()
