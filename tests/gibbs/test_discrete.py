"""Discrete elements that depend on each other, against sums over all their values."""

from itertools import product

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import stats

import cookbook as cb
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.moves import colours, exchange
from tests.mcse import assert_agrees

TRANSITION = np.array([[0.8, 0.15, 0.05], [0.3, 0.6, 0.1], [0.1, 0.2, 0.7]])
Y = np.array([0.1, 1.4, 0.6, 2.2, 1.9, 0.3])
DESIGN = np.array([[1, 0.9, 0.2], [0.4, 0.6, 1], [1.2, 1, -0.5], [0, 0.3, 0.8]])


def by_pymc(steps):
    options = {"chains": 2, "cores": 1, "compute_convergence_checks": False, "progressbar": False}
    return pm.sample(5000, step=steps, random_seed=1, **options)


def compiled(steps):
    return cb.sample(steps, draws=10_000, random_seed=1)


def assert_is_right(model, values, log_density, sample=compiled):
    """Hold each element, and the product of each neighbouring pair, to its exact mean."""
    with model:
        posterior = sample(cb.derive()).posterior
    x = np.dstack([np.atleast_3d(posterior[rv.name]) for rv in model.free_RVs])
    states = np.array([*product(values, repeat=x.shape[-1])])
    weights = np.exp([log_density(state) for state in states])
    for k in range(x.shape[-1]):
        assert_agrees(x[..., k], mean=np.average(states[:, k], weights=weights))
        pair = np.average(states[:, k] * states[:, k - 1], weights=weights)
        assert_agrees(x[..., k] * x[..., k - 1], mean=pair)


def hidden_markov():
    with pm.Model() as model:
        z = pm.Categorical("z", np.ones(3) / 3, shape=6)
        first = pt.log(pt.as_tensor([0.5, 0.3, 0.2]))[z[0]]
        pm.Potential("path", first + pt.log(pt.as_tensor(TRANSITION)[z[:-1], z[1:]]).sum())
        pm.Normal("y", z, 0.9, observed=Y)

    def log_density(z):
        path = np.log([0.5, 0.3, 0.2][z[0]] * TRANSITION[z[:-1], z[1:]].prod())
        return path + stats.norm.logpdf(Y, z, 0.9).sum()

    return model, range(3), log_density


def indicators():
    with pm.Model() as model:
        pm.Normal("y", DESIGN @ pm.Bernoulli("z", 0.3, shape=3), 0.8, observed=Y[:4])

    def log_density(z):
        return (
            stats.bernoulli.logpmf(z, 0.3).sum() + stats.norm.logpdf(Y[:4], DESIGN @ z, 0.8).sum()
        )

    return model, range(2), log_density


def shares_of_a_total():
    with pm.Model() as model:
        x = pm.Multinomial("x", 9, [0.5, 0.3, 0.2])
        pm.Binomial("seen", x, 0.4, observed=[1, 2, 0])

    def log_density(x):
        seen = stats.binom.logpmf([1, 2, 0], x, 0.4).sum()
        return stats.multinomial.logpmf(x, 9, [0.5, 0.3, 0.2]) + seen

    return model, range(10), log_density


def separate_counts_with_a_total():
    with pm.Model() as model:
        a, b = pm.Poisson("a", 3), pm.NegativeBinomial("b", n=2, p=0.3)
        pm.Potential("total", pt.switch(pt.eq(a + b, 11), 0, -np.inf))

    def log_density(x):
        prior = stats.poisson.logpmf(x[0], 3) + stats.nbinom.logpmf(x[1], 2, 0.3)
        return prior if x.sum() == 11 else -np.inf

    return model, range(12), log_density


@pytest.mark.parametrize("case", [hidden_markov, indicators, separate_counts_with_a_total])
def test_dependent_elements(case):
    assert_is_right(*case())


def test_dependent_counts_under_pymcs_driver():
    assert_is_right(*shares_of_a_total(), by_pymc)


@pytest.mark.parametrize(
    ("case", "expected"), [(hidden_markov, [0, 1] * 3), (indicators, [0, 1, 2])]
)
def test_a_chain_needs_two_colours_and_a_sum_one_for_each_element(case, expected):
    joint = Joint(case()[0])
    involved = [indices for _, indices in colours.density_parts(joint, joint.model["z"])]
    assert colours.colouring(involved, len(expected)).tolist() == expected


def test_neighbours_of_one_colour_would_be_noticed(monkeypatch):
    monkeypatch.setattr(colours, "colouring", lambda _, size: np.arange(size) // 2)
    with pytest.raises(AssertionError, match="standard errors off"):
        assert_is_right(*hidden_markov())


def test_a_lopsided_exchange_would_be_noticed(monkeypatch):
    right = exchange.metropolis

    def wrong(joint, rvs, proposal):
        proposal, accept = right(joint, rvs, proposal)
        (old, new), _ = proposal.items()
        return proposal, accept & (new < old + 3)

    monkeypatch.setattr(exchange, "metropolis", wrong)
    with pytest.raises(AssertionError, match="standard errors off"):
        assert_is_right(*separate_counts_with_a_total())


def test_counts_that_bound_a_latent_variable():
    y = np.array([6.0, 1.0, 9.0])
    with pm.Model():
        n = pm.Poisson("n", 4, shape=3)
        pm.Normal("y", pm.Uniform("w", 0, n + 1, shape=3), 1, observed=y)
        draws = compiled(cb.derive()).posterior["n"]
    k = np.arange(60)
    for i, seen in enumerate(y):
        within = stats.norm.cdf(k + 1 - seen) - stats.norm.cdf(-seen)
        weights = stats.poisson.pmf(k, 4) * within / (k + 1)
        assert_agrees(draws[..., i], mean=np.average(k, weights=weights))


def test_indicators_with_a_fixed_total():
    with pm.Model() as model:
        z = pm.Bernoulli("z", 0.5, shape=6, initval=np.array([1, 1, 0, 0, 0, 0]))
        pm.Potential("two", pt.switch(pt.eq(z.sum(), 2), 0, -np.inf))
        pm.Normal("y", z, 1, observed=Y)
    assert_is_right(model, (0, 1), lambda z: -((Y - z) ** 2).sum() / 2 if sum(z) == 2 else -np.inf)


def test_a_table_with_both_margins_fixed():
    with pm.Model():
        z = pm.Poisson("z", np.array([[5, 1], [1, 5]]), initval=np.array([[2, 4], [4, 2]]))
        kept = pt.eq(z.sum(0), 6).all() & pt.eq(z.sum(1), 6).all()
        pm.Potential("margins", pt.switch(kept, 0, -np.inf))
        draws = cb.sample(draws=2000, thin=200, random_seed=1).posterior["z"]
    k = np.arange(7)
    weights = (stats.poisson.pmf(k, 5) * stats.poisson.pmf(6 - k, 1)) ** 2
    assert_agrees(draws[..., 0, 0], mean=np.average(k, weights=weights))
