"""Arrivals whose rate changes with time, around a mean that stays as it was asked for.

They are drawn by thinning: candidates arrive at the peak rate, and one at time t is kept with probability
rate(t) / peak.
"""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from scenarios.files.validation import Block
from scenarios.model import Bools, Floats, Ints
from scenarios.sources.generators.values import Positive

_BATCH = 1 << 16  # candidates at a time
_CANDIDATES = 200_000_000  # the most that are drawn


class Bursts(Block):
    """Each gateway is either calm or in a burst: a Poisson process modulated by a Markov chain."""

    factor: Annotated[float, Field(ge=1, le=1000)] = 4
    """The rate in a burst, over the mean rate."""
    share: Annotated[float, Field(ge=1e-3, lt=1)] = 0.1
    """Of the time that is spent in bursts."""
    seconds: Positive = 1
    """How long a burst lasts on average."""
    together: bool = False
    """All gateways burst at the same times."""

    @model_validator(mode="after")
    def _keeps_the_mean(self) -> Self:
        if self.factor * self.share > 1 + 1e-12:
            raise ValueError("factor x share is above 1, so the bursts alone would exceed the mean rate")
        return self

    @property
    def calm(self) -> float:
        """share x factor + (1 - share) x calm = 1"""
        return max(0, 1 - self.share * self.factor) / (1 - self.share)


class Daily(Block):
    """rate(t) = mean x (1 - amplitude x cos(2 pi t / period)): a day begins and ends at its quietest."""

    amplitude: Annotated[float, Field(ge=0, le=1)] = 0.5
    period: Positive | None = None
    """Seconds. Default: the time that the requests take at the mean rate, so that a run is one day."""


@dataclass
class _Chains:
    """Whether each source was in a burst when it was last looked at."""

    bursts: Bursts
    time: Floats
    state: Bools

    def look(self, source: Ints, time: Floats, rng: np.random.Generator) -> Bools:
        """The state at each of these times, which rise."""
        order = np.argsort(source, kind="stable")
        source, time, share = source[order], time[order], self.bursts.share
        first = np.diff(source, prepend=-1) != 0
        elapsed = time - np.where(first, self.time[source], np.roll(time, 1))
        # A chain that leaves bursts at the rate 1 / seconds is one that forgets its state at the rate
        # 1 / (seconds x (1 - share)), and is then in a burst with probability `share`.
        forgot = rng.exponential(self.bursts.seconds * (1 - share), len(time)) < elapsed
        known = np.where(forgot, rng.random(len(time)) < share, self.state[source])
        state = known[np.maximum.accumulate(np.where(forgot | first, np.arange(len(time)), 0))]
        last = np.roll(first, -1)
        self.time[source[last]], self.state[source[last]] = time[last], state[last]
        return state[np.argsort(order)]


def modulated(
    count: int,
    gap: float,
    demand: Floats,
    bursts: Bursts | None,
    daily: Daily | None,
    rng: np.random.Generator,
) -> tuple[Floats, Ints]:
    """The times and sources of arrivals a mean `gap` apart. Sources have their share of `demand`."""
    peak = (bursts.factor if bursts else 1) * (1 + daily.amplitude if daily else 1)
    chains = bursts and _Chains(bursts, np.full(len(demand), -np.inf), np.zeros(len(demand), bool))
    times: list[Floats] = []
    sources, now, missing = [], 0.0, count
    while missing > 0:
        if max(count * peak, len(times) * _BATCH) > _CANDIDATES:
            raise ValueError("arrivals are too rare beside their peak rate; make bursts milder or shorter")
        time = now + np.cumsum(rng.exponential(gap / peak, _BATCH))
        source, level = rng.choice(len(demand), _BATCH, p=demand), np.ones(_BATCH)
        if bursts and chains:
            level *= np.where(chains.look(source, time, rng), bursts.factor, bursts.calm)
        if daily:
            level *= 1 - daily.amplitude * np.cos(2 * np.pi * time / (daily.period or count * gap))
        kept = rng.random(_BATCH) * peak < level
        times.append(time[kept])
        sources.append(source[kept])
        now, missing = time[-1], missing - int(kept.sum())
    return np.concatenate(times)[:count], np.concatenate(sources)[:count]
