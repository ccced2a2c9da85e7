"""Estimates with known standard errors: the random-effects meta-analysis."""

from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd
import pymc as pm
from scipy import stats

from cookbook.grouped.families.normal import Normal
from cookbook.grouped.families.normal_quadrature import NormalQuadrature
from cookbook.grouped.family import Baselines, Check, Words
from cookbook.grouped.populations import Params, Populations
from cookbook.grouped.quadrature import Hyperprior, Quadrature
from cookbook.grouped.quadrature.curves import Curves, fit_curves
from cookbook.grouped.quadrature.rules import gauss_rule
from cookbook.grouped.support import POSITIVE, REAL


class Estimates(Normal):
    """y ~ Normal(mu, se^2) and mu ~ Normal(mu0, sigma0_2).

    That is the normal family with a variance of 1 within groups, and 1 / se^2 for a group's size.
    """

    name = "estimates"
    hyper: ClassVar = {"mu0": REAL, "sigma0_2": POSITIVE}
    whole_sizes = False
    words = Words(
        formulas=(
            "value[group] ~ Normal(mu[group], sd = se[group])",
            "mu[group] ~ Normal(mu0, variance = sigma0_2)",
        ),
        meanings={"mu0": "population mean", "sigma0_2": "variance between groups"},
        an_effect="a finite number",
        case_mix="name columns that describe the groups with --adjust",
        quantity="{value}",
        noun="value",
        outcome="{value}",
        rows=("value ~ Normal(effect[group] + x slopes, sd = se), with the values standardised",),
        extent="{groups:,} estimates",
    )

    @classmethod
    def rows(cls, data: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        return data["se"].to_numpy() ** -2.0, data["value"].to_numpy()

    @classmethod
    def from_frame(cls, data: pd.DataFrame) -> Self:
        return cls(pd.Index(data["group"].astype(str)), *cls.rows(data), np.zeros(len(data)))

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"group": self.groups, "value": self.observed, **self.columns()})

    def columns(self) -> dict[str, np.ndarray]:
        return {"se": self.size**-0.5}

    def moments(self) -> tuple[float, float]:
        """The estimates' mean, and their sd widened by a typical error so that it is never 0."""
        return self.observed.mean(), np.sqrt(self.observed.var(ddof=1) + np.median(1 / self.size))

    def resized(self, size: np.ndarray) -> Self:
        return replace(self, size=size)

    def without_cases(self, alone: np.ndarray) -> Self:
        return self

    @staticmethod
    def population(values: dict[str, np.ndarray]) -> Params:
        return Normal.population(values | {"sigma2": np.ones_like(values["mu0"])})

    def log_marginal(self, params: Params) -> np.ndarray:
        variance = params["mean_var"] + params["between"] + 1 / self.size
        return stats.norm.logpdf(self.observed, params["mean"], np.sqrt(variance))

    def baselines(self) -> Baselines:
        """The reference prior is flat, so complete pooling is the fixed-effect analysis."""
        total, mean = self.size.sum(), np.average(self.observed, weights=self.size)
        rest = np.maximum(total - self.size, 1e-15 * total)
        others = mean + self.size / rest * (mean - self.observed)
        return Baselines(
            stats.norm(self.observed, self.size**-0.5),
            stats.norm(mean, total**-0.5),
            stats.norm.logpdf(self.observed, others, np.sqrt(1 / rest + 1 / self.size)),
        )

    def row_checks(self, data: pd.DataFrame) -> list[Check]:
        return []

    def quadrature(self, model: pm.Model) -> Quadrature:
        return EstimatesQuadrature(self, Hyperprior(model, ("tau0", "sigma0")))


class EstimatesQuadrature(NormalQuadrature):
    """The posterior of u = log sigma0_2 alone, since v = log sigma2 is 0."""

    def guess(self) -> tuple[float, float]:
        return np.log(self.family.observed.var() + np.median(1 / self.family.size)), 0.0

    def rounding(self) -> float:
        return 2e-14 * len(self.family)

    def has_moments(self, size: np.ndarray, outcome: bool = False) -> np.ndarray:
        return super().has_moments(size)

    def _marginal(self, axis: int) -> Curves:
        guess = np.array(self.guess()[:1])
        return fit_curves(
            lambda _, u: self.log_density(u, 0 * u), guess, 150, (0, 1, 2), self.rounding()
        )

    def _new_grid(self, bins: float, overlapping: bool) -> Populations:
        _, u, weights = gauss_rule(self.marginal(0), 2 * bins, bins / 5)
        u, weights = u[weights > 1e-14], weights[weights > 1e-14]
        return Populations(self.at(u, 0 * u), weights / weights.sum())
