import mpmath
import numpy as np
import pymc as pm
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytensor import tensor as pt

import cookbook as cb
from cookbook import pumps, schools, surgical
from cookbook.gibbs.collapsed.density import by_identity, closed_form, collapsed_density
from cookbook.gibbs.conjugacy.marginals import log_rising
from cookbook.gibbs.graphs.evaluation import interpret
from cookbook.gibbs.graphs.joint import Joint

a, k = pt.scalars("a", "k")
rising = interpret([a, k], log_rising(a, k))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.floats(-12, 30), st.integers(0, 20) | st.integers(0, 10**9))
def test_log_rising_keeps_its_digits(exponent, count):
    with mpmath.workdps(60):
        x = mpmath.mpf(10.0**exponent)
        exact = float(mpmath.loggamma(x + count) - mpmath.loggamma(x))
    assert rising(10.0**exponent, count) == pytest.approx(exact, rel=1e-13, abs=2e-10)


def assert_closed_form_is_the_identity(step):
    joint, arguments = Joint(step.model), (step.hyper, step.over.var, step.over.conditional)
    assert closed_form(step.model, *arguments[:2]) is not None
    gap = interpret(
        joint.values, collapsed_density(joint, *arguments) - by_identity(joint, *arguments)
    )
    assert np.ptp([gap(*point.values()) for point in joint.starts.trial_points]) < 1e-7


@pytest.mark.parametrize("priors", ["lecture", "weak"])
@pytest.mark.parametrize("recipe", [schools, surgical, pumps])
def test_recipes_closed_forms(recipe, priors):
    assert_closed_form_is_the_identity(*recipe.RECIPE.collapsed(recipe.model(priors=priors)))


def test_closed_form_adds_up_the_rows_of_a_group():
    group, t, y = (
        np.array([0, 2, 2, 0, 0]),
        np.array([1.5, 2, 3, 0.2, 7]),
        np.array([2, 0, 5, 1, 9]),
    )
    with pm.Model():
        alpha = pm.Exponential("alpha", 0.3)
        theta = pm.Gamma("theta", alpha, 2.5, shape=3)
        pm.Poisson("y", theta[group] * t, observed=y)
        conditional = pm.Gamma.dist(alpha + np.bincount(group, y), 2.5 + np.bincount(group, t))
        assert_closed_form_is_the_identity(cb.Collapsed(alpha, cb.Conjugate(theta, conditional)))


def test_no_closed_form_when_the_exposure_is_among_the_variables():
    with pm.Model() as model:
        scale = pm.Exponential("scale", 0.3)
        theta = pm.Gamma("theta", 2, 2.5, shape=3)
        pm.Poisson("y", theta * scale, observed=[1, 4, 2])
    assert closed_form(model, [scale], theta) is None


def test_no_closed_form_for_an_exposure_that_moves_with_them_or_for_a_namesake():
    with pm.Model() as model:
        alpha = pm.Exponential("alpha", 1)
        theta, other = (pm.Gamma(name, alpha, 1, shape=3) for name in ("theta", "other"))
        pm.Poisson("y", theta * pm.Uniform("u", 0, alpha), observed=[1, 4, 2])
        pm.CustomDist(
            "w", other, logp=lambda w, x: -w * x, class_name="Poisson", observed=[1, 4, 2]
        )
    assert closed_form(model, [alpha], theta) is None
    assert closed_form(model, [alpha], other) is None


def test_the_identity_with_a_shifted_conditional():
    with pm.Model() as model:
        centre = pm.Normal("centre")
        effect = pm.Normal("effect", centre)
    joint = Joint(model)
    density = interpret(
        joint.values, by_identity(joint, [centre], effect, centre + pm.Normal.dist())
    )
    assert density(2.0, 0.0) - density(0.0, 5.0) == pytest.approx(-2)
