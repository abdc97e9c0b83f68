"""A Python side to start as a process: `driver.py ENGINE|gradle finish|fail|hang|endless`."""

import sys
import time

from bridge.runs.engines import await_gradle, open_engine
from scenarios.errors import PolicyError, exit_status
from tests.bridge.jvm.support import requests, topology


def main(engine_name, behaviour):
    turns = []

    def decide(live):
        turns.append(live)
        if len(turns) == 1:
            print("deciding", flush=True)
        if behaviour == "fail":
            raise PolicyError("the policy fell over")
        if behaviour == "hang":
            time.sleep(600)
        return 0

    with await_gradle() if engine_name == "gradle" else open_engine(engine_name) as engine:
        while behaviour == "endless":
            engine.simulate(topology([1000]), requests(range(5000), 1), decide)
        timing = engine.simulate(topology([1000.5]), requests([1, 1.5], 1000.5), decide)
        print(f"{engine.name} {engine.version} gives {timing.response_time.round(6).tolist()}")


if __name__ == "__main__":
    sys.exit(exit_status(lambda: main(*sys.argv[1:])))
