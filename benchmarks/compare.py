"""`compare` and `run` as whole commands, beside another checkout of fogbridge if one is given."""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks import harness

HERE = Path(__file__).parent.parent
MINE = f"{HERE / 'examples' / 'my_policy.py'}:place"
SIX = "--policies", "cheapest,round-robin,fdqn,wodrl,priced,optimal"  # which every version has
COMMANDS = {
    "`compare hot-spots --seeds 4`, six policies": ["compare", "hot-spots", *SIX, "--seeds", "4"],
    "`compare small`, six policies": ["compare", "small", *SIX],
    "`compare small`, two rules": ["compare", "small", "--policies", "cheapest,nearest"],
    "`compare small`, a user's policy, 20 seeds": ["compare", "small", "--policies", MINE, "--seeds", "20"],
    "`run small`, a user's policy": ["run", "small", "--policy", MINE],
}


def seconds(checkout: Path, arguments: list[str], repeats: int) -> float:
    """The best of several, each with no bounds in the cache."""
    times = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as out, harness.cold_cache():
            command = [
                sys.executable,
                "-P",
                "-m",
                "bridge",
                *arguments,
                "--seed",
                str(harness.SEED),
                "--out",
                out,
            ]
            times.append(harness.measure(command, env=os.environ | {"PYTHONPATH": str(checkout)})[0])
    return min(times)


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--against", type=Path, metavar="DIR", help="a checkout of another version")
    args = parser.parse_args()
    checkouts = [HERE, *([args.against.absolute()] if args.against else [])]
    names = list(COMMANDS)[-1:] if args.quick else COMMANDS
    harness.print_table(
        f"Whole commands on the {harness.engines()[-1]} engine, in seconds",
        ["command", "this version", "the other"][: 1 + len(checkouts)],
        (
            [name, *(seconds(each, COMMANDS[name], 1 if args.quick else 2) for each in checkouts)]
            for name in names
        ),
    )


if __name__ == "__main__":
    main()
