"""Starting a program in a JVM and a working folder of its own."""

import functools
import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bridge.jvm.child import Jvm
from bridge.jvm.ifogsim import data_files
from bridge.jvm.jar import class_path, joined, stand_ins
from bridge.jvm.jdk import Jdk, find_jdk
from bridge.programs.bundle import CLASS_PATH, WORK
from bridge.programs.program import Program
from bridge.runs.engines import require_ifogsim
from bridge.runs.files import write_files

REPEATABLE = ("-XX:+UnlockExperimentalVMOptions", "-XX:hashCode=2")
"""iFogSim takes placement requests in the order of their identity hashes. These make all of those equal."""

_OPTIONS = (
    "-XX:-UsePerfData",
    "-XX:+UseSerialGC",
    "-XX:-OmitStackTraceInFastThrow",
    "-Djava.awt.headless=true",
)
_LINES_KEPT = 200_000


@dataclass(frozen=True)
class Runtime:
    """What this machine runs programs with."""

    jdk: Jdk
    libraries: list[Path]  # fogbridge's jar, and iFogSim
    start: Path
    data: dict[str, bytes]
    version: str


def find_runtime() -> Runtime:
    return _runtime(*map(os.environ.get, ("IFOGSIM_HOME", "FOGBRIDGE_CACHE", "JAVA_HOME", "PATH")))


@functools.lru_cache(1)
def _runtime(*variables: str | None) -> Runtime:
    ifogsim, jdk = require_ifogsim(), find_jdk()
    libraries = class_path(jdk, ifogsim)
    return Runtime(
        jdk, libraries, stand_ins(jdk, libraries, "start"), data_files(ifogsim.home), ifogsim.version
    )


@dataclass(frozen=True)
class Launched:
    jvm: Jvm
    work: Path
    given: dict[str, bytes]  # what the working folder held at first

    def written(self) -> dict[str, bytes]:
        """The files that the program has made or changed in its working folder."""
        files = (path for path in self.work.rglob("*") if path.is_file() and not path.is_symlink())
        found = {path.relative_to(self.work).as_posix(): path.read_bytes() for path in files}
        return {_portable(name): text for name, text in found.items() if self.given.get(name) != text}


@contextmanager
def launched(
    program: Program, runtime: Runtime, scratch: Path | None, spare_edgewards: bool = False
) -> Iterator[Launched]:
    """With `spare_edgewards`, iFogSim's Edgewards classes place nothing."""
    with working_folder(program, runtime, scratch) as work:
        top = work.parents[WORK.count("/")]
        own = {
            name.removeprefix(f"{WORK}/"): text
            for name, text in program.files.items()
            if name.startswith(WORK)
        }
        first = [
            runtime.start,
            *[stand_ins(runtime.jdk, runtime.libraries, "edgewards") for _ in range(spare_edgewards)],
        ]
        command = [
            runtime.jdk.java,
            *_OPTIONS,
            *REPEATABLE,
            f"-javaagent:{runtime.start}={program.seed}",
            *(f"-D{key}={value}" for key, value in program.options.properties.items()),
            "-cp",
            joined(
                [
                    *first,
                    runtime.libraries[0],
                    *sorted(top.glob(f"{CLASS_PATH}/*.jar")),
                    *runtime.libraries[1:],
                ]
            ),
            "fogbridge.ifogsim.Launcher",
        ]
        with closing(Jvm(command, work, _LINES_KEPT)) as jvm:
            yield Launched(jvm, work, runtime.data | own)


@contextmanager
def working_folder(program: Program, runtime: Runtime, scratch: Path | None) -> Iterator[Path]:
    """With iFogSim's data, and over those the program's own files."""
    with tempfile.TemporaryDirectory(prefix="fogbridge-", dir=scratch) as top:
        (work := Path(top, WORK)).mkdir(parents=True)
        write_files(runtime.data, work)
        write_files(program.files, Path(top))
        _add_windows_names(Path(top), work)
        yield work


def _add_windows_names(top: Path, work: Path) -> None:
    r"""Where a backslash is a letter like any other, `.\dataset\a.csv` is a name that a link can have."""
    for file in list((top / "files").rglob("*")) if os.sep == "/" else ():
        name = os.path.relpath(file, work).replace("/", "\\")
        if file.is_file() and len(name.encode()) < 250:
            for alias in (work / name, work / f".\\{name}"):
                if not alias.exists():
                    alias.symlink_to(file)


def _portable(name: str) -> str:
    return "/".join(part for part in name.replace("\\", "/").split("/") if part.strip("."))
