"""Schools: pupils' scores within schools.

    y_ij | mu_i, tau  ~ Normal(mu_i, variance sigma2 = 1 / tau)
    mu_i | mu0, tau0  ~ Normal(mu0, variance sigma0_2 = 1 / tau0)
    tau               ~ Gamma(shape a, rate b)
    mu0               ~ Normal(mu00, variance sigma00_2)
    tau0              ~ Gamma(shape a0, rate b0)

A school's mean with its n and sd gives the same posterior as its pupils do. An estimate with a
standard error has ybar_i ~ Normal(mu_i, sd se_i), and needs no tau. With covariates x, `multilevel`
adds x_ij slopes to each pupil's mean.

Run `python -m cookbook.schools [FILE]`, or call `fit`.
"""

from dataclasses import dataclass, field, replace
from typing import cast

import pandas as pd
import pymc as pm
import pytensor.tensor as pt

from cookbook.gibbs import Conjugate, Hamiltonian
from cookbook.grouped.families import Estimates, Normal
from cookbook.grouped.multilevel import (
    Design,
    gradient_steps,
    is_multilevel,
    linear_predictor,
    within_groups,
)
from cookbook.grouped.priors import ANY_SIGN, Constants
from cookbook.grouped.recipe import Recipe, Slide
from cookbook.tables import GROUP, VALUE, Roles


@dataclass(frozen=True)
class Priors(Constants):
    """The lecture's constants."""

    a: float = 0.001
    b: float = 0.001
    mu00: float = field(default=0.0, metadata=ANY_SIGN)
    sigma00_2: float = 100.0**2
    a0: float = 0.001
    b0: float = 0.001


def build(data: pd.DataFrame, priors: Priors | None) -> pm.Model:
    """The model, under the lecture's families or, with no constants, the weak priors."""
    with pm.Model(coords={"group": data.group.cat.categories}) as model:
        if "se" in data:
            ybar = pm.Data("ybar", data.value.to_numpy(), dims="group")
            n = pm.Data("n", data.se.to_numpy() ** -2, dims="group")
            mu, _ = population(priors, *Estimates.from_frame(data).moments(), within=False)
            pm.Normal("y", mu, tau=n, observed=ybar, dims="group")
        elif "sd" in data:
            groups = Normal.from_frame(data)
            ybar = pm.Data("ybar", groups.observed, dims="group")
            n, ss = pm.Data("n", groups.size, dims="group"), pm.Data("ss", groups.squares.sum())
            mu, tau = population(priors, *groups.moments())
            pm.Normal("y", mu, tau=n * tau, observed=ybar, dims="group")
            if groups.freedom.any():
                pm.Gamma("squares", (n - 1).sum() / 2, tau / 2, observed=ss)
        else:
            school = pm.Data("school", data.group.cat.codes.to_numpy("int32"), dims="row")
            score = pm.Data("score", data.value.to_numpy(), dims="row")
            mu, tau = population(priors, score.mean(), score.std(ddof=1))
            pm.Normal("y", mu[school], tau=tau, observed=score, dims="row")
    return model


def population(
    priors: Priors | None, mean: pt.TensorLike, s: pt.TensorLike, within: bool = True
) -> tuple[pt.TensorVariable, pt.TensorLike]:
    """The schools' means mu, and the precision tau `within` them. `mean` and `s` are the data's."""
    a, b, mu00, sigma00_2, a0, b0 = priors.as_data() if priors else [0] * 6

    def precision(name: str, sd: str, shape: pt.TensorLike, rate: pt.TensorLike) -> pt.TensorLike:
        if priors:
            return pm.Gamma(name, shape, rate)
        return pm.Deterministic(name, pm.HalfStudentT(sd, nu=3, sigma=s) ** -2)

    tau = precision("tau", "sigma", a, b) if within else 1
    mu0 = pm.Normal("mu0", mu00, sigma00_2**0.5) if priors else pm.Normal("mu0", mean, 2.5 * s)
    tau0 = precision("tau0", "sigma0", a0, b0)
    if within:
        pm.Deterministic("sigma2", 1 / tau)
    pm.Deterministic("sigma0_2", 1 / tau0)
    return pm.Normal("mu", mu0, tau=tau0, dims="group"), tau


def summaries(model: pm.Model) -> tuple[pt.TensorVariable, pt.TensorVariable, pt.TensorVariable]:
    """Each school's size and mean, and the sum of squares within schools.

    The conditionals need no more of the data, so a sweep costs schools and not pupils.
    """
    if "score" not in model.named_vars:
        return model["n"], model["ybar"], model.named_vars.get("ss")
    school, y, zeros = model["school"], model["score"], pt.zeros(model.dim_lengths["group"])
    n = zeros[school].inc(1)
    ybar = zeros[school].inc(y) / n
    ss = ((y - ybar[school]) ** 2).sum()
    n.name, ybar.name, ss.name = "n", "ybar", "ss"
    return n, ybar, ss


def mu_step(model: pm.Model) -> Conjugate:
    """mu_i | rest weighs the school's mean and mu0 by their precisions, whatever the priors."""
    mu0, tau0, (n, ybar, ss) = model["mu0"], model["tau0"], summaries(model)
    if ss is None:  # estimates, for which n is 1 / se^2
        precision, weighted = n + tau0, n * ybar
    else:
        precision, weighted = n * model["tau"] + tau0, n * ybar * model["tau"]
    conditional = pm.Normal.dist((weighted + mu0 * tau0) / precision, tau=precision)
    return Conjugate(model["mu"], conditional, model=model)


def steps(model: pm.Model) -> list[Conjugate] | list[Hamiltonian]:
    """The lecture's sweep, in which every conditional is a standard one."""
    if is_multilevel(model):
        return gradient_steps(model)
    a, b, mu00, sigma00_2, a0, b0 = Priors.of(model)
    mu, mu0, tau0 = model["mu"], model["mu0"], model["tau0"]
    n, ybar, ss = summaries(model)
    schools = mu.shape[0]
    precision = schools * tau0 + 1 / sigma00_2
    mean = (mu.sum() * tau0 + mu00 / sigma00_2) / precision
    with model:
        sweep = [mu_step(model)]
        if ss is not None:
            squares = ss + (n * (ybar - mu) ** 2).sum()  # the sum over pupils of (y_ij - mu_i)^2
            sweep += [Conjugate(model["tau"], pm.Gamma.dist(a + n.sum() / 2, b + squares / 2))]
        return [
            *sweep,
            Conjugate(mu0, pm.Normal.dist(mean, tau=precision)),
            Conjugate(tau0, pm.Gamma.dist(a0 + schools / 2, b0 + ((mu - mu0) ** 2).sum() / 2)),
        ]


def multilevel(design: Design) -> pm.Model:
    """A linear regression with an effect for each school, under weak priors.

    The scores are standardised. They enter through each school's mean and a few numbers on the
    pupils about those means, so a sweep costs schools and not pupils.
    """
    groups, (mean, s) = design.by_group(), cast(Normal, design.totals).moments()
    with pm.Model(coords=design.coords) as model:
        n = pm.Data("n", groups.size, dims="row")
        ybar = pm.Data("ybar", (groups.outcome - mean) / s, dims="row")
        intercept, sigma0 = pm.Normal("intercept", 0, 2.5), pm.HalfStudentT("sigma0", nu=3, sigma=1)
        predictor = linear_predictor(design, intercept, sigma0, rows=groups, unit=s)
        if design.family is Estimates:
            sigma = 1 / s
        else:
            sigma = pm.HalfStudentT("sigma", nu=3, sigma=1)
            x, y, ss, freedom = within_groups(design, s)
            if len(y):
                pm.Normal(
                    "within", pm.Data("dx", x) @ model["slopes"], sigma, observed=pm.Data("dy", y)
                )
            pm.Gamma("squares", freedom / 2, 0.5 / sigma**2, observed=pm.Data("ss", ss))
            pm.Deterministic("sigma2", (s * sigma) ** 2)
        pm.Normal("y", predictor, sigma / pt.sqrt(n), observed=ybar, dims="row")
        pm.Deterministic("mu0", mean + s * intercept)
        pm.Deterministic("sigma0_2", model["spread"] ** 2)
        pm.Deterministic("mu", mean + s * model["effect"], dims="group")
    return model


# As printed. The limits are right and the medians are not: see docs/errata.md.
SLIDE = {
    "mu0": Slide(-0.14, 0.11, 0.11, "the printed median repeats the upper limit"),
    "sigma2": Slide(0.87, 0.91, 0.99, "the printed median is off the interval's centre"),
    "sigma0_2": Slide(0.05, 0.10, 0.17, "the printed median is the mean, rounded"),
}

ROLES = Roles((GROUP, VALUE), summaries=True, covariates=True)
META = Recipe("schools", ROLES, Estimates, Priors, build, mu_step, steps, 2000, {}, multilevel)
RECIPE = replace(META, family=Normal, slide=SLIDE, forms={"se": META})
load, model, fit, exact = RECIPE.load, RECIPE.model, RECIPE.fit, RECIPE.exact

if __name__ == "__main__":
    from cookbook.cli.grouped import main

    raise SystemExit(main(RECIPE))
