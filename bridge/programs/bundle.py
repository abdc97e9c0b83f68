"""A program's classes and the files that it reads, taken once so that it runs the same anywhere.

A bundle is a dictionary of files. A run unpacks it into a scratch folder, so it changes none of the user's.
"""

import glob
import io
import os
import posixpath
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from bridge.jvm.ifogsim import IFogSim
from bridge.jvm.jar import zipped
from bridge.jvm.javac import compile_program
from scenarios.errors import InputError, suggest
from scenarios.results.provenance import FILE

Bundle = dict[str, bytes]

CLASS_PATH = "classpath"
WORK = "files/up/up/work"
"""The program's working folder, with room for names that begin with `../`."""

EXAMPLES = "org.fog.test.perfeval"
_MOST_BYTES = 512 << 20
_CODE = (".java", ".class", ".jar", ".py", ".pyc")
_RESOURCES = (".class", ".properties", ".json", ".xml", ".csv", ".txt")
_TEXT = re.compile(rb"(?=\x01\x00([\x01-\xff]))")  # in a class's constant pool: a tag, and a length


def take_code(source: str, class_path: Sequence[str], ifogsim: IFogSim) -> tuple[str, Bundle, set[str]]:
    """The main class, the bundle's code, and the texts in the program's classes."""
    entries = [Path(found) for entry in class_path for found in _expanded(entry)]
    jars = [entry.read_bytes() if entry.is_file() else zipped(_classes_in(entry)) for entry in entries]
    bundle, main = {}, source
    if source.endswith(".java"):
        main, sources, jar = compile_program(Path(source), entries, jars, ifogsim)
        bundle = {f"source/{name}": text for name, text in sources.items()}
        jars.insert(0, jar)
    bundle |= {f"{CLASS_PATH}/{number:03}.jar": jar for number, jar in enumerate(jars)}
    file = main.replace(".", "/") + ".class"
    for jar in jars:
        try:
            archive = zipfile.ZipFile(io.BytesIO(jar))
        except zipfile.BadZipFile:
            raise InputError(
                f"classpath: {entries[jars.index(jar) - len(jars)]} is not a jar or a folder"
            ) from None
        if file in archive.namelist():
            # The folder may hold a whole copy of iFogSim, whose other programs are not this one's business.
            own = (
                n
                for n in archive.namelist()
                if n.startswith(file[:-6]) or not (ifogsim.class_path[0] / n).exists()
            )
            return (
                main,
                bundle,
                {text for name in own if name.endswith(".class") for text in _texts(archive.read(name))},
            )
    for name in (main, f"{EXAMPLES}.{main}"):
        if (compiled := ifogsim.class_path[0] / (name.replace(".", "/") + ".class")).is_file():
            return name, bundle, set(_texts(compiled.read_bytes()))
    hint = (
        suggest(main, examples(ifogsim))
        if main.startswith("org.fog.")
        else "give its folder or jar as --classpath"
    )
    raise InputError(f"{source}: no such class in iFogSim or on the class path; {hint}")


def examples(ifogsim: IFogSim) -> list[str]:
    found = (ifogsim.class_path[0] / EXAMPLES.replace(".", "/")).glob("*.class")
    return sorted(f"{EXAMPLES}.{file.stem}" for file in found if "$" not in file.stem)


def take_files(texts: Iterable[str], required: Iterable[str]) -> Bundle:
    """The files and folders, under the working folder, that the texts name or begin the name of."""
    for name in required:
        if not (_inside(name) and Path(name).exists()):
            raise InputError(f"files: {name}: expected a file or folder, relative to the working folder")
    bundle, total = {}, 0
    for text in sorted({*texts, *required}):
        name = text.replace("\\", "/").partition("\x01")[0]  # which stands for a value in a joined string
        if not (_inside(name) and name.strip("./")):
            continue
        if (folder := posixpath.dirname(name)) and os.path.isdir(folder):  # noqa: PTH112 - which never raises
            bundle[f"{_inside(folder)}/.folder"] = b""  # the program may write there
        begun = glob.glob(glob.escape(name) + "*" * (len(name) > 2))  # noqa: PTH207
        for path in (Path(each) for each in begun):
            if path.is_dir() and (path == Path(name) or name.endswith("/")):
                bundle[f"{_inside(path.as_posix())}/.folder"], files = b"", list(_files_in(path))
            else:
                files = [path] * path.is_file()
            for file in (file for file in files if file.suffix not in _CODE or file == Path(name)):
                if (key := _inside(file.as_posix())) not in bundle:
                    if (total := total + file.stat().st_size) > _MOST_BYTES:
                        raise InputError(
                            f"{file}: the program names more than {_MOST_BYTES >> 20} MB of files, "
                            "which each run would copy; name large ones by their absolute paths"
                        )
                    bundle[key] = file.read_bytes()
    return bundle


def unzipped(path: Path) -> Bundle:
    try:
        with zipfile.ZipFile(path) as archive:
            bundle = {name: archive.read(name) for name in archive.namelist()}
    except (OSError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: the copy of the program cannot be read: {error}") from None
    for name in bundle:
        if Path(name).anchor or ".." in Path(name).parts:
            raise InputError(f"{path}: {name} is outside the folder")
    return bundle


def _inside(name: str) -> str:
    """A relative name's place in a bundle, or nothing."""
    place = posixpath.normpath(posixpath.join(WORK, name))
    return place if place.startswith("files/") and "\0" not in name and not Path(name).anchor else ""


def _expanded(entry: str) -> list[str]:
    if entry.endswith("*"):
        return sorted(map(str, Path(entry[:-1]).glob("*.jar")))
    if not Path(entry).exists():
        raise InputError(f"classpath: {entry}: no such folder or jar")
    return [entry]


def _classes_in(folder: Path) -> Mapping[str, bytes]:
    files = (file for file in _files_in(folder) if file.suffix in _RESOURCES)
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def _files_in(top: Path) -> Iterator[Path]:
    """But for hidden ones, and fogbridge's result folders."""
    for folder, folders, names in os.walk(top):
        folders[:] = [] if FILE in names else sorted(name for name in folders if name[0] != ".")
        files = (Path(folder, name) for name in sorted(names) if name[0] != "." and FILE not in names)
        yield from filter(Path.is_file, files)


def _texts(compiled: bytes) -> Iterator[str]:
    """Every short text of a class, and some bytes that only look like one."""
    for found in _TEXT.finditer(compiled):
        yield compiled[found.start() + 3 : found.start() + 3 + found[1][0]].decode(errors="replace")
