"""`fogbridge doctor`"""

import argparse

HELP = "say what is found, what is missing and how to fix it"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The exit status is 1 if a run with the default engine would fail."


def run(args: argparse.Namespace) -> int:
    from bridge.cli.checkup import findings

    healthy = True
    for finding in findings():
        print(f"{finding.state:<8} {finding.subject:<15} {finding.detail}", flush=True)
        healthy &= finding.state != "broken"
    return 0 if healthy else 1
