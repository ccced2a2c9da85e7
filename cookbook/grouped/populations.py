"""Weighted populations, which stand for the posterior of the hyperparameters.

A population is one distribution of group effects, such as Beta(3, 40). A posterior quantity is a
weighted average over populations, whether they are nodes of a quadrature or draws.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from cookbook.grouped.roots import invert
from cookbook.grouped.support import Support

# The parameters of populations, by name. Each array has a row for every population, and either
# one column or one for every group.
type Params = dict[str, np.ndarray]


@dataclass(frozen=True)
class Populations:
    """Populations with weights that sum to one.

    A quantity's posterior is the mixture of its distributions given each population. The methods
    take the `means` and `variances` of those distributions, with a row for each population and a
    column for each quantity.
    """

    params: Params
    weights: np.ndarray

    def moments(self, means: np.ndarray, variances: np.ndarray) -> list[np.ndarray]:
        """The posterior mean and sd of each quantity."""
        mean = self.weights @ means
        return [mean, np.sqrt(self.weights @ (variances + (means - mean) ** 2))]

    def quantiles(
        self,
        probabilities: Iterable[float],
        cdf: Callable[[np.ndarray, np.ndarray], np.ndarray],
        means: np.ndarray,
        variances: np.ndarray,
        support: Support,
    ) -> np.ndarray:
        """Quantiles, in a row for each probability. The probabilities must increase.

        ``cdf(columns, x)`` is the CDF of some of the columns given each population.
        """
        # The search runs on the link scale, where heavy tails do not upset the first guess.
        centres = np.clip(support.link(means), *support.link_limits)
        centre = self.weights @ centres
        scale = self.weights @ np.sqrt(
            support.link_variance(means, variances) + (centres - centre) ** 2
        )

        def mixed(columns: np.ndarray, x: np.ndarray) -> np.ndarray:
            with np.errstate(over="ignore"):
                return self.weights @ cdf(columns, support.inverse_link(x))

        roots = [invert(mixed, p, centre, scale, support.link_limits) for p in probabilities]
        # Quantiles within rounding of the support's edge could come out of order.
        return np.sort(support.inverse_link(np.array(roots)), axis=0)
