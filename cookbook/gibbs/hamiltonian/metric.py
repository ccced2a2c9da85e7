"""A linear change of coordinates that makes a posterior round, learnt from draws and gradients.

For a Normal with covariance C the gradients have covariance inverse(C), so a few draws with their
gradients tell more than many draws alone. The estimate is the matrix geometric mean of cov(draws)
and inverse(cov(gradients)), kept as a diagonal and a few directions.
The idea is that of nutpie's low-rank adaptation.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import linalg

# A direction is kept if its sd is out by this factor. The first few cost little, so they need less.
WORTHWHILE, FEW, WORTHWHILE_FOR_FEW = 1.8, 12, 1.2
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

    def refined(self, draws: np.ndarray, gradients: np.ndarray, among: np.ndarray) -> Self:
        """This metric, less the correlations that it leaves `among` some of the coordinates."""
        x, g = ((a - a.mean(0)) / np.sqrt(len(a)) for a in (draws, gradients))
        x, g = self.stretched(x / self.scales, -1), self.stretched(g * self.scales)
        basis = linalg.qr(np.vstack([x, g])[:, among].T, mode="economic")[0]
        x, g = x[:, among] @ basis, g[:, among] @ basis
        ridge = RIDGE * np.eye(basis.shape[1]) * min(basis.shape[1] / len(draws), 1)
        left = self._of(geometric_mean(x.T @ x + ridge, g.T @ g + ridge), basis.T)
        directions = np.zeros((len(left.directions), len(among)))
        directions[:, among] = left.directions
        # The two stretches, one after the other, are one stretch in the space of their directions.
        basis = linalg.qr(np.vstack([self.directions, directions]).T, mode="economic")[0].T
        root = left._replace(directions=directions).stretched(self.stretched(basis)) @ basis.T
        return self._of(root @ root.T, basis)

    def stretched(self, rows: np.ndarray, power: int = 1) -> np.ndarray:
        return rows + (rows @ self.directions.T * (self.stretches**power - 1)) @ self.directions

    def _of(self, covariance: np.ndarray, basis: np.ndarray) -> Self:
        """The metric with this covariance in the space of the rows of `basis`, worst first."""
        variances, vectors = linalg.eigh(covariance)
        stretches = np.sqrt(np.maximum(variances, 1e-16))
        errors = np.maximum(stretches, 1 / stretches)
        worst = np.argsort(-errors)
        needed = np.where(np.arange(len(worst)) < FEW, WORTHWHILE_FOR_FEW, WORTHWHILE)
        kept = worst[errors[worst] > needed]
        return type(self)(self.scales, vectors[:, kept].T @ basis, stretches[kept])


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
