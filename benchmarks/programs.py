"""iFogSim's thirteen example programs: whether they repeat, what beats their placement, and the overhead.

It needs iFogSim with its data files.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import harness
from bridge import api
from bridge.jvm.ifogsim import find_ifogsim
from bridge.jvm.jar import joined
from bridge.programs.bundle import examples
from bridge.programs.launch import find_runtime, working_folder
from bridge.programs.program import ProgramSource

OWN = f"mine={Path(__file__).parents[1] / 'examples' / 'application' / 'policy.py'}:place"
RULES = ["nearest", "soonest", OWN]
TIMED = ["VRGameFog", "TranslationServiceFog", "MicroservicesAppSample1"]
WALL_TIMES = ["thinking_time", "training_time"]


def placements(programs: list[str]) -> Iterator[list[Any]]:
    """A placement is better if its loops are quicker, with no fewer completed and no more overbooked."""
    for name in programs:
        program = ProgramSource(name).load({})
        policies = ["original", *RULES, *["optimal"] * program.seems_fixed]
        runs, again = (
            api.compare(name, each, seed=harness.SEED, progress=False).summary.drop(columns=WALL_TIMES)
            for each in (policies, ["original", "nearest", OWN])
        )
        runs, again = runs.set_index("policy"), again.set_index("policy")
        own = runs.loc["original"]
        better = runs[
            (runs.loop_delay < own.loop_delay * 0.999)
            & (runs.loops_completed >= own.loops_completed)
            & (runs.overbooked <= own.overbooked)
        ].sort_values("loop_delay", kind="stable")
        best = f"{better.index[0]}: {_shown(better.iloc[0])}" if len(better) else "none found"
        gap = f"{own.objective_gap:.1%}" if own.family == "tree" else ""
        repeats = "yes" if runs.loc[again.index].equals(again) else "NO"
        yield [program.name, own.family, _shown(own), _shown(runs.loc["nearest"]), best, gap, repeats]


def overheads(programs: list[str], repeats: int) -> Iterator[list[Any]]:
    runtime = find_runtime()
    for name in programs:
        program = ProgramSource(name).load({})
        with working_folder(program, runtime, None) as work, tempfile.TemporaryDirectory() as out:
            commands = [
                [runtime.jdk.java, "-cp", joined(runtime.libraries), program.main],
                [sys.executable, "-m", "bridge", "run", name, "--policy", "nearest", "--out", out],
            ]
            bare, command = (
                partial(subprocess.run, each, cwd=folder, capture_output=True, check=True)
                for each, folder in zip(commands, (work, None), strict=True)
            )
            runs = (partial(api.run, name, policy, progress=False) for policy in ("original", "nearest"))
            yield [name, *(harness.best_time(each, repeats) for each in (bare, *runs, command))]


def _shown(run: Any) -> str:
    delay = f"{run.loop_delay:.4g}" if run.loops_completed else "-"
    faults = {"overbooked": run.overbooked, "lost": run.lost_tuples}
    notes = [f"{run.loops_completed}/{run.loops_begun}", *(f"{n} {word}" for word, n in faults.items() if n)]
    return f"{delay} ({', '.join(notes)})"


def main() -> None:
    quick = harness.parser(__doc__).parse_args().quick
    if not ((ifogsim := find_ifogsim()) and find_runtime().data):
        print("\nPrograms are skipped: run `fogbridge install-ifogsim`.")
        return
    harness.print_table(
        f"Loop delay (loops completed/begun), seed {harness.SEED}",
        ["Program", "Family", "original", "nearest", "Better than original", "Original's gap", "Repeats"],
        placements(["DCNSFog"] if quick else examples(ifogsim)),
    )
    harness.print_table(
        "Wall seconds of one run, with its bound",
        ["Program", "Bare", "api.run, original", "api.run, nearest", "fogbridge run, nearest"],
        overheads(TIMED[: 1 if quick else None], 1 if quick else 3),
    )


if __name__ == "__main__":
    main()
