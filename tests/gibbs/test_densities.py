"""The loop computes PyMC's density. `densities.py` has the command for every distribution."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import stats

import cookbook as cb
from cookbook.gibbs.graphs.evaluation import interpret
from cookbook.gibbs.graphs.joint import Joint
from tests.gibbs.densities import (
    DISTRIBUTIONS,
    OTHERS,
    WITHOUT_NUMBA,
    disagreements,
    model_of,
)
from tests.mcse import assert_agrees

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

COMMON = "Normal Beta Binomial NegativeBinomial ZeroInflatedPoisson"


def test_the_list_has_every_distribution():
    assert {*DISTRIBUTIONS, *OTHERS.split()} == set(pm.distributions.__all__)


@pytest.mark.parametrize(
    "names",
    [
        COMMON.split(),
        ["odds", "erf", "cloglog", "two exponentials", "log sum", "invlogit by group"],
    ],
    ids=["distributions", "links"],
)
def test_the_loop_agrees_with_pymc(names):
    assert disagreements(model_of(names), WITHOUT_NUMBA) == []


def test_a_density_that_is_not_stabilised_is_caught():
    model = model_of(["logistic"])
    as_written = {rv: model.logp(rv, sum=False)[0] for rv in model.observed_RVs}
    assert "-inf, not" in disagreements(model, WITHOUT_NUMBA, as_written)[0]


def test_a_logistic_link_written_out_has_no_false_wall():
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    y = (rng.random(2000) < 1 / (1 + np.exp(-2 * x))) * 1
    x[0], y[0] = 30, 0
    with pm.Model():
        pm.Bernoulli("y", 1 / (1 + pt.exp(-pm.Normal("b", 0, 5) * x)), observed=y)
        draws = cb.sample(random_seed=1).posterior["b"]
    b = np.linspace(0, 3, 1500)
    log_density = -(b**2) / 50 - np.logaddexp(0, np.outer(b, x * (1 - 2 * y))).sum(1)
    assert_agrees(draws, mean=np.average(b, weights=np.exp(log_density - log_density.max())))


def test_a_random_density_is_refused_by_name():
    with pm.Model():
        batch = pm.Minibatch(np.arange(100.0), batch_size=10)
        pm.Normal("y", pm.Normal("mu"), 1, observed=batch, total_size=100)
        with pytest.raises(ValueError, match="density of y is itself random"):
            cb.sample()
    with pytest.raises(ValueError, match="density of Simulator is itself random"):
        Joint(model_of(["Simulator"]))


def test_an_integer_sd_does_not_overflow():
    rng, group = np.random.default_rng(0), np.repeat(np.arange(8), 5)
    y = rng.normal(3e5, 2e4, 8)[group] + rng.normal(0, 7e4, 40)
    with pm.Model():
        s, tau = pm.Data("s", np.array(70_000)), pm.HalfNormal("tau", 5e4)
        theta = pm.Normal("theta", 3e5, tau, shape=8)
        pm.Normal("y", theta[group], s, observed=y)
        pm.Deterministic("variance", s**2)
        precision = 5 / s**2 + tau**-2
        mean = (np.bincount(group, y) / s**2 + 3e5 * tau**-2) / precision
        over = cb.Conjugate(theta, pm.Normal.dist(mean, tau=precision))
        posterior = cb.sample([cb.Collapsed(tau, over)], random_seed=1).posterior
    grid = np.linspace(0, 3e5, 3001)
    variance = grid**2 + 7e4**2 / 5
    squares = ((np.bincount(group, y) / 5 - 3e5) ** 2).sum()
    weights = np.exp(-((grid / 5e4) ** 2 + squares / variance) / 2) * (1e9 / variance) ** 4
    assert_agrees(posterior["tau"], mean=np.trapezoid(grid * weights) / np.trapezoid(weights))
    assert (posterior["variance"] == 70_000**2).all()


INVALID = {
    "Bernoulli": lambda x: pm.Bernoulli.dist(pt.sqrt(x) / 9),
    "Categorical": lambda x: pm.Categorical.dist(pt.stack([x, 9 - x]) / 9),
    "Poisson": lambda x: pm.Poisson.dist(pt.sqrt(x)),
}


@pytest.mark.parametrize("family", INVALID)
def test_an_invalid_parameter_stops_a_discrete_draw(family):
    with pm.Model():
        a, z = pm.Normal("a", 3, 1), pm.Poisson("z", 1)
        steps = [cb.Conjugate(a, pm.Normal.dist(3, 1)), cb.Conjugate(z, INVALID[family](a))]
    with pytest.raises(FloatingPointError, match="draw of z"):
        cb.sample(steps, check=False, random_seed=1)


@pytest.mark.parametrize("count", [2, 3])
def test_a_stack_of_precision_matrices(count):
    """PyMC's own density raises for three of these, and is wrong for two."""
    stack = np.array([[[2.0 + k, 0.5], [0.5, 1]] for k in range(count)])
    y = np.arange(2.0 * count).reshape(count, 2)
    with pm.Model() as model:
        scale = pm.HalfNormal("scale", default_transform=None)
        data = pm.MvNormal("y", np.zeros(2), tau=scale * stack, observed=y)
    joint = Joint(model)
    exact = [
        stats.multivariate_normal.logpdf(row, cov=np.linalg.inv(0.7 * tau))
        for row, tau in zip(y, stack, strict=True)
    ]
    np.testing.assert_allclose(interpret(joint.values, joint.terms[data])(0.7), exact)
