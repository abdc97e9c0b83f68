"""How far a run has got, in memory that another process can read even while the run holds the GIL."""

import mmap
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

_LAYOUT = struct.Struct("<qq200s400s")


class Beat(NamedTuple):
    meter: int  # k while the policy thinks about its k-th call, and -k once that call or round has ended
    total: int  # of calls or rounds, if it is known
    stage: str
    subject: str  # what the call is about, unless it is a scenario's request


class Pulse:
    """With no `file`, only this process and its forks share it."""

    def __init__(self, file: Path | None = None) -> None:
        self._file = file
        if file is None:
            self._memory = mmap.mmap(-1, _LAYOUT.size)
        else:
            with file.open("a+b") as opened:
                opened.truncate(_LAYOUT.size)
                self._memory = mmap.mmap(opened.fileno(), _LAYOUT.size)
        self.meter: Any = memoryview(self._memory)[:8].cast("q")
        self._calls = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return Pulse, (self._file,)

    def begin(self, stage: str, total: int = 0, subject: str = "") -> None:
        _LAYOUT.pack_into(
            self._memory, 0, 0, total, *(each.encode(errors="replace") for each in (stage, subject))
        )

    @contextmanager
    def timing(self, subject: str) -> Iterator[None]:
        """Hold one call of the policy to the timeout."""
        self.begin("", subject=subject)
        self.meter[0] = self._calls = self._calls + 1
        try:
            yield
        finally:
            self.begin("")

    def read(self) -> Beat:
        meter, total, *texts = _LAYOUT.unpack_from(self._memory)
        stage, subject = (text.rstrip(b"\0").decode(errors="ignore") for text in texts)
        return Beat(meter, total, stage, subject)
