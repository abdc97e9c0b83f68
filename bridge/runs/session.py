"""A policy's stay in one process: its surroundings are set up, and whatever it raises becomes an answer."""

import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bridge.runs import pickling
from bridge.runs.choice import Choice, Pickled
from bridge.runs.host import Done, Site, T
from bridge.runs.prepared import Prepared
from bridge.runs.sandbox import Modules, sandbox
from scenarios.episode import blame
from scenarios.errors import InputError, RunError


@dataclass(frozen=True)
class Session:
    spec: Any  # a name, or the object itself
    model: Path | None  # a file that holds the model as it was when the command started
    modules: Modules | None
    scratch: Path  # this session's own


def in_session(choice: Choice, site: Site, work: Callable[[Session, Done[T]], None]) -> Done[T]:
    """`work` fills in the answer as it goes, so what it finished is kept if it then fails."""
    done: Done[T] = Done()
    try:
        with ExitStack() as stack:
            scratch = Path(
                stack.enter_context(tempfile.TemporaryDirectory(prefix="fogbridge-", dir=site.scratch))
            )
            spec, modules = choice.spec, Modules() if choice.is_named else None
            if isinstance(spec, Pickled):
                spec = pickling.loads(spec.payload)
            if isinstance(spec, Prepared):
                modules = spec.modules
            model = choice.snapshot.local(choice.model, scratch) if choice.model else None
            if not choice.is_ours:
                done.reads = stack.enter_context(sandbox(choice.snapshot, scratch, modules))
            work(Session(spec, model, modules, scratch), done)
    except (InputError, RunError, OSError, MemoryError) as error:
        done.error = error
    except (Exception, SystemExit) as error:
        if choice.is_ours:
            raise
        done.error = blame(error, f"while {choice.name} was in use")
    return done
