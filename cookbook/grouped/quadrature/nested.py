"""The posterior of two hyperparameters, by nested adaptive quadrature."""

from abc import abstractmethod
from functools import cache
from typing import ClassVar, Self

import numpy as np
from scipy.special import logsumexp

from cookbook.grouped.arrays import QUANTILES
from cookbook.grouped.family import Family
from cookbook.grouped.populations import Params, Populations
from cookbook.grouped.posterior import COARSE, FINE, Posterior
from cookbook.grouped.quadrature.curves import Curves, fit_curves
from cookbook.grouped.quadrature.hyperprior import Hyperprior
from cookbook.grouped.quadrature.rules import gauss_rule


class Quadrature(Posterior):
    """The joint posterior of (u, v), with the group effects integrated out.

    u and v are two hyperparameters on their link scales, and u sets the spread between groups.
    The inner integral is adapted afresh at each point of the outer one, so funnels, curved ridges
    and second modes need no special care. A family's subclass gives the density.
    """

    axes: ClassVar[tuple[str, str]]  # The hyperparameters behind u and v.

    def __init__(self, family: Family, prior: Hyperprior) -> None:
        self.family, self.prior = family, prior
        self.marginal, self._grid = cache(self._marginal), cache(self._new_grid)

    @abstractmethod
    def log_density(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """The log posterior density of (u, v), up to a constant."""

    @abstractmethod
    def guess(self) -> tuple[float, float]:
        """A rough point (u, v) on the scale of the data, from which to search for the mode."""

    @abstractmethod
    def at(self, u: np.ndarray, v: np.ndarray) -> Params:
        """The populations at the points (u, v)."""

    def rounding(self) -> float:
        """A bound on the rounding error of `log_density`, in which large terms cancel."""
        return 2e-14 * self.family.size.sum()

    def without(self, positions: np.ndarray) -> Self:
        """The posterior given all the other groups, under the same prior."""
        return type(self)(self.family.without(positions), self.prior)

    def populations(self, detail: float = FINE, overlapping: bool = False) -> Populations:
        return self._grid(detail, overlapping)

    def populations_for_effects(self) -> Populations:
        x, log_density, width = self._points(0)
        mass = np.exp(log_density) * width
        sharp = mass @ (x - mass @ x) ** 2 < 0.05**2
        return self.populations(COARSE) if sharp else super().populations_for_effects()

    def hyperparameter(self, name: str) -> np.ndarray:
        axis, support = self.axes.index(name), self.family.hyper[name]
        x, log_density, width = self._points(axis)
        log_mass = log_density + np.log(width)
        mass, values = np.exp(log_mass - logsumexp(log_mass)), support.inverse_link(x)
        panel_ends = (x[::2] + x[1::2]) / 2 + width[::2]
        quantiles = np.interp([*QUANTILES.values()], np.cumsum(mass)[1::2], panel_ends)
        mean = mass @ values
        moments = np.array([mean, np.sqrt(mass @ (values - mean) ** 2)])
        if support.high == np.inf:
            moments[[not self.tail_allows(axis, order) for order in (1, 2)]] = np.nan
        return np.r_[moments, support.inverse_link(quantiles)]

    def density(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Points across the middle 99.8% of a hyperparameter's link, and the density at each."""
        points, log_density, width = self._points(self.axes.index(name))
        low, high = np.interp([0.001, 0.999], np.cumsum(np.exp(log_density) * width), points)
        x = np.linspace(low, high, 400)
        return x, np.exp(np.interp(x, points, log_density))

    def tail_allows(self, axis: int, order: float) -> bool:
        """Whether exp(order x) has a finite mean for x on this axis, by a margin of 0.1."""
        return self.marginal(axis).tail_slope() + order < -0.1

    def _marginal(self, axis: int) -> Curves:
        """The marginal log density of u (axis 0) or v (axis 1), up to a constant."""
        return fit_curves(
            lambda _, at: self._lines(axis, at).log_integrals(),
            np.array([self.guess()[axis]]),
            reach=150,
            powers=(0, 1, 2),
            rounding=self.rounding(),
        )

    def _lines(self, axis: int, at: np.ndarray) -> Curves:
        """For each of these positions on `axis`, the log density along the other axis."""

        def log_density(line: np.ndarray, x: np.ndarray) -> np.ndarray:
            return self.log_density(x, at[line]) if axis else self.log_density(at[line], x)

        guesses = np.full(len(at), self.guess()[1 - axis])
        return fit_curves(log_density, guesses, rounding=self.rounding())

    def _points(self, axis: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Close positions on an axis, with the marginal's log density and the width at each."""
        curves = self.marginal(axis)
        _, x, log_density, width = curves.points(panels=256)
        return x, log_density - curves.log_integrals(), width

    def _new_grid(self, bins: float, overlapping: bool) -> Populations:
        """Nodes in rows of equal u, each row placed on its own conditional density of v."""
        _, u, row_weights = gauss_rule(self.marginal(0), bins, bins / 10)
        u, row_weights = u[row_weights > 1e-14], row_weights[row_weights > 1e-14]
        lines = self._lines(0, u)
        share = row_weights / row_weights.max()  # A row with little weight needs fewer nodes.
        crowding = share**0.4 * self._crowding(u, lines) if overlapping else 0
        row_bins = bins * np.maximum(share**0.125, crowding)
        row, v, weights = gauss_rule(lines, row_bins, row_bins / 10)
        weights *= row_weights[row]
        keep = weights > 1e-14
        return Populations(self.at(u[row][keep], v[keep]), weights[keep] / weights[keep].sum())

    def _crowding(self, u: np.ndarray, lines: Curves) -> np.ndarray:
        """How many times more nodes each row needs for its populations to overlap.

        When groups are alike, a population is narrower than the uncertainty of its mean, and a
        mixture over too few of them has a CDF like a staircase.
        """
        row, v, _ = gauss_rule(lines, 1, 0)
        means, variances = self.family.distribution(self.at(u[row], v)).stats()
        apart = abs(means[::2, 0] - means[1::2, 0])
        return np.minimum(apart / np.sqrt(variances[::2, 0] + variances[1::2, 0]) * 1.5, 12)
