"""The interface that every prior for a proportion shares, and its predictive distribution."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cookbook.errors import InputError
from cookbook.foundations.validation import check_counts, check_probability
from cookbook.grouped.arrays import QUANTILES

ROUNDING = 1e-12  # so that five weights of 0.1 reach the median


class ImproperError(InputError):
    """A distribution that does not integrate to 1 was asked for a probability."""


class Distribution(ABC):
    """A univariate distribution with a mean, an sd and quantiles."""

    @property
    @abstractmethod
    def mean(self) -> float: ...

    @property
    @abstractmethod
    def sd(self) -> float: ...

    @abstractmethod
    def quantile(self, p: float) -> float:
        """The smallest value at or below which lies probability `p`."""

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The equal-tailed interval."""
        check_probability("the level", level, strict=True)
        return self.quantile((1 - level) / 2), self.quantile((1 + level) / 2)

    def summary(self) -> dict[str, float]:
        """Mean, sd, median and the limits of the 95% equal-tailed interval."""
        limits = {name: self.quantile(p) for name, p in QUANTILES.items()}
        return {"mean": self.mean, "sd": self.sd, **limits}


class Prior(Distribution):
    """A distribution for a proportion theta. A posterior is one too, ready for more data."""

    @property
    def proper(self) -> bool:
        """Whether it integrates to 1."""
        return True

    @property
    def atoms(self) -> dict[float, float]:
        """The point masses: each value that has a probability of its own, with that probability."""
        return {}

    def table(self) -> pd.DataFrame:
        """The `summary` as the row ``theta``, in the form of a recipe's `exact`."""
        return pd.DataFrame([self.summary()], index=["theta"])

    def update(self, events: int, trials: int) -> "Prior":
        """The posterior, proportional to prior x theta^events (1 - theta)^(trials - events)."""
        check_counts(events, trials)
        return self._update(events, trials)

    def predict(self, trials: int) -> "Predictive":
        """The distribution of the number of events in `trials` future trials."""
        check_counts(0, trials)
        return Predictive(self, int(trials))

    def log_evidence(self, events: int, trials: int) -> float:
        """The log marginal likelihood: the probability of the data under this prior."""
        check_counts(events, trials)
        return float(self._log_predictive(np.asarray(events), trials))

    def quantile(self, p: float) -> float:
        check_probability("a quantile's probability", p, strict=True)

        # Doubles sort like their bit patterns, so this search lands exactly on a point mass.
        def value(bits: int) -> float:
            return float(np.int64(bits).view(float))

        every = range(np.float64(1).view(np.int64))
        return value(bisect_left(every, p * (1 - ROUNDING), key=lambda i: self.cdf(value(i))))

    @abstractmethod
    def cdf(self, value: float) -> float:
        """P(theta <= value)."""

    @abstractmethod
    def density(self, theta: ArrayLike) -> np.ndarray:
        """The density of the continuous part, without the point masses."""

    @abstractmethod
    def sample(self, size: int, random_seed: Any = None) -> np.ndarray:
        """Independent draws of theta."""

    @abstractmethod
    def _update(self, events: int, trials: int) -> "Prior": ...

    @abstractmethod
    def _log_predictive(self, events: np.ndarray, trials: int) -> np.ndarray: ...

    @abstractmethod
    def _predictive_cdf(self, events: int, trials: int) -> float: ...


@dataclass(frozen=True)
class Predictive(Distribution):
    """Events in future trials: P(k) is the integral of Binomial(k | trials, theta) p(theta).

    Nothing is summed over the possible counts, so a billion trials cost little more than ten.
    """

    theta: Prior
    trials: int

    @property
    def mean(self) -> float:
        return self.trials * self.theta.mean

    @property
    def sd(self) -> float:
        """From the variance n m (1 - m) + n (n - 1) s^2, where theta has mean m and sd s."""
        n, m, s = self.trials, self.theta.mean, self.theta.sd
        return float(np.sqrt(n * m * (1 - m) + n * (n - 1) * s**2))

    def pmf(self, events: ArrayLike) -> np.ndarray:
        """The probability of exactly these counts."""
        counts = np.clip(np.floor(events), 0, self.trials)
        return np.exp(self.theta._log_predictive(counts, self.trials)) * (counts == events)

    def cdf(self, events: float) -> float:
        """The probability of at most this count."""
        if not 0 <= events < self.trials:
            return float(events >= 0)
        return self.theta._predictive_cdf(int(events), self.trials)

    def quantile(self, p: float) -> int:
        check_probability("a quantile's probability", p, strict=True)
        return bisect_left(range(self.trials), p * (1 - ROUNDING), key=self.cdf)

    def sample(self, size: int, random_seed: Any = None) -> np.ndarray:
        """Simulate: draw theta, then the count given theta."""
        rng = np.random.default_rng(random_seed)
        return rng.binomial(self.trials, self.theta.sample(size, rng))
