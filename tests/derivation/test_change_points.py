"""A change point is drawn exactly, at a cost that is linear in the observations."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import special

import cookbook as cb
from cookbook.gibbs.chain import Chain, Sweep
from cookbook.gibbs.derivation.thresholds import thresholds
from cookbook.gibbs.graphs.joint import Joint
from tests.mcse import assert_agrees

FORMS = {
    "less": (lambda t, k, a, b: pt.switch(t < k, a, b), True),
    "at least": (lambda t, k, a, b: pt.switch(k >= t, a, b), True),
    "index": (lambda t, k, a, b: pt.stack([a, b])[(t > k).astype(int)], True),
    "step": (lambda t, k, a, b: a + b * (t - k - 0.5 >= 0), True),
    "both ways": (lambda t, k, a, b: a * (t < k) + b * (t >= k), True),
    "shuffled": (lambda t, k, a, b: pt.switch(t + 3 <= k, a, b)[::-1], True),
    "a window": (lambda t, k, a, b: pt.switch((t >= k) & (t < k + 4), a, b), False),
    "a bend": (lambda t, k, a, b: a + b * (t - k) * (t > k), False),
    "a count": (lambda t, k, a, b: a + b * (t < k).astype(int).cumsum(), False),
}


def change_point(n, form=FORMS["less"][0]):
    t = np.arange(n)
    y = np.random.default_rng(0).poisson(np.where(t < 0.4 * n, 3.0, 2.0))
    with pm.Model() as model:
        k = pm.DiscreteUniform("k", 2, n - 3)
        pm.Poisson("y", form(t, k, pm.Gamma("a", 2, 1), pm.Gamma("b", 2, 1)), observed=y)
    return model, y


@pytest.mark.parametrize("name", FORMS)
def test_each_way_to_write_one_has_the_right_conditional(name):
    form, is_threshold = FORMS[name]
    model, _ = change_point(12, form)
    assert (thresholds(model, model["y"], model["k"]) is not None) == is_threshold
    step = cb.derive(model)[0]
    assert isinstance(step, cb.Conjugate)
    cb.check([step])


def test_the_posterior():
    model, y = change_point(300)
    k = np.arange(2, 298)
    early = np.cumsum(y)[k - 1]
    parts = [(early, k), (y.sum() - early, 300 - k)]
    p = special.softmax(sum(special.gammaln(2 + s) - (2 + s) * np.log1p(n) for s, n in parts))
    draws = cb.sample(model=model, random_seed=1).posterior["k"]
    assert_agrees(draws, mean=p @ k, sd=np.sqrt(p @ (k - p @ k) ** 2))


@pytest.mark.parametrize("name", ["less", "a bend"])
def test_the_work_of_a_sweep_is_linear(name):
    def work(n):
        joint = Joint(change_point(n, FORMS[name][0])[0])
        sweep = Sweep(joint, [m for step in cb.derive(joint.model) for m in step.moves(joint)])
        chain = Chain(sweep, joint.example, np.random.default_rng(0))
        chain.begin(tune=0)
        chain.advance(1)
        return chain.work

    assert work(1200) < 3.3 * work(400)
