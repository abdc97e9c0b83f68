"""Compiling a user's program, once, with those of the sources beside it that it uses."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from bridge.jvm.ifogsim import IFogSim, digest_of
from bridge.jvm.jar import class_path, run_javac, zipped
from bridge.jvm.jdk import find_jdk
from scenarios.errors import InputError
from scenarios.files.atomic import replacing
from scenarios.files.cache import cache_dir

_NOT_CODE = re.compile(r'"(?:\\.|[^"\\\n])*"|//[^\n]*|/\*.*?\*/', re.DOTALL)  # strings and comments


def compile_program(
    file: Path, entries: Sequence[Path], jars: Sequence[bytes], ifogsim: IFogSim
) -> tuple[str, dict[str, bytes], bytes]:
    """The main class, the sources and a jar. `entries` are the user's class path, and `jars` the same."""
    if not file.is_file():
        raise InputError(f"{file}: no such file")
    package = _package(_code(file))
    files, jdk = _sources(file.absolute(), package, ifogsim), find_jdk()
    sources = {"/".join([*_package(_code(each)), each.name]): each.read_bytes() for each in files}
    libraries = class_path(jdk, ifogsim)
    known = {str(number): jar for number, jar in enumerate(jars)} | {
        libraries[0].parent.name: jdk.version.encode()
    }
    jar = cache_dir("java", "programs") / f"{digest_of(sources | known)[:24]}.jar"
    if not jar.is_file():
        try:
            b"".join(sources.values()).decode()
            encoding = "UTF-8"
        except UnicodeDecodeError:  # as Eclipse saves it on Windows
            encoding = "ISO-8859-1"
        with tempfile.TemporaryDirectory() as folder:
            classes, said = run_javac(
                jdk, files, [*entries, *libraries], Path(folder), ["-encoding", encoding]
            )
        if not classes:
            raise InputError(f"{file}: it does not compile:\n{said}")
        with replacing(jar) as scratch:
            scratch.write_bytes(zipped(classes))
    return ".".join([*package, file.stem]), sources, jar.read_bytes()


def _sources(main: Path, package: list[str], ifogsim: IFogSim) -> list[Path]:
    """It, and the files that it names, and so on. iFogSim's own classes are always the compiled ones."""
    in_place = list(main.parent.parts[len(main.parent.parts) - len(package) :]) == package
    root, files = main.parents[len(package) if in_place else 0], [main]
    for file in files:  # which grows
        code = _code(file)
        words = set(re.findall(r"\w+", code))
        imported = re.findall(r"\b((?:[a-z_]\w*\.)+)[A-Z*]", code)
        for folder in dict.fromkeys([file.parent, *(root.joinpath(*name.split(".")) for name in imported)]):
            for other in sorted(folder.glob("*.java")):
                if other.stem in words and other not in files:
                    compiled = ifogsim.class_path[0].joinpath(*_package(_code(other)), f"{other.stem}.class")
                    files += [other] * (not compiled.exists())
    return files


def _code(file: Path) -> str:
    return _NOT_CODE.sub(" ", file.read_text(encoding="utf-8", errors="replace"))


def _package(code: str) -> list[str]:
    return found[1].split(".") if (found := re.search(r"\bpackage\s+([\w.]+)\s*;", code)) else []
