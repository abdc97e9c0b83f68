"""Every benchmark, one after another: `python -m benchmarks [--quick] [--trace PATH] [--against DIR]`."""

import subprocess
import sys

from benchmarks import harness

NAMES = (
    "quality",
    "learning",
    "ppo",
    "federation",
    "optimum",
    "objectives",
    "bridge",
    "engine",
    "offloading",
    "fdqn_speed",
    "whales",
    "planners",
    "makespan",
    "commands",
    "sweep",
    "traces",
    "environments",
    "sizes",
    "programs",
)


def main() -> int:
    harness.parser(__doc__).parse_args()
    failed = [
        name for name in NAMES if subprocess.call([sys.executable, "-m", f"benchmarks.{name}", *sys.argv[1:]])
    ]
    if failed:
        print(f"These benchmarks failed: {', '.join(failed)}", file=sys.stderr)
    return len(failed)


if __name__ == "__main__":
    sys.exit(main())
