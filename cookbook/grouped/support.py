"""The sets of values that a hyperparameter, a group's effect or its outcome can take."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit


@dataclass(frozen=True)
class Support:
    """The values from `low` to `high`, with a link function that maps them to the real line.

    Attributes
    ----------
    link_variance
        From a quantity's mean and variance to a rough variance of its link.
    link_limits
        How far along the real line floating point can follow.
    step
        The gap between neighbouring values: 1 for counts, and 0 for a continuous quantity.
    """

    low: float
    high: float
    link: Callable[[Any], Any]
    inverse_link: Callable[[Any], Any]
    link_variance: Callable[[Any, Any], Any]
    link_limits: tuple[float, float]
    step: int = 0

    @property
    def nonnegative(self) -> bool:
        """Whether ratios and logarithmic axes make sense."""
        return self.low == 0

    def round_down(self, x: Any) -> Any:
        return np.floor(x) if self.step else x

    def round_up(self, x: Any) -> Any:
        return np.maximum(np.ceil(x), 0) + 0.0 if self.step else x  # never -0.0

    def mid_cdf(self, cdf: np.ndarray, log_probability: np.ndarray) -> np.ndarray:
        """P(X < x) + P(X = x) / 2, from P(X <= x) and the log probability of x."""
        tie = np.exp(log_probability) if self.step else 0
        return np.maximum(cdf, tie) - tie / 2


def _log_variance(mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    return np.log1p(variance / mean / mean)


def _logit_variance(mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    return _log_variance(mean * np.maximum(1 - mean, 1e-16), variance)


REAL = Support(-np.inf, np.inf, np.positive, np.positive, lambda _, v: v, (-np.inf, np.inf))
POSITIVE = Support(0, np.inf, np.log, np.exp, _log_variance, (-700, 700))
PROPORTION = Support(0, 1, logit, expit, _logit_variance, (-700, 40))
# The link is log(count + 2), because a count's CDF, made continuous, starts to rise at -1.
COUNT = Support(
    low=0,
    high=np.inf,
    link=lambda count: np.log(count + 2),
    inverse_link=lambda x: np.exp(x) - 2,
    link_variance=lambda mean, variance: _log_variance(mean + 2, variance + 1),
    link_limits=(0, 300),
    step=1,
)
