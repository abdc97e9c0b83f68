"""The two ways a command fails, and how each ends the process."""

import difflib
import sys
import traceback
from collections.abc import Callable, Iterable

WARNING = "WARNING: "
"""It starts a note without which results would mislead, and which is therefore shown beside them too."""


class InputError(ValueError):
    """A mistake in the user's input. The message names the file, the place and the cause."""


class RunError(RuntimeError):
    """A run that could not finish. The message gives the cause and, where there is one, the fix."""


class PolicyError(RunError):
    """A policy raised, hung or gave an answer that is no node. Its own exception is the `__cause__`."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest known one, or else the choices."""
    choices = list(known)
    if near := difflib.get_close_matches(word.casefold(), choices, n=1):
        return f"did you mean '{near[0]}'?"
    return "expected one of: " + ", ".join(choices[:20]) + (", ..." if len(choices) > 20 else "")


def describe(error: BaseException) -> str:
    """What the user is told: the message, after their own traceback if their policy raised."""
    if isinstance(error, PolicyError) and error.__cause__ is not None:
        return "".join(traceback.format_exception(error.__cause__)) + f"error: {error}"
    return "\n".join([*getattr(error, "__notes__", ()), f"error: {str(error) or type(error).__name__}"])


def exit_status(command: Callable[[], int | None]) -> int:
    """Run a command: 0 on success, 2 for a mistake in the input, 1 for a run that failed."""
    try:
        return command() or 0
    except (InputError, RunError, OSError, MemoryError) as error:
        print(describe(error), file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print("error: interrupted", file=sys.stderr)
        return 1
