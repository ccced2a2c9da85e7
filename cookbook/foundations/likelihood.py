"""The binomial likelihood on several scales. Areas under it depend on the scale."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from cookbook.errors import InputError
from cookbook.foundations.beta import Beta
from cookbook.foundations.beta_integrals import log_binomial
from cookbook.foundations.distribution import ImproperError, Prior
from cookbook.foundations.validation import check_counts


@dataclass(frozen=True)
class Scale:
    """A reparametrisation eta of theta, with |d eta / d theta| = theta^(a-1) (1-theta)^(b-1).

    `flat` is (a, b). A flat prior on eta is the prior Beta(a, b) on theta.
    """

    name: str
    to_theta: Callable[[np.ndarray], np.ndarray]
    flat: tuple[int, int]

    def density(self, distribution: Prior, values: ArrayLike) -> np.ndarray:
        """The density of eta when theta has this distribution, by the change of variables."""
        theta, (a, b) = self.to_theta(np.asarray(values, float)), self.flat
        return distribution.density(theta) * theta ** (1 - a) * (1 - theta) ** (1 - b)


THETA = Scale("theta", np.asarray, (1, 1))
RECIPROCAL = Scale("1/theta", np.reciprocal, (-1, 1))
LOG = Scale("log theta", np.exp, (0, 1))
LOG_ODDS = Scale("log-odds", special.expit, (0, 0))


@dataclass(frozen=True)
class Likelihood:
    """L(theta) = C(n, y) theta^y (1 - theta)^(n - y), for y events in n trials."""

    events: int
    trials: int

    def __post_init__(self) -> None:
        check_counts(self.events, self.trials)

    def __call__(self, theta: ArrayLike) -> np.ndarray:
        return np.exp(self.log(theta))

    def log(self, theta: ArrayLike) -> np.ndarray:
        """log L(theta)."""
        if not np.all(np.greater_equal(theta, 0) & np.less_equal(theta, 1)):
            raise InputError("the likelihood is defined for theta between 0 and 1")
        return log_binomial(self.events, self.trials, theta)

    @property
    def maximum(self) -> float:
        """The value of theta that makes the data most probable, y / n."""
        if not self.trials:
            raise InputError("with no trials the likelihood is flat, and has no one maximum")
        return self.events / self.trials

    def ratio(self, theta: float, other: float) -> float:
        """How many times more probable the data are under `theta` than under `other`."""
        with np.errstate(over="ignore"):
            return float(np.exp(self.log(theta) - self.log(other)))

    def standardised(self, values: ArrayLike, scale: Scale = THETA) -> np.ndarray:
        """The likelihood at `values` on `scale`, divided by its area on that scale."""
        return scale.density(self._as_distribution(scale), values)

    def area(self, lower: float, upper: float, scale: Scale = THETA) -> float:
        """The share of the area, drawn on `scale`, that belongs to lower < theta < upper."""
        distribution = self._as_distribution(scale)
        return distribution.cdf(upper) - distribution.cdf(lower)

    def _as_distribution(self, scale: Scale) -> Beta:
        # Taking areas on a scale is the same as adopting a prior that is flat on it.
        a, b = scale.flat[0] + self.events, scale.flat[1] + self.trials - self.events
        if min(a, b) <= 0:
            raise ImproperError(
                f"for {self.events:,} events in {self.trials:,} trials the likelihood has infinite "
                f"area in {scale.name}, so it cannot be standardised"
            )
        return Beta(a, b)
