"""A linear change of coordinates that makes a posterior round, learnt from draws and gradients.

For a Normal with covariance C the gradients have covariance inverse(C), so a few draws with their
gradients tell more than many draws alone. The estimate is the matrix geometric mean of cov(draws)
and inverse(cov(gradients)), kept as a diagonal and a few directions, as in nutpie.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import linalg

WORTHWHILE = 1.7  # a direction is kept if its sd is out by this factor
RIDGE = 0.1  # pulls towards no change in the directions of which the draws say little


class Metric(NamedTuple):
    """The matrix diag(scales) (I + directions' diag(stretches - 1) directions).

    It is a square root of the covariance. The rows of `directions` are orthonormal.
    """

    scales: np.ndarray
    directions: np.ndarray
    stretches: np.ndarray

    def variances(self) -> np.ndarray:
        return self.scales**2 * (1 + (self.stretches**2 - 1) @ self.directions**2)

    def refitted(self, draws: np.ndarray, gradients: np.ndarray, most: int) -> Self:
        """A better metric, with at most so many directions. Each row is a draw."""
        scales = marginal_scales(draws, gradients, self.scales)
        x, g = ((a - a.mean(0)) / np.sqrt(len(a)) for a in (draws, gradients))
        # The old directions count as further draws, so that none has to be found twice.
        old, stretches = 0.3 * self.directions, self.stretches[:, None]
        x = np.vstack([x, old * stretches * self.scales]) / scales
        g = np.vstack([g, old / stretches / self.scales]) * scales
        basis = linalg.qr(np.vstack([x, g]).T, mode="economic")[0]
        cov_x, cov_g = (a.T @ a + RIDGE * np.eye(basis.shape[1]) for a in (x @ basis, g @ basis))
        variances, vectors = linalg.eigh(geometric_mean(cov_x, cov_g))
        sizes = abs(np.log(np.maximum(variances, 1e-300))) / 2
        kept = [
            k
            for k in np.argsort(-sizes)[:most]
            if sizes[k] > np.log(WORTHWHILE) and variances[k] > 0
        ]
        return type(self)(scales, (basis @ vectors[:, kept]).T, np.sqrt(variances[kept]))


def marginal_scales(draws: np.ndarray, gradients: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    """The estimate for each coordinate by itself, or `otherwise` where it has not moved."""
    with np.errstate(all="ignore"):
        scales = np.sqrt(draws.std(0) / gradients.std(0))
    return np.where(np.isfinite(scales) & (scales > 0), scales, otherwise)


def geometric_mean(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The positive definite C for which C b C = a: the geometric mean of a and inverse(b)."""
    root = linalg.cholesky(b, lower=True)
    values, vectors = linalg.eigh(root.T @ a @ root)
    half = linalg.solve_triangular(root.T, vectors * np.maximum(values, 0) ** 0.25)
    return half @ half.T
