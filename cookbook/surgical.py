"""Surgical: deaths among each hospital's operations.

    r_i | theta_i     ~ Binomial(n_i, theta_i)
    theta_i | mu, phi ~ Beta(mu phi, (1 - mu) phi)
    mu                ~ Beta(1, 1)
    phi               ~ Gamma(shape a, rate b)

With covariates x, or with rows that vary by more than chance, `multilevel` models the rows:

    r_i | effect, slopes ~ Binomial(n_i, expit(effect[hospital_i] + x_i slopes)), or beta-binomial

Deaths against an expected number are fitted as in `pumps`, with that number as the exposure.

Run `python -m cookbook.surgical [FILE]`, or call `fit`.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pymc as pm

from cookbook import pumps
from cookbook.gibbs import Conjugate, Hamiltonian, Metropolis
from cookbook.grouped.families import Binomial
from cookbook.grouped.multilevel import (
    Design,
    condensed,
    gradient_steps,
    is_multilevel,
    linear_predictor,
    row_variance,
)
from cookbook.grouped.priors import Constants
from cookbook.grouped.recipe import Recipe
from cookbook.tables import EVENTS, GROUP, TRIALS, Roles


@dataclass(frozen=True)
class Priors(Constants):
    """The lecture's constants: mu ~ Beta(mu_a, mu_b) and phi ~ Gamma(a, b)."""

    mu_a: float = 1.0
    mu_b: float = 1.0
    a: float = 1.0
    b: float = 0.01


def build(data: pd.DataFrame, priors: Priors | None) -> pm.Model:
    """The model, under the lecture's families or, with no constants, the weak priors."""
    with pm.Model(coords={"group": data.group.cat.categories}) as model:
        # As floats, because PyMC wraps integer data at 32 bits.
        n = pm.Data("n", data.trials.to_numpy(float), dims="group")
        events = pm.Data("events", data.events.to_numpy(float), dims="group")
        if priors:
            mu_a, mu_b, a, b = priors.as_data()
            mu = pm.Beta("mu", mu_a, mu_b)
            phi = pm.Gamma("phi", a, b)
        else:
            # Roughly half-normal on the sd of the groups' log-odds.
            mu = pm.Beta("mu", 0.5, 0.5)
            phi = pm.InverseGamma("phi", 0.5, 1 / (2 * mu * (1 - mu)))
        theta = pm.Beta("theta", mu * phi, (1 - mu) * phi, dims="group")
        pm.Binomial("r", n.astype(int), theta, observed=events, dims="group")
    return model


def theta_step(model: pm.Model) -> Conjugate:
    """theta_i | rest ~ Beta(mu phi + r_i, (1 - mu) phi + n_i - r_i), whatever the hyperpriors."""
    mu, phi, r, n = model["mu"], model["phi"], model["r"], model["n"]
    conditional = pm.Beta.dist(mu * phi + r, (1 - mu) * phi + (n - r))
    return Conjugate(model["theta"], conditional, model=model)


def steps(model: pm.Model) -> list[Conjugate | Metropolis] | list[Hamiltonian]:
    """The lecture's sweep. No standard family fits mu or phi, so each takes a random walk."""
    if is_multilevel(model):
        return gradient_steps(model)
    Priors.of(model)
    with model:
        return [theta_step(model), Metropolis(model["mu"]), Metropolis(model["phi"])]


def multilevel(design: Design) -> pm.Model:
    """A logistic regression with an effect for each hospital, under weak priors."""
    rows = condensed(design)
    with pm.Model(coords=design.coords) as model:
        pooled = (design.outcome.sum() + 0.5) / ((design.size - design.outcome).sum() + 0.5)
        n = pm.Data("n", rows.size, dims="row").astype(int)
        events = pm.Data("events", rows.outcome, dims="row")
        intercept = pm.Normal("intercept", pm.Data("pooled", np.log(pooled)), 2.5)
        sigma0 = pm.HalfNormal("sigma0", 1)
        log_odds = linear_predictor(design, intercept, sigma0, rows)
        if design.varied:  # Each row's rate is Beta, and its log-odds have an sd near sigma_row.
            extra = row_variance(design, pm.HalfNormal("sigma_row", 1))
            odds = pm.math.exp(pm.math.clip(log_odds, -25, 25))  # beyond, rounding takes over
            a, b = (1 + odds) / extra, (1 + 1 / odds) / extra
            pm.BetaBinomial("r", n=n, alpha=a, beta=b, observed=events, dims="row")
        else:
            pm.Binomial("r", n, logit_p=log_odds, observed=events, dims="row")
    return model


ROLES = Roles((GROUP, TRIALS, EVENTS), covariates=True)
RECIPE = Recipe(
    "surgical",
    ROLES,
    Binomial,
    Priors,
    build,
    theta_step,
    steps,
    lecture_draws=10_000,
    multilevel=multilevel,
    forms={"expected": pumps.RATIOS},
)
load, model, fit, exact = RECIPE.load, RECIPE.model, RECIPE.fit, RECIPE.exact

if __name__ == "__main__":
    from cookbook.cli.grouped import main

    raise SystemExit(main(RECIPE))
