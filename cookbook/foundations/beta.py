"""The Beta prior, whole or truncated."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from cookbook.errors import InputError
from cookbook.foundations.beta_integrals import BetaQuadrature, log_beta_binomial, log_density
from cookbook.foundations.distribution import ImproperError, Prior
from cookbook.foundations.validation import check_probability

SHAPES = (1e-6, 1e12)  # the range in which the integrals are accurate


@dataclass(frozen=True)
class Beta(Prior):
    """Density proportional to theta^(a-1) (1-theta)^(b-1). The posterior is Beta(a+y, b+n-y).

    A shape of 0 makes it improper. It can then be updated, but has no moments or probabilities.
    """

    a: float
    b: float

    def __post_init__(self) -> None:
        if not all(shape == 0 or SHAPES[0] <= shape <= SHAPES[1] for shape in (self.a, self.b)):
            raise InputError(
                f"{self}: each shape must be 0, or from {SHAPES[0]:g} to {SHAPES[1]:g}"
            )

    def __str__(self) -> str:
        return f"Beta({_shape(self.a)}, {_shape(self.b)})"

    @property
    def proper(self) -> bool:
        return self.a > 0 and self.b > 0

    @property
    def sample_size(self) -> float:
        """a + b: the number of trials that the prior is worth."""
        return self.a + self.b

    @property
    def mean(self) -> float:
        a, b = self._shapes
        return a / (a + b)

    @property
    def variance(self) -> float:
        a, b = self._shapes
        return a * b / ((a + b) ** 2 * (a + b + 1))

    @property
    def sd(self) -> float:
        return self.variance**0.5

    @property
    def mode(self) -> float | None:
        """(a - 1) / (a + b - 2), or an end of [0, 1]; None if it is flat or U-shaped."""
        a, b = self._shapes
        if a > 1 and b > 1:
            return (a - 1) / (a + b - 2)
        return None if a == b or max(a, b) < 1 else float(a > b)

    def quantile(self, p: float) -> float:
        check_probability("a quantile's probability", p, strict=True)
        value = float(special.betaincinv(*self._shapes, p))
        return value if value > 1e-307 else 0.0  # SciPy reports an underflow as 2.2e-308

    def cdf(self, value: float) -> float:
        return float(special.betainc(*self._shapes, np.clip(value, 0, 1)))

    def density(self, theta: ArrayLike) -> np.ndarray:
        return stats.beta.pdf(theta, *self._shapes)

    def sample(self, size: int, random_seed: Any = None) -> np.ndarray:
        return np.random.default_rng(random_seed).beta(*self._shapes, size)

    def _update(self, events: int, trials: int) -> "Beta":
        posterior = Beta(self.a + events, self.b + (trials - events))
        if not posterior.proper:
            end, lacking = (0, "event") if posterior.a == 0 else (1, "non-event")
            raise ImproperError(
                f"the posterior {posterior} is improper: {self} has infinite mass near {end}, and "
                f"the data hold no {lacking} to remove it; use a proper prior, such as Jeffreys's"
            )
        return posterior

    def _log_predictive(self, events: np.ndarray, trials: int) -> np.ndarray:
        return log_beta_binomial(events, trials, *self._shapes)

    def _predictive_cdf(self, events: int, trials: int) -> float:
        return BetaQuadrature(*self._shapes).binomial_cdf(events, trials)

    @property
    def _shapes(self) -> tuple[float, float]:
        if not self.proper:
            raise ImproperError(
                f"{self} is improper, so until data update it, it has no moments, probabilities, "
                "predictive or marginal likelihood"
            )
        return self.a, self.b


@dataclass(frozen=True)
class Truncated(Prior):
    """Beta(a, b) truncated to [lower, upper], by default uniform. Posteriors keep those limits."""

    lower: float
    upper: float
    a: float = 1
    b: float = 1

    def __post_init__(self) -> None:
        if not 0 <= self.lower < self.upper <= 1:
            raise InputError(f"{self}: the limits must satisfy 0 <= lower < upper <= 1")
        if not Beta(self.a, self.b).proper:
            raise InputError(f"{self}: the shapes of a truncated Beta must be positive")

    def __str__(self) -> str:
        limits = f"{self.lower:.10g}, {self.upper:.10g}"
        if self.a == self.b == 1:
            return f"Uniform({limits})"
        return f"Beta({_shape(self.a)}, {_shape(self.b)}) on [{limits}]"

    @property
    def mean(self) -> float:
        return self._quadrature.mean_and_sd()[0]

    @property
    def sd(self) -> float:
        return self._quadrature.mean_and_sd()[1]

    def cdf(self, value: float) -> float:
        if not self.lower < value < self.upper:
            return float(value >= self.upper)
        steps, weights = self._quadrature.rule(special.logit(value))
        below = steps < special.logit(value) - self._quadrature.peak
        return float(np.average(below, weights=weights))

    def density(self, theta: ArrayLike) -> np.ndarray:
        theta = np.asarray(theta, float)
        t = np.clip(theta, max(self.lower, 1e-300), min(self.upper, np.nextafter(1, 0)))
        log = log_density(self.a, self.b, special.logit(t)) - np.log(t * (1 - t))
        inside = (self.lower <= theta) & (theta <= self.upper)
        return np.exp(log - self._quadrature.log_mass()) * inside

    def sample(self, size: int, random_seed: Any = None) -> np.ndarray:
        # Rejection would never finish far in a tail, so invert a fine table of the cdf.
        whole = self._quadrature
        edges = np.linspace(whole.edges[:-1], whole.edges[1:], 50)
        steps, weights = whole.rule(whole.peak + edges.ravel())
        cdf = (np.cumsum(weights) - weights / 2) / weights.sum()
        uniform = np.random.default_rng(random_seed).random(size)
        theta = special.expit(whole.peak + np.interp(uniform, cdf, steps))
        return np.clip(theta, self.lower, self.upper)

    def _update(self, events: int, trials: int) -> "Truncated":
        return Truncated(self.lower, self.upper, self.a + events, self.b + (trials - events))

    def _log_predictive(self, events: np.ndarray, trials: int) -> np.ndarray:
        after = BetaQuadrature(self.a + events, self.b + (trials - events), self.lower, self.upper)
        whole = log_beta_binomial(events, trials, self.a, self.b)
        return whole + after.log_mass() - self._quadrature.log_mass()

    def _predictive_cdf(self, events: int, trials: int) -> float:
        return self._quadrature.binomial_cdf(events, trials)

    @cached_property
    def _quadrature(self) -> BetaQuadrature:
        return BetaQuadrature(self.a, self.b, self.lower, self.upper)


def _shape(value: float) -> str:
    """A shape as short text, with no exponent when it is large: 6.5, 12.37, 600000001."""
    return f"{value:.1f}".removesuffix(".0") if 1000 <= value < 1e15 else f"{value:.4g}"


FLAT = Beta(1, 1)
JEFFREYS = Beta(0.5, 0.5)
HALDANE = Beta(0, 0)
REFERENCE: dict[str, Prior] = {"flat": FLAT, "jeffreys": JEFFREYS, "haldane": HALDANE}
