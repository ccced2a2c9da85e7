"""`derive` fills in the steps that the user did not write."""

import pymc as pm
import pytest

import cookbook as cb
from tests.gibbs.models import plain_pumps


def names(steps):
    return [(type(step).__name__, *(rv.name for rv in step.rvs)) for step in steps]


def test_kept_steps_come_first_and_the_rest_are_derived():
    _, (theta, beta, alpha) = plain_pumps()
    steps = cb.derive(keep=theta)
    assert steps[0] is theta
    assert names(steps[1:]) == [("Metropolis", "alpha"), ("Conjugate", "beta")]
    assert cb.derive(keep=[beta, alpha, theta]) == [beta, alpha, theta]
    collapsed = cb.Collapsed([alpha.rvs[0]], over=theta, model=theta.model)
    assert names(cb.derive(keep=[collapsed])[1:]) == [("Conjugate", "beta")]


def test_a_kept_prediction_is_not_simulated_and_its_parents_heed_it():
    with pm.Model():
        mu = pm.Normal("mu")
        new = pm.Normal("new", mu)
        steps = cb.derive(keep=[cb.Conjugate(new, pm.Normal.dist(mu))])
    assert names(steps) == [("Conjugate", "new"), ("Conjugate", "mu")]
    cb.check(steps)


def test_what_cannot_be_kept():
    (model, _), (_, others) = plain_pumps(), plain_pumps()
    with pytest.raises(ValueError, match="another model"):
        cb.derive(model, keep=others)
    with pytest.raises(TypeError, match="takes steps"):
        cb.derive(model, keep=[model["alpha"]])
