"""How a scenario says what fills a generated column: one number, a list, or a distribution."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import Discriminator, Field, Tag, model_validator

from scenarios.files.validation import Block
from scenarios.model import Floats, limits

Positive = Annotated[float, Field(gt=0, le=limits.LARGEST)]
NonNegative = Annotated[float, Field(ge=0, le=limits.LARGEST)]
Spread = Annotated[float, Field(ge=0, le=10)]


class Uniform(Block):
    """Any number between the two is as likely as another."""

    low: NonNegative
    high: Positive

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low > self.high:
            raise ValueError(f"low, {self.low:g}, is above high, {self.high:g}")
        return self

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return rng.uniform(self.low, self.high, count)


class Gamma(Block):
    """Gamma-distributed."""

    mean: Positive
    spread: Spread = 1
    """The coefficient of variation: 0 is constant, 1 exponential."""

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        if self.spread <= 1e-9:
            return np.full(count, float(self.mean))
        # shape = 1 / spread^2, scale = mean x spread^2
        return self.mean * rng.gamma(self.spread**-2, self.spread**2, count)


def _form(given: Any) -> str:
    if isinstance(given, Block):
        given = dict(given)
    if isinstance(given, dict):
        return "<uniform>" if given.keys() & Uniform.model_fields else "<gamma>"
    return "<list>" if isinstance(given, list) else "<number>"


_Drawn = Annotated[Uniform, Tag("<uniform>")] | Annotated[Gamma, Tag("<gamma>")]
Values = Annotated[
    Annotated[NonNegative, Tag("<number>")]
    | Annotated[list[NonNegative], Field(min_length=1), Tag("<list>")]
    | _Drawn,
    Discriminator(_form),
]
PositiveValues = Annotated[
    Annotated[Positive, Tag("<number>")]
    | Annotated[list[Positive], Field(min_length=1), Tag("<list>")]
    | _Drawn,
    Discriminator(_form),
]


def draw(values: Values, count: int, rng: np.random.Generator) -> Floats:
    """A list's numbers are equally likely."""
    if isinstance(values, Uniform | Gamma):
        return np.clip(values.draw(count, rng), limits.SMALLEST, limits.LARGEST)
    return rng.choice(np.array(values, float, ndmin=1), count)


def deal(values: Values | list[int], count: int, rng: np.random.Generator) -> Floats:
    """A list's numbers are dealt in turn."""
    if isinstance(values, Uniform | Gamma):
        return draw(values, count, rng)
    return np.resize(np.array(values, float), count)
