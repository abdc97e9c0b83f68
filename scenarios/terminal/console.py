"""Standard output and error that outlive their reader, so that `| head` costs no results."""

import os
import sys
from collections.abc import Callable
from typing import Any, TextIO


class _Forgiving:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt(lambda: self._stream.write(text))
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())


def forgive_closed_pipes() -> None:
    """From now on, what cannot be delivered is dropped, and what the terminal cannot show is escaped."""
    for name in ("stdout", "stderr"):
        if not isinstance(stream := getattr(sys, name), _Forgiving):
            if hasattr(stream, "reconfigure"):
                stream.reconfigure(errors="backslashreplace")
            setattr(sys, name, _Forgiving(stream))
