"""Normal observations whose group means follow a normal distribution."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr
from scipy import special, stats

from cookbook.gibbs.conjugacy.marginals import normal_normal
from cookbook.grouped.arrays import chunks
from cookbook.grouped.families.marginals import evaluate
from cookbook.grouped.families.normal_checks import equal_spread, shape_within
from cookbook.grouped.family import Baselines, Family, Statistics, Words
from cookbook.grouped.populations import Params, Populations
from cookbook.grouped.quadrature import Hyperprior, Quadrature
from cookbook.grouped.support import POSITIVE, REAL


@dataclass(frozen=True, eq=False)
class Normal(Family):
    """y ~ Normal(mu, sigma2) and mu ~ Normal(mu0, sigma0_2), both variances.

    A population has the variances ``between`` and ``within``, and a ``mean`` for mu0 whose own
    variance is ``mean_var``. That is 0 for a draw; the quadrature integrates mu0 out.
    """

    squares: np.ndarray  # Each group's sum of squares about its own mean.

    name = "normal"
    hyper: ClassVar = {"mu0": REAL, "sigma2": POSITIVE, "sigma0_2": POSITIVE}
    effect, support, outcome_support = "mu", REAL, REAL
    words = Words(
        formulas=(
            "value ~ Normal(mu[group], variance = sigma2)",
            "mu[group] ~ Normal(mu0, variance = sigma0_2)",
        ),
        meanings={
            "mu0": "population mean",
            "sigma2": "variance within groups",
            "sigma0_2": "variance between groups",
        },
        an_effect="a finite number",
        case_mix="analyse each value less what a model of the mix expects",
    )

    @classmethod
    def from_frame(cls, data: pd.DataFrame) -> Self:
        which, value = data["group"].cat.codes.to_numpy(), data["value"].to_numpy()
        size = np.bincount(which).astype(float)
        mean = value[0] + np.bincount(which, value - value[0]) / size
        squares = np.bincount(which, (value - mean[which]) ** 2)
        return cls(data["group"].cat.categories, size, mean, squares)

    @classmethod
    def frame(cls, labels: pd.Index, constants: xr.DataTree, observed: np.ndarray) -> pd.DataFrame:
        group = pd.Categorical.from_codes(constants["school"].values, labels)
        return pd.DataFrame({"group": group, "value": observed})

    @staticmethod
    def population(values: dict[str, np.ndarray]) -> Params:
        mean, between, within = values["mu0"], values["sigma0_2"], values["sigma2"]
        return {"mean": mean, "mean_var": np.zeros_like(mean), "between": between, "within": within}

    @staticmethod
    def distribution(params: Params) -> Any:
        return stats.norm(params["mean"], np.sqrt(params["mean_var"] + params["between"]))

    def update(self, params: Params) -> Params:
        noise = self.sampling_variance(params, self.size)
        shrinkage = noise / (noise + params["between"])
        return params | {
            "mean": self.observed + shrinkage * (params["mean"] - self.observed),
            "mean_var": shrinkage**2 * params["mean_var"],
            "between": shrinkage * params["between"],
        }

    def log_marginal(self, params: Params) -> np.ndarray:
        population = params["mean"], params["mean_var"] + params["between"], params["within"]
        data = self.size, self.observed, self.squares
        return evaluate(normal_normal, *population, *data) - self.size * np.log(2 * np.pi) / 2

    @staticmethod
    def predictive_cdf(params: Params, size: np.ndarray, outcome: np.ndarray) -> np.ndarray:
        variance = params["mean_var"] + params["between"] + params["within"] / size
        return special.ndtr((outcome - params["mean"]) / np.sqrt(variance))

    @staticmethod
    def sampling_variance(params: Params, size: np.ndarray) -> np.ndarray:
        return params["within"] / size

    def simulate(self, params: Params, effects: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return rng.normal(effects, np.sqrt(self.sampling_variance(params, self.size)))

    def baselines(self) -> Baselines:
        """The reference prior is flat in the means and in the log of one common variance."""

        def student(n: Any, mean: Any, squares: Any) -> Any:
            freedom = np.sum(n - 1) or np.nan  # Groups of one say nothing of the variance.
            return stats.t(freedom, mean, np.sqrt(np.sum(squares) / freedom / n))

        def log_evidence(n: Any, squares: Any) -> np.ndarray:
            half = (n - 1) / 2
            return special.gammaln(half) - half * np.log(np.pi * squares) - np.log(n) / 2

        n, mean = self.size.sum(), np.average(self.observed, weights=self.size)
        between = self.size * (self.observed - mean) ** 2
        squares, rest = (self.squares + between).sum(), n - self.size
        own = self.squares + between * n / rest
        rest_squares = np.where((rest > 1) & (squares > own), squares - own, np.nan)
        return Baselines(
            student(self.size, self.observed, self.squares),
            student(n, mean, squares),
            log_evidence(n, squares) - log_evidence(rest, rest_squares),
        )

    def row_checks(
        self, data: pd.DataFrame, count: int, rng: np.random.Generator
    ) -> list[Iterator[Statistics]]:
        several = self.take(self.size > 1)
        spread = equal_spread(several.squares, several.size - 1, count, rng)
        return [spread, shape_within(data, count, rng)] if len(several) else []

    def quadrature(self, model: pm.Model) -> Quadrature:
        # The lecture's priors are on the precisions, and the weak ones on the sds.
        return NormalQuadrature(self, Hyperprior(model, ("tau0", "tau", "sigma0", "sigma")))


class NormalQuadrature(Quadrature):
    """The posterior of u = log sigma0_2 and v = log sigma2. Given those, mu0 is normal."""

    family: Normal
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
            precision = 1 / (between + within / sizes)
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
