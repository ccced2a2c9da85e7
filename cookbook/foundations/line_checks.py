"""Reasons to doubt a fitted line: a prior at odds with the data, a curve, and a distant x.

The checks use least squares alone, so that the prior under test cannot sway them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from cookbook.foundations.line import Priors, Sums

# False-alarm rates: of each stated prior's check, and of the check for a curve.
PRIOR_LEVEL, CURVE_LEVEL = 0.025, 0.01
SLIGHT = 0.1  # A curve that strays by less than this share of the scatter is no concern.
FAR = 0.5  # An x is far when it is beyond the data by this share of their range.
TWO_BENDS = 8  # With fewer points than this, the curve may bend only one way.
ROBUST = 20  # With fewer points than this, allowing for unequal scatter would miss plain curves.


class Remark(NamedTuple):
    """Something to know before using the answer. A prediction's has no p-value."""

    topic: str  # "slope", "root", "sigma", "curve" or "extrapolation"
    text: str
    p_value: float | None = None


def check_line(x: ArrayLike, y: ArrayLike, priors: Priors, at: ArrayLike = ()) -> list[Remark]:
    """The remarks on these data, these priors and predictions at these values of x."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    sums = Sums.of(x, y)
    curve = _below(CURVE_LEVEL, _curve(x, y, sums))
    distant = _distant(x, np.atleast_1d(at), curved=bool(curve))
    return [*_below(PRIOR_LEVEL, _priors(priors, sums)), *curve, *distant]


def _below(level: float, remarks: Iterator[Remark]) -> list[Remark]:
    return [each for each in remarks if each.p_value is not None and each.p_value < level]


def _priors(priors: Priors, sums: Sums) -> Iterator[Remark]:
    """How surprising each least-squares estimate would be, had its parameter come from the prior.

    That allows for the estimate's own error as well as for the prior's width.
    """
    freedom, scatter = sums.n - 2, np.sqrt(sums.rss / (sums.n - 2))
    if not sums.scattered:
        scatter = priors.sigma[0] if priors.sigma else 1e-14 * sums.y_sd
    scores = special.ndtri((np.arange(4000) + 0.5) / 4000)  # Equally likely standard normals.

    def remark(name: str, estimate: float, prior: str, below: float) -> Remark:
        text = (
            f"The prior for {name} conflicts with the data: least squares gives {estimate:.4g}, "
            f"{prior}. The answer is a compromise that may suit neither. Check that prior, or "
            "compare with weak ones."
        )
        return Remark(name.removeprefix("the "), text, 2 * min(below, 1 - below))

    def distance(estimate: float, mean: float, sd: float) -> str:
        return f"{abs(estimate - mean) / sd:,.1f} prior sds from {mean:.6g}"

    if priors.slope:
        slopes = priors.slope[0] + priors.slope[1] * scores
        t = (sums.slope - slopes) * np.sqrt(sums.sxx) / scatter
        below = special.stdtr(freedom, t).mean()
        yield remark("the slope", sums.slope, distance(sums.slope, *priors.slope), below)
    if priors.root:
        # At the true root, the fitted line's height is zero but for its error (Fieller).
        gaps = priors.root[0] + priors.root[1] * scores - sums.x_mean
        errors = scatter * np.sqrt(1 / sums.n + gaps**2 / sums.sxx)
        below = special.stdtr(freedom, (sums.y_mean + sums.slope * gaps) / errors).mean()
        root = sums.x_mean - sums.y_mean / sums.slope if sums.slope else np.inf
        yield remark("the root", root, distance(root, *priors.root), below)
    if priors.sigma and sums.scattered:
        guess, observations = priors.sigma
        below = special.fdtr(freedom, observations, (scatter / guess) ** 2)
        yield remark("sigma", scatter, f"against a guess of {guess:.6g}", below)


def _curve(x: np.ndarray, y: np.ndarray, sums: Sums) -> Iterator[Remark]:
    """The F test of the line against a natural cubic spline.

    Scatter that grows along the line can fool that test, so with enough points its
    heteroscedasticity-consistent form (HC3) must agree.
    """
    distinct = np.unique(x)
    degree = min(3 if sums.n >= TWO_BENDS else 2, len(distinct) - 1, sums.n - 2)
    if degree < 2 or not sums.scattered:
        return
    # Knots at quantiles follow a sharp early bend where x doubles from point to point.
    knots = np.quantile(distinct, np.linspace(0, 1, degree + 1))
    scaled, knots = ((each - x.min()) / np.ptp(x) for each in (x, knots))
    cubes = np.maximum(scaled[:, None] - knots[:-1], 0) ** 3 / (1 - knots[:-1])
    basis = np.linalg.qr(np.column_stack([np.ones_like(x), scaled, np.diff(cubes)])).Q
    bends, residuals = basis[:, 2:], y - sums.y_mean - sums.slope * (x - sums.x_mean)
    sizes = residuals @ bends
    departure = bends @ sizes
    rest, freedom = residuals - departure, sums.n - degree - 1
    if sizes @ sizes <= SLIGHT**2 * (rest @ rest):
        return
    floor = 1e-12 * sums.rss / sums.n  # Points may lie exactly on the curve.
    usual = rest @ rest / freedom + floor
    statistic = sizes @ sizes / usual
    if sums.n >= ROBUST:
        # A point that the curve must pass through has no residual to estimate its variance from.
        spare = 1 - (basis**2).sum(1)
        variances = np.where(spare > 0.1, (rest / np.maximum(spare, 0.1)) ** 2 + floor, usual)
        covariance = bends.T @ (bends * variances[:, None])
        statistic = min(statistic, sizes @ np.linalg.solve(covariance, sizes))
    p_value = special.fdtrc(degree - 1, freedom, statistic / (degree - 1))
    worst = np.argmax(abs(departure))
    text = (
        f"The data curve away from a straight line, most at x = {x[worst]:.6g}, where they lie "
        f"about {abs(departure[worst]):.3g} {'above' if departure[worst] > 0 else 'below'} it. "
        "The slope is only an average, and predictions can miss. Try transforming x or y."
    )
    yield Remark("curve", text, p_value)


def _distant(x: np.ndarray, at: np.ndarray, curved: bool) -> Iterator[Remark]:
    """Predictions far beyond the data or, if the data curve, beyond them at all."""
    beyond = np.maximum(x.min() - at, at - x.max()) / np.ptp(x)
    if not (chosen := beyond > (0 if curved else FAR)).any():
        return
    values = [f"{value:.10g}" for value in at[chosen]]
    listed = ", ".join(values if len(values) <= 5 else [*values[:4], "...", values[-1]])
    where = "far beyond" if beyond[chosen].min() > FAR else "beyond"
    why = "the data already curve" if curved else "nothing shows that it goes on so far"
    text = (
        f"x = {listed} is {where} the data, which run from {x.min():.6g} to {x.max():.6g}. "
        f"The interval there holds only if the line does, and {why}."
    )
    yield Remark("extrapolation", text)
