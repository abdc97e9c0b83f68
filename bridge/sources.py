"""A user's policy as source files: to notice a change, to keep with results, and to send to workers."""

import ast
import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from policies import plugins
from policies.registry import BUILT_IN
from scenarios.cache import source_digest
from scenarios.results import slug

Files = dict[str, bytes]


def gather(spec: str, folder: Path | None = None) -> Files:
    """The policy's file and the user's files that it imports, by relative path. None if it is installed."""
    entry = None if spec in BUILT_IN else plugins.source_file(spec, folder)
    if entry is None or not entry.is_file():
        return {}
    is_file = plugins.split(spec)[0].endswith(".py")
    roots = [*([entry.parent] if is_file else []), folder or Path()]
    files: Files = {}
    waiting = [(roots[0], entry.relative_to(roots[0]))]
    while waiting:
        root, relative = waiting.pop()
        if relative.as_posix() not in files:
            files[relative.as_posix()] = text = (root / relative).read_bytes()
            waiting += [
                (root, path) for path in _imported(text, relative) for root in roots if _is_theirs(root, path)
            ]
    return files


def unpack(files: Mapping[str, bytes], folder: Path) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text)


def locate(spec: str, copy: Path) -> Path | None:
    """The folder with the copy, or None if the original is the same: it may need data files beside it."""
    return copy if (files := gather(spec, copy)) and files != gather(spec) else None


def saved_at(spec: str) -> Path:
    """Where a result folder keeps the policy's source."""
    return Path("source", folder_name(spec))


def folder_name(name: str) -> str:
    """A file name of its own for each policy name, whatever the letter case."""
    plain = slug(name).lower()
    return plain if plain == name else f"{plain}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def digest(spec: str, folder: Path | None = None) -> str:
    """SHA-256 of the code that decides the policy's results: its own and fogbridge's."""
    parts = [source_digest(name).encode() for name in plugins.OUR_PACKAGES]
    if files := gather(spec, folder):
        parts += [name.encode() + text for name, text in sorted(files.items())]
    elif spec not in BUILT_IN:
        module, _ = plugins.split(plugins.entry_points().get(spec, spec))
        parts.append(source_digest(module.partition(".")[0]).encode())
    return hashlib.sha256(b"\0".join(parts)).hexdigest()


def _is_theirs(root: Path, relative: Path) -> bool:
    """In a checkout, fogbridge's own files lie under the working directory too."""
    ours = Path(__file__).resolve().parent.parent
    return (root / relative).is_file() and not (
        root.resolve() == ours and relative.parts[0] in plugins.OUR_PACKAGES
    )


def _imported(text: bytes, relative: Path) -> Iterator[Path]:
    """Every path that one of the file's imports might mean."""
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):  # running it will show the user where
        return
    package = list(relative.parent.parts)
    modules = [package]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules += [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else []
            modules += [
                [*base, *filter(None, (node.module or "").split(".")), alias.name] for alias in node.names
            ]
    for parts in modules:
        for length in range(1, len(parts) + 1):
            yield Path(*parts[:length], "__init__.py")
            yield Path(*parts[: length - 1], f"{parts[length - 1]}.py")
