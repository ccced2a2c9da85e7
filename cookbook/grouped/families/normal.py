"""Normal observations whose group means follow a normal distribution."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import pymc as pm
from scipy import special, stats

from cookbook.gibbs.conjugacy.marginals import normal_normal
from cookbook.grouped.families.marginals import evaluate
from cookbook.grouped.families.normal_checks import equal_spread, shape_within
from cookbook.grouped.families.normal_quadrature import NormalQuadrature
from cookbook.grouped.families.tails import tail_cdf, tail_skews
from cookbook.grouped.family import Baselines, Check, Family, Words
from cookbook.grouped.populations import Params
from cookbook.grouped.quadrature import Hyperprior, Quadrature
from cookbook.grouped.support import POSITIVE, REAL


@dataclass(frozen=True, eq=False)
class Normal(Family):
    """y ~ Normal(mu, sigma2) and mu ~ Normal(mu0, sigma0_2), both variances.

    A population has the variances ``between`` and ``within``, and a ``mean`` for mu0 whose own
    variance is ``mean_var``. That is 0 for a draw; the quadrature integrates mu0 out.
    """

    squares: np.ndarray  # Each group's sum of squares about its own mean.
    lower_skew: float = 0.0  # How long the values' lower tail is within groups; see `tail_skews`.
    upper_skew: float = 0.0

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
        case_mix="name columns that describe the cases with --adjust",
        rows=(
            "value ~ Normal(effect[group] + x slopes, sd = sigma), with the values standardised",
        ),
    )

    @classmethod
    def from_frame(cls, data: pd.DataFrame) -> Self:
        """Summarise rows that are single values, or means with their ``n`` and ``sd``."""
        which, (n, value) = data["group"].cat.codes.to_numpy(), cls.rows(data)
        size = np.bincount(which, n)
        mean = value[0] + np.bincount(which, n * (value - value[0])) / size
        deviations = value - mean[which]
        squares = np.bincount(which, n * deviations**2 + (n - 1) * data.get("sd", 0) ** 2)
        skews = (0.0, 0.0) if "sd" in data else tail_skews(deviations, size[which])
        groups = cls(data["group"].cat.categories, size, mean, squares, *skews)
        # A group with one very long stay must be judged by a variance that includes it.
        return groups.pooled() if any(skews) else groups

    def to_frame(self) -> pd.DataFrame:
        sd = np.sqrt(self.squares / np.where(self.size > 1, self.size - 1, 1))
        return pd.DataFrame(
            {"group": self.groups, "value": self.observed, "n": self.size, "sd": sd}
        )

    @property
    def freedom(self) -> np.ndarray:
        """The degrees of freedom of each group's sum of squares."""
        return np.maximum(self.size - 1, 0)

    def moments(self) -> tuple[float, float]:
        """The mean and sd of all the values, which set the scale of the weak priors."""
        mean = np.average(self.observed, weights=self.size)
        squares = self.squares.sum() + self.size @ (self.observed - mean) ** 2
        return mean, np.sqrt(squares / (self.size.sum() - 1))

    def pooled(self) -> Self:
        """The groups with their squares shared out evenly, which leaves the posterior as it is."""
        return replace(self, squares=self.squares.sum() * self.freedom / self.freedom.sum())

    def resized(self, size: np.ndarray) -> Self:
        size = np.maximum(size, 1)
        return replace(self, size=size, squares=self.squares * (size - 1) / self.freedom.clip(1))

    def without_cases(self, alone: np.ndarray) -> Self:
        # The mean of two values and their sum of squares would give both away.
        groups = super().without_cases(alone)
        return groups.pooled() if ((self.size > 1) & (self.size <= 2)).any() else groups

    @staticmethod
    def population(values: dict[str, np.ndarray]) -> Params:
        mean, between, within = values["mu0"], values["sigma0_2"], values["sigma2"]
        return {"mean": mean, "mean_var": np.zeros_like(mean), "between": between, "within": within}

    @staticmethod
    def distribution(params: Params) -> Any:
        return stats.norm(params["mean"], np.sqrt(params["mean_var"] + params["between"]))

    def update(self, params: Params) -> Params:
        shrinkage = params["within"] / (params["within"] + self.size * params["between"])
        return params | {
            "mean": self.observed + shrinkage * (params["mean"] - self.observed),
            "mean_var": shrinkage**2 * params["mean_var"],
            "between": shrinkage * params["between"],
        }

    def log_marginal(self, params: Params) -> np.ndarray:
        population = params["mean"], params["mean_var"] + params["between"], params["within"]
        data = self.size, self.observed, self.squares
        return evaluate(normal_normal, *population, *data) - self.size * np.log(2 * np.pi) / 2

    def predictive_cdf(self, params: Params, size: np.ndarray, outcome: np.ndarray) -> np.ndarray:
        noise = params["within"] / size
        variance = params["mean_var"] + params["between"] + noise
        z = (outcome - params["mean"]) / np.sqrt(variance)
        if not (self.lower_skew or self.upper_skew):
            return special.ndtr(z)
        share = (noise / variance) ** 1.5 / np.sqrt(size)  # what is left of one value's skewness
        return tail_cdf(z, self.lower_skew * share, self.upper_skew * share)

    @staticmethod
    def sampling_variance(params: Params, size: np.ndarray) -> np.ndarray:
        return params["within"] / size

    def simulate(self, params: Params, effects: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return rng.normal(effects, np.sqrt(self.sampling_variance(params, self.size)))

    def baselines(self) -> Baselines:
        """The reference prior is flat in the means and in the log of one common variance."""

        def student(n: Any, mean: Any, squares: Any) -> Any:
            n = np.where(n > 0, n, np.nan)
            freedom = np.nansum(n - 1) or np.nan  # Groups of one say nothing of the variance.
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

    def row_checks(self, data: pd.DataFrame) -> list[Check]:
        if not (several := self.size > 1).any():
            return []
        squares, shape = self.squares, []
        if "sd" not in data:
            which = data["group"].cat.codes.to_numpy()
            squares = np.bincount(which, (data["value"] - self.observed[which]) ** 2)
            shape = [partial(shape_within, data)]
        return [partial(equal_spread, squares[several], self.freedom[several]), *shape]

    def quadrature(self, model: pm.Model) -> Quadrature:
        # The lecture's priors are on the precisions, and the weak ones on the sds.
        return NormalQuadrature(self, Hyperprior(model, ("tau0", "tau", "sigma0", "sigma")))
