"""Compiling fogbridge's Java sources, once, into a jar in the cache."""

import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from filelock import FileLock

from bridge.jvm.ifogsim import IFogSim, digest_of
from bridge.jvm.jdk import OLDEST, Jdk, py4j_jar, run_tool
from scenarios.errors import RunError
from scenarios.files.atomic import replacing
from scenarios.files.cache import cache_dir

_BRIDGE = Path(__file__).parents[1]
_CHECKOUT = _BRIDGE.parent / "java" / "src" / "main" / "java"
SOURCES = _CHECKOUT if (_CHECKOUT / "fogbridge").is_dir() else _BRIDGE / "java"


def class_path(jdk: Jdk, ifogsim: IFogSim) -> list[Path]:
    """fogbridge's jar, and then iFogSim. The jar is compiled if it is missing, stale or damaged."""
    sources = sorted(SOURCES.rglob("*.java"))
    inputs = {source.relative_to(SOURCES).as_posix(): source.read_bytes() for source in sources}
    key = digest_of({**inputs, py4j_jar().name: ifogsim.digest.encode()})
    jar = cache_dir("java", key[:16]) / "fogbridge.jar"
    if not _is_whole(jar):
        with FileLock(jar.with_suffix(".lock")):
            if not _is_whole(jar):
                compile_jar(jdk, sources, ifogsim.class_path, jar)
    return [jar, *ifogsim.class_path]


def compile_jar(jdk: Jdk, sources: Sequence[Path], libraries: Sequence[Path], jar: Path) -> None:
    """Make a jar of the sources and Py4J, so that a user's project needs only the one."""
    py4j = py4j_jar()
    with tempfile.TemporaryDirectory(dir=jar.parent) as classes:
        options = ["-J-XX:TieredStopAtLevel=1", "--release", str(OLDEST), "-encoding", "UTF-8", "-proc:none"]
        # An empty source path: javac would otherwise compile any of iFogSim's sources that it came across.
        places = ["-cp", joined([py4j, *libraries]), "-sourcepath", classes, "-d", classes]
        compiled = run_tool([jdk.javac, *options, *places, *map(str, sources)])
        if compiled.returncode:
            raise RunError(
                f"javac failed:\n{compiled.stdout.strip()}\n"
                "If IFOGSIM_HOME is set, it must be iFogSim2, compiled for a Java no newer than this JDK"
            )
        with replacing(jar) as scratch, zipfile.ZipFile(shutil.copyfile(py4j, scratch), "a") as archive:
            for file in sorted(Path(classes).rglob("*.class")):
                archive.write(file, file.relative_to(classes))


def joined(paths: Iterable[Path]) -> str:
    """A class path as `java -cp` takes it."""
    return os.pathsep.join(map(str, paths))


def _is_whole(jar: Path) -> bool:
    try:
        with zipfile.ZipFile(jar) as archive:
            return archive.testzip() is None
    except (OSError, zipfile.BadZipFile, zlib.error):
        return False
