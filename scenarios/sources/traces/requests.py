"""Sampling requests from a trace, so that training and evaluation never share an instance."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from itertools import chain

import numpy as np

from scenarios.errors import InputError
from scenarios.files.times import earliest
from scenarios.files.workbook import Sheet
from scenarios.model import Table, limits, stream
from scenarios.model.columns import Layout
from scenarios.model.history import History, instance_keys
from scenarios.model.tables import REQUESTS
from scenarios.sources import clocktimes
from scenarios.sources.blocks import NodesBlock, RequestsBlock
from scenarios.sources.labels import Tiers
from scenarios.sources.reading import Reader
from scenarios.sources.traces.formats import LAYOUT, RequestTrace
from scenarios.sources.traces.sampling import KEY, sample, take
from scenarios.sources.traces.scanning import Batch, Scan, Tally
from scenarios.sources.traces.stored import stored
from scenarios.sources.traces.stretches import RANK, replayed, stretches
from scenarios.sources.written import rescale


@dataclass
class Drawn:
    """Requests with only the columns that the trace has. Its tiers, kinds and gateways may still be names."""

    requests: Table
    spare: Table  # other instances, to train on; as many rows as `requests`, or none
    keys: np.ndarray  # of the instances in `requests`
    account: str
    notes: list[str]


class Sampler:
    """Instances in `exclude` are never drawn, and those that a model was `trained_on` only if need be."""

    def __init__(
        self,
        block: RequestsBlock,
        reader: Reader,
        extra: Layout,
        tiers: Tiers,
        exclude: np.ndarray | None,
        trained_on: History | None,
    ) -> None:
        self._block, self._reader, self._extra, self._tiers = block, reader, extra, tiers
        self._path, self._seed = reader.file(str(block.trace)), reader.spec.seed
        self._digest = reader.inputs[str(block.trace)]
        self._with_spare = reader.spec.training_requests is None
        self._exclude = exclude
        self._trained_on = trained_on if trained_on and len(trained_on.instances) else None
        self._most = (block.count or limits.REQUESTS) * (2 if self._with_spare else 1)

    def draw(self) -> Drawn:
        block, source = self._block, str(self._path)
        found, tally = self._found()
        own, others = self._sizes(len(found[KEY]))
        count = block.count or own
        if not own and self._exclude is None:
            raise InputError(f"{source}: {tally.account({})}")
        if not own or (count > own and not block.repeat):
            unshared = "" if self._exclude is None else " that are not among the requests"
            raise InputError(
                f"{source}: only {own:,} usable instances{unshared}; lower count, or set repeat: true"
            )
        rescale(found, REQUESTS, block.scale, source)
        factor = block.scale.get("arrival", 1)
        pools = [take(found, rows) for rows in (np.arange(own), np.arange(own, own + others))]
        uses = {"instances drawn": own} | ({"others for training": others} if self._with_spare else {})
        account, notes = tally.account(uses), tally.notes
        if RANK in found:
            first = earliest(pools[0]["arrival"])
            account += f" They are consecutive arrivals, and count from {clocktimes.shown(first)}."
            notes = [*notes, *clocktimes.doubts(pools[0]["arrival"], factor, source)]
        if self._trained_on and self._exclude is None:
            seen = self._trained_on.shares_id(pools[0]["instance_key"]).sum()
            account += f" The model's training instances were passed over{f', bar {seen:,}' if seen else ''}."
        if 0 < others < count:
            account += f" Training instances are repeated to make {count:,}."
        rng = stream(self._seed, "repeats")
        requests, spare = (_filled(pool, count, factor, rng) for pool in pools)
        return Drawn(requests, spare, pools[0][KEY], account, notes)

    def _sizes(self, available: int) -> tuple[int, int]:
        """How many instances are drawn, and how many others are kept for training."""
        found = min(available, self._most)
        half = (found + 1) // 2 if self._with_spare else found
        own = min(self._block.count or half, half if self._block.repeat else found)
        return own, found - own

    def _found(self) -> tuple[Table, Tally]:
        block, reader = self._block, self._reader
        sheet = reader.sheet(str(block.trace), block.sheet, "requests")
        selection = reader.selection(LAYOUT | self._extra, block.columns, block.ignore)
        if isinstance(reader.spec.nodes, NodesBlock) and block.given.isdisjoint({"cpu", "sizes"}):
            selection.needed = ["cpu"]
        trace = RequestTrace(self._path, self._digest, block, selection, deepcopy(self._tiers))
        read = str(self._path), self._digest, sheet, selection, block.tiers, self._tiers.labels
        drawn = self._seed, block.count, block.repeat, self._with_spare
        avoided = None if self._exclude is None else self._exclude.tobytes()
        trained = self._trained_on and self._trained_on.instances.tobytes()
        return stored((read, drawn, avoided, trained), lambda: self._read(trace, sheet))

    def _read(self, trace: RequestTrace, sheet: Sheet) -> tuple[Table, Tally]:
        scan = Scan(self._path, self._block.columns, sheet)
        batches = self._keyed(trace.batches(scan))
        first = [batch for batch in [next(batches, None)] if batch]
        if first and "arrival" in first[0].table:
            found = stretches(chain(first, batches), trace.times, self._sizes, self._seed, self._exclude)
        else:
            found = sample(chain(first, batches), self._most, self._seed, self._exclude)
        found, remarks = trace.finished(found)
        scan.tally.notes += remarks
        return found, scan.tally

    def _keyed(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        for batch in batches:
            cpu = batch.table.get("cpu", np.zeros(len(batch.ids)))
            batch.table["instance_key"] = keys = instance_keys(batch.ids, cpu)
            batch.last = self._trained_on.shares_id(keys) if self._trained_on else None
            yield batch


def _filled(pool: Table, count: int, factor: float, rng: np.random.Generator) -> Table:
    """The pool's rows, with repeats added if there are fewer than `count`."""
    if (size := len(pool[KEY])) and RANK in pool:
        pool = replayed(pool, count, factor)
    elif 0 < size < count:
        pool = take(pool, rng.permutation(np.resize(np.arange(size), count)))
    return {name: column for name, column in pool.items() if name not in (KEY, RANK)}
