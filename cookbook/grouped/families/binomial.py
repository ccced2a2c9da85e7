"""Binomial counts whose rates follow a Beta distribution."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pymc as pm
from scipy import special, stats

from cookbook.gibbs.conjugacy.marginals import beta_binomial
from cookbook.grouped.families.beta_binomial import beta_binomial_cdf
from cookbook.grouped.families.counts import Counts
from cookbook.grouped.families.marginals import RisingSum, evaluate
from cookbook.grouped.family import Words
from cookbook.grouped.populations import Params
from cookbook.grouped.quadrature import Hyperprior, Quadrature
from cookbook.grouped.support import POSITIVE, PROPORTION


class Binomial(Counts):
    """events ~ Binomial(trials, theta) and theta ~ Beta(a, b), a = mu phi, b = (1 - mu) phi."""

    name = "binomial"
    hyper: ClassVar = {"mu": PROPORTION, "phi": POSITIVE}
    effect, support = "theta", PROPORTION
    size_role = "trials"
    weak_priors_use_data = False
    jeffreys: ClassVar = {"a": np.array(0.5), "b": np.array(0.5)}
    words = Words(
        formulas=(
            "events[group] ~ Binomial(trials[group], theta[group])",
            "theta[group] ~ Beta(mu * phi, (1 - mu) * phi)",
        ),
        meanings={
            "mu": "population mean",
            "phi": "how alike the groups are",
            "spread": "sd of the groups' log-odds",
            "sigma_row": "sd of the log-odds of a group's rows",
        },
        an_effect="a proportion between 0 and 1 (0.05 for 5%)",
        case_mix="name columns that describe the cases with --adjust, or give --expected",
        quantity="{events} / {trials}",
        noun="rate",
        outcome="{events}",
        extent="{groups:,} groups",
        rows=(
            "events ~ Binomial(trials, p), logit p = effect[group] + x slopes",
            "events ~ BetaBinomial(trials, mean = p, concentration = 1 / (sigma_row^2 p (1 - p))), "
            "logit p = effect[group] + x slopes",
        ),
    )

    @staticmethod
    def population(values: dict[str, np.ndarray]) -> Params:
        # A recorded mu may have been rounded to 1.
        return _shapes(values["mu"], np.maximum(1 - values["mu"], 1e-17), values["phi"])

    @staticmethod
    def distribution(params: Params) -> Any:
        return stats.beta(params["a"], params["b"])

    def update(self, params: Params) -> Params:
        return {"a": params["a"] + self.observed, "b": params["b"] + (self.size - self.observed)}

    def log_marginal(self, params: Params) -> np.ndarray:
        n, k = self.size, self.observed
        ways = -np.log1p(n) - special.betaln(k + 1, n - k + 1)
        return ways + evaluate(beta_binomial, params["a"], params["b"], k, n)

    @staticmethod
    def predictive_cdf(params: Params, size: np.ndarray, outcome: np.ndarray) -> np.ndarray:
        return beta_binomial_cdf(params["a"], params["b"], size, outcome)

    @staticmethod
    def sampling_variance(params: Params, size: np.ndarray) -> np.ndarray:
        a, b = params["a"], params["b"]
        return a / (a + b) * b / (a + b + 1) / size

    def simulate(self, params: Params, effects: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        trials = np.maximum(np.rint(self.size), 1)  # Equivalent data have sizes that are not whole.
        return rng.binomial(trials.astype("int64"), effects) * (self.size / trials)

    @staticmethod
    def variance(mean: np.ndarray) -> np.ndarray:
        return mean * (1 - mean)

    @classmethod
    def dispersion(cls, mean: np.ndarray, size: Any, extra: Any) -> np.ndarray:
        ratio = extra * cls.variance(mean)  # the beta-binomial's 1 / concentration
        return 1 + (size - 1) * ratio / (1 + ratio)

    def quadrature(self, model: pm.Model) -> Quadrature:
        return BinomialQuadrature(self, Hyperprior(model, BinomialQuadrature.axes))


class BinomialQuadrature(Quadrature):
    """The posterior of u = log phi and v = logit mu."""

    axes = ("phi", "mu")

    def log_density(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        # This is `beta_binomial` summed over the groups. Each of its three terms depends on one
        # count, so summing them apart costs one evaluation for each distinct count.
        events, others, trials = self._sums
        phi = np.exp(u)
        likelihood = events(special.expit(v) * phi) + others(special.expit(-v) * phi) - trials(phi)
        return self.prior.log_density({"phi": u, "mu": v}) + likelihood

    @cached_property
    def _sums(self) -> list[RisingSum]:
        n, k = self.family.size, self.family.observed
        return [RisingSum(k), RisingSum(n - k), RisingSum(n)]

    def guess(self) -> tuple[float, float]:
        n, k = self.family.size, self.family.observed
        events, others = k.sum() + 0.5, (n - k).sum() + 0.5
        return np.log((events + others) ** 2 / (events * others)), np.log(events / others)

    def at(self, u: np.ndarray, v: np.ndarray) -> Params:
        return _shapes(special.expit(v)[:, None], special.expit(-v)[:, None], np.exp(u)[:, None])


def _shapes(mu: np.ndarray, complement: np.ndarray, phi: np.ndarray) -> Params:
    # SciPy's CDF fails beyond this concentration, where the sd is a millionth of the mean.
    phi = np.minimum(phi, 1e12 / np.minimum(mu, complement))
    return {"a": mu * phi, "b": complement * phi}
