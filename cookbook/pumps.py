"""Pumps: failure counts over unequal running times.

    y_j | theta_j         ~ Poisson(theta_j t_j)
    theta_j | alpha, beta ~ Gamma(shape alpha, rate beta)
    alpha                 ~ Exponential(rate 1)
    beta                  ~ Gamma(shape a1, rate b1)

With covariates x, or with rows that vary by more than chance, `multilevel` models the rows:

    y_i | effect, slopes  ~ Poisson(t_i exp(effect[pump_i] + x_i slopes)), or negative binomial

Run `python -m cookbook.pumps [FILE]`, or call `fit`.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pymc as pm

from cookbook.gibbs import Conjugate, Hamiltonian, Metropolis
from cookbook.grouped.families import Poisson, Ratios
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
from cookbook.tables import EVENTS, EXPOSURE, GROUP, Roles


@dataclass(frozen=True)
class Priors(Constants):
    """The lecture's constants, from George et al. (1993)."""

    alpha_rate: float = 1.0
    a1: float = 0.1
    b1: float = 1.0


def build(data: pd.DataFrame, priors: Priors | None) -> pm.Model:
    """The model, under the lecture's families or, with no constants, the weak priors."""
    with pm.Model(coords={"group": data.group.cat.categories}) as model:
        t = pm.Data("t", data.exposure.to_numpy(), dims="group")
        # As floats, because PyMC wraps integer data at 32 bits.
        events = pm.Data("events", data.events.to_numpy(float), dims="group")
        if priors:
            alpha_rate, a1, b1 = priors.as_data()
            alpha = pm.Exponential("alpha", alpha_rate)
            beta = pm.Gamma("beta", a1, b1)
        else:
            # Half-normal on the rates' coefficient of variation; their mean is near m.
            m = (events.sum() + 0.5) / t.sum()
            alpha = pm.InverseGamma("alpha", 0.5, 0.5)
            beta = pm.Gamma("beta", 0.5, m / 2 / alpha)
        theta = pm.Gamma("theta", alpha, beta, dims="group")
        pm.Poisson("y", theta * t, observed=events, dims="group")
    return model


def theta_step(model: pm.Model) -> Conjugate:
    """theta_j | rest ~ Gamma(alpha + y_j, beta + t_j), whatever the hyperpriors."""
    alpha, beta, y, t = model["alpha"], model["beta"], model["y"], model["t"]
    return Conjugate(model["theta"], pm.Gamma.dist(alpha + y, beta + t), model=model)


def steps(model: pm.Model) -> list[Conjugate | Metropolis] | list[Hamiltonian]:
    """The lecture's sweep. No standard family fits alpha, so it takes a random walk."""
    if is_multilevel(model):
        return gradient_steps(model)
    _, a1, b1 = Priors.of(model)
    alpha, beta, theta = model["alpha"], model["beta"], model["theta"]
    pumps = theta.shape[0]
    with model:
        return [
            theta_step(model),
            Conjugate(beta, pm.Gamma.dist(a1 + pumps * alpha, b1 + theta.sum())),
            Metropolis(alpha),
        ]


def multilevel(design: Design) -> pm.Model:
    """A Poisson regression with an effect for each pump, under weak priors."""
    rows = condensed(design)
    with pm.Model(coords=design.coords) as model:
        pooled = (design.outcome.sum() + 0.5) / design.size.sum()
        t = pm.Data("t", rows.size, dims="row")
        events = pm.Data("events", rows.outcome, dims="row")
        intercept = pm.Normal("intercept", pm.Data("pooled", np.log(pooled)), 2.5)
        sigma0 = pm.HalfNormal("sigma0", 1)
        mean = t * pm.math.exp(linear_predictor(design, intercept, sigma0, rows))
        if design.varied:  # Each row's rate is Gamma, with a coefficient of variation sigma_row.
            extra = row_variance(design, pm.HalfNormal("sigma_row", 1))
            pm.NegativeBinomial("y", mu=mean, alpha=1 / extra, observed=events, dims="row")
        else:
            pm.Poisson("y", mean, observed=events, dims="row")
    return model


ROLES = Roles((GROUP, EXPOSURE, EVENTS), covariates=True)
RATIOS = Recipe("pumps", ROLES, Ratios, Priors, build, theta_step, steps, 10_000, {}, multilevel)
RECIPE = replace(RATIOS, family=Poisson, forms={"expected": RATIOS})
load, model, fit, exact = RECIPE.load, RECIPE.model, RECIPE.fit, RECIPE.exact

if __name__ == "__main__":
    from cookbook.cli.grouped import main

    raise SystemExit(main(RECIPE))
