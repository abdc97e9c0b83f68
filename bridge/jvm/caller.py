"""The process that the user started, on whose behalf a worker may wait for Java."""

import os
import shlex
import sys
from typing import NamedTuple


class Caller(NamedTuple):
    pid: int  # the gateway's number
    label: str

    @classmethod
    def this_process(cls) -> "Caller":
        return cls(os.getpid(), shlex.join(sys.argv[1:]))
