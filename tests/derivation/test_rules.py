"""Which step each variable gets, and the joint draw."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest

import cookbook as cb
from cookbook.gibbs.derivation import agrees
from tests import bugs
from tests.benchmarks.kinds import KINDS
from tests.derivation.support import DESIGN, GROUP, OTHER, REAL, X, built
from tests.mcse import assert_agrees


def crossed():
    a, b = (pm.Normal(k, 0, tau=pm.Gamma(f"tau_{k}", 1, 1), shape=3) for k in "ab")
    pm.Normal("y", a[GROUP] + b[OTHER], 1, observed=REAL)


def with_a_jump():
    pm.Normal("y", pt.switch(pm.Normal("when") > X, pm.StudentT("level", 4), 0), 1, observed=REAL)


def bounds_on_data():
    pm.Uniform("y", pm.Normal("low", -3), pm.Normal("high", 5), observed=REAL)


def a_rate_that_may_be_negative():
    pm.Poisson("y", pm.Normal("a", 1) + pm.Normal("b") * X, observed=GROUP)


def censored_by_hand():
    shape, scale = pm.Gamma("shape", 2, 1), pm.math.exp(pm.Normal("a", shape=3))[GROUP]
    late = pt.switch(scale ** (-1 / shape) > 0, -((X / scale) ** shape), -np.inf)
    pm.Potential("late", late)


def scattered_among_other_types():
    z, p = pm.Bernoulli("z", 0.5, shape=2), pm.Beta("p", 1, 1, shape=3)
    table = pt.zeros((2, 4))[[0, 1], [3, 3]].set(z)[[0, 0, 1], [0, 1, 2]].set(p)
    pm.Bernoulli("y", table[[0, 0, 1, 1], [0, 3, 2, 3]], observed=[1, 1, 0, 1])


def without_a_gradient():
    x = pm.Gamma("x", 2, 1, shape=2)
    pm.Potential("y", -pt.iv(x[0], x[1]))  # PyTensor has none in the order of a Bessel function


MODELS = KINDS | {"seeds": bugs.seeds, "rats": bugs.rats}
UNUSUAL = [crossed, with_a_jump, bounds_on_data, a_rate_that_may_be_negative, without_a_gradient]
UNUSUAL += [censored_by_hand, scattered_among_other_types]
MODELS |= {f.__name__: lambda f=f: built(f) for f in UNUSUAL}
EXPECTED = {
    "line": "Conjugate a b, Metropolis sigma",
    "zero_inflation": "Hamiltonian intercept beta psi",
    "occupancy": "Hamiltonian a b, Conjugate z, Conjugate p",
    "selection": "Conjugate share, Metropolis included, Conjugate beta intercept, Metropolis sigma",
    "state_space": "Hamiltonian drift_sd level sigma",
    "seeds": "Hamiltonian a0 a1 a2 a12 sigma b",
    # Its x is centred, so an intercept and a slope cannot make up for each other.
    "rats": "Conjugate a_c, Conjugate b_c, Conjugate tau_a, Conjugate a, Conjugate tau_b, "
    "Conjugate b, Conjugate tau",
    "crossed": "Hamiltonian tau_a a tau_b b",
    "with_a_jump": "Metropolis when level",
    "bounds_on_data": "Metropolis low high",
    "a_rate_that_may_be_negative": "Metropolis a b",
    "without_a_gradient": "Metropolis x",
    "censored_by_hand": "Hamiltonian shape a",
    "scattered_among_other_types": "Conjugate z, Conjugate p",
}


@pytest.mark.parametrize("name", EXPECTED)
def test_the_steps_of_common_models(name):
    steps = cb.derive(MODELS[name]())
    found = [" ".join([type(x).__name__, *(rv.name for rv in x.rvs)]) for x in steps]
    assert ", ".join(found) == EXPECTED[name]
    assert all(row.reason for row in cb.explain(steps).rows)


def regression():
    """A number and a vector, with the exact mean and precision of the two end to end."""
    design = DESIGN + np.array([0, 20, 0])
    with pm.Model() as model:
        a, b = pm.Normal("a", 1, 30), pm.Normal("b", [0, -1], 2, shape=2)
        pm.Normal("y", a + design[:, 1:] @ b, 0.5, observed=REAL)
    precision = np.diag([1 / 900, 1 / 4, 1 / 4]) + 4 * design.T @ design
    return model, np.linalg.solve(precision, [1 / 900, 0, -1 / 4] + 4 * REAL @ design), precision


def test_coefficients_are_drawn_together_in_both_drivers():
    model, mean, precision = regression()
    options = {"chains": 2, "cores": 1, "compute_convergence_checks": False, "random_seed": 1}
    with model:
        steps = cb.derive()
        results = cb.sample(steps, **options), pm.sample(step=steps, progressbar=False, **options)
    for result in results:
        draws = np.dstack([result.posterior["a"], result.posterior["b"]])
        for weights in (*np.eye(3), np.array([1, 21, 0.5])):
            sd = np.sqrt(weights @ np.linalg.solve(precision, weights))
            assert_agrees(draws @ weights, mean=mean @ weights, sd=sd)


@pytest.mark.parametrize("origin", [2000, 100_000])
def test_a_covariate_far_from_zero_passes_the_check(origin):
    with pm.Model():
        pm.Normal("y", pm.Flat("a") + pm.Flat("b") * (origin + X), 1.5, observed=100 * X + REAL)
        slopes = cb.sample(random_seed=1).posterior["b"]
    assert_agrees(slopes, mean=100 + np.polyfit(X, REAL, 1)[0], sd=1.5 / np.sqrt(6 * X.var()))


def test_a_joint_draw_by_hand_is_checked():
    model, mean, precision = regression()
    with model:
        a, b = model.free_RVs
        right = cb.Conjugate([a, b], pm.MvNormal.dist(mean, tau=precision))
        cb.check(right)
        assert agrees(right) == {"a": True, "b": True}
        assert str(cb.explain(right)).startswith("Conjugate  a, b | rest ~ MvNormal(")
        for wrong in (
            cb.Conjugate([b, a], pm.MvNormal.dist(mean, tau=precision)),
            cb.Conjugate([a, b], pm.Normal.dist(mean, tau=np.diag(precision))),
        ):
            with pytest.raises(cb.ConditionalError, match=r"given for (a, b|b, a) disagrees"):
                cb.check(wrong)
