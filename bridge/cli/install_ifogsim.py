"""`fogbridge install-ifogsim`"""

import argparse
import os
import sys
from pathlib import Path

HELP = "install iFogSim's compiled classes and data into your cache"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        nargs="?",
        type=Path,
        metavar="PATH",
        help="a clone, a checkout, or a zip or tar archive of iFogSim (default: download it from GitHub)",
    )


def run(args: argparse.Namespace) -> None:
    from bridge.jvm.ifogsim import COMMIT, data_files
    from bridge.jvm.install import install

    print(f"iFogSim {COMMIT[:12]} is installed and verified in {(home := install(args.source))}")
    if not data_files(home):
        print(
            "Its data files were missing or changed, so programs that read them need their own.",
            file=sys.stderr,
        )
    if os.environ.get("IFOGSIM_HOME"):
        print("IFOGSIM_HOME is set, so runs use that copy until you unset it.", file=sys.stderr)
