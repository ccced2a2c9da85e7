"""Jeffreys's prior, computed from the Fisher information of a sampling model."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from cookbook.errors import InputError
from cookbook.foundations.beta import Beta
from cookbook.foundations.validation import check_counts

# A sampling model: from the parameter to a SciPy distribution of counts.
SamplingModel = Callable[[Any], Any]
TAIL = 1e-14


def binomial(trials: int) -> SamplingModel:
    """Events in a fixed number of trials."""
    return lambda theta: stats.binom(trials, theta)


def negative_binomial(events: int) -> SamplingModel:
    """Non-events before a fixed number of events."""
    return lambda theta: stats.nbinom(events, theta)


def poisson(exposure: float = 1) -> SamplingModel:
    """Events in a fixed exposure, at a rate."""
    return lambda rate: stats.poisson(rate * exposure)


def fisher_information(family: SamplingModel, values: ArrayLike) -> np.ndarray:
    """I = E[(d log p(y | parameter) / d parameter)^2], summed over y at each of `values`.

    The derivative is numerical, so any family will do, on any scale: for eta = 1 / theta pass
    ``lambda eta: family(1 / eta)``.
    """

    def information(value: float) -> float:
        counts = np.arange(family(value).ppf(TAIL), family(value).isf(TAIL) + 1)
        step = 1e-6 * max(abs(value), 1e-3)
        below, above = (family(value + side).logpmf(counts) for side in (-step, step))
        return family(value).pmf(counts) @ ((above - below) / (2 * step)) ** 2

    return np.vectorize(information)(values)


def jeffreys(family: SamplingModel, values: ArrayLike) -> np.ndarray:
    """Jeffreys's density sqrt(I), up to a constant. It is the same prior on every scale."""
    return np.sqrt(fisher_information(family, values))


def jeffreys_beta(family: SamplingModel) -> Beta:
    """Recognise Jeffreys's prior for a proportion as a Beta, perhaps improper."""
    theta = np.linspace(0.1, 0.9, 9)
    powers = _exponents(family, theta, np.log1p(-theta), "Beta")
    return Beta(*(powers + 1).tolist())


def jeffreys_gamma(family: SamplingModel) -> tuple[float, float]:
    """Recognise Jeffreys's prior for a rate as a Gamma, perhaps improper: its shape and rate."""
    rate = np.linspace(0.5, 4.5, 9)
    power, decay = _exponents(family, rate, -rate, "Gamma")
    return float(power + 1), float(decay) + 0.0  # never -0.0


def rate_posterior(events: int, exposure: float) -> Any:
    """A Poisson rate under Jeffreys's prior: SciPy's Gamma(events + 1/2, rate = exposure)."""
    check_counts(events, events)
    if not 0 < exposure < np.inf:
        raise InputError(
            f"the exposure must be positive, not {exposure:g}: with none, the posterior is "
            "Jeffreys's prior itself, which is improper"
        )
    shape, rate = jeffreys_gamma(poisson())
    return stats.gamma(shape + events, scale=1 / (rate + exposure))


def _exponents(
    family: SamplingModel, values: np.ndarray, other: np.ndarray, name: str
) -> np.ndarray:
    """Solve log sqrt(I) = constant + c1 log(value) + c2 other, and insist that it fits."""
    terms = np.column_stack([np.ones_like(values), np.log(values), other])
    with np.errstate(divide="ignore", invalid="ignore"):
        target = np.log(jeffreys(family, values))
        fitted = np.linalg.pinv(terms) @ target
        if not np.allclose(terms @ fitted, target, rtol=0, atol=1e-4):
            raise InputError(f"Jeffreys's prior for this family is not a {name}")
    return fitted[1:].round(3)
