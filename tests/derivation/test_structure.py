"""Children, independent elements and links, each held to what changing the variable does."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest

from cookbook.gibbs.graphs.evaluation import interpret
from cookbook.gibbs.graphs.power_form import power_form
from cookbook.gibbs.graphs.shapes import spread
from cookbook.gibbs.graphs.structure import children, independent_elements

GROUP = np.array([2, 0, -1, 1, 0])
X = np.array([1.0, 0.0, 2.5, 0.3, 1.7])
Y = np.array([1.0, 2.0, 0.0, 3.0, 1.0])


def names(terms):
    return {term.name for term in terms}


def normal(mu, sigma=1.0):
    return pm.Normal("y", mu, sigma, observed=Y)


def test_children_are_found_inside_every_kind_of_term():
    with pm.Model() as model:
        a = pm.Gamma("a", 2, 1)
        twice = pm.Deterministic("twice", 2 * a)
        plain = pm.Normal("plain", twice)
        pm.Normal("grandchild", plain)
        pm.Truncated("truncated", pm.Gamma.dist(2, a), lower=1)
        pm.Censored("censored", pm.Normal.dist(a), lower=0, upper=None, observed=Y)
        pm.ZeroInflatedPoisson("mixture", 0.3, a, observed=Y)
        pm.Potential("potential", -twice)
        pm.Normal("shape_only", pt.ones_like(a))
        with pytest.warns(pm.exceptions.ImputationWarning):
            pm.Normal("y", a, observed=[1.0, np.nan])
    expected = {"plain", "truncated", "censored", "mixture", "potential"}
    assert names(children(model, a)) == expected | {"y_observed", "y_unobserved"}


def test_a_bound_carries_the_bounded_variables_children_along():
    with pm.Model() as model:
        top = pm.Gamma("top", 2, 1)
        centre = pm.Normal("centre")
        u = pm.TruncatedNormal("u", centre, 1, lower=0, upper=top)
        normal(u)
    assert names(children(model, top)) == {"u", "y"}
    assert names(children(model, centre)) == {"u"}


def test_a_length_that_a_variable_sets_is_a_dependence():
    with pm.Model() as model:
        k = pm.DiscreteUniform("k", 1, 4)
        normal(pt.as_tensor(X)[:k].shape[0])
    assert names(children(model, k)) == {"y"}


INDEPENDENT = {
    "by group": lambda a: normal(pt.exp(a[GROUP]) * X, 1 + a[GROUP] ** 2),
    "by data": lambda a: normal(a[pm.Data("g", GROUP)]),
    "broadcast": lambda a: pm.Normal("y", a[:, None] * X, observed=np.tile(Y, (3, 1))),
    "summed along": lambda a: normal((a[GROUP][:, None] * X).sum(axis=1)),
    "padded": lambda a: normal(pt.concatenate([np.zeros(2), a[::-1]])),
    "switched": lambda a: normal(pt.switch(X > 1, a[GROUP], a[GROUP[::-1]])),
    "looked up": lambda a: normal(pt.as_tensor(X)[(a[GROUP] > 0).astype(int)]),
    "potential": lambda a: pm.Potential("y", -(a[1:] ** 4)),
    "density as a potential": lambda a: pm.Potential("y", pm.logp(pm.Normal.dist(a[GROUP]), Y)),
    "censored": lambda a: pm.Censored("y", pm.Normal.dist(a[GROUP]), 0, None, observed=Y),
    "truncated": lambda a: pm.Truncated("y", pm.Laplace.dist(a[GROUP], 1), -1, observed=Y),
    "inflated": lambda a: pm.ZeroInflatedPoisson(
        "y", pt.sigmoid(a[GROUP]), pt.exp(a[GROUP]), observed=Y
    ),
    "multivariate": lambda a: pm.MvNormal(
        "y", a[:, None] * X, np.eye(5), observed=np.tile(Y, (3, 1))
    ),
    "softmax": lambda a: pm.Categorical("y", logit_p=a[GROUP][:, None] * X, observed=Y),
}
COUPLED = {
    "sum": lambda a: normal(a.sum()),
    "centred": lambda a: normal((a - a.mean())[GROUP]),
    "difference": lambda a: normal(a[GROUP] - a[GROUP[::-1]]),
    "mean and sd": lambda a: normal(a[0], pt.exp(a[1])),
    "product": lambda a: normal(np.ones((5, 3)) @ a),
    "running sum": lambda a: normal(a.cumsum()[GROUP]),
    "mixture": lambda a: pm.NormalMixture("y", np.ones(3) / 3, a, 1, observed=Y),
    "multivariate": lambda a: pm.MvNormal("y", a, np.eye(3) + 1, observed=Y[:3]),
    "categorical": lambda a: pm.Categorical("y", logit_p=a, observed=[0, 1, 2]),
    "summed by a transform": lambda a: pm.Normal(
        "y", a, transform=pm.distributions.transforms.ordered
    ),
    "walks": lambda a: pm.GaussianRandomWalk("y", a, init_dist=pm.Normal.dist(), shape=(3, 4)),
    "own drift": lambda a: pm.EulerMaruyama(
        "y", 0.1, lambda x, a: (a.sum() * x, 1.0), (a,), init_dist=pm.Normal.dist(), shape=(3, 3)
    ),
    "custom": lambda a: pm.CustomDist("y", a, logp=lambda y, a: -y * a.sum(), observed=Y[:3]),
}


def vector_with(child):
    with pm.Model(coords={"group": range(3)}) as model:
        a = pm.Normal("a", dims="group")
        child(a)
    return model, a


@pytest.mark.parametrize("name", INDEPENDENT)
def test_an_element_changes_only_the_entries_that_name_it(name):
    model, a = vector_with(INDEPENDENT[name])
    ((child, index),) = independent_elements(model, a).items()
    logp = interpret(model.value_vars, model.logp(child, sum=False)[0])
    index, start = interpret([], index)(), np.array([0.3, 0.5, 0.8])
    assert index.shape == logp(start).shape
    for element in range(3):
        changed = logp(start - 1.7 * np.eye(3)[element]) != logp(start)
        assert (index[changed] == element).all()


@pytest.mark.parametrize("name", COUPLED)
def test_coupled_elements_are_not_called_independent(name):
    assert independent_elements(*vector_with(COUPLED[name])) is None


def test_a_joint_prior_or_transform_couples_the_elements():
    with pm.Model() as model:
        pm.Normal("ordered", shape=3, transform=pm.distributions.transforms.ordered)
        pm.Dirichlet("simplex", np.ones(3))
        pm.GaussianRandomWalk("walk", init_dist=pm.Normal.dist(), steps=3)
    assert [independent_elements(model, var) for var in model.free_RVs] == [None] * 3


LINKED = {
    "scaled": (lambda a: a[GROUP] * X / 3, 1, False),
    "shifted": (lambda a: 2 - (a[GROUP] - X) + 4 * a[GROUP], 1, True),
    "sd": (lambda a: pm.Normal.dist(tau=a[GROUP] * (X + 1)).owner.inputs[-1], -0.5, False),
    "inverse": (lambda a: (X + 1) / pt.sqrt(a[:, None]) / a[:, None], -1.5, False),
    "joined": (lambda a: pt.concatenate([a * 2, a[:1] + 1])[GROUP], 1, True),
    "reshaped": (lambda a: (a[:, None] * X).T.reshape((-1,))[3:], 1, False),
    "switched": (lambda a: pt.switch(X > 1, a[0], 3 * a[GROUP]), 1, False),
    "partial": (lambda a: pt.switch(X > 1, 7.0, pt.stack([a[1], 5.0])[GROUP % 2]) ** 2, 2, False),
}


@pytest.mark.parametrize("name", LINKED)
def test_a_link_rebuilds_its_expression(name):
    expression, power, has_offset = LINKED[name]
    with pm.Model(coords={"group": range(3)}):
        a = pm.Gamma("a", 2, 1, dims="group")
    expr = expression(a)
    found = power_form(expr, a, partial=True)
    assert (found.power, found.offset is not None) == (power, has_offset)
    assert (power_form(expr, a) is None) == (name == "partial")
    rebuilt = (found.offset if has_offset else 0) + found.slope * a[found.index] ** power
    mask = spread(pt.constant(True) if found.mask is None else found.mask, expr)
    evaluate = interpret([a], [expr, spread(rebuilt, expr), mask])
    (before, rebuilt, mask), (after, *_) = evaluate([0.4, 1.3, 2.9]), evaluate([1.0, 2.0, 3.0])
    np.testing.assert_allclose(rebuilt[mask], before[mask])
    np.testing.assert_array_equal(before[~mask], after[~mask])


@pytest.mark.parametrize(
    "expression",
    [pt.exp, pt.sum, pt.floor, abs, lambda a: pt.sqrt(a**2), lambda a: a + a[::-1], pt.ones_like],
)
def test_anything_else_has_no_link(expression):
    a = pm.Normal.dist(shape=3)
    assert power_form(expression(a), a) is None
