"""Finding a JDK, and the Py4J jar that pip installed."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from scenarios.errors import RunError

OLDEST = 17
_FIX = f"Install a JDK {OLDEST} or newer and put it on PATH or in JAVA_HOME, or pass --engine builtin"


@dataclass(frozen=True)
class Jdk:
    java: str
    javac: str
    version: str


def find_jdk() -> Jdk:
    """The JDK in `JAVA_HOME`, or else the one on `PATH`."""
    home = os.environ.get("JAVA_HOME")
    javac = shutil.which("javac", path=Path(home, "bin") if home else None)
    java = javac and shutil.which("java", path=Path(javac).parent)
    if not (java and javac):
        place = f"in JAVA_HOME ({home})" if home else "on PATH"
        raise RunError(f"no JDK {place}: both java and javac are needed. {_FIX}")
    asked = run_tool([java, "-version"])
    version = re.search(r'version "((?:1\.)?(\d+)[^"]*)"', asked.stdout)
    if asked.returncode or not version:
        raise RunError(f"{java} could not start:\n{asked.stdout.strip()}")
    if int(version[2]) < OLDEST:
        raise RunError(f"{java} is Java {version[1]}, which is too old. {_FIX}")
    return Jdk(java, javac, version[1])


def run_tool(command: list[str], folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    """Run one of the JDK's programs to its end. All that it printed is in `stdout`."""
    return subprocess.run(
        command,
        cwd=folder,
        env=environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )


def environment() -> dict[str, str]:
    """The variables for a JVM. In the C locale Python takes file names as UTF-8, but Java as ASCII."""
    return {**os.environ, **({"LC_ALL": "C.UTF-8"} if sys.getfilesystemencoding() == "utf-8" else {})}


def py4j_jar() -> Path:
    """The Java half of the installed Py4J, so that the two always match."""
    from importlib import metadata  # which `--help` should not wait for

    py4j = metadata.distribution("py4j")
    name = f"share/py4j/py4j{py4j.version}.jar"
    recorded = [str(file) for file in py4j.files or () if file.suffix == ".jar"]
    # `pip install --target` puts it beside the package, and records a place where it is not.
    for jar in [*(Path(str(py4j.locate_file(file))) for file in (name, *recorded)), Path(sys.prefix, name)]:
        if jar.is_file():
            return jar.resolve()
    raise RunError(f"Py4J's jar is not at {jar}. Run `pip install --force-reinstall py4j`")
