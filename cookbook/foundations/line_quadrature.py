"""The line's prior and posterior by quadrature.

Given the slope and the precision tau, the line's level is normal under either form of prior, and
integrates out exactly. That leaves a grid in two dimensions, refined where the mass is, so a far
root, a slope near zero and a second mode need no special care.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import optimize, special

from cookbook.errors import InputError
from cookbook.foundations.line import FullPrior, Sums, check_magnitude
from cookbook.grouped.arrays import QUANTILES


class Line:
    """A distribution over lines and their scatter: the posterior, or by `prior()` the prior."""

    def __init__(self, constants: FullPrior, sums: Sums) -> None:
        self.constants, self.sums = constants, sums
        self.edges = self._first_edges()
        for _ in range(60):
            self._evaluate()
            slope, log_tau = self.edges
            finer = [
                _refine(slope, self.weights.sum(1), 2e-6),
                _refine(log_tau, self.weights.sum(0)),
            ]
            if sum(map(len, finer)) == sum(map(len, self.edges)):
                return
            self.edges = finer
        raise InputError("with these data and priors the posterior is too sharp to integrate")

    def prior(self) -> "Line":
        """The distribution of the parameters before any data."""
        return Line(self.constants, replace(self.sums, n=0, sxx=0, rss=0))

    def summary(self) -> pd.DataFrame:
        """Mean, sd, median and 95% limits of each parameter; NaN for a moment that is infinite."""
        root = self._mixture(lambda level: self.sums.x_mean - level / self.slope)
        if not self.constants.root:  # a ratio whose denominator can be zero
            root |= {"mean": np.nan, "sd": np.nan}
        rows = {
            "beta0": self._mixture(self._height(0)),
            "beta1": self._margin(0, lambda slope: slope),
            "root": root,
            "sigma": self._margin(1, lambda log_tau: np.exp(-log_tau / 2)) | self._infinite(),
        }
        return pd.DataFrame.from_dict(rows, orient="index")

    def predict(self, x: ArrayLike, *, noise: bool = True) -> pd.DataFrame:
        """Summarise a future y at each x or, without `noise`, the line's own height there."""
        at = pd.Index(np.atleast_1d(x), dtype=float, name="x")
        check_magnitude("x", at)
        rows = [self._mixture(self._height(value), noise / self.tau) for value in at]
        return pd.DataFrame(rows, index=at).assign(**self._infinite() if noise else {})

    def sample(self, size: int, random_seed: Any = None) -> pd.DataFrame:
        """Independent draws of `beta0`, `beta1`, `root`, `sigma` and `level`."""
        rng = np.random.default_rng(random_seed)
        cells = rng.choice(self.weights.size, size, p=self.weights.ravel())
        index = np.unravel_index(cells, self.weights.shape)
        slope, log_tau = (
            rng.uniform(e[i], e[i + 1]) for e, i in zip(self.edges, index, strict=True)
        )
        level = rng.normal(*self._given(slope, np.exp(log_tau))[1:])
        x = self.sums.x_mean
        draws = {"beta0": level - slope * x, "beta1": slope, "root": x - level / slope}
        return pd.DataFrame(draws | {"sigma": np.exp(-log_tau / 2), "level": level})

    def _given(self, slope: np.ndarray, tau: np.ndarray) -> tuple[np.ndarray, ...]:
        """The log density of (slope, log tau), and the mean and sd of the level given them."""
        c, s = self.constants, self.sums
        mean, sd = c.level_given(slope, s.x_mean)
        kept = 1 / (1 + s.n * tau * sd**2)  # the prior's share in the level
        squares = s.rss + s.sxx * (slope - s.slope) ** 2 + s.n * kept * (s.y_mean - mean) ** 2
        log = (c.shape + s.n / 2) * np.log(tau) - tau * (c.rate + squares / 2) + np.log(kept) / 2
        log -= ((slope - c.slope[0]) / c.slope[1]) ** 2 / 2
        return log, s.y_mean + kept * (mean - s.y_mean), sd * np.sqrt(kept)

    def _first_edges(self) -> list[np.ndarray]:
        """The first grid. It is finest at the slopes that the prior, data or root favour."""
        c, s = self.constants, self.sums
        tau = (c.shape + s.n / 2) / (c.rate + s.rss / 2)
        width = 1 / np.sqrt(c.slope[1] ** -2 + tau * s.sxx)
        anchors = [(c.slope[0], c.slope[1]), (0, width / 100), (s.slope, width)]
        if c.root and s.n:
            # Slopes this small leave the root to its prior: little mass, but much of its variance.
            anchors.append((0, 0.1 / (np.sqrt(s.n * tau) * c.root[1])))
            if s.x_mean != c.root[0]:
                anchors.append((s.y_mean / (s.x_mean - c.root[0]), width))
        reach = np.ptp([centre for centre, _ in anchors]) + 10 * c.slope[1]
        slope = np.unique(np.concatenate([_spread(*anchor, reach) for anchor in anchors]))
        log_tau = np.union1d(_spread(0, (c.shape + s.n / 2) ** -0.5, 300), np.arange(-30, 6))
        # Anchors that nearly coincide would leave cells too thin to hold a midpoint.
        slope = slope[np.diff(slope, prepend=-np.inf) > 1e-15 * np.abs(slope)]
        return [slope, np.unique(np.log(tau) + log_tau[log_tau < 10])]

    def _evaluate(self) -> None:
        slope, log_tau = self.edges
        self.slope, self.tau = _middles(slope)[:, None], np.exp(_middles(log_tau))
        log, self.level_mean, self.level_sd = self._given(self.slope, self.tau)
        self.weights = special.softmax(log + np.log(np.outer(np.diff(slope), np.diff(log_tau))))

    def _height(self, x: float) -> Callable[[np.ndarray], np.ndarray]:
        return lambda level: level + self.slope * (x - self.sums.x_mean)

    def _infinite(self) -> dict[str, float]:
        """NaN for each moment that is infinite for sigma, and so for a future y."""
        freedom = 2 * self.constants.shape + self.sums.n
        return {name: np.nan for name, order in [("mean", 1), ("sd", 2)] if freedom <= order}

    def _margin(self, axis: int, transform: Callable[[Any], Any]) -> dict[str, float]:
        edges, weights = self.edges[axis], self.weights.sum(1 - axis)
        # On the normal-score scale the cdf is nearly straight between edges.
        scores = special.ndtri(np.clip(np.cumsum(weights), 1e-15, 1 - 1e-15))
        limits = transform(np.interp(special.ndtri([*QUANTILES.values()]), scores, edges[1:]))
        quantiles = dict(zip(QUANTILES, sorted(limits), strict=True))
        return _moments(weights, transform(_middles(edges)), 0) | quantiles

    def _mixture(self, linear: Callable[[Any], Any], noise: Any = 0) -> dict[str, float]:
        """Summarise a quantity that is linear in the level, and so normal in each cell."""
        means = linear(self.level_mean)
        variances = (linear(self.level_mean + self.level_sd) - means) ** 2 + noise
        # Add the variance of the slope within each cell, or the cdf would rise in steps.
        stair = np.gradient(means, self.slope[:, 0], axis=0) * np.diff(self.edges[0])[:, None]
        keep = self.weights > 1e-11
        w, m, s = self.weights[keep], means[keep], np.sqrt(variances + stair**2 / 6)[keep]
        s = np.maximum(s, 1e-16 * np.abs(m) + 1e-100)  # a very sharp prior's sd can round to zero

        def quantile(p: float) -> float:
            # On a sinh scale about a first guess, the search is quick whatever the tails.
            guesses = m + s * special.ndtri(p)
            centre = np.quantile(guesses, p, weights=w, method="inverted_cdf")
            scale = np.quantile(s, 0.5, weights=w, method="inverted_cdf")

            def miss(u: float) -> float:
                return w @ special.ndtr((centre - m + scale * np.sinh(u)) / s) - p

            low, high = np.arcsinh((np.array([guesses.min(), guesses.max()]) - centre) / scale)
            return centre + scale * np.sinh(optimize.brentq(miss, low - 1, high + 1, xtol=1e-5))

        quantiles = {name: quantile(p) for name, p in QUANTILES.items()}
        return _moments(self.weights, means, variances) | quantiles


def _moments(weights: np.ndarray, means: np.ndarray, variances: Any) -> dict[str, float]:
    mean = np.average(means, weights=weights)
    variance = np.average(variances + (means - mean) ** 2, weights=weights)
    return {"mean": mean, "sd": np.sqrt(variance)}


def _middles(edges: np.ndarray) -> np.ndarray:
    return (edges[:-1] + edges[1:]) / 2


def _spread(centre: float, width: float, reach: float) -> np.ndarray:
    steps = np.ceil(np.arcsinh(reach / width) / 0.3)
    return centre + width * np.sinh(0.3 * np.arange(-steps, steps + 1))


def _refine(edges: np.ndarray, mass: np.ndarray, tolerance: float = 1e-4) -> np.ndarray:
    """Halve each cell that has much mass, or some mass and a steeply changing density."""
    width = np.diff(edges)
    log = np.pad(np.log(np.maximum(mass, 1e-300)) - np.log(width), 1, mode="edge")
    before, here, after = log[:-2], log[1:-1], log[2:]
    highest = np.maximum(here, np.maximum(before, after))
    steepness = np.maximum(np.abs(here - before), np.abs(here - after))
    at_stake = np.exp(highest) * width
    split = (at_stake * np.minimum(steepness, 10) ** 2 > tolerance) | (mass > 2 * tolerance**0.5)
    # A narrow mode between two cells shows only as a sharp local maximum, however low.
    peaks = np.flatnonzero((here == highest) & (mass > 1e-300))
    for peak in peaks[np.argsort(-here[peaks])[:3]]:
        split[max(peak - 1, 0) : peak + 2] |= steepness[peak] > 1
    return np.union1d(edges, _middles(edges)[split & (width > 1e-14 * np.abs(edges[1:]))])
