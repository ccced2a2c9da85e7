"""Every family of the catalogue, sampled in the loop against its closed form."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import stats

import cookbook as cb
from cookbook.gibbs.conjugacy import catalogue
from tests.derivation.support import (
    COUNTS,
    COVARIANCE,
    DESIGN,
    GROUP,
    REAL,
    TABLE,
    TRIALS,
    X,
    checked_families,
)
from tests.mcse import assert_agrees

# Each builds a variable with its data, and returns functions of its draws with their exact laws.


def beta(name):
    pm.Binomial("r", TRIALS, pm.Beta(name, 2, 3), observed=COUNTS)
    return [(lambda x: x, stats.beta(2 + COUNTS.sum(), 3 + (TRIALS - COUNTS).sum()))]


def dirichlet(name):
    pm.Categorical("c", pm.Dirichlet(name, [1, 2, 0.5]), observed=GROUP)
    a = np.bincount(GROUP) + np.array([1, 2, 0.5])
    return [(lambda x, k=k: x[..., k], stats.beta(a[k], a.sum() - a[k])) for k in range(3)]


def gamma(name):
    pm.Poisson("n", pm.Gamma(name, 2, 3) * X, observed=COUNTS)
    return [(lambda x: x, stats.gamma(2 + COUNTS.sum(), scale=1 / (3 + X.sum())))]


def inverse_gamma(name):
    pm.Normal("v", 1, pt.sqrt(pm.InverseGamma(name, 4, 3)), observed=REAL)
    return [(lambda x: x, stats.invgamma(4 + 3, scale=3 + ((REAL - 1) ** 2).sum() / 2))]


def normal(name):
    pm.Normal("m", 1 + pm.Normal(name, 2, 3) * X, 0.5, observed=REAL)
    precision = 1 / 9 + 4 * X @ X
    return [(lambda x: x, stats.norm((2 / 9 + 4 * X @ (REAL - 1)) / precision, precision**-0.5))]


def projections(precision, weighted):
    """Each element of a Normal vector, and two combinations that test its correlations."""
    covariance, size = np.linalg.inv(precision), len(weighted)
    return [
        (lambda x, c=c: x @ c, stats.norm(c @ covariance @ weighted, np.sqrt(c @ covariance @ c)))
        for c in [*np.eye(size), np.ones(size), (-1.0) ** np.arange(size)]
    ]


def joint_normal(name):
    pm.Normal("y", DESIGN @ pm.Normal(name, [1, 0, -1], 2), 0.5, observed=REAL)
    return projections(
        np.eye(3) / 4 + 4 * DESIGN.T @ DESIGN, np.array([1, 0, -1]) / 4 + 4 * DESIGN.T @ REAL
    )


def ar_path(name):
    path = pm.AR(name, [0.7], 0.6, init_dist=pm.Normal.dist(0, 2), shape=6)
    pm.Normal("seen", path, 0.5, observed=REAL)
    innovations = (np.eye(6) - 0.7 * np.eye(6, k=-1)) / np.array([2, *[0.6] * 5])[:, None]
    return projections(innovations.T @ innovations + 4 * np.eye(6), 4 * REAL)


def wishart(name):
    pm.MvNormal("t", [1, 0], tau=pm.Wishart(name, 4, COVARIANCE), observed=TABLE)
    scale = np.linalg.inv(np.linalg.inv(COVARIANCE) + (TABLE - [1, 0]).T @ (TABLE - [1, 0]))
    return [
        (lambda x, c=c: x @ c @ c, stats.chi2(4 + 6, scale=c @ scale @ c))
        for c in np.array([[1, 0], [0, 1], [1, 1], [1, -2]])
    ]


def inverse_wishart(name):
    """A quadratic form of p = 2 dimensions is InverseGamma((df - 1) / 2, its scale / 2)."""
    pm.MvNormal("u", [1, 0], 2 * cb.InverseWishart(name, 8.5, COVARIANCE), observed=TABLE)
    scale = COVARIANCE + (TABLE - [1, 0]).T @ (TABLE - [1, 0]) / 2
    return [
        (lambda x, c=c: x @ c @ c, stats.invgamma((8.5 + 6 - 1) / 2, scale=c @ scale @ c / 2))
        for c in np.array([[1, 0], [0, 1], [1, 1], [1, -2]])
    ]


CASES = {
    "Beta": beta,
    "Dirichlet": dirichlet,
    "Gamma": gamma,
    "InverseGamma": inverse_gamma,
    "Normal": normal,
    "MvNormal": joint_normal,
    "MvNormal path": ar_path,
    "Wishart": wishart,
    "InverseWishart": inverse_wishart,
}


@pytest.fixture(scope="module")
def sampled():
    with pm.Model() as model:
        exact = {name: build(name) for name, build in CASES.items()}
    assert checked_families(model) == {name: name.split()[0] for name in CASES}
    return cb.sample(model=model, draws=5000, tune=0, random_seed=1).posterior, exact


def assert_follows(draws, law, name):
    quantiles = {p: law.ppf(p) for p in (0.025, 0.5, 0.975)}
    assert_agrees(draws, mean=law.mean(), sd=law.std(), quantiles=quantiles, name=name)


def test_no_family_is_left_out():
    assert set(catalogue.PARAMETERS) <= set(CASES)


@pytest.mark.parametrize("name", CASES)
def test_draws_follow_the_closed_form(sampled, name):
    posterior, exact = sampled
    for statistic, law in exact[name]:
        assert_follows(statistic(posterior[name].values), law, name)
    with pytest.raises(AssertionError, match="standard errors off"):
        assert_follows(statistic(posterior[name].values) + law.std() / 10, law, name)
