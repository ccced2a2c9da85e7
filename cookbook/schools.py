"""Schools: pupils' scores within schools.

    y_ij | mu_i, tau  ~ Normal(mu_i, variance sigma2 = 1 / tau)
    mu_i | mu0, tau0  ~ Normal(mu0, variance sigma0_2 = 1 / tau0)
    tau               ~ Gamma(shape a, rate b)
    mu0               ~ Normal(mu00, variance sigma00_2)
    tau0              ~ Gamma(shape a0, rate b0)

Run `python -m cookbook.schools [FILE]`, or call `fit`.
"""

from dataclasses import dataclass, field

import pandas as pd
import pymc as pm
import pytensor.tensor as pt

from cookbook.gibbs import Conjugate
from cookbook.grouped.families import Normal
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
        school = pm.Data("school", data.group.cat.codes.to_numpy("int32"), dims="row")
        score = pm.Data("score", data.value.to_numpy(), dims="row")
        if priors:
            a, b, mu00, sigma00_2, a0, b0 = priors.as_data()
            tau = pm.Gamma("tau", a, b)
            mu0 = pm.Normal("mu0", mu00, sigma00_2**0.5)
            tau0 = pm.Gamma("tau0", a0, b0)
        else:
            s = score.std(ddof=1)
            tau = pm.Deterministic("tau", pm.HalfStudentT("sigma", nu=3, sigma=s) ** -2)
            mu0 = pm.Normal("mu0", score.mean(), 2.5 * s)
            tau0 = pm.Deterministic("tau0", pm.HalfStudentT("sigma0", nu=3, sigma=s) ** -2)
        pm.Deterministic("sigma2", 1 / tau)
        pm.Deterministic("sigma0_2", 1 / tau0)
        mu = pm.Normal("mu", mu0, tau=tau0, dims="group")
        pm.Normal("y", mu[school], tau=tau, observed=score, dims="row")
    return model


def summaries(model: pm.Model) -> tuple[pt.TensorVariable, pt.TensorVariable, pt.TensorVariable]:
    """Each school's size and mean, and the sum of squares within schools.

    The conditionals need no more of the data, so a sweep costs schools and not pupils.
    """
    school, y, zeros = model["school"], model["score"], pt.zeros(model.dim_lengths["group"])
    n = zeros[school].inc(1)
    ybar = zeros[school].inc(y) / n
    ss = ((y - ybar[school]) ** 2).sum()
    n.name, ybar.name, ss.name = "n", "ybar", "ss"
    return n, ybar, ss


def mu_step(model: pm.Model) -> Conjugate:
    """mu_i | rest weighs the school's mean and mu0 by their precisions, whatever the priors."""
    mu0, tau, tau0 = model["mu0"], model["tau"], model["tau0"]
    n, ybar, _ = summaries(model)
    precision = n * tau + tau0
    conditional = pm.Normal.dist((n * ybar * tau + mu0 * tau0) / precision, tau=precision)
    return Conjugate(model["mu"], conditional, model=model)


def steps(model: pm.Model) -> list[Conjugate]:
    """The lecture's sweep, in which every conditional is a standard one."""
    a, b, mu00, sigma00_2, a0, b0 = Priors.of(model)
    mu, tau, mu0, tau0 = model["mu"], model["tau"], model["mu0"], model["tau0"]
    n, ybar, ss = summaries(model)
    schools = mu.shape[0]
    squares = ss + (n * (ybar - mu) ** 2).sum()  # the sum over pupils of (y_ij - mu_i)^2
    precision = schools * tau0 + 1 / sigma00_2
    mean = (mu.sum() * tau0 + mu00 / sigma00_2) / precision
    with model:
        return [
            mu_step(model),
            Conjugate(tau, pm.Gamma.dist(a + n.sum() / 2, b + squares / 2)),
            Conjugate(mu0, pm.Normal.dist(mean, tau=precision)),
            Conjugate(tau0, pm.Gamma.dist(a0 + schools / 2, b0 + ((mu - mu0) ** 2).sum() / 2)),
        ]


# As printed. The limits are right and the medians are not: see docs/errata.md.
SLIDE = {
    "mu0": Slide(-0.14, 0.11, 0.11, "the printed median repeats the upper limit"),
    "sigma2": Slide(0.87, 0.91, 0.99, "the printed median is off the interval's centre"),
    "sigma0_2": Slide(0.05, 0.10, 0.17, "the printed median is the mean, rounded"),
}

ROLES = Roles((GROUP, VALUE))
RECIPE = Recipe("schools", ROLES, Normal, Priors, build, mu_step, steps, 2000, SLIDE)
load, model, fit, exact = RECIPE.load, RECIPE.model, RECIPE.fit, RECIPE.exact

if __name__ == "__main__":
    from cookbook.cli.grouped import main

    raise SystemExit(main(RECIPE))
