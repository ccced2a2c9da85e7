"""Variables on which no data depend."""

import numpy as np
import pymc as pm
import pytest
from scipy import stats

import cookbook as cb
from cookbook.gibbs.forward import Forward
from tests.mcse import assert_agrees


def with_predictions():
    """Given its thousand predictions, mu could hardly move."""
    with pm.Model() as model:
        mu = pm.Normal("mu", 0, 1)
        pm.Normal("y", mu, 1, observed=[2.0, 4.0, 2.0])
        new = pm.Normal("new", mu, 1, shape=1000)
        pm.Normal("next", new[0], 2)
    return model


def assert_is_right(draws):
    assert_agrees(draws["mu"], mean=2, sd=0.5)
    assert_agrees(draws["next"], mean=2, sd=5.25**0.5)
    assert_agrees(draws["new"].mean("new_dim_0") - draws["mu"], mean=0, sd=1000**-0.5)


def test_predictions_do_not_hold_back_their_parents():
    steps = cb.derive(with_predictions())
    assert "new ~ Normal(mean = mu, sd = 1)" in str(cb.explain(steps))
    assert_is_right(cb.sample(steps, draws=1000, random_seed=1).posterior)


def test_the_order_of_the_steps_does_not_matter_under_pymcs_driver():
    options = {"chains": 2, "cores": 1, "compute_convergence_checks": False, "progressbar": False}
    with with_predictions():
        steps = cb.derive()[::-1]
        assert_is_right(pm.sample(1000, tune=10, step=steps, random_seed=1, **options).posterior)


def test_children_drawn_before_their_parents_would_be_noticed(monkeypatch):
    right = Forward.moves
    monkeypatch.setattr(Forward, "moves", lambda step, joint: right(step, joint)[::-1])
    draws = cb.sample(model=with_predictions(), draws=1000, random_seed=1).posterior
    with pytest.raises(AssertionError, match="standard errors off"):
        assert_agrees(draws["next"] - draws["new"][..., 0], sd=2)


def test_a_total_and_its_unobserved_parts():
    with pm.Model():
        pm.Multinomial("x", pm.Poisson("n", 10), [0.7, 0.3])
        draws = cb.sample(random_seed=1).posterior
    assert (draws["x"].sum("x_dim_0") == draws["n"]).all()
    assert_agrees(draws["x"][..., 0], mean=7, sd=np.sqrt(7))


def test_a_censored_time_is_drawn_from_its_tail():
    with pm.Model():
        scale = pm.Deterministic("scale", 1 / pm.Gamma("rate", 6, 2))
        pm.Truncated("time", pm.Weibull.dist(1, scale), lower=3)
        steps = cb.derive()
    assert [type(step) for step in steps] == [Forward]
    assert "time ~ Truncated(WeibullBeta(1, scale), 3, inf)" in str(cb.explain(steps))
    assert_agrees(cb.sample(steps, random_seed=1).posterior["time"], mean=3 + 2 / 5)


def test_a_variable_with_evidence_is_refused():
    with with_predictions() as model, pytest.raises(ValueError, match=r"mu cannot .* y depends"):
        cb.check(cb.Forward(model.free_RVs))


def test_a_prediction_is_not_taken_for_the_scale_of_an_effect():
    y = np.array([2, -1.5, 0.3, 3, -2.2, 1])
    with pm.Model():
        sd = pm.HalfNormal("sd", 2)
        effect = pm.Normal("effect", 0, sd, shape=6)
        pm.Normal("y", effect, 1, observed=y)
        pm.Normal("new", pm.Normal("gain", sd, 0.1) * effect, 1)
        draws = cb.sample(draws=20_000, random_seed=1).posterior
    grid = np.linspace(0, 12, 5000)
    likelihood = stats.norm.pdf(y[:, None], 0, np.hypot(1, grid)).prod(0)
    exact = np.average(grid, weights=stats.norm.pdf(grid, 0, 2) * likelihood)
    assert_agrees(draws["sd"], mean=exact)
