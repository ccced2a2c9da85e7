"""What `derive` returns, and how it compares with the lecture's own steps."""

import numpy as np
import pymc as pm
import pytest
from pytensor.graph.traversal import ancestors

import cookbook as cb
from cookbook import pumps, schools, surgical
from cookbook.gibbs.derivation import agrees
from cookbook.gibbs.graphs.evaluation import fixed_parts, interpret, parents
from cookbook.gibbs.graphs.families import stored_parameters
from cookbook.gibbs.graphs.rebuilding import substituted
from tests import bugs
from tests.derivation.support import GROUP, REAL
from tests.mcse import assert_agrees


@pytest.mark.parametrize("recipe", [schools, surgical, pumps])
def test_the_lectures_steps_are_found(recipe):
    model = recipe.model(recipe.load())
    by_hand = recipe.steps(model)
    assert agrees(by_hand) == dict.fromkeys((var.name for var in model.free_RVs), True)
    kinds = [
        {(type(step), var) for step in steps for var in step.rvs}
        for steps in (by_hand, cb.derive(model))
    ]
    assert kinds[0] == kinds[1]


def test_a_slip_or_a_missed_conditional_does_not_agree():
    with bugs.pumps() as model:
        alpha, beta, theta, y, t = (model[name] for name in ("alpha", "beta", "theta", "y", "t"))
        assert agrees(cb.Conjugate(theta, pm.Gamma.dist(y + alpha, t + beta))) == {"theta": True}
        wrong = [
            cb.Conjugate(theta, pm.Gamma.dist(alpha + y, 1 / (beta + t))),
            cb.Conjugate(theta, pm.InverseGamma.dist(alpha + y, 1 / (beta + t))),
            cb.Conjugate(alpha, pm.Gamma.dist(1, 1)),
            cb.Metropolis(beta),
        ]
    assert not any(found for step in wrong for found in agrees(step).values())


def test_conditionals_read_as_on_the_slide():
    t, y = np.array([94.3, 15.7, 62.9]), np.array([5, 1, 5])
    with pm.Model():
        alpha, beta = pm.Exponential("alpha", 1), pm.Gamma("beta", 0.1, 1)
        pm.Poisson("y", pm.Gamma("theta", alpha, beta, shape=3) * t, observed=y)
        text = str(cb.explain(cb.derive()))
    assert "theta | rest ~ Gamma(shape = alpha + y, rate = beta + t)" in text
    assert "beta | rest ~ Gamma(shape = 0.1 + 3 * alpha, rate = 1 + sum(theta))" in text
    assert "its Exponential prior does not pair with the shape of the Gamma theta" in text


def largest_array_in_a_sweep(step):
    """The most numbers in anything that the conditional works out afresh in each sweep."""
    parameters = stored_parameters(step.conditional)
    point = {rv: rv.type() for rv in parents(parameters)}
    parameters = substituted(parameters, point)
    fixed = fixed_parts(parameters, point.values())
    changing = [x for x in ancestors(parameters, blockers=fixed) if x not in fixed]
    values = [np.ones(rv.type.shape, rv.dtype) for rv in point]
    return max(map(np.size, interpret([*point.values()], [*changing, *parameters])(*values)))


def test_a_normal_likelihood_by_group_costs_its_groups():
    with pm.Model():
        mu, tau = pm.Normal("mu", shape=3), pm.Gamma("tau", 2, 3)
        pm.Normal("y", mu[np.tile(GROUP, 100)], tau=tau, observed=np.tile(REAL, 100))
        assert [largest_array_in_a_sweep(step) for step in cb.derive()] == [3, 3]


def test_row_level_variables_cost_their_rows():
    rows, topics, words = 1000, 3, 50
    with pm.Model():
        z = pm.Categorical("z", pm.Dirichlet("w", np.ones(topics)), shape=rows)
        vocabulary = pm.Dirichlet("vocabulary", np.ones((topics, words)))
        pm.Categorical("word", vocabulary[z], observed=np.arange(rows) % words)
        pm.Normal("y", pm.Normal("x", z, shape=rows), observed=np.zeros(rows))
        assert max(map(largest_array_in_a_sweep, cb.derive())) == rows * topics


def test_an_sd_that_carries_its_effects_is_right_under_pymcs_driver():
    y, noise = REAL * 2, 1.5
    with pm.Model() as model:
        effects = pm.Normal("effects", 0.5, pm.HalfNormal("sd", 2), shape=6)
        pm.Normal("y", effects, noise, observed=y)
        steps = [cb.Metropolis(model["sd"], carrying=[effects]), cb.Metropolis(effects)]
        options = {"chains": 2, "cores": 1, "compute_convergence_checks": False}
        fit = pm.sample(4000, step=steps, random_seed=0, progressbar=False, **options)
    sd = np.linspace(0, 20, 20_001)[:, None]
    variance = sd**2 + noise**2
    log_density = -(np.log(variance) + (y - 0.5) ** 2 / variance).sum(1) / 2 - sd[:, 0] ** 2 / 8
    weights = np.exp(log_density)
    weights[0] /= 2
    shrunk = 0.5 + (y[2] - 0.5) * sd**2 / variance
    mean_sd, mean_effect = np.average(np.hstack([sd, shrunk]), axis=0, weights=weights)
    assert_agrees(fit.posterior["sd"], mean=mean_sd)
    assert_agrees(fit.posterior["effects"][..., 2], mean=mean_effect)
