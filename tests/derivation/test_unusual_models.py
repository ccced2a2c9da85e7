"""Models far from the catalogue: every variable gets one step, and no conditional is wrong."""

import numpy as np
import pymc as pm
import pytensor
import pytensor.sparse
import pytensor.tensor as pt
import pytest
import scipy.sparse

import cookbook as cb
from tests.derivation.support import (
    COUNTS,
    COVARIANCE,
    DESIGN,
    FLAGS,
    GROUP,
    POSITIVE,
    REAL,
    TABLE,
    X,
    built,
    checked_families,
)


def gaussian_process():
    kernel = pm.gp.cov.ExpQuad(1, pm.Gamma("length", 2, 1))
    f = pm.gp.Latent(cov_func=kernel).prior("f", X[:, None])
    pm.Normal("y", f, tau=pm.Gamma("tau", 2, 1), observed=REAL)
    return {"length": None, "f_rotated_": "MvNormal", "tau": "Gamma"}


def cholesky_factor():
    root = pm.HalfNormal("sd", shape=2)[:, None] * np.linalg.cholesky(COVARIANCE)
    pm.MvNormal("y", pm.Normal("mu", shape=2), chol=root, observed=TABLE)
    return {"sd": None, "mu": "MvNormal"}


def recursion():
    rate, start = pm.Beta("rate", 2, 2), pm.Normal("start")
    path = pytensor.scan(lambda x, r: x * r, None, start, [rate], n_steps=6, return_updates=False)
    pm.Normal("y", path, tau=pm.Gamma("tau", 2, 1), observed=REAL)
    return {"rate": None, "start": None, "tau": "Gamma"}


def sparse_design():
    design = pytensor.sparse.as_sparse_variable(scipy.sparse.csr_matrix(DESIGN))
    mean = pytensor.sparse.structured_dot(design, pm.Normal("beta", shape=(3, 1)))
    pm.Normal("y", mean[:, 0] + pm.Normal("intercept"), observed=REAL)
    return {"beta": None, "intercept": "Normal"}


def ordinal():
    cuts = pm.Normal("cuts", [-1, 1], transform=pm.distributions.transforms.ordered)
    eta = pm.Normal("beta") * X + pm.Bernoulli("z", 0.3, shape=6)
    pm.OrderedLogistic("y", eta, cuts, observed=GROUP, compute_p=False)
    return {"cuts": None, "beta": None, "z": "Bernoulli"}


def custom_distributions():
    z, k = pm.Bernoulli("z", 0.4), pm.Bernoulli("k", 0.4, shape=6)
    shift = pm.CustomDist("shift", 1.0, dist=lambda m, size: pm.Normal.dist(m, size=size) + 1)
    pm.CustomDist(
        "y", z + shift, dist=lambda m, size: pt.exp(pm.Normal.dist(m, size=size)), observed=X
    )
    pm.CustomDist("w", k, logp=lambda y, k: -((y - k.sum()) ** 2), observed=REAL)
    return {"z": "Bernoulli", "k": None, "shift": None}


def slice_by_a_variable():
    k = pm.DiscreteUniform("k", 1, 5)
    rates = pt.concatenate([pt.ones(k) * pm.Gamma("a", 2, 1), pt.ones(6 - k) * pm.Gamma("b", 2, 1)])
    pm.Poisson("y", rates, observed=COUNTS)
    return {"k": None, "a": "Gamma", "b": "Gamma"}


def prefix_sum():
    k = pm.DiscreteUniform("k", 1, 5)
    pm.Normal("y", pt.as_tensor(X)[:k].sum(), 3, observed=REAL)
    return {"k": None}


def unknown_count():
    rate, p = pm.Gamma("rate", 9, 1), pm.Beta("p", 2, 2)
    pm.Binomial("y", pm.Poisson("n", rate, initval=12), p, observed=COUNTS)
    return {"rate": "Gamma", "p": "Beta", "n": None}


def nested():
    with pm.Model("inner"):
        rate = pm.Gamma("rate", 2, 1, default_transform=None)
    pm.Poisson("y", rate, observed=COUNTS)
    return {"inner::rate": "Gamma"}


def no_data():
    mu = pm.MvNormal("mu", [0.0, 1.0], COVARIANCE)
    pm.Gamma("rate", 2, pt.exp(mu))
    pm.StudentT("t", nu=3)
    pm.Wishart("omega", 3, COVARIANCE)
    pm.Multinomial("counts", 5, [0.2, 0.8])
    return {
        "mu": None, "rate": "Gamma", "t": "StudentT", "omega": "Wishart", "counts": "Multinomial"
    }  # fmt: skip


def no_rows():
    pm.Poisson("y", pm.Gamma("rate", 2, 1, shape=3)[GROUP[:0]], observed=COUNTS[:0])
    return {"rate": "Gamma"}


def shapes_of_variables():
    a = pm.Normal("a", shape=pm.Data("x", X).shape)
    b = pm.Gamma("b", 2, 1, shape=a.shape)
    pm.Normal("y", a + pt.zeros_like(b) + a.shape[0], tau=b * pt.ones_like(a), observed=REAL)
    return {"a": "Normal", "b": "Gamma"}


def observed_parents():
    x = pm.Normal("x", pm.Normal("centre"), observed=X)
    flag = pm.Bernoulli("flag", 0.5, observed=FLAGS)
    pm.Exponential("y", pm.Gamma("rate", 2, 1, shape=2)[flag] * x, observed=POSITIVE)
    return {"centre": "Normal", "rate": "Gamma"}


def long_chain_of_operations():
    total = x = pm.Normal("x", shape=pm.Data("rows", X).shape)
    for _ in range(400):
        total = total * 0.5 + x
    pm.Normal("y", total.cumsum()[GROUP], observed=REAL)


def named_dimensions():
    pmd = pytest.importorskip("pymc.dims")
    pm.modelcontext(None).add_coords({"group": range(3), "row": range(6)})
    mu = pmd.Normal("mu", dims="group")
    g, y = pmd.Data("g", GROUP, dims="row"), pmd.Data("score", REAL, dims="row")
    pmd.Normal("y", mu.isel(group=g), pmd.HalfNormal("sd"), observed=y)


@pytest.mark.parametrize(
    "build",
    [
        *(
            gaussian_process,
            cholesky_factor,
            recursion,
            sparse_design,
            ordinal,
            custom_distributions,
        ),
        *(slice_by_a_variable, prefix_sum, unknown_count, nested, no_data, no_rows),
        *(shapes_of_variables, observed_parents),
    ],
)
def test_what_is_conjugate_is_still_found(build):
    with pm.Model() as model:
        expected = build()
    assert checked_families(model) == expected


@pytest.mark.filterwarnings("ignore:.*experimental")
@pytest.mark.parametrize("build", [long_chain_of_operations, named_dimensions])
def test_every_variable_gets_one_step(build):
    model = built(build)
    assert [var for step in cb.derive(model) for var in step.rvs] == model.free_RVs


def test_a_bug_that_the_analysis_meets_is_raised():
    class Strange(pytensor.graph.Op):
        itypes, otypes = [pt.dvector], [pt.dvector]

        def perform(self, node, inputs, outputs):
            outputs[0][0] = inputs[0].copy()

        def infer_shape(self, node, shapes):
            raise KeyError

    with pm.Model():
        rates = pm.Gamma("rate", 2, 1) * Strange()(pm.Data("t", X))
        pm.Poisson("y", pt.concatenate([rates, [1.0]])[GROUP], observed=COUNTS)
        with pytest.raises(KeyError):
            cb.derive()


def test_a_potential_that_states_its_distribution_is_a_child_like_any_other():
    def chain():
        stay, rate = pm.Beta("stay", 2, 1), pm.Gamma("rate", 2, 1)
        z, x = pm.Bernoulli("z", 0.5, shape=6, initval=np.ones(6, int)), pm.Gamma("x", 2, 1)
        pm.Normal("y", z, observed=REAL)
        for name, dist, value in [
            ("steps", pm.Bernoulli.dist(stay * z[:-1] + 0.3 * (1 - z[:-1])), z[1:]),
            ("own", pm.Exponential.dist(rate * x), x),
        ]:
            term = pm.logp(dist, value, warn_rvs=False)
            term.tag.density = dist, value
            pm.Potential(name, term)

    assert checked_families(built(chain)) == {"stay": "Beta", "rate": "Gamma", "z": None, "x": None}


def test_arrays_of_one_element():
    def regression():
        tau, b = pm.Exponential("tau", 1, shape=1), pm.Normal("b", shape=1)
        pm.Normal("y", np.array([[2.0]]) @ b, tau=tau, observed=[1.0])

    assert checked_families(built(regression))["tau"] == "Gamma"
