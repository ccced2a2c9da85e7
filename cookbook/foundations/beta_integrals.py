"""Integrals of the kernel theta^(a-1) (1-theta)^(b-1), accurate for shapes from 1e-6 to 1e10.

The textbook formulas subtract log-gamma functions, which lose six digits at a billion trials, and
incomplete Beta functions, which are zero far in a tail. Here everything is taken relative to the
kernel's peak on the log-odds scale, where it is log-concave whatever the shapes.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

NODES, WEIGHTS = np.polynomial.legendre.leggauss(10)
PANELS = np.linspace(0, 1, 33)  # on each side of the peak
DEPTH = 50.0  # the integral goes on until the kernel is about exp(-DEPTH) of its peak


def log_ratio(a: ArrayLike, b: ArrayLike, start: ArrayLike, step: ArrayLike) -> np.ndarray:
    """The change in log[theta^a (1-theta)^b] when the log-odds move by `step` from `start`."""
    of_theta, of_rest = _log_growth(start, step), _log_growth(np.negative(start), np.negative(step))
    return of_theta * a + of_rest * b


def _log_growth(start: ArrayLike, step: ArrayLike) -> np.ndarray:
    """log(new theta / old theta), with full relative precision for small steps."""
    near = -np.log1p(special.expit(np.negative(start)) * np.expm1(-np.clip(step, -1, 1)))
    far = special.log_expit(np.add(start, step)) - special.log_expit(start)
    return np.where(np.abs(step) < 1, near, far)


def log_density(a: ArrayLike, b: ArrayLike, log_odds: ArrayLike) -> np.ndarray:
    """The log density of the log-odds of a Beta(a, b) variable."""
    # SciPy's density is exact at the mean. The smaller shape first keeps that mean away from 1.
    small, large = np.minimum(a, b), np.maximum(a, b)
    mean = small / (small + large)
    at_peak = np.log(stats.beta.pdf(mean, small, large) * mean * (1 - mean))
    peak = np.log(np.divide(a, b))
    return at_peak + log_ratio(a, b, peak, log_odds - peak)


def log_binomial(events: ArrayLike, trials: int, theta: ArrayLike) -> np.ndarray:
    """log Binomial(events | trials, theta). SciPy's is -inf or inexact for large counts."""
    y, t = np.asarray(events, float), np.asarray(theta, float)
    inside = (t > 0) & (t < 1)
    log = _log_binomial(y, trials, special.logit(np.where(inside, t, 0.5)))
    return np.where(inside, log, np.where(y == trials * t, 0, -np.inf))


def _log_binomial(y: np.ndarray, trials: int, log_odds: np.ndarray) -> np.ndarray:
    # It is the Beta(y + 1, n - y + 1) density of theta, over n + 1.
    jacobian = special.log_expit(log_odds) + special.log_expit(-log_odds)
    return log_density(y + 1, trials - y + 1, log_odds) - jacobian - np.log1p(trials)


def log_beta_binomial(events: ArrayLike, trials: int, a: float, b: float) -> np.ndarray:
    """log P(events), as likelihood x prior / posterior at the posterior's peak."""
    y = np.asarray(events, float)
    after = a + y, b + (trials - y)
    z = np.log(after[0] / after[1])
    return _log_binomial(y, trials, z) + log_density(a, b, z) - log_density(*after, z)


class BetaQuadrature:
    """A quadrature rule for Beta(a, b) between two limits. Shapes may be arrays.

    Attributes
    ----------
    peak : ndarray
        The log-odds at which the kernel is highest within the limits.
    edges : ndarray
        Panel edges as steps from the peak, along the last axis. Panels widen away from the peak.
    """

    def __init__(self, a: ArrayLike, b: ArrayLike, lower: float = 0, upper: float = 1) -> None:
        self.a, self.b = np.asarray(a, float)[..., None], np.asarray(b, float)[..., None]
        low, high = special.logit([lower, upper])
        self.peak = np.clip(np.log(self.a / self.b), low, high)
        p, q = special.expit(self.peak), special.expit(-self.peak)
        slope, curvature = self.a * q - self.b * p, (self.a + self.b) * p * q
        scale = 1 / (1 + np.abs(slope) + np.sqrt(curvature))

        def side(sign: int, room: np.ndarray) -> np.ndarray:
            steps = scale * 2.0 ** np.arange(48)
            inside = log_ratio(self.a, self.b, self.peak, sign * steps) > -DEPTH
            reach = np.minimum(scale * 2.0 ** inside.sum(axis=-1, keepdims=True), room)
            return sign * scale * np.sinh(PANELS * np.arcsinh(reach / scale))

        left, right = side(-1, self.peak - low), side(1, high - self.peak)
        self.edges = np.concatenate([left[..., :0:-1], right], axis=-1)

    def rule(self, breaks: ArrayLike | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Steps from the peak and unnormalised weights, with panels also split at `breaks`."""
        edges = self.edges
        if breaks is not None:
            edges = np.union1d(edges, np.clip(breaks - self.peak, edges[0], edges[-1]))
        half = np.diff(edges)[..., None] / 2
        shape = (*edges.shape[:-1], -1)
        steps = (edges[..., :-1, None] + half * (1 + NODES)).reshape(shape)
        height = np.exp(log_ratio(self.a, self.b, self.peak, steps))
        return steps, (half * WEIGHTS).reshape(shape) * height

    def log_mass(self) -> np.ndarray:
        """The log of the probability that Beta(a, b) gives to the interval."""
        with np.errstate(divide="ignore"):
            area = np.log(self.rule()[1].sum(axis=-1))
        return area + log_density(self.a, self.b, self.peak)[..., 0]

    def mean_and_sd(self) -> tuple[float, float]:
        """Theta's mean and sd, from its distance to the peak, which keeps a tiny sd accurate."""
        steps, weights = self.rule()
        sign = -1 if self.peak.item() > 0 else 1  # work with theta or 1 - theta, the smaller
        small = special.expit(sign * self.peak)
        distance = sign * small * np.expm1(_log_growth(sign * self.peak, sign * steps))
        shift = np.average(distance, weights=weights)
        variance = np.average((distance - shift) ** 2, weights=weights)
        return float(special.expit(self.peak.item()) + shift), float(np.sqrt(variance))

    def binomial_cdf(self, events: int, trials: int) -> float:
        """P(at most `events` in `trials`), averaged over theta, for 0 <= events < trials."""
        a, b = events + 1, trials - events
        drop = BetaQuadrature(
            a, b
        )  # as a function of theta, the binomial cdf falls across this Beta
        steps, weights = self.rule(drop.peak + drop.edges)
        z = self.peak + steps
        if a < b:
            at_most = 1 - special.betainc(a, b, special.expit(z))
        else:
            at_most = special.betainc(b, a, special.expit(-z))
        return float(np.average(at_most, weights=weights))
