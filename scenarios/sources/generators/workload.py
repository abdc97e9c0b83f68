"""Generated requests, and the columns that a trace lacks.

Each column has a random stream of its own, so a setting changes only the columns that it is about.
"""

from collections.abc import Iterator

import numpy as np

from scenarios.errors import InputError
from scenarios.model import Floats, Ints, Table, limits, stream
from scenarios.model.tables import NODES, REQUESTS, RESOURCES, TIERS, covering
from scenarios.sources.assembly import Draft
from scenarios.sources.blocks import COLUMN_OF, NodesBlock, RequestColumns, RequestsBlock
from scenarios.sources.generators import arrivals, google
from scenarios.sources.generators.values import Gamma, draw
from scenarios.sources.reading import Reader
from scenarios.sources.written import length_of, with_defaults

_FIRST_STREAMS = ("tier", "gateway", "response_size", "length", "arrival", "duration")
"""Version 1's columns, in the order in which it spawned their streams."""

_RATES = {"rate", "rate_per_gateway", "utilisation"}


class Workload:
    """One draw of the table `key`: new rows, or the columns that those `sampled` from a trace lack."""

    def __init__(self, key: str, block: RequestsBlock, sampled: Table, draft: Draft, reader: Reader) -> None:
        self._key, self._block, self._sampled = key, block, sampled
        self._draft, self._spec = draft, reader.spec
        self._source = reader.place(key if getattr(reader.spec, key) else "requests")
        self._count = length_of(sampled) if sampled else block.count or 0
        demand = 1 / np.arange(1, len(draft.gateways) + 1) ** block.skew
        self._demand = demand / demand.sum()

    def table(self) -> Table:
        """In order of arrival."""
        block, sampled = self._block, self._sampled
        for cause in self._idle_keys():
            raise InputError(f"{self._source}: {cause}")
        table = self._defaults() | sampled | self._numbered()
        if "gateway" not in sampled:
            table["gateway"] = self._stream("gateway").choice(len(self._demand), self._count, p=self._demand)
        if "arrival" in sampled:
            table["arrival"] = sampled["arrival"] * self._stretch(table) / block.load
        else:
            # Bursts decide the gateways, which decide the kinds, so the rate is set before them.
            table |= self._arrivals(self._mean_gap(table) / block.load)
        order = np.argsort(table["arrival"], kind="stable")
        if block.swap_at:
            later = order[round(block.swap_at * self._count) :]
            table["gateway"][later] = len(self._demand) - 1 - table["gateway"][later]
        return {name: column[order] for name, column in self._filled(table).items()}

    def _stream(self, name: str) -> np.random.Generator:
        if name in _FIRST_STREAMS:
            return stream(self._spec.seed, self._key).spawn(len(_FIRST_STREAMS))[_FIRST_STREAMS.index(name)]
        return stream(self._spec.seed, f"{self._key}.{name}")

    def _numbered(self) -> Table:
        """The trace's columns of names, as their numbers."""
        table: Table = {}
        for column, number in (("tier", self._draft.tiers.of_request), ("kind", self._draft.kinds)):
            if column in self._sampled and self._sampled[column].dtype.kind == "U":
                names, which = np.unique(self._sampled[column], return_inverse=True)
                table[column] = np.array([number(name) for name in names.tolist()])[which]
        return table

    def _idle_keys(self) -> Iterator[str]:
        """Why a key that was given would have no effect, or lacks another that it needs."""
        block, sampled, spec, given = self._block, self._sampled, self._spec, self._block.given
        for key in sorted((given - {"tier", *_RATES}) & COLUMN_OF.keys()):
            if COLUMN_OF[key] in sampled:
                yield f"{key} has no effect: the trace has its own {COLUMN_OF[key]}"
        if sampled and "length_per_gb" in given and "input_size" not in {*sampled, *given}:
            yield "length_per_gb needs an input_size, and the trace has none"
        if block.bursts and not block.bursts.together and "gateway" in sampled:
            yield "the trace has its own gateways, so set bursts.together: true"
        if block.sizes == "none" and isinstance(spec.nodes, NodesBlock) and given.isdisjoint(RESOURCES):
            yield "these nodes are scaled to what requests reserve, so give cpu"
        if sampled and "cpu" not in sampled and self._as_google() and given.isdisjoint({"cpu", "sizes"}):
            yield "the trace has no column 'cpu'; name one, as in columns: {cpu: cores}, or set sizes: google"
        one_gateway = len(self._demand) < 2
        if sampled and block.skew and one_gateway and not (spec.paths or spec.links or spec.gateways):
            yield "skew has no effect with one gateway; add paths: {gateways: 10}"
        if block.swap_at and one_gateway:
            yield "swap_at needs two gateways or more"

    def _defaults(self) -> Table:
        """The columns as they are where no key names them."""
        block, count, nodes = self._block, self._count, self._draft.nodes
        length = Gamma(mean=block.mean_length, spread=block.length_spread)
        table: Table = {"length": length.draw(count, self._stream("length"))}
        as_google = self._as_google()
        present = nodes["tier"] if as_google else np.arange(len(TIERS))
        if "cpu" not in self._sampled and (block.sizes == "google" or (as_google and block.sizes is None)):
            table |= google.draw_sizes(count, present, stream(self._spec.seed, self._key))
        if not as_google:
            table["tier"] = np.full(count, self._draft.any_tier)
        elif "tier" not in table:
            table["tier"] = google.draw_tiers(count, present, self._stream("tier"))
        if as_google or "mean_response_size" in block.given:
            rng = self._stream("response_size")
            table["response_size"] = rng.exponential(block.mean_response_size, count)
        if block.mean_duration is not None:
            duration = self._stream("duration").exponential(block.mean_duration, count)
            table["duration"] = np.maximum(duration, limits.SMALLEST)
        return table

    def _as_google(self) -> bool:
        """Whether it is about reserving room in the FDQN paper's tiers, as all of version 1 are."""
        nodes = self._draft.nodes
        return isinstance(self._spec.nodes, NodesBlock) or (
            "cpu" in nodes
            and bool(np.isfinite(nodes["cpu"]).all() and (nodes["tier"] < len(TIERS)).all())
            and not self._draft.links
            and self._block.sizes != "none"
            and self._block.given.isdisjoint({"tier", *RESOURCES})
        )

    def _filled(self, drawn: Table) -> Table:
        """With the columns that the block names, and over them those that each request's kind names."""
        table, kinds = dict(drawn), self._block.named_kinds
        table["length_per_gb"] = np.full(self._count, np.nan)
        self._fill(table, self._block, np.arange(self._count), "")
        if kinds:
            chosen = self._kinds(table["gateway"])
            table["kind"] = np.array([self._draft.kinds(name) for name in kinds])[chosen]
            for number, (name, kind) in enumerate(kinds.items()):
                self._fill(table, kind, np.flatnonzero(chosen == number), f"kinds.{name}.")
        per_gb = table.pop("length_per_gb")
        length = np.minimum(per_gb * table.get("input_size", 0), limits.LARGEST)
        return table | {"length": np.where(np.isnan(per_gb), table["length"], length)}

    def _fill(self, table: Table, columns: RequestColumns, rows: Ints, prefix: str) -> None:
        for key in columns.filled.values():
            given = getattr(columns, key)
            unfilled = table[key] if key in table else np.full(self._count, REQUESTS[key].default, float)
            table[key] = unfilled.copy()
            if key == "tier":
                table[key][rows] = self._tier(given, prefix)
            else:
                table[key][rows] = draw(given, len(rows), self._stream(prefix + key))
            if key == "length":
                table["length_per_gb"][rows] = np.nan

    def _tier(self, name: str, prefix: str) -> int:
        tiers = self._draft.tiers
        try:
            code = tiers.of_request(name)
        except ValueError as error:
            raise InputError(f"{self._source}.{prefix}tier: '{name}' {error}") from None
        if not covering(tiers.names)[code, self._draft.nodes["tier"]].any():
            raise InputError(f"{self._source}.{prefix}tier: no node has the tier '{name}'")
        return code

    def _kinds(self, gateway: Ints) -> Ints:
        """Each request's kind, as a place in the block's list."""
        shares = np.array([kind.share for kind in self._block.named_kinds.values()], float)
        mixes = np.tile(shares / shares.sum(), (len(self._demand), 1))
        if alpha := self._block.mix_alpha:
            # mix ~ Dirichlet(alpha x kinds x shares), whose mean is the shares. Training shares them.
            used = shares > 0
            weights = alpha * used.sum() * mixes[0, used]
            mixes[:, used] = stream(self._spec.seed, "mixes").dirichlet(weights, len(mixes))
        chance, chosen = self._stream("kind").random(self._count), np.zeros(self._count, np.int64)
        for below in np.cumsum(mixes, axis=1).T[:-1]:
            chosen += chance >= below[gateway]
        return chosen

    def _stretch(self, table: Table) -> float:
        """The factor on a trace's own times that gives the rate, if one is asked for."""
        span, keys = float(np.ptp(table["arrival"])), self._block.given
        if not span and self._key == "requests":
            for key in sorted(keys & {*_RATES, "load"}):
                raise InputError(f"{self._source}: {key} has no effect: all these requests arrive at once")
        return self._mean_gap(table) * (self._count - 1) / span if span and keys & _RATES else 1

    def _mean_gap(self, table: Table) -> float:
        """The time between arrivals, at a `load` of 1."""
        block = self._block
        if block.rate or block.rate_per_gateway:
            return 1 / (block.rate or (block.rate_per_gateway or 0) * len(self._demand))
        table, nodes = self._filled(table), with_defaults(self._draft.nodes, NODES)
        covers = covering(self._draft.tiers.names)
        work = np.bincount(table["tier"], table["length"], len(covers)) / self._count
        speed = np.bincount(nodes["tier"], nodes["mips"] * nodes["cores"], len(covers))
        # utilisation of a tier = rate x the sum of work / speed in reach, over those that may go there
        reach = covers @ speed
        seconds: Floats = (work / np.where(reach > 0, reach, np.inf)) @ covers
        sets_the_rate = block.bursts or block.daily or not self._sampled or "utilisation" in block.given
        if sets_the_rate and not work.any():
            raise InputError(f"{self._source}: the requests bring no work, so give a rate")
        return float(seconds[speed > 0].max() / block.utilisation)

    def _arrivals(self, gap: float) -> Table:
        """With their gateways, if each bursts by itself."""
        block, rng = self._block, self._stream("arrival")
        if not (block.bursts or block.daily):
            return {"arrival": np.cumsum(rng.exponential(gap, self._count))}
        apart = block.bursts is not None and not block.bursts.together
        demand = self._demand if apart else np.ones(1)
        try:
            arrival, gateway = arrivals.modulated(self._count, gap, demand, block.bursts, block.daily, rng)
        except ValueError as error:
            raise InputError(f"{self._source}: {error}") from None
        return {"arrival": arrival} | ({"gateway": gateway} if apart else {})
