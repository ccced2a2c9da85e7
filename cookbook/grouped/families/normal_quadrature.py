"""The exact posterior of the normal family's hyperparameters."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from cookbook.gibbs.conjugacy.marginals import normal_normal
from cookbook.grouped.arrays import chunks
from cookbook.grouped.families.marginals import evaluate
from cookbook.grouped.family import Family
from cookbook.grouped.populations import Params, Populations
from cookbook.grouped.quadrature import Quadrature

if TYPE_CHECKING:
    from cookbook.grouped.families.normal import Normal


class NormalQuadrature(Quadrature):
    """The posterior of u = log sigma0_2 and v = log sigma2. Given those, mu0 is normal."""

    family: "Normal"
    axes = ("sigma0_2", "sigma2")

    def log_density(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        values = {"tau0": -u, "tau": -v, "sigma0": u / 2, "sigma": v / 2}
        return self.prior.log_density(values) + self._integrate_mu0(u, v)[0]

    def guess(self) -> tuple[float, float]:
        groups = self.family
        spread = np.log(groups.squares.sum() / groups.size.sum() + groups.observed.var() or 1)
        return spread, spread

    def at(self, u: np.ndarray, v: np.ndarray) -> Params:
        _, mean, mean_var = self._integrate_mu0(u, v)
        params = {"mean": mean, "mean_var": mean_var, "between": np.exp(u), "within": np.exp(v)}
        return {name: value[:, None] for name, value in params.items()}

    def leave_out(self, groups: Family, params: Params) -> Params:
        """Take each group's precision and mean out of the normal posterior of mu0."""
        own = 1 / (params["between"] + groups.sampling_variance(params, groups.size))
        rest = np.maximum(1 / params["mean_var"] - own, 1e-15 * own)
        mean = params["mean"] + own / rest * (params["mean"] - groups.observed)
        return params | {"mean": mean, "mean_var": 1 / rest}

    def has_moments(self, size: np.ndarray, outcome: bool = False) -> np.ndarray:
        effect = (size[:, None] > 0) | [self.tail_allows(0, order / 2) for order in (1, 2)]
        return effect & [True, not outcome or self.tail_allows(1, 1)]

    def hyperparameter(self, name: str) -> np.ndarray:
        return self.describe(self._mu0())[0] if name == "mu0" else super().hyperparameter(name)

    def density(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        if name != "mu0":
            return super().density(name)
        mu0 = self._mu0()
        low, high = self.describe(mu0, (0.001, 0.999))[0, 2:]
        x = np.linspace(low, high, 1000)
        return x, mu0.weights @ self.family.distribution(mu0.params).pdf(x)

    def _mu0(self) -> Populations:
        """The posterior of mu0, written as populations whose variance between groups is 0."""
        grid = self.populations(overlapping=True)
        return Populations(grid.params | {"between": np.zeros((1, 1))}, grid.weights)

    def _integrate_mu0(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """The log likelihood with mu0 integrated out, and mu0's posterior mean and variance.

        That integral is likelihood x prior / posterior at any mu0, here at its posterior mean.
        """
        sizes, groups, means, scatter, squares = self._by_size
        prior_mean, prior_var = self.prior.parameter("mu0", 0), self.prior.parameter("mu0", 1) ** 2
        parts = []
        for block in chunks(len(u), len(sizes), cells=50_000):
            between, within = np.exp(u[block, None]), np.exp(v[block, None])
            precision = sizes / (sizes * between + within)
            total = precision @ groups
            pooled = means[0] + precision @ (groups * (means - means[0])) / total
            pull = (prior_mean - pooled) / (1 + total * prior_var)
            distance = np.sqrt(scatter + (means - pooled[:, None] - pull[:, None]) ** 2)
            log = evaluate(normal_normal, 0, between, within, sizes, distance, squares) @ groups
            log -= ((pooled - prior_mean + pull) ** 2 / prior_var + np.log1p(total * prior_var)) / 2
            parts.append([log, pooled + pull, 1 / (total + 1 / prior_var)])
        return np.concatenate(parts, axis=1)

    @cached_property
    def _by_size(self) -> tuple[np.ndarray, ...]:
        """The sufficient statistics of groups of equal size, which enter the likelihood alike.

        They are the distinct sizes and, for each, the number of groups, the mean and variance of
        their means, and the mean of their sums of squares.
        """
        family = self.family
        sizes, which, groups = np.unique(family.size, return_inverse=True, return_counts=True)
        means = np.bincount(which, family.observed) / groups
        scatter = np.bincount(which, (family.observed - means[which]) ** 2) / groups
        return sizes, groups, means, scatter, np.bincount(which, family.squares) / groups
