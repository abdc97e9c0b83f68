"""A sweep on one core and on two."""

import sys
import tempfile

import psutil

from benchmarks import harness


def seconds(cores: int, quick: bool) -> float:
    size = (
        ["small", "--policies", "cheapest"]
        if quick
        else ["hot-spots", "--policies", "cheapest,wodrl", "--seeds", "4"]
    )
    settings = ["--vary", "paths.gateways=1,4,10,20", "--set", f"seed={harness.SEED}", "--engine", "builtin"]
    process = psutil.Process()
    allowed = process.cpu_affinity() if hasattr(process, "cpu_affinity") else []  # macOS cannot pin
    if allowed:
        process.cpu_affinity(allowed[:cores])
    with tempfile.TemporaryDirectory() as out, harness.cold_cache():
        command = [
            sys.executable,
            "-m",
            "bridge",
            "sweep",
            *size,
            *settings,
            "--jobs",
            str(cores),
            "--out",
            out,
        ]
        elapsed, _ = harness.measure(command)
    if allowed:
        process.cpu_affinity(allowed)
    return elapsed


def main() -> None:
    quick = harness.parser(__doc__).parse_args().quick
    one, two = seconds(1, quick), seconds(2, quick)
    harness.print_table(
        "A sweep, as a whole command", ["one core (s)", "two cores (s)", "ratio"], [[one, two, one / two]]
    )


if __name__ == "__main__":
    main()
