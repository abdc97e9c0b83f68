"""What a Python file shows without being run: the modules that it imports, and the text that it holds."""

import ast
from collections.abc import Iterator
from pathlib import Path


def parse(text: bytes) -> list[ast.AST]:
    """All of its syntax nodes. None if it has a mistake, which running it will show."""
    try:
        return list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError):
        return []


def imported_packages(nodes: list[ast.AST]) -> set[str]:
    return {parts[0] for level, parts in _imports(nodes) if not level}


def imported_files(nodes: list[ast.AST], file: Path, roots: list[Path]) -> Iterator[Path]:
    """Every file that one of its imports might mean."""
    for level, parts in _imports(nodes):
        for root in file.parents[level - 1 : level] if level else roots:
            yield from module_files(root, parts)


def module_files(root: Path, parts: list[str]) -> Iterator[Path]:
    """The files that importing a dotted name might run."""
    for length in range(1, len(parts) + 1):
        yield Path(root, *parts[:length], "__init__.py")
        yield Path(root, *parts[: length - 1], f"{parts[length - 1]}.py")


def texts(nodes: list[ast.AST]) -> set[str]:
    return {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def _imports(nodes: list[ast.AST]) -> Iterator[tuple[int, list[str]]]:
    """Each import's number of leading dots, and its dotted name in parts."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from ((0, alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = node.module.split(".") if node.module else []
            yield from ((node.level, [*module, alias.name]) for alias in node.names)
