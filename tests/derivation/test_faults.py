"""Faults that other systems have shipped, and their kin."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from pymc.distributions import transforms

import cookbook as cb
from cookbook.gibbs.derivation.blanket import Blanket
from cookbook.gibbs.derivation.exact import full_conditional
from cookbook.gibbs.graphs.evaluation import interpret
from cookbook.gibbs.graphs.families import stored_parameters
from tests.derivation.support import (
    COUNTS,
    COVARIANCE,
    DESIGN,
    FLAGS,
    GROUP,
    POSITIVE,
    REAL,
    TABLE,
    TRIALS,
    X,
    built,
    checked_families,
)

PRIORS = {
    "normal": lambda **more: pm.Normal("x", 0.5, 2, **more),
    "gamma": lambda **more: pm.Gamma("x", 2.5, 1.7, **more),
    "variance": lambda **more: pm.InverseGamma("x", 2.5, 1.7, **more),
    "beta": lambda **more: pm.Beta("x", 2, 3, **more),
    "weights": lambda **more: pm.Dirichlet("x", [1.0, 2.0, 3.0], **more),
}


def normal(mu=0.3, sigma=None, y=REAL, name="y", **more):
    return pm.Normal(name, mu, sigma, observed=y, **more)


def poisson(rate, y=COUNTS, name="y"):
    return pm.Poisson(name, rate, observed=y)


def binomial(p):
    return pm.Binomial("y", TRIALS, p, observed=COUNTS)


def parameters(prior, children, **size):
    """The numbers in the conditional of x, as PyMC stores them."""
    model = built(lambda: children(PRIORS[prior](**size)))
    (step,) = cb.derive(model)
    cb.check(step)
    return interpret([], stored_parameters(step.conditional))()


@pytest.mark.parametrize("slopes", [X, np.ones(6), np.eye(6)[0], 1 - np.eye(6)[0], np.zeros(6)])
@pytest.mark.parametrize("offsets", [np.zeros(6), np.arange(6.0)])
def test_every_coefficient_counts_and_a_zero_adds_nothing(slopes, offsets):
    precision = 1 / 4 + slopes @ slopes / 0.49
    mean = (0.5 / 4 + slopes @ (REAL - offsets) / 0.49) / precision
    found = parameters("normal", lambda x: normal(offsets + slopes * x, 0.7))
    np.testing.assert_allclose(found, [mean, precision**-0.5])


@pytest.mark.parametrize(
    ("prior", "child", "expected"),
    [
        ("normal", lambda x: normal(0 * x + 1), [0.5, 2]),
        ("normal", lambda x: normal(x - x), [0.5, 2]),
        ("gamma", lambda x: poisson(0 * x + 2), [2.5, 1 / 1.7]),
        ("gamma", lambda x: normal(tau=0 * x + 2), [2.5, 1 / 1.7]),
        ("gamma", lambda x: poisson(x * FLAGS, COUNTS * FLAGS), [2.5 + 13, 1 / (1.7 + 4)]),
        ("gamma", lambda x: poisson(x * FLAGS + 1 - FLAGS), [2.5 + 13, 1 / (1.7 + 4)]),
        ("beta", lambda x: binomial(x * FLAGS + (1 - FLAGS) / 2), [2 + 13, 3 + 14]),
    ],
)
def test_an_entry_with_a_zero_coefficient_is_no_evidence(prior, child, expected):
    np.testing.assert_allclose(parameters(prior, child), expected)


def test_every_child_adds_its_evidence():
    def children(x):
        poisson(x * X)
        poisson(x, name="second")
        normal(tau=3 * x, name="third")
        pm.Exponential("fourth", x, observed=POSITIVE)

    shape = 2.5 + 2 * COUNTS.sum() + 3 + 6
    rate = 1.7 + X.sum() + 6 + 1.5 * ((REAL - 0.3) ** 2).sum() + POSITIVE.sum()
    np.testing.assert_allclose(parameters("gamma", children), [shape, 1 / rate])


@pytest.mark.parametrize(
    "key", [np.s_[1:], np.s_[:2], np.s_[::-2], [3, 3, 0], [-1, 0], np.array([0, 1, 1, 0], bool)]
)
def test_a_slice_informs_only_its_own_elements(key):
    used = np.arange(4)[key]
    y = COUNTS[: len(used)] + 1
    shape, scale = parameters("gamma", lambda x: poisson(2 * x[key], y), shape=4)
    np.testing.assert_allclose(shape, 2.5 + np.bincount(used, y, 4))
    np.testing.assert_allclose(1 / scale, 1.7 + 2 * np.bincount(used, minlength=4))


def test_the_counts_of_a_negative_binomial_are_not_swapped():
    found = parameters("beta", lambda x: pm.NegativeBinomial("y", n=TRIALS, p=x, observed=COUNTS))
    np.testing.assert_allclose(found, [2 + TRIALS.sum(), 3 + COUNTS.sum()])


def test_a_geometric_counts_trials_and_not_failures():
    found = parameters("beta", lambda x: pm.Geometric("y", x, observed=TRIALS))
    np.testing.assert_allclose(found, [2 + 6, 3 + TRIALS.sum() - 6])


def test_small_integer_types_do_not_overflow():
    y, n = np.full(6, 100, "int8"), np.full(6, 120, "int8")
    found = parameters("beta", lambda x: pm.Binomial("y", n, x, observed=y))
    np.testing.assert_allclose(found, [602, 123])
    _, sd = parameters("normal", lambda x: normal(x * n, 1))
    np.testing.assert_allclose(sd, (0.25 + 6 * 120**2) ** -0.5)


@pytest.mark.parametrize(
    "mean",
    [pt.sum, lambda x: x[GROUP] + x[0], lambda x: x[GROUP] - x.mean(), lambda x: x[1:].sum()],
)
def test_a_sum_in_a_normal_mean_gives_a_joint_draw(mean):
    model = built(lambda: normal(mean(PRIORS["normal"](shape=3))))
    assert checked_families(model) == {"x": "MvNormal"}


def also(first, second):
    return lambda x: (first(x), second(x))


DECLINED = {
    "sum in a rate": ("gamma", 3, lambda x: poisson(x.sum()), "multiple of an element"),
    "two elements": ("gamma", 3, lambda x: poisson(x[0] + x[GROUP]), "multiple of an element"),
    "product of elements": ("gamma", 3, lambda x: poisson(x[0] * x[GROUP]), "multiple of"),
    "normalised": ("gamma", 3, lambda x: poisson((x / x.sum())[GROUP]), "multiple of"),
    "mean of elements": ("beta", 3, lambda x: binomial(x.mean()), "one minus"),
    "half": ("beta", None, lambda x: binomial(0.5 * x), "the p of y is not x or one minus it"),
    "one half in many": ("beta", None, lambda x: binomial(np.r_[np.ones(5), 0.5] * x), "one minus"),
    "misclassified": ("beta", None, lambda x: binomial(0.1 + 0.8 * x), "one minus"),
    "squared p": ("beta", None, lambda x: binomial(x**2), "one minus"),
    "mean of a negative binomial": (
        *("beta", None),
        *(lambda x: pm.NegativeBinomial("y", mu=x, alpha=2, observed=COUNTS), "one minus"),
    ),
    "mean and sd": ("normal", None, lambda x: normal(x, pt.exp(x)), "both the mean and the sd"),
    "mean and precision": ("gamma", None, lambda x: normal(x, tau=x), "both the mean and the sd"),
    "shape and rate": ("gamma", None, lambda x: pm.Gamma("y", x, x, observed=X), "both"),
    "gamma on a mean": ("gamma", None, normal, "does not pair with the mean"),
    "gamma on an sd": ("gamma", None, lambda x: normal(sigma=x), "precision of y is not"),
    "gamma on a variance": ("gamma", None, lambda x: normal(sigma=x**0.5), "precision of y is not"),
    "gamma on a scale": ("gamma", None, lambda x: pm.Exponential("y", scale=x, observed=X), "rate"),
    "variance as precision": ("variance", None, lambda x: normal(tau=x), "variance of y is not"),
    "added variance": ("variance", None, lambda x: normal(sigma=(x + X) ** 0.5), "multiple of x"),
    "background": ("gamma", None, lambda x: poisson(x + 0.1), "rate of y is not a multiple of x"),
    "one background": ("gamma", None, lambda x: poisson(x + np.eye(6)[5]), "multiple of x"),
    "power by entry": ("gamma", None, lambda x: poisson(x**X), "multiple of x"),
    "square": ("normal", None, lambda x: normal(x * x), "not linear"),
    "root of a square": ("normal", None, lambda x: normal(pt.sqrt(x**2)), "not linear"),
    "kink": ("normal", None, lambda x: normal(pt.switch(x > 0, x, 2 * x)), "not linear"),
    "rounded": ("normal", None, lambda x: normal(x.astype("int64")), "not linear"),
    "divisor": ("normal", 3, lambda x: normal(1 / (DESIGN @ x)), "not linear"),
    "quadratic form": ("normal", 3, lambda x: normal(x @ x), "not linear"),
    "second child": (
        *("normal", None),
        *(also(normal, lambda x: pm.Laplace("z", x, 1, observed=REAL)), "z is Laplace"),
    ),
    "potential": ("gamma", None, also(poisson, lambda x: pm.Potential("z", -x)), "Potential z"),
    "potential on a deterministic": (
        *("normal", 3),
        *(lambda x: pm.Potential("z", -(pm.Deterministic("d", x[0]) ** 4)), "Potential z"),
    ),
    "truncated child": (
        *("gamma", None),
        *(lambda x: pm.Truncated("y", pm.Poisson.dist(x), 1, observed=TRIALS), "Truncated"),
    ),
    "truncated normal child": (
        *("normal", None),
        *(lambda x: pm.TruncatedNormal("y", x, 1, lower=0, observed=X), "TruncatedNormal"),
    ),
    "censored child": (
        *("normal", None),
        *(lambda x: pm.Censored("y", pm.Normal.dist(x), None, 2.9, observed=REAL), "Censored"),
    ),
    "mixture child": (
        *("gamma", None),
        *(lambda x: pm.ZeroInflatedPoisson("y", 0.5, x, observed=COUNTS), "Mixture"),
    ),
    "custom child": (
        *("normal", None),
        lambda x: pm.CustomDist("y", x, logp=lambda y, x: -abs(y - x), observed=REAL),
        "CustomDist",
    ),
    "rescaled child": (
        *("normal", None),
        *(also(normal, lambda x: normal(x, name="z", total_size=600)), "Minibatch"),
    ),
    "bound": ("gamma", None, also(poisson, lambda x: pm.Uniform("u", 0, x)), "it bounds u"),
    "bound in a transform": (
        *("gamma", None),
        lambda x: pm.Normal("u", transform=transforms.Interval(bounds_fn=lambda *_: (x, None))),
        "it bounds u",
    ),
    "blended weights": (
        *("weights", None),
        *(lambda x: pm.Categorical("y", x / 2 + 1 / 6, observed=GROUP), "in each category"),
    ),
    "merged categories": (
        *("weights", None),
        lambda x: pm.Categorical("y", pt.stack([x[0], x[1] + x[2]]), observed=FLAGS),
        "in each category",
    ),
}


@pytest.mark.parametrize("name", DECLINED)
def test_what_is_not_conjugate_has_no_conditional_and_a_reason(name):
    prior, shape, children, reason = DECLINED[name]
    model = built(lambda: children(PRIORS[prior](shape=shape)))
    proof = full_conditional(Blanket(model, model.free_RVs[0]))
    assert proof.conditional is None
    assert reason in proof.reason


def wishart():
    return pm.Wishart("x", 4, COVARIANCE)


RESTRICTED = {
    "exponential on a mean": lambda: normal(pm.Exponential("x", 2)),
    "half-normal on a mean": lambda: normal(pm.HalfNormal("x", 2)),
    "half-flat on a mean": lambda: normal(pm.HalfFlat("x")),
    "narrow uniform": lambda: binomial(pm.Uniform("x", 0, 0.9)),
    "uniform with data for a bound": lambda: binomial(pm.Uniform("x", 0, pm.Data("top", 1.0))),
    "truncated": lambda: poisson(pm.Truncated("x", pm.Gamma.dist(2, 1), lower=1)),
    "ordered": lambda: normal(PRIORS["normal"](shape=3, transform=transforms.ordered)[GROUP]),
    "ordered rates": lambda: poisson(PRIORS["gamma"](shape=3, transform=transforms.ordered)[GROUP]),
    "ordered without children": lambda: PRIORS["normal"](shape=3, transform=transforms.ordered),
    "positive": lambda: normal(PRIORS["normal"](transform=transforms.log)),
    "narrower interval": lambda: binomial(
        pm.Uniform("x", 0, 1, default_transform=transforms.Interval(0, 0.9))
    ),
    "zero sum": lambda: normal(pm.ZeroSumNormal("x", shape=3)[GROUP]),
    "wishart on a covariance": lambda: pm.MvNormal("y", 0, cov=wishart(), observed=TABLE),
    "wishart with a ridge": lambda: pm.MvNormal("y", 0, tau=wishart() + np.eye(2), observed=TABLE),
    "tapered wishart": lambda: pm.MvNormal("y", 0, tau=wishart() * COVARIANCE, observed=TABLE),
    "variances on a diagonal": lambda: pm.MvNormal(
        "y", 0, PRIORS["variance"](shape=2) * np.eye(2), observed=TABLE
    ),
    "one variance of two": lambda: pm.MvNormal(
        "y", 0, pt.switch([[1, 0], [0, 0]], PRIORS["variance"](), np.eye(2)), observed=TABLE
    ),
    "variance and a nugget": lambda: pm.MvNormal(
        "y", 0, PRIORS["variance"]() * COVARIANCE + np.eye(2), observed=TABLE
    ),
    "heavy-tailed walk": lambda: normal(
        pm.RandomWalk(
            "x", init_dist=pm.Normal.dist(), innovation_dist=pm.Laplace.dist(0, 1), steps=5
        )
    ),
    "too long": lambda: normal(pm.Normal("x", shape=1001).sum()),
}


@pytest.mark.parametrize("name", RESTRICTED)
def test_a_prior_outside_the_catalogue_gets_metropolis(name):
    assert checked_families(built(RESTRICTED[name])) == {"x": None}


def test_a_restriction_on_a_child_leaves_its_parents_conjugate():
    def build():
        centre = PRIORS["normal"]()
        pm.Normal("sorted", centre, shape=3, transform=transforms.ordered, initval=[-1, 0, 1])

    assert checked_families(built(build)) == {"x": "Normal", "sorted": None}


def test_one_impossible_value_rules_out_only_its_own_element():
    def build():
        z = pm.Bernoulli("z", 0.4, shape=6, initval=np.zeros(6, int))
        normal(sigma=1 - z * np.r_[2.0, np.full(5, 0.5)])

    (step,) = cb.derive(built(build))
    (p,) = interpret([], stored_parameters(step.conditional))()
    assert p[0] == 0
    assert (p[1:] > 0).all()


def test_steps_follow_new_data():
    with pm.Model(coords={"group": range(3)}) as model:
        x, g, y = pm.Data("x", np.ones(6)), pm.Data("g", GROUP), pm.Data("score", REAL)
        mu, tau = pm.Normal("mu", dims="group"), pm.Gamma("tau", 2, 3)
        pm.Normal("y", mu[g], tau=tau, observed=y, shape=g.shape)
        pm.Poisson("n", tau * x, observed=COUNTS)
        steps = cb.derive()
        pm.set_data({"x": X, "g": [3, 0, 0, 1, 4], "score": REAL[:5]})
        model.set_dim("group", 5, list("abcde"))
    cb.check(steps)


def test_new_data_that_undo_a_proof_are_caught_by_the_check():
    with pm.Model():
        binomial(pm.Data("share", np.ones(6)) * PRIORS["beta"]())
        steps = cb.derive()
        cb.check(steps)
        pm.set_data({"share": np.full(6, 0.5)})
    with pytest.raises(cb.ConditionalError, match="x disagrees"):
        cb.check(steps)
