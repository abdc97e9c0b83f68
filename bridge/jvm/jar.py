"""Compiling fogbridge's Java sources, once, into a jar in the cache."""

import io
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from filelock import FileLock

from bridge.jvm.ifogsim import IFogSim, digest_of
from bridge.jvm.jdk import OLDEST, Jdk, py4j_jar, run_tool
from bridge.jvm.standins import STAND_INS
from scenarios.errors import RunError
from scenarios.files.atomic import replacing
from scenarios.files.cache import cache_dir

_BRIDGE = Path(__file__).parents[1]
_CHECKOUT = _BRIDGE.parent / "java" / "src" / "main" / "java"
SOURCES = _CHECKOUT if (_CHECKOUT / "fogbridge").is_dir() else _BRIDGE / "java"
_OURS = ["--release", str(OLDEST), "-encoding", "UTF-8"]
_AGENT = b"Manifest-Version: 1.0\nPremain-Class: fogbridge.ifogsim.Seeding\nCan-Retransform-Classes: true\n"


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
    classes = _compile(jdk, sources, [py4j := py4j_jar(), *libraries], jar.parent)
    with replacing(jar) as scratch, zipfile.ZipFile(shutil.copyfile(py4j, scratch), "a") as archive:
        for name, content in classes.items():
            archive.writestr(name, content)


def stand_ins(jdk: Jdk, libraries: Sequence[Path], name: str) -> Path:
    """A jar of our classes that have iFogSim's names, given `class_path`. It is the seeding agent too."""
    sources = {f"{each.name.rpartition('.')[2]}.java": each.source.encode() for each in STAND_INS[name]}
    jar = libraries[0].with_name(f"{name}-{digest_of(sources)[:8]}.jar")
    if not _is_whole(jar):
        with tempfile.TemporaryDirectory(dir=jar.parent) as folder:
            for file, text in sources.items():
                Path(folder, file).write_bytes(text)
            classes = _compile(jdk, [Path(folder, file) for file in sources], libraries, jar.parent)
        with replacing(jar) as scratch:
            scratch.write_bytes(zipped({"META-INF/MANIFEST.MF": _AGENT, **classes}))
    return jar


def run_javac(
    jdk: Jdk, sources: Sequence[Path], libraries: Sequence[Path], folder: Path, options: Sequence[str]
) -> tuple[dict[str, bytes], str]:
    """Compile into an empty folder. Returns the classes, which are none if it failed, and what javac said."""
    # An empty source path: javac would otherwise compile any of iFogSim's sources that it came across.
    places = ["-cp", joined(libraries), "-sourcepath", str(folder), "-d", str(folder)]
    compiled = run_tool(
        [jdk.javac, "-J-XX:TieredStopAtLevel=1", "-proc:none", *options, *places, *map(str, sources)]
    )
    files = [] if compiled.returncode else sorted(folder.rglob("*.class"))
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}, compiled.stdout.strip()


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The same files always give the same bytes."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name])
    return buffer.getvalue()


def _compile(jdk: Jdk, sources: Sequence[Path], libraries: Sequence[Path], scratch: Path) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        classes, said = run_javac(jdk, sources, libraries, Path(folder), _OURS)
    if not classes:
        raise RunError(
            f"javac failed:\n{said}\n"
            "If IFOGSIM_HOME is set, it must be iFogSim2, compiled for a Java no newer than this JDK"
        )
    return classes


def joined(paths: Iterable[Path]) -> str:
    """A class path as `java -cp` takes it."""
    return os.pathsep.join(map(str, paths))


def _is_whole(jar: Path) -> bool:
    try:
        with zipfile.ZipFile(jar) as archive:
            return archive.testzip() is None
    except (OSError, zipfile.BadZipFile, zlib.error):
        return False
