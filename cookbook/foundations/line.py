"""The straight line y ~ Normal(beta0 + beta1 x, sigma^2): its data and its priors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cookbook.errors import InputError

WEAK_SDS = 10  # a weak prior's sd, in units of the data's own
WEAK_OBSERVATIONS = 0.2  # what the weak prior on sigma is worth
LARGEST = 1e30  # and 1e-30 the smallest spread, so that no product on the grid overflows


@dataclass(frozen=True)
class Priors:
    """What a client can say about a line. Whatever is left out gets a weak prior.

    Parameters
    ----------
    slope : (mean, sd)
        beta1 is normal.
    root : (mean, sd)
        -beta0 / beta1, the x at which the mean of y is zero, is normal and independent of beta1.
    sigma : (guess, observations)
        1 / sigma^2 ~ Gamma(observations / 2, rate = observations guess^2 / 2).
    """

    slope: tuple[float, float] | None = None
    root: tuple[float, float] | None = None
    sigma: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        for name, pair in [("slope", self.slope), ("root", self.root)]:
            if pair is not None and not (_two_numbers(pair) and pair[1] > 1e-12 * abs(pair[0])):
                raise InputError(
                    f"the {name}'s prior needs a mean and a positive sd that is more than its "
                    f"rounding error, not {pair}"
                )
        if self.sigma is not None and not (
            _two_numbers(self.sigma) and self.sigma[0] > 0 and self.sigma[1] >= WEAK_OBSERVATIONS
        ):
            raise InputError(
                "sigma's prior needs a positive guess and the number of observations that it is "
                f"worth, at least {WEAK_OBSERVATIONS}, not {self.sigma}"
            )
        for pair in filter(None, (self.slope, self.root, self.sigma)):
            check_magnitude("a prior", pair, spread=pair[0 if pair is self.sigma else 1])


def check_magnitude(name: str, values: ArrayLike, spread: float = 1) -> None:
    """Refuse numbers too large, or a spread too small, to compute with."""
    if not (np.all(np.abs(values) <= LARGEST) and spread >= 1 / LARGEST):
        raise InputError(
            f"the numbers in {name} must be within {LARGEST:g} of zero, and any spread at least "
            f"{1 / LARGEST:g}; change the units"
        )


def _two_numbers(pair: ArrayLike) -> bool:
    return np.shape(pair) == (2,) and bool(np.isfinite(pair).all())


@dataclass(frozen=True)
class Sums:
    """The sufficient statistics. If `level` is the line's height at the mean of x, then

    sum (y - line)^2 = rss + sxx (beta1 - slope)^2 + n (level - y_mean)^2.
    """

    n: int = 0
    x_mean: float = 0
    y_mean: float = 0
    sxx: float = 0
    slope: float = 0
    rss: float = 0

    @classmethod
    def of(cls, x: ArrayLike, y: ArrayLike) -> "Sums":
        """The statistics of these points, from their least-squares line."""
        x, y = np.asarray(x, float), np.asarray(y, float)
        if len(x) < 3:
            raise InputError(f"a line and its scatter need at least 3 points, not {len(x)}")
        if np.ptp(x) == 0:
            raise InputError(f"x is {x[0]:g} in every row, so the data say nothing about a slope")
        if np.ptp(y) == 0:
            raise InputError(f"y is {y[0]:g} in every row, so there is nothing to explain")
        check_magnitude("x and y", [x, y], spread=min(np.ptp(x), np.ptp(y)))
        dx, dy = x - x.mean(), y - y.mean()
        slope = dx @ dy / (dx @ dx)
        return cls(len(x), x.mean(), y.mean(), dx @ dx, slope, np.sum((dy - slope * dx) ** 2))

    @property
    def y_sd(self) -> float:
        return np.sqrt((self.rss + self.sxx * self.slope**2) / (self.n - 1))

    @property
    def scattered(self) -> bool:
        """Whether the residuals are more than rounding error."""
        size = 100 * self.y_sd + abs(self.y_mean) + abs(self.slope * self.x_mean)
        return np.sqrt(self.rss / self.n) > 1e-14 * size


@dataclass(frozen=True)
class FullPrior:
    """`Priors` with nothing left out. Exactly one of `root` and `level` is given, as (mean, sd)."""

    slope: tuple[float, float]
    root: tuple[float, float] | None
    level: tuple[float, float] | None
    shape: float
    rate: float

    @classmethod
    def of(cls, priors: Priors, sums: Sums) -> "FullPrior":
        """Fill in what was not stated, on the data's own scales.

        Moving the origin of y moves the root, so a weak prior is put on the level instead. Sigma's
        scale is the residual sd, as the sd of y would swamp the residuals of a close fit.
        """
        x_sd, scatter = np.sqrt(sums.sxx / (sums.n - 1)), np.sqrt(sums.rss / (sums.n - 2))
        if priors.sigma is None and not sums.scattered:
            raise InputError(
                "the points lie exactly on a line, so they give sigma no scale; state its "
                "prior, as with --sigma"
            )
        guess, observations = priors.sigma or (scatter, WEAK_OBSERVATIONS)
        return cls(
            slope=priors.slope or (0, WEAK_SDS * sums.y_sd / x_sd),
            root=priors.root,
            level=None if priors.root else (sums.y_mean, WEAK_SDS * sums.y_sd),
            shape=observations / 2,
            rate=observations * guess**2 / 2,
        )

    def level_given(self, slope: np.ndarray, x: float) -> tuple[np.ndarray, np.ndarray]:
        """The prior mean and sd of the line's height at the mean of x, given its slope."""
        if self.root:
            return slope * (x - self.root[0]), np.abs(slope) * self.root[1]
        assert self.level
        return np.full_like(slope, self.level[0]), np.full_like(slope, self.level[1])
