"""The process that runs cells: jobs come pickled on standard input, and answers go to standard output."""

import os
import pickle
import queue
import tempfile
import threading
import traceback
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from bridge import sources
from bridge.engines import choose_engine, open_engine
from bridge.preparing import Choice, prepare
from bridge.recording import engine_versions
from bridge.running import run_policy
from bridge.studies.cells import Done, Job
from scenarios.errors import InputError, RunError, describe
from scenarios.timing import Engine


def serve() -> None:
    # The policy gets neither pipe: what it prints goes to standard error, and it reads nothing.
    questions, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(questions, jobs), daemon=True).start()
    engines: dict[str, Engine] = {}
    with ExitStack() as open_engines:
        while True:
            job = jobs.get()
            try:
                if job.engine not in engines:
                    engines[job.engine] = open_engines.enter_context(open_engine(choose_engine(job.engine)))
                done = _run(job, engines[job.engine])
            except (InputError, RunError) as error:
                done = Done(job.key, failure=describe(error))
            except Exception:
                done = Done(job.key, failure=traceback.format_exc())
            pickle.dump(done, answers)
            answers.flush()


def _listen(questions: BinaryIO, jobs: queue.SimpleQueue[Job]) -> None:
    """The pipe closes when the parent is done or dead. A JVM ends in the same way, when this process does."""
    try:
        while True:
            jobs.put(pickle.load(questions))
    except EOFError:
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def _run(job: Job, engine: Engine) -> Done:
    with tempfile.TemporaryDirectory(prefix="fogbridge-") as scratch:
        sources.unpack(job.source, Path(scratch))
        choice = Choice(job.policy, folder=sources.locate(job.policy, Path(scratch)))
        same_engine = engine_versions(job.engine).items() <= job.versions.items()
        if sources.digest(job.policy, choice.folder) != job.code or not same_engine:
            raise RunError("this worker's fogbridge, iFogSim or installed policy differs from the sweep's")
        return Done(
            job.key, run_policy(job.scenario, prepare(choice, job.scenario), engine, job.timeout).summary
        )


if __name__ == "__main__":
    serve()
