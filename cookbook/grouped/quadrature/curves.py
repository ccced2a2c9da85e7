"""Log densities on the real line, evaluated at a few knots and interpolated between them.

Many curves are fitted at once, so that a costly density is called a few times on long arrays.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cookbook.errors import InputError

# The first knots' distances from a guess: close together nearby, and far out for the tails.
_STEPS = np.array([1, 2.5, 4.5, 7, 10, 14, 20, 35, 70, 150, 300])
DEPTH = 25.0  # Where a log density is this far below its maximum, it is ignored.
TOLERANCE = 1e-3  # The error allowed to a cubic near the maximum. The quintic used is closer.
ZERO = -1e200  # Stands for log(0), and can be interpolated.


@dataclass(frozen=True)
class Curves:
    """Knots ``(x, y)`` of several log densities, sorted by ``curve`` and then by ``x``.

    ``powers`` and ``rounding`` are as in `fit_curves`.
    """

    curve: np.ndarray
    x: np.ndarray
    y: np.ndarray
    powers: tuple[int, ...] = (0,)
    rounding: float = 0

    def points(self, panels: int = 6) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The points of a fine integration rule: their curve, position, log density and width."""
        left, gap = self._intervals()
        left = left[gap < DEPTH]
        # Two Gauss-Legendre points in each panel of each interval.
        share = (np.arange(panels)[:, None] + 0.5 + np.array([-1, 1]) / 12**0.5) / panels
        width = self.x[left + 1] - self.x[left]
        x = self.x[left] + share.reshape(-1, 1) * width
        # Cap the interpolation, or rounding error could make a peak where the density is tiny.
        y = np.minimum(self._interpolate(left, x, 6), self._higher(left) + 2)
        n = len(x)
        return self.curve[left].repeat(n), x.T.ravel(), y.T.ravel(), (width / n).repeat(n)

    def log_integrals(self) -> np.ndarray:
        """The log of the area under each density."""
        curve, _, y, width = self.points()
        top = highest(curve, y)
        return top + np.log(np.bincount(curve, np.exp(y - top[curve]) * width))

    def tail_slope(self) -> float:
        """The limiting slope of a single log density, far to the right."""
        far = self.x >= self.x[-1] - 80.5
        x, y = self.x[far], self.y[far]
        return -np.inf if y[-1] <= ZERO / 2 else (y[-1] - y[0]) / (x[-1] - x[0])

    def new_knots(self) -> tuple[np.ndarray, np.ndarray]:
        """The curve and position of new knots, where interpolation is not yet accurate."""
        left, gap = self._intervals()
        rising = np.diff(self.y) > 0
        summit = np.r_[False, rising[:-1] & ~rising[1:], False]
        # Refine around every local maximum, even a low one: a narrow peak may lie beside it.
        live = (gap < DEPTH) | summit[left] | summit[left + 1]
        left, gap = left[live], gap[live]
        width = self.x[left + 1] - self.x[left]
        line, cubic, quintic = (
            self._interpolate(left, self.x[left] + width / 2, knots) for knots in (2, 4, 6)
        )
        slack = np.maximum(gap - DEPTH, 0) * 0.1 + 1e-13 * abs(self._higher(left)) + self.rounding
        allowed = np.minimum(TOLERANCE * np.exp(np.minimum(gap, DEPTH) / 4), 0.5)
        excess = np.maximum(
            abs(quintic - cubic) / (allowed + slack), abs(quintic - line) / (1 + gap / 4 + slack)
        )
        parts = np.select([width < 1e-9, excess > 16, excess > 1], [1, 3, 2], 1)
        interval, k = np.nonzero(np.arange(1, 3) < parts[:, None])
        start = left[interval]
        return self.curve[start], self.x[start] + (k + 1) * (width / parts)[interval]

    def _intervals(self) -> tuple[np.ndarray, np.ndarray]:
        """Each interval's left knot, and how far it lies below the maximum of any integrand."""
        tilted = [self.y + power * self.x for power in self.powers]
        gap = np.min([highest(self.curve, y)[self.curve] - y for y in tilted], axis=0)
        left = np.flatnonzero(np.diff(self.curve) == 0)
        return left, np.minimum(gap[left], gap[left + 1])

    def _higher(self, left: np.ndarray) -> np.ndarray:
        return np.maximum(self.y[left], self.y[left + 1])

    def _interpolate(self, left: np.ndarray, at: np.ndarray, knots: int) -> np.ndarray:
        """Newton's polynomial through the ``knots`` nearest to each interval."""
        start = np.searchsorted(self.curve, self.curve[left])
        stop = np.searchsorted(self.curve, self.curve[left], side="right")
        window = np.clip(left + 1 - knots // 2, start, stop - knots) + np.arange(knots)[:, None]
        x, coefficient = self.x[window], self.y[window]
        for k in range(1, knots):
            coefficient[k:] = (coefficient[k:] - coefficient[k - 1 : -1]) / (x[k:] - x[:-k])
        value = coefficient[-1]
        for k in reversed(range(knots - 1)):
            value = coefficient[k] + (at - x[k]) * value
        return value


def highest(curve: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The largest ``y`` on each curve."""
    return np.maximum.reduceat(y, np.flatnonzero(np.diff(curve, prepend=-1)))


def fit_curves(
    log_density: Callable[[np.ndarray, np.ndarray], np.ndarray],
    guesses: np.ndarray,
    reach: float = 300,
    powers: tuple[int, ...] = (0,),
    rounding: float = 0,
) -> Curves:
    """Add knots to each curve until it can be interpolated wherever it matters.

    Parameters
    ----------
    log_density
        Takes equally long arrays of curve numbers and positions.
    guesses
        For each curve, a position to start from. A poor guess costs only time.
    reach
        How far to look on either side.
    powers
        The ``k`` for which ``exp(k x)`` will be averaged, which makes a far tail matter.
    rounding
        The log density's own error, which more knots cannot reduce.
    """
    steps = _STEPS[reach >= _STEPS]
    steps = np.r_[-steps[::-1], 0, steps]
    new_curve = np.arange(len(guesses)).repeat(len(steps))
    new_x = (guesses[:, None] + steps).ravel()
    curves = Curves(np.empty(0, int), np.empty(0), np.empty(0))
    while len(new_x):
        with np.errstate(all="ignore"):
            new_y = log_density(new_curve, new_x)
        new_y = np.where(np.isfinite(new_y), np.maximum(new_y, ZERO), ZERO)
        curve, x, y = np.r_[curves.curve, new_curve], np.r_[curves.x, new_x], np.r_[curves.y, new_y]
        if len(x) > 2000 * len(guesses):
            raise InputError("with these data and priors the posterior is too rough to integrate")
        order = np.lexsort((x, curve))
        curves = Curves(curve[order], x[order], y[order], powers, rounding)
        new_curve, new_x = curves.new_knots()
    return curves
