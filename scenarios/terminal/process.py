"""Settings for a process that is fogbridge's own: a command or a worker, and never a user's script."""

import gc

from scenarios.terminal.console import forgive_closed_pipes

_BETWEEN_COLLECTIONS = 20_000  # new objects. At Python's 700, a tenth of Numba's time goes on collecting


def set_up_process() -> None:
    forgive_closed_pipes()
    gc.set_threshold(_BETWEEN_COLLECTIONS)


def spare_the_imports() -> None:
    """The collector skips all that exists now, which shortens the exit. Call it before a user's code runs."""
    gc.freeze()
