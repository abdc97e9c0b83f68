"""The settings of both learners."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from policies.pricing.market import Rates
from scenarios.files.validation import Block

Share = Annotated[float, Field(ge=0, le=1)]
Discount = Annotated[float, Field(ge=0, lt=1)]
Widths = Annotated[tuple[Annotated[int, Field(ge=1, le=1024)], ...], Field(max_length=8)]
BatchSize = Annotated[int, Field(ge=1, le=4096)]
MemorySize = Annotated[int, Field(ge=1, le=1_000_000)]
Aggregation = Literal["mean", "weighted", "median"]
_RATES = Rates()


class Shared(Block):
    """The DQN and its federation, with the defaults of `fdqn-paper`."""

    rounds: NonNegativeInt = 200
    """Rounds of local training and aggregation. With 0 the networks stay untrained."""
    episode: PositiveInt = 40_000
    """The most requests in a round. A longer training table is sampled, at the same load."""
    hidden: Widths = (64, 64)
    """The widths of the hidden layers."""
    batch: BatchSize = 32
    """Transitions in a minibatch: the paper's beta."""
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 1e-3
    """Adam's step size."""
    discount: Discount = 0.5
    """The weight of the next request's value."""
    target_every: PositiveInt = 100
    """Updates between copies to the target network."""
    federation: Literal["federated", "independent", "central"] = "federated"
    """An agent per gateway with aggregation, the same without, or one agent for all gateways."""
    aggregation: Aggregation = "mean"
    """FedAvg with equal weights, FedAvg weighted by requests, or the median of each parameter."""
    gated: bool = True
    """Aggregate only when the global score is the best so far."""
    participation: Annotated[float, Field(gt=0, le=1)] = 1.0
    """The share of gateways that report to the aggregator in a round. They are drawn anew in each."""


class PaperSettings(Shared):
    """`fdqn-paper`. At weight 1, each term of Eq. 8 spans about 1."""

    availability: bool = True
    """Whether the network is given Section IV-B's figures of each node. If not, it sees the request alone."""
    update_every: PositiveInt | None = None
    """An agent's steps between updates. By default 1, as printed, up to 20,000 steps in a round."""
    memory: MemorySize | None = None
    """Transitions in each agent's replay memory. By default, eight rounds of the average agent's."""
    epsilon_decay: NonNegativeFloat = 1e-4
    """What epsilon, which starts at 1, loses at each of an agent's steps: the paper's sigma."""
    epsilon_min: Share = 0.01
    """Where epsilon stops."""
    capacity_weight: NonNegativeFloat = 1.0
    """Eq. 9: lambda_cap."""
    attraction_weight: NonNegativeFloat = 1.0
    """The weight of W^f in Eq. 8."""
    energy_weight: NonNegativeFloat = 1.0
    """Eq. 10: lambda_e."""
    path_weight: NonNegativeFloat = 1.0
    """The weight of Eq. 11, the term for bandwidth and distance."""
    latency_weight: NonNegativeFloat = 4.0
    """Eq. 12: lambda_l, the reward for the right tier."""
    latency_penalty: NonNegativeFloat = 4.0
    """Eq. 12: lambda_f, the penalty for a wrong tier."""
    attraction_step: NonNegativeFloat = 0.1
    """The most that W^f moves in a round."""


class StrongSettings(Shared):
    """`fdqn`."""

    rounds: NonNegativeInt = 30
    """Rounds of local training and aggregation. With 0 the networks stay untrained."""
    episode: PositiveInt = 20_000
    """The most requests in a round. A longer training table is sampled, at the same load."""
    hidden: Widths = (32, 32)
    """The widths of the hidden layers."""
    batch: BatchSize = 64
    """Transitions in a minibatch."""
    memory: MemorySize = 2000
    """Transitions in each agent's replay memory."""
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 3e-3
    """Adam's step size in the first round. It falls as training goes on."""
    discount: Discount = 0.1
    """The weight of the next request's value. It is small because the prices stand for the future."""
    aggregation: Aggregation = "weighted"
    """FedAvg with equal weights, FedAvg weighted by requests, or the median of each parameter."""
    gated: bool = False
    """Aggregate only when the global score is the best so far."""
    start: Literal["tuned", "greedy"] = "tuned"
    """On a timed objective, the rule that the networks correct."""
    updates: PositiveInt = 150
    """Each agent's updates in a round; a fifth of this without `prices`."""
    epsilon: Share = 0.3
    """How often an agent explores while it gathers experience."""
    prices: bool = True
    """On `cost`, whether nodes quote congestion prices. Without them the networks learn to look ahead."""
    price_gain: NonNegativeFloat = _RATES.gain
    """How sharply a node's price answers its filling too fast or too slowly."""
    price_drift: NonNegativeFloat = _RATES.drift
    """How far a lasting pacing error moves the base price during a run."""
    headroom: NonNegativeFloat = _RATES.headroom
    """The room that pacing keeps free on a node, in large requests."""
    caution: NonNegativeFloat = _RATES.caution
    """The share by which coming demand is overstated when deciding what to decline."""

    @model_validator(mode="before")
    @classmethod
    def _without_retired(cls, given: Any) -> Any:
        """Every model of version 0.1.0 holds `waiting_weight`, and its scenarios may."""
        return {key: given[key] for key in given if key != "waiting_weight"}

    @property
    def rates(self) -> Rates:
        return Rates(self.price_gain, self.price_drift, self.headroom, self.caution)
