"""The blocks of a scenario file that generate a table, or sample it from a trace."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from scenarios.files.validation import Block
from scenarios.model import limits

Tier = Literal["cloud", "medium", "edge"]
Positive = Annotated[float, Field(gt=0, le=limits.LARGEST)]
NonNegative = Annotated[float, Field(ge=0, le=limits.LARGEST)]
NodeCount = Annotated[int, Field(ge=0, le=limits.NODES)]


class NodesBlock(Block):
    """Nodes drawn from Tables II and III of the FDQN paper."""

    trace: str | None = None
    """Google or Alibaba machines to group into the nodes, or EUA sites to put the edge nodes on."""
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


class PathsBlock(Block):
    """A path from every gateway to every node, drawn from Table II."""

    trace: str | None = None
    """EUA users to put the gateways on. Distances to the edge nodes' sites are then real."""
    gateways: Annotated[int, Field(ge=1, le=limits.GATEWAYS)] = 10
    network_weight: NonNegative | dict[Tier, NonNegative] = 0.01
    """`network_cost` is this times hops times distance over bandwidth. By tier, one left out has 0."""
    radius: Positive | None = None
    """With EUA users: a gateway reaches its nearest site, and those within this many km."""


class RequestsBlock(Block):
    """Requests sampled from a trace, or generated with the Google 2019 trace's sizes."""

    trace: str | None = None
    """Google 2019 instance events, Alibaba pods, or any CSV file."""
    count: Annotated[int, Field(ge=1, le=limits.REQUESTS)] | None = None
    """Default for a trace: half of its instances, which leaves the others for training."""
    columns: dict[str, str] = {}
    """For any CSV file: its column for each of ours, and for `id` if an instance has several rows."""
    scale: dict[str, Positive] = {}
    """A factor for any of the trace's columns."""
    tiers: dict[str, Tier] = {}
    """The tier that each value of the trace's tier column stands for."""
    repeat: bool = False
    """Let an instance be drawn more than once, for a `count` beyond the trace's size."""
    skew: Annotated[float, Field(ge=0, le=50)] = 0
    """The k-th gateway's demand goes as 1 / k ** skew."""
    utilisation: Positive = 0.3
    """Sets the Poisson arrival rate: work offered over processor speed, in the busiest tier."""
    rate: Positive | None = None
    """Arrivals per second, in place of `utilisation`."""
    mean_length: Positive = 1000
    """MI."""
    length_spread: Annotated[float, Field(ge=0, le=10)] = 1
    """The coefficient of variation of the gamma-distributed lengths: 0 is constant, 1 exponential."""
    mean_response_size: NonNegative = 0.01
    """Gb, exponentially distributed."""
    mean_duration: Positive | None = None
    """Seconds, exponentially distributed. Without it requests hold their room to the end."""

    @model_validator(mode="after")
    def _consistent(self) -> "RequestsBlock":
        if self.trace is None and self.count is None:
            raise ValueError("give a count of requests to generate, or a trace to sample")
        if self.trace is None and (self.columns or self.scale or self.tiers or self.repeat):
            raise ValueError("columns, scale, tiers and repeat need a trace")
        if self.rate is not None and "utilisation" in self.model_fields_set:
            raise ValueError("give rate or utilisation, not both")
        return self
