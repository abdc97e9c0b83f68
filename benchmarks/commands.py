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
_SHORT = 0.8  # seconds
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

    def warm_seconds(self, arguments: Sequence[str]) -> float:
        """A time in which nothing was compiled; for a short command, the best of three."""
        compiled, taken = self._compiled(), self.seconds(arguments)
        repeats = 2 if taken < _SHORT else compiled != self._compiled()
        return min([taken, *(self.seconds(arguments) for _ in range(repeats))])

    def keep_result(self) -> None:
        if (out := self._home / "work" / "out").exists():
            shutil.rmtree(last := out.with_name("last"), ignore_errors=True)
            out.rename(last)

    def _compiled(self) -> set[Path]:
        """Numba's files, and Java's."""
        return {*self._home.glob("code/**/*.nbc"), *self._home.glob("cache/**/*.jar")}


def row(name: str, times: Sequence[float]) -> list[object]:
    """This version's time, and then the other's and how many times as long that is."""
    ours, *others = times
    return [
        name,
        ours,
        *(cell for each in others for cell in ((each, each / ours) if each < math.inf else "--")),
    ]


def warm_rows(installs: Sequence[Install], uses: Sequence[Use], size: str) -> Iterator[list[object]]:
    for use in uses:
        if arguments := getattr(use, size):
            yield row(use.name, [each.warm_seconds(arguments) for each in installs])
            for each in installs:
                each.keep_result()


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--tables", nargs="+", choices=_TABLES, default=_TABLES, help="default: all")
    args = parser.parse_args()
    checkouts = [Path(__file__).parents[1], *filter(None, [args.against])]
    header = ["", "this version", *["the other", "speed-up"] * bool(args.against)]
    ifogsim = found.home if (found := find_ifogsim()) else None
    uses = [use for use in USES if ifogsim or not use.needs_ifogsim][: 2 if args.quick else None]
    with tempfile.TemporaryDirectory() as scratch:

        def fresh(ifogsim: Path | None) -> list[Install]:
            return [Install(each, Path(scratch), index > 0, ifogsim) for index, each in enumerate(checkouts)]

        if "first" in args.tables and not args.quick:
            rows = (row(name, [each.seconds(FIRST[name]) for each in fresh(None)]) for name in FIRST)
            harness.print_table("As the first command after an install, in seconds", header, rows)
        installs = fresh(ifogsim)
        for size in ("small", "large"):
            if size in args.tables:
                harness.print_table(f"{size.title()}, in seconds", header, warm_rows(installs, uses, size))


if __name__ == "__main__":
    main()
