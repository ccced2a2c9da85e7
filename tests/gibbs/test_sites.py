"""Arrays that are drawn one site at a time."""

from itertools import product

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy.special import softmax

import cookbook as cb
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.moves.sites import coloured
from tests.mcse import assert_agrees

Y = np.array([0.3, 1.1, -0.4, 2.0, 1.6, 0.9])


def walk(name, y):
    """A random walk of sd 1/2, and each site's mean and precision given its neighbours."""
    x = pm.Flat(name, shape=len(y))
    pm.Potential(f"{name}_prior", -2 * pt.diff(x) ** 2)
    pm.Normal(f"{name}_seen", x, 1, observed=y)
    neighbours = pt.concatenate([[0], x[:-1]]) + pt.concatenate([x[1:], [0]])
    precision = 1 + 4 * np.r_[1, np.full(len(y) - 2, 2), 1]
    return x, (y + 4 * neighbours) / precision, precision


def chain(name, y):
    """Labels that like to agree with their neighbours, and the log odds of one of them."""
    z = pm.Bernoulli(name, 0.5, shape=len(y))
    pm.Potential(f"{name}_prior", 1.5 * pt.eq(z[1:], z[:-1]))
    pm.Normal(f"{name}_seen", z, 1, observed=y)

    def odds(t):
        return y[t] - 0.5 + 1.5 * sum(2 * z[s] - 1 for s in (t - 1, t + 1) if 0 <= s < len(y))

    return z, odds


@pytest.fixture(scope="module")
def steps():
    with pm.Model():
        (x, mean, precision), (z, odds) = walk("x", Y), chain("z", Y)
        return [
            cb.Conjugate(x, pm.Normal.dist(mean, tau=precision)),
            cb.Conjugate(z, lambda t: pm.Bernoulli.dist(logit_p=odds(t))),
        ]


@pytest.mark.parametrize("driver", ["cookbook", "pymc"])
def test_the_draws_have_the_exact_joint_distribution(steps, driver):
    """A simultaneous draw has the right means too, but leaves neighbours uncorrelated."""
    options = {"draws": 3000, "tune": 50, "chains": 2, "cores": 1, "random_seed": 1}
    options |= {"progressbar": False, "compute_convergence_checks": False, "model": steps[0].model}
    run = cb.sample(steps, **options) if driver == "cookbook" else pm.sample(step=steps, **options)
    x, z = run.posterior["x"].values, run.posterior["z"].values

    D = np.diff(np.eye(len(Y)), axis=0)
    covariance = np.linalg.inv(4 * D.T @ D + np.eye(len(Y)))
    for c in [*np.eye(len(Y)), *D]:
        assert_agrees(x @ c, mean=c @ covariance @ Y, sd=np.sqrt(c @ covariance @ c))
    with pytest.raises(AssertionError, match="standard errors off"):
        assert_agrees(x @ D[0], sd=np.sqrt(covariance[0, 0] + covariance[1, 1]))

    states = np.array([*product([0, 1], repeat=len(Y))])
    weights = softmax(states @ (Y - 0.5) + 1.5 * (np.diff(states) == 0).sum(1))
    for statistic in (lambda s: s, lambda s: np.diff(s) == 0):
        for k, expected in enumerate(weights @ statistic(states)):
            assert_agrees(statistic(z)[..., k], mean=expected)


def test_the_code_does_not_grow_with_the_sites_and_no_neighbours_share_a_turn():
    y = np.linspace(-1, 1, 200)
    with pm.Model() as model:
        (x, mean, precision), (z, odds) = walk("x", y), chain("z", y)
        step = cb.Conjugate(z, lambda t: pm.Bernoulli.dist(logit_p=odds(t)))
    assert [len(loop.sites) for loop in step.loops] == [2, 198]
    turns = coloured(model, x, pm.Normal.dist(mean, tau=precision)).turns
    np.testing.assert_array_equal(turns, np.arange(200) % 2)
    everyone = coloured(model, x, pm.Normal.dist(x.sum() - x)).turns
    np.testing.assert_array_equal(everyone, np.arange(200))


def test_one_wrong_site_in_the_middle_is_found():
    y, error = np.linspace(-1, 1, 30), 0.01 * (np.arange(30) == 17)
    with pm.Model() as model:
        (x, mean, precision), (z, odds) = walk("x", y), chain("z", y)
        wrong = {
            "x": cb.Conjugate(x, pm.Normal.dist(mean + error, tau=precision)),
            "z": cb.Conjugate(z, lambda t: pm.Bernoulli.dist(logit_p=odds(t) + error[t])),
        }
    joint = Joint(model)
    for name, step in wrong.items():
        with pytest.raises(cb.ConditionalError, match=rf"{name}\[17\]: .* is given as"):
            step.verify(joint)


def test_an_invalid_parameter_is_not_laid_to_dependence(steps):
    model, x = steps[0].model, steps[0].var
    with pytest.raises(cb.ConditionalError, match=r"x\[0\]: the sd is given as -1"):
        cb.check(cb.Conjugate(x, pm.Normal.dist(x[::-1], -1), model=model))


def test_what_is_no_single_site_step(steps):
    model, x = steps[0].model, steps[0].var
    with model:
        with pytest.raises(ValueError, match=r"Conjugate\(x, function\)"):
            cb.Conjugate(x[2], pm.Normal.dist())
        with pytest.raises(TypeError, match="must be a distribution"):
            cb.Conjugate(x, lambda t: Y[t])
        with pytest.raises(TypeError, match="not site by site"):
            cb.Collapsed([model["z"]], over=steps[0])
