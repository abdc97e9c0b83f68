"""The blocks of a scenario file that generate a table, or sample it from a trace."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StrictInt, model_validator

from scenarios.files.cells import label
from scenarios.files.validation import Block
from scenarios.model import limits
from scenarios.sources.generators.arrivals import Bursts, Daily
from scenarios.sources.generators.values import NonNegative, Positive, PositiveValues, Spread, Values

Tier = Literal["cloud", "medium", "edge"]
ColumnName = str | Annotated[StrictInt, Field(ge=1)]
"""A heading, or a position from 1."""
KINDS = 1000
NodeCount = Annotated[int, Field(ge=0, le=limits.NODES)]


class PythonBlock(BaseModel):
    """A table from your own function, which is run. Every other key is a keyword argument for it."""

    model_config = ConfigDict(extra="allow", frozen=True, use_attribute_docstrings=True, defer_build=True)

    python: str
    """FILE.py:FUNCTION. It takes a seed, and returns rows, a dictionary of columns or a DataFrame."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        file, _, name = self.python.rpartition(":")
        if not (file.endswith(".py") and name.isidentifier()):
            raise ValueError(f"python should be FILE.py:FUNCTION, not {self.python!r}")
        if "seed" in (self.model_extra or {}):
            raise ValueError("the function is given the scenario's seed; set that instead")
        return self


class NodesBlock(Block):
    """Nodes drawn from Tables II and III of the FDQN paper."""

    trace: str | None = None
    """Google or Alibaba machines to group into nodes, EUA sites for the edge, or iFogSim's tree of sites."""
    cloud: NodeCount = 2
    medium: NodeCount = 15
    edge: NodeCount = 20
    load: Positive | dict[Tier, Positive] | None = None
    """Demand over capacity: of the busiest tier, keeping the ratio 60 : 3.75 : 1, or of each tier named.
    Default: 0.9, or with machines their real capacity."""
    machines_per_edge: Annotated[int, Field(ge=1, le=10_000)] = 4
    """Machines grouped into one edge node. The other tiers follow the ratio."""
    cpu_weight: NonNegative = 1
    """`cpu_cost` is this times price times PUE."""
    memory_weight: NonNegative = 0.5
    """`memory_cost` is this times price times PUE."""
    edge_mips: Positive = 4000
    """The speed of an edge node. The other tiers follow the ratio."""
    speeds: Annotated[list[Positive], Field(min_length=1)] = [1]
    """Factors on `mips`, dealt in turn to the nodes of each tier."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.trace is None and "machines_per_edge" in self.model_fields_set:
            raise ValueError("machines_per_edge needs a trace of machines")
        return self


class PathsBlock(Block):
    """A path from every gateway to every node, drawn from Table II."""

    trace: str | None = None
    """EUA users to put the gateways on. Distances to the edge nodes' sites are then real."""
    gateways: Annotated[int, Field(ge=1, le=limits.GATEWAYS)] = 10
    network_weight: NonNegative | dict[Tier, NonNegative] = 0.01
    """`network_cost` is this times hops times distance over bandwidth. By tier, one left out has 0."""
    radius: Positive | None = None
    """With EUA users: a gateway reaches its nearest site, and those within this many km."""


class RequestColumns(Block):
    """What fills the columns of generated requests. A list's numbers are equally likely."""

    tier: str | None = None
    """Where they may go: a label, several as in edge/cloud, or any."""
    length: Values | None = None
    """MI."""
    length_per_gb: Values | None = None
    """In place of `length`: MI for each Gb of `input_size`."""
    input_size: Values | None = None
    """Gb."""
    response_size: Values | None = None
    """Gb."""
    deadline: PositiveValues | None = None
    """Seconds from arrival."""
    cpu: Values | None = None
    memory: Values | None = None
    gpu: Values | None = None
    duration: PositiveValues | None = None
    """Seconds for which the room is held."""

    @property
    def filled(self) -> dict[str, str]:
        """By column, the key that fills it."""
        keys = [key for key in RequestColumns.model_fields if getattr(self, key) is not None]
        return {key.removesuffix("_per_gb"): key for key in keys}

    @model_validator(mode="after")
    def _one_length(self) -> Self:
        if self.length is not None and self.length_per_gb is not None:
            raise ValueError("give length or length_per_gb, not both")
        return self


class Kind(RequestColumns):
    """A kind of request, and the columns in which it differs from the rest."""

    share: NonNegative = 1
    """Of the requests, in proportion to the other kinds' shares."""


class RequestsBlock(RequestColumns):
    """Requests that are generated, or sampled from a trace and given the columns that it lacks."""

    trace: str | None = None
    """Google events, Alibaba pods, or any CSV, .xlsx or JSON-lines file."""
    count: Annotated[int, Field(ge=1, le=limits.REQUESTS)] | None = None
    """Default for a trace: half of its instances, which leaves the others for training."""
    columns: dict[str, ColumnName] = {}
    """Its heading or position for any of our columns, and for `id` if an instance has several rows."""
    ignore: list[ColumnName] = []
    """Columns of the trace that are none of ours, whatever they look like."""
    sheet: ColumnName | None = None
    """Of an .xlsx trace: its name, or its position from 1."""
    scale: dict[str, Positive] = {}
    """A factor for any of the trace's columns."""
    tiers: dict[str, str] = {}
    """The tier that each value of the trace's tier column stands for."""
    repeat: bool = False
    """Let an instance be drawn more than once, for a `count` beyond the trace's size."""
    skew: Annotated[float, Field(ge=0, le=50)] = 0
    """The k-th gateway's demand goes as 1 / k ** skew."""
    swap_at: Annotated[float, Field(gt=0, lt=1)] | None = None
    """After this share of the requests, the busy gateways swap with the quiet ones. Not in training."""
    utilisation: Positive = 0.3
    """Sets the Poisson arrival rate: work offered over processor speed, in the busiest tier."""
    rate: Positive | None = None
    """Arrivals per second, in place of `utilisation`. A trace's own times are stretched to it."""
    rate_per_gateway: Positive | None = None
    """Arrivals per second at the average gateway, in place of `utilisation`."""
    load: Positive = 1
    """A factor on the arrival rate, however that is set."""
    bursts: Bursts | None = None
    daily: Daily | None = None
    kinds: (
        Annotated[int, Field(ge=1, le=KINDS)]
        | Annotated[dict[str, Kind], Field(min_length=1, max_length=KINDS)]
        | None
    ) = None
    """By name; or how many, for kinds `k1`, `k2`, ... that are equally common and differ in nothing else."""
    mix_alpha: Annotated[float, Field(ge=1e-3, le=1e6)] | None = None
    """Each gateway's own mix of kinds is Dirichlet-distributed. The smaller, the less alike."""
    sizes: Literal["google", "none"] | None = None
    """Whether requests reserve CPU and memory like those of the Google 2019 trace. Default: by the nodes."""
    mean_length: Positive = 1000
    """MI."""
    length_spread: Spread = 1
    """The coefficient of variation of the gamma-distributed lengths: 0 is constant, 1 exponential."""
    mean_response_size: NonNegative = 0.01
    """Gb, exponentially distributed."""
    mean_duration: Positive | None = None
    """Seconds, exponentially distributed. Without it requests hold their room to the end."""

    @property
    def named_kinds(self) -> dict[str, Kind]:
        if isinstance(self.kinds, int):
            return {f"k{number + 1}": Kind() for number in range(self.kinds)}
        return self.kinds or {}

    @property
    def given(self) -> set[str]:
        """The keys that were written, here or in a kind."""
        blocks = self, *self.named_kinds.values()
        return {key for each in blocks for key in each.model_fields_set if getattr(each, key) is not None}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.trace is None and self.count is None:
            raise ValueError("give a count of requests to generate, or a trace to sample")
        for_a_trace = self.columns, self.scale, self.tiers, self.repeat, self.ignore, self.sheet
        if self.trace is None and any(for_a_trace):
            raise ValueError("columns, ignore, sheet, scale, tiers and repeat need a trace")
        if self.tiers and self.tier is not None:
            raise ValueError("tiers has no effect, because tier replaces the trace's own")
        for one, other in _EITHER:
            if all(key in self.model_fields_set and getattr(self, key) is not None for key in (one, other)):
                raise ValueError(f"give {one} or {other}, not both; the value null removes a key")
        if self.sizes == "google" and self.cpu is not None and self.memory is not None:
            raise ValueError("sizes has no effect, because cpu and memory are both given")
        if self.swap_at and not self.skew:
            raise ValueError("swap_at needs a skew, or no gateway is busier than another")
        return self

    @model_validator(mode="after")
    def _kinds_matter(self) -> Self:
        kinds = self.named_kinds
        if self.mix_alpha and len(kinds) < 2:
            raise ValueError("mix_alpha needs two kinds or more")
        if kinds and not any(kind.share for kind in kinds.values()):
            raise ValueError("give some kind a share above 0")
        for name in kinds:
            if not name or name != label(name) or not name.isprintable():
                raise ValueError(f"the kind {name!r} needs a plain name, with no space at either end")
        for kind in kinds.values() or [Kind()]:
            follows = (kind if "length" in kind.filled else self).length_per_gb is not None
            if follows and kind.input_size is None and self.input_size is None and not self.trace:
                raise ValueError("length_per_gb needs an input_size")
        for key in sorted(self.model_fields_set & COLUMN_OF.keys() - {"sizes"}):
            if kinds and all(COLUMN_OF[key] in kind.filled for kind in kinds.values()):
                raise ValueError(f"{key} has no effect, because every kind has its own {COLUMN_OF[key]}")
        return self


COLUMN_OF = {
    **{key: key for key in RequestColumns.model_fields},
    **dict.fromkeys(("length_per_gb", "mean_length", "length_spread"), "length"),
    **dict.fromkeys(("utilisation", "rate", "rate_per_gateway", "bursts", "daily"), "arrival"),
    **dict.fromkeys(("skew", "swap_at"), "gateway"),
    "mean_response_size": "response_size",
    "mean_duration": "duration",
    "sizes": "cpu",
    "kinds": "kind",
}
"""The column of requests that each key bears on."""

_EITHER = [
    ("rate", "utilisation"),
    ("rate_per_gateway", "utilisation"),
    ("rate", "rate_per_gateway"),
    *((one, other) for one in ("length", "length_per_gb") for other in ("mean_length", "length_spread")),
    ("response_size", "mean_response_size"),
    ("duration", "mean_duration"),
]
