"""The beta-binomial CDF, at a cost that does not grow with the number of trials."""

import numpy as np
from scipy import special

_SCORES, _WEIGHTS = special.roots_hermitenorm(14)


def beta_binomial_cdf(a: np.ndarray, b: np.ndarray, n: np.ndarray, k: np.ndarray) -> np.ndarray:
    """P(events <= k) = P(theta < B), for theta ~ Beta(a, b) and B ~ Beta(k + 1, n - k).

    Gauss-Hermite quadrature runs over whichever of theta and B is narrower in log-odds, so that
    the integrand, the other's CDF, is smooth. The result is continuous in k from -1 to n.
    """
    inside = (k > -1) & (k < n)
    c, d = np.where(inside, k + 1, 1), np.where(inside, n - k, 1)
    narrow = _cumulant(2, a, b) < _cumulant(2, c, d)
    shapes = np.where(narrow, c, a), np.where(narrow, d, b)
    below = np.zeros(narrow.shape)
    for weight, theta, bound in zip(_WEIGHTS, _nodes(a, b), _nodes(c, d), strict=True):
        below += weight / _WEIGHTS.sum() * special.betainc(*shapes, np.where(narrow, theta, bound))
    return np.where(inside, np.where(narrow, 1 - below, below), k >= n)


def _nodes(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The quantiles of Beta(a, b) at the normal scores, which run along a new first axis."""
    a, b = np.broadcast_arrays(a, b)
    z = _SCORES[:, None]
    nodes, large = np.empty((len(z), *a.shape)), np.minimum(a, b) > 50
    nodes[:, ~large] = special.betaincinv(a[~large], b[~large], special.ndtr(z))
    # SciPy's inverse slows down for large shapes, just where Cornish and Fisher's series is good.
    mean, variance, third, fourth = (_cumulant(k, a[large], b[large]) for k in (1, 2, 3, 4))
    skew, kurtosis = third / variance**1.5, fourth / variance**2
    z = z + skew * (z**2 - 1) / 6 + kurtosis * (z**3 - 3 * z) / 24 - skew**2 * (z**3 - 2.5 * z) / 18
    nodes[:, large] = special.expit(mean + np.sqrt(variance) * z)
    return nodes


def _cumulant(order: int, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A cumulant of the log-odds of a Beta(a, b) variable."""
    return special.polygamma(order - 1, a) + (-1) ** order * special.polygamma(order - 1, b)
