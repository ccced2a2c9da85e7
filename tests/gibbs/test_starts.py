"""Ordinary models find a start, and the check begins from one that makes sense."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest

import cookbook as cb
from cookbook.gibbs.graphs.evaluation import interpret
from cookbook.gibbs.graphs.joint import Joint
from tests.mcse import assert_agrees

RNG = np.random.default_rng(0)
DETECTIONS = np.repeat([0, 1, 2, 3], [80, 30, 28, 12])
SIGNS, X = RNG.integers(2, size=300), RNG.normal(size=300)
SIGHTINGS = RNG.random((8, 60)) < 0.15


def occupancy():
    z = pm.Bernoulli("z", pm.Beta("psi", 1, 2), shape=150)
    pm.Binomial("y", 4, 0.4 * z, observed=DETECTIONS)


def n_mixture():
    n = pm.Poisson("n", pm.Gamma("rate", 1, 1), shape=100)
    pm.Binomial("y", n[:, None], pm.Beta("p", 1, 1), observed=np.arange(300).reshape(100, 3) % 41)


def population_size():
    n, p = pm.Poisson("n", 50), pm.Beta("p", 1, 1)
    pm.Binomial("caught", n, p, observed=[3000, 2800])


def survival_by_occasion():
    phi, p, alive = pm.Beta("phi", 1, 3), pm.Beta("p", 1, 1), np.ones(60)
    for t, seen in enumerate(SIGHTINGS):
        alive = pm.Bernoulli(f"z{t}", phi * alive)
        pm.Bernoulli(f"y{t}", p * alive, observed=seen)


def survival_as_a_matrix():
    z = pm.Bernoulli("z", 0.3, shape=(8, 60))
    pm.Potential("the dead stay dead", pt.switch(z[1:] <= z[:-1], 0, -np.inf))
    pm.Bernoulli("y", pm.Beta("p", 1, 1) * z, observed=SIGHTINGS)


def probit():
    pm.Bernoulli("y", pm.Normal("z", pm.Normal("b") * X, 1) > 0, observed=SIGNS)


def intervals():
    z = pm.Normal("z", pm.Normal("mu", 0, 10), 1, shape=300)
    low = 4 * SIGNS + 1
    pm.Potential("censoring", pt.switch((z > low) & (z < low + 1), 0, -np.inf))


@pytest.mark.parametrize(
    "build",
    [
        *(occupancy, n_mixture, population_size, survival_by_occasion, survival_as_a_matrix),
        *(probit, intervals),
    ],
)
def test_latent_variables_find_dispersed_starts(build):
    with pm.Model() as model:
        build()
    joint = Joint(model)
    starts = [joint.start(rng) for rng in np.random.default_rng(0).spawn(2)]
    logp = interpret(joint.values, model.logp())
    levels = [float(logp(*start.values())) for start in starts]
    assert np.isfinite(levels).all()
    assert levels[0] != levels[1]


def test_occupancy():
    with pm.Model():
        occupancy()
        draws = cb.sample(random_seed=1).posterior["psi"]
    psi = np.linspace(0, 1, 5001)
    weights = (1 - psi) * psi**70 * (1 + psi * (0.6**4 - 1)) ** 80
    assert_agrees(draws, mean=np.average(psi, weights=weights))


def needle():
    """No search would find where its density is positive."""
    with pm.Model() as model:
        x, rate = pm.Normal("x"), pm.Gamma("rate", 2, 1)
        pm.Potential("eye", pt.switch(abs(x - 7.5) < 1e-7, 0, -np.inf))
        pm.Poisson("y", rate, observed=3)
        return model, [cb.Metropolis(x), cb.Conjugate(rate, pm.Gamma.dist(5, 2))]


def test_initvals_serve_where_no_search_would():
    model, steps = needle()
    with pytest.raises(ValueError, match="density of eye is zero"):
        cb.sample(steps)
    given = {"initvals": {"x": 7.5}, "draws": 200, "tune": 100, "chains": 1, "random_seed": 1}
    cb.check(steps, initvals=given["initvals"])
    quiet = {"model": model, "quiet": True, "compute_convergence_checks": False}
    for result in (cb.sample(steps, **given), pm.sample(step=steps, **given, **quiet)):
        assert np.allclose(result.posterior["x"], 7.5)
    with model, pytest.raises(cb.ConditionalError, match="rate is given as 3"):
        cb.check([cb.Conjugate(model["rate"], pm.Gamma.dist(5, 3))], initvals={"x": 7.5})


def test_round_initvals_do_not_hide_a_slip():
    with pm.Model():
        tau, mu = pm.Gamma("tau", 2, 2), pm.Normal("mu")
        pm.Normal("y", mu, tau=tau, observed=0.0)
        slip = cb.Conjugate(mu, pm.Normal.dist(0, tau=1 + 1 / tau))
    with pytest.raises(cb.ConditionalError):
        cb.check([slip], initvals={"tau": 1})


def textbook_mixture(sd, slip=1.0):
    y = 65 + sd * np.array([-5.5, -7, -5, -9, 7.5, 10, 6.5, 9, 1.2])
    with pm.Model():
        mu, z = pm.Normal("mu", 0, 100, shape=2), pm.Bernoulli("z", 0.5, shape=9)
        pm.Normal("y", mu[z], sd, observed=y)
        d0, d1 = (pt.exp(-slip * (y - mu[k]) ** 2 / 2 / sd**2) for k in (0, 1))
        n, total = (pt.zeros(2)[z].inc(x) for x in (1, y))
        precision = n / sd**2 + 1e-4
        return [
            cb.Conjugate(z, pm.Bernoulli.dist(d1 / (d0 + d1))),
            cb.Conjugate(mu, pm.Normal.dist(total / sd**2 / precision, tau=precision)),
        ]


@pytest.mark.parametrize("sd", [2, 0.1])
def test_underflow_far_from_the_data_refuses_only_a_wrong_conditional(sd):
    cb.check(textbook_mixture(sd))
    with pytest.raises(cb.ConditionalError, match="disagrees"):
        cb.check(textbook_mixture(sd, slip=2))


def test_underflow_in_warm_up_does_not_stop_the_run():
    mu = cb.sample(textbook_mixture(2), draws=500, random_seed=1).posterior["mu"]
    assert (abs(mu.min("mu_dim_0") - 52) < 8).all()
    assert (abs(mu.max("mu_dim_0") - 81) < 8).all()
