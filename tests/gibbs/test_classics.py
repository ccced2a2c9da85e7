"""The classic samplers pass the check and read as in a book, and their slips are named."""

import re
import subprocess
import sys
from functools import cache

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import stats

import cookbook as cb
from cookbook.gibbs.graphs.evaluation import interpret
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.writing.tidying import tidied
from tests.gibbs import classics


@cache
def built(sampler):
    with pm.Model() as model:
        return model, *sampler()


@pytest.mark.filterwarnings("ignore::pymc.exceptions.ImputationWarning")
@pytest.mark.parametrize("sampler", classics.SAMPLERS)
def test_it_passes_and_each_slip_is_named(sampler):
    model, steps, slips = built(sampler)
    joint = Joint(model)
    for step in steps:
        step.verify(joint)
    for var, conditional, names, hint in slips:
        with pytest.raises(cb.ConditionalError) as caught:
            cb.Conjugate(var, conditional, model=model).verify(joint)
        facts, _, hints = str(caught.value).partition("Likely slip")
        assert names in facts
        assert hint in hints if hint else not hints, caught.value


@pytest.mark.parametrize(
    ("sampler", "text"),
    [
        (classics.regression, "mean = inverse(X'X / s2 + P0) @ (X'y / s2 + P0 @ b0), precision"),
        (classics.regression, "scale = 2 + (y - X @ beta)'(y - X @ beta) / 2)"),
        (classics.wishart, "Wishart(df = 24, scale = inverse(R + (Y - mu)'(Y - mu)))"),
        (classics.inverse_wishart, "inverse(L0) @ mu0 + 20 * inverse(Sigma) @ ybar"),
        (classics.tobit, "TruncatedNormal(mean = Xc @ beta, precision = tau, upper = -0.3)"),
        (classics.mixture, "p = w * exp(-(y - mu)^2 / 2) / sum("),
        (classics.lasso, "t2 | rest ~ 1 / Wald(mean = sqrt(2.25 * s2 / beta^2), shape = 2.25)"),
        (
            classics.local_level,
            "x[t] | rest ~ Normal(mean = (y[t] / V + (x[t - 1] + x[t + 1]) / W)",
        ),
        (classics.local_level, ", for t = 1, 2, ..., 10\nConjugate  x[11] | rest"),
        (classics.line, "precision = tau * X'X + 0.04 * I)"),
        (classics.line, "sum((y - a - b * dose)^2)"),
    ],
)
def test_it_reads_as_in_a_book(sampler, text):
    assert text in str(cb.explain(built(sampler)[1]))


def test_derived_steps_read_so_too():
    X, y = classics.design()
    b0, P0 = np.array([1.0, 0, -0.5]), np.diag([0.1, 0.2, 0.4])
    with pm.Model() as model:
        beta, s2 = pm.MvNormal("beta", b0, tau=P0), pm.InverseGamma("s2", 2, 2)
        pm.Normal("y", X @ beta, pt.sqrt(s2), observed=y)
    assert "mean = inverse(P0 + X'X / s2) @ (P0 @ b0 + X'y / s2)" in str(
        cb.explain(cb.derive(model))
    )

    for sampler in (classics.wishart, classics.tobit, classics.local_level, classics.line):
        text = str(cb.explain(cb.derive(built(sampler)[0])))
        assert not re.search(r"axis = [12]| by [\d:]*\)|[*@] 0\b|dims|replace", text), text


@pytest.mark.filterwarnings("ignore::pymc.exceptions.ImputationWarning")
def test_data_with_gaps_keep_their_name():
    data = classics.bivariate()
    data[3, 1] = np.nan
    with pm.Model():
        Sigma = cb.InverseWishart("Sigma", 4, np.eye(2))
        pm.MvNormal("Y", np.ones(2), Sigma, observed=data)
        assert "scale = I + (Y - 1)'(Y - 1))" in str(cb.explain(cb.derive()))


def test_tidying_keeps_the_value():
    rng, (A, Y), v = np.random.default_rng(0), pt.matrices("A", "Y"), pt.vector("v")
    untidy = [
        (Y * v[:, None]).sum(0) + A @ np.zeros(3),
        (A * Y[:, None, :]).sum(2).sum(0),
        v[:, None] * pt.eye(3) + pt.zeros(3)[1:].inc(2.0)[:, None] * pt.eye(3) + A,
        pt.zeros(6)[1:4].set(v),
    ]
    tidy = [*map(tidied, untidy)]
    values = rng.normal(size=(3, 3)), rng.normal(size=(3, 3)), rng.normal(size=3)
    before, after = (interpret([A, Y, v], graphs)(*values) for graphs in (untidy, tidy))
    for k in range(len(untidy)):
        assert tidy[k] is not untidy[k]
        np.testing.assert_allclose(after[k], before[k])


def test_the_inverse_wishart_has_scipys_density():
    scale, x = np.array([[2.0, 0.3], [0.3, 1.5]]), np.array([[0.7, -0.2], [-0.2, 0.4]])
    density = interpret([], pm.logp(cb.InverseWishart.dist(4.5, scale), x))()
    assert density == pytest.approx(stats.invwishart(4.5, scale).logpdf(x))


def test_a_series_meets_a_variable_if_the_cookbook_is_imported_first():
    program = (
        "import cookbook, sys; assert 'pytensor' not in sys.modules; import pandas, pymc\n"
        "assert (pandas.Series([1.0, 2]) * pymc.Normal.dist()).type.shape == (2,)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
