"""Sampling requests from a trace, so that training and evaluation never share an instance."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scenarios.errors import InputError
from scenarios.files.cells import Cells, heading
from scenarios.model import Table, limits, stream
from scenarios.model.history import History, instance_keys
from scenarios.model.tables import REQUESTS, TIERS
from scenarios.sources.blocks import RequestsBlock
from scenarios.sources.labels import Labels, Tiers
from scenarios.sources.traces import alibaba, google
from scenarios.sources.traces.records import read_records
from scenarios.sources.traces.sampling import Batch, sample
from scenarios.sources.traces.stored import stored
from scenarios.sources.written import rename, rescale

_OURS = (*(name for name in REQUESTS if name != "kind"), "id")
_SIZES = {"cpu", "length", "input_size"}
"""A file must have one of these."""
_ENDLESS = {"duration": "with no lifetime", "deadline": "with a deadline of 0"}
"""Columns in which a blank means never, and why a row with 0 there is left out."""


@dataclass
class Drawn:
    """Requests with only the columns that the trace has. A CSV file's tiers and kinds are still names."""

    requests: Table
    spare: Table  # other instances, to train on; as many rows as `requests`, or none
    keys: np.ndarray  # of the instances in `requests`
    account: str


def draw(
    path: Path,
    digest: str,
    block: RequestsBlock,
    gateways: Sequence[str],
    tiers: Tiers,
    seed: int,
    spare: bool,
    exclude: np.ndarray | None,
    trained_on: History | None,
) -> Drawn:
    """Instances in `exclude` are never drawn, and those that a model was `trained_on` only if need be."""
    trained_on = trained_on if trained_on and len(trained_on.instances) else None
    size = (block.count or limits.REQUESTS) * (2 if spare else 1)
    recipe = digest, path.suffixes, size, seed, block.columns, block.tiers, tiers.labels
    avoided = None if exclude is None else exclude.tobytes(), trained_on and trained_on.instances.tobytes()
    found = stored(
        (recipe, avoided),
        lambda: sample(
            _keyed(_batches(path, digest, block, deepcopy(tiers)), trained_on), size, seed, exclude
        ),
    )
    if "gateway" in found.table:
        names = found.table["gateway"].tolist()
        column = Cells(str(path), {"gateway": names}, lambda _: str(path))
        found.table["gateway"] = column.codes("gateway", Labels(gateways, closed=True))
    half = (len(found) + 1) // 2 if spare else len(found)
    count = block.count or half
    if not len(found) and exclude is None:
        raise InputError(f"{path}: {found.account({})}")
    if not len(found) or (count > len(found) and not block.repeat):
        unshared = "" if exclude is None else " that are not among the requests"
        raise InputError(
            f"{path}: only {len(found):,} usable instances{unshared}; lower count, or set repeat: true"
        )
    rescale(found.table, REQUESTS, block.scale, str(path))
    split = min(count, half) if block.repeat else count
    rng = stream(seed, "repeats")
    own, others = np.arange(split), np.arange(split, len(found))
    uses = {"instances drawn": len(own)} | ({"others for training": len(others)} if spare else {})
    account = found.account(uses)
    if trained_on and exclude is None:
        seen = trained_on.shares_id(found.table["instance_key"][own]).sum()
        account += f" The model's training instances were passed over{f', bar {seen:,}' if seen else ''}."
    if 0 < len(others) < count:
        account += f" Training instances are repeated to make {count:,}."
    tables = (
        {name: column[rows] for name, column in found.table.items()}
        for rows in _fill(count, rng, own, others)
    )
    return Drawn(next(tables), next(tables), found.keys[own], account)


def _fill(count: int, rng: np.random.Generator, *pools: np.ndarray) -> Iterator[np.ndarray]:
    """Each pool's rows, with repeats added if there are fewer than `count`."""
    for pool in pools:
        short = 0 < len(pool) < count
        yield rng.permutation(np.resize(pool, count)) if short else pool


def _keyed(batches: Iterator[Batch], trained_on: History | None) -> Iterator[Batch]:
    for batch in batches:
        batch.table["instance_key"] = keys = instance_keys(
            batch.ids, batch.table.get("cpu", np.zeros(len(batch.ids)))
        )
        batch.last = trained_on.shares_id(keys) if trained_on else None
        yield batch


def _batches(path: Path, digest: str, block: RequestsBlock, known: Tiers) -> Iterator[Batch]:
    mapped = list(map(heading, block.columns.values()))
    expected = [*mapped, *_OURS, *google.EVENT_COLUMNS, *google.SIZE_COLUMNS, *alibaba.POD_COLUMNS]
    tiers: dict[str, str] = {value.casefold(): tier for value, tier in block.tiers.items()}
    rows = 0
    for cells in read_records(path, expected):
        if not mapped and cells.columns.keys() >= set(google.EVENT_COLUMNS):
            yield google.events(cells)
        elif not mapped and cells.columns.keys() >= set(alibaba.POD_COLUMNS):
            if others := set(tiers.values()).difference(TIERS):
                raise InputError(
                    f"{path}: pods take the tiers {', '.join(TIERS)}, and not '{min(others)}'; set tier"
                )
            yield alibaba.pods(cells, tiers)
        else:
            rename(cells, [*_OURS, *block.columns.keys() & {"kind"}], block.columns)
            if "id" not in cells.columns:
                cells.columns["id"] = [f"{digest[:16]}/{row}" for row in range(rows, rows + len(cells))]
            yield _mapped(cells, tiers, known)
        rows += len(cells)


def _mapped(cells: Cells, tiers: dict[str, str], known: Tiers) -> Batch:
    if _SIZES.isdisjoint(cells.columns):
        raise InputError(
            f"{cells.source}: neither Google instance events nor Alibaba pods, and it has no column 'cpu', "
            "'length' or 'input_size'; name its columns, as in columns: {cpu: cores, memory: ram}"
        )
    numeric = [name for name, column in REQUESTS.items() if name in cells.columns and not column.text]
    cells.learn_decimals(numeric)
    table: Table = {name: cells.numbers(name, infinite=name in _ENDLESS) for name in numeric}
    unusable = {f"with no {name}": np.isnan(table[name]) for name in numeric if name not in _ENDLESS}
    for name in _ENDLESS.keys() & table.keys():
        table[name][np.isnan(table[name])] = np.inf
        unusable[_ENDLESS[name]] = table[name] == 0
    if "tier" in cells.columns:
        codes = cells.codes("tier", lambda value: known.of_request(tiers.get(value.casefold(), value)))
        table["tier"] = np.array(known.names)[codes]
    if "kind" in cells.columns:
        table["kind"] = np.array(cells.labels("kind", blank=True))
    if "gateway" in cells.columns:
        table["gateway"] = np.array(cells.labels("gateway"))
    return Batch(cells.labels("id"), table, unusable)
