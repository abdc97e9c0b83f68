"""The user's own columns, which `extra:` carries through to the policy."""

import keyword
from collections.abc import Sequence

import numpy as np

from scenarios.errors import InputError
from scenarios.files.cells import heading
from scenarios.model import Table, frozen
from scenarios.model.columns import Column, Layout
from scenarios.model.tables import NAMED, NODES, PATHS, REQUESTS
from scenarios.view import Nodes

_OURS = {*NODES, *PATHS, *REQUESTS, *dir(Nodes), *(f"{name}_index" for name in NAMED)}
_OURS |= {"row", "demand", "route", "throughput", "capacity", "tiers", "resources"}


def extra_layout(names: Sequence[str], source: str) -> Layout:
    """By heading. Each must be able to stand as `request.NAME` and `nodes.NAME`."""
    for name in names:
        if heading(name) in _OURS:
            raise InputError(f"{source}: '{name}' is a name of fogbridge's own; give the column another")
        if not name.isidentifier() or keyword.iskeyword(name) or name.startswith("_"):
            raise InputError(
                f"{source}: '{name}' cannot be read as request.{name}; use letters, digits and _. "
                "For a file, `columns:` maps that name to its heading"
            )
    return {heading(name): Column("", text=True, may_be_blank=True, free=True) for name in names}


def take_extra(table: Table, names: Sequence[str]) -> Table:
    """Move a table's extra columns out of it, under the names as the user spelt them."""
    return {name: frozen(_typed(table.pop(heading(name)))) for name in names if heading(name) in table}


def _typed(values: np.ndarray) -> np.ndarray:
    """Numbers, with NaN for a blank, if every cell is one; truth values likewise; otherwise the text."""
    if values.dtype.names is None:  # generated, and typed already
        return values
    if values["is_number"].all():
        return values["number"].copy()
    words = np.char.lower(values["text"].astype(str))
    return words == "true" if np.isin(words, ("true", "false")).all() else values["text"].astype(object)
