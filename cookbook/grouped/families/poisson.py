"""Poisson counts whose rates follow a Gamma distribution."""

from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pymc as pm
from scipy import special, stats

from cookbook.gibbs.conjugacy.marginals import gamma_poisson
from cookbook.grouped.arrays import chunks
from cookbook.grouped.families.counts import Counts
from cookbook.grouped.families.marginals import RisingSum, evaluate
from cookbook.grouped.family import Words
from cookbook.grouped.populations import Params
from cookbook.grouped.quadrature import Hyperprior, Quadrature
from cookbook.grouped.support import POSITIVE


class Poisson(Counts):
    """events ~ Poisson(theta exposure) and theta ~ Gamma(shape alpha, rate beta)."""

    name = "poisson"
    hyper: ClassVar = {"alpha": POSITIVE, "beta": POSITIVE}
    effect, support = "theta", POSITIVE
    size_role, whole_sizes = "exposure", False
    jeffreys: ClassVar = {"alpha": np.array(0.5), "beta": np.array(0.0)}
    words = Words(
        formulas=(
            "events[group] ~ Poisson(theta[group] * exposure[group])",
            "theta[group] ~ Gamma(shape = alpha, rate = beta)",
        ),
        meanings={
            "alpha": "how alike the groups are",
            "beta": "alpha over the population mean",
            "mu": "population mean",
            "spread": "sd of the groups' log rates",
            "sigma_row": "coefficient of variation of the rates of a group's rows",
        },
        an_effect="a positive number of events per unit of exposure",
        case_mix="name columns that describe the cases with --adjust, or give --expected",
        quantity="{events} / {exposure}",
        noun="rate",
        outcome="{events}",
        extent="{groups:,} groups",
        rows=(
            "events ~ Poisson(rate * exposure), log rate = effect[group] + x slopes",
            "events ~ NegativeBinomial(mean = rate * exposure, shape = 1 / sigma_row^2), "
            "log rate = effect[group] + x slopes",
        ),
    )

    @staticmethod
    def population(values: dict[str, np.ndarray]) -> Params:
        # SciPy's CDF fails beyond this shape, where the sd is a millionth of the mean.
        cut = np.maximum(values["alpha"] / 1e12, 1)
        return {"alpha": values["alpha"] / cut, "beta": values["beta"] / cut}

    @staticmethod
    def distribution(params: Params) -> Any:
        return stats.gamma(params["alpha"], scale=1 / params["beta"])

    def update(self, params: Params) -> Params:
        return {"alpha": params["alpha"] + self.observed, "beta": params["beta"] + self.size}

    def log_marginal(self, params: Params) -> np.ndarray:
        t, k = self.size, self.observed
        constant = special.xlogy(k, t) - special.gammaln(k + 1)
        return constant + evaluate(gamma_poisson, params["alpha"], params["beta"], k, t)

    @staticmethod
    def predictive_cdf(params: Params, size: np.ndarray, outcome: np.ndarray) -> np.ndarray:
        """The negative binomial's CDF, from whichever of p and 1 - p is not rounded to 1."""
        alpha, beta = params["alpha"], params["beta"]
        k, flip = np.maximum(outcome + 1, 0), beta > size
        x = np.minimum(beta, size) / (beta + size)
        part = special.betainc(np.where(flip, k, alpha), np.where(flip, alpha, k), x)
        return np.where(k > 0, np.where(flip, 1 - part, part), 0)

    @staticmethod
    def sampling_variance(params: Params, size: np.ndarray) -> np.ndarray:
        return params["alpha"] / params["beta"] / size

    def simulate(self, params: Params, effects: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        # NumPy draws no count beyond 64 bits, which a heavy-tailed population can ask for.
        return rng.poisson(np.minimum(effects * self.size, 1e18))

    @staticmethod
    def variance(mean: np.ndarray) -> np.ndarray:
        return mean

    def sways_weak_priors(self) -> np.ndarray:
        # The weak priors all but rule out a population mean far below the pooled rate.
        events, exposure = self.observed.sum() + 0.5, self.size.sum()
        change = self.per_unit(events - self.observed, exposure - self.size) * exposure / events
        return abs(np.log(change)) > 0.2

    def quadrature(self, model: pm.Model) -> Quadrature:
        return PoissonQuadrature(self, Hyperprior(model, PoissonQuadrature.axes))


class Ratios(Poisson):
    """The exposure is the number of events expected, so theta is observed over expected."""

    name = "ratios"
    words = replace(
        Poisson.words,
        formulas=(
            "events[group] ~ Poisson(theta[group] * expected[group])",
            Poisson.words.formulas[1],
        ),
        an_effect="a positive ratio of observed to expected, such as 1.2",
        quantity="ratio of observed to expected {events}",
        noun="ratio",
    )


class PoissonQuadrature(Quadrature):
    """The posterior of u = log alpha and v = log beta."""

    axes = ("alpha", "beta")

    def log_density(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        # This is `gamma_poisson` summed over the groups. Summing its terms apart costs one
        # logarithm for each distinct pair of exposure and rate.
        rising, exposures, totals = self._sums
        alpha = np.exp(u)
        rates, inverse = np.unique(np.exp(v), return_inverse=True)
        per_shape, per_event = np.concatenate(
            [
                np.log1p(exposures / rates[block, None]) @ totals
                for block in chunks(len(rates), len(exposures), cells=50_000)
            ]
        )[inverse].T
        likelihood = rising(alpha) - self.family.observed.sum() * v - alpha * per_shape - per_event
        return self.prior.log_density({"alpha": u, "beta": v}) + likelihood

    @cached_property
    def _sums(self) -> tuple[RisingSum, np.ndarray, np.ndarray]:
        exposures, which = np.unique(self.family.size, return_inverse=True)
        totals = np.column_stack([np.bincount(which), np.bincount(which, self.family.observed)])
        return RisingSum(self.family.observed), exposures, totals

    def guess(self) -> tuple[float, float]:
        return 0.0, np.log((self.family.size.sum() or 1) / (self.family.observed.sum() + 0.5))

    def at(self, u: np.ndarray, v: np.ndarray) -> Params:
        return self.family.population({"alpha": np.exp(u)[:, None], "beta": np.exp(v)[:, None]})

    def rounding(self) -> float:
        return 2e-14 * self.family.observed.sum()

    def has_moments(self, size: np.ndarray, outcome: bool = False) -> np.ndarray:
        # With no exposure, moment k needs E[beta^-k]. As alpha -> 0, only the prior bounds that.
        return (size[:, None] > 0) | (self.prior.parameter("beta", 0) > np.array([1, 2]))
