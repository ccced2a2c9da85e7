import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest

import cookbook as cb
from cookbook import schools, surgical
from cookbook.gibbs.writing.formula import Writer
from cookbook.gibbs.writing.notation import Latex, Text
from tests.gibbs.models import plain_pumps


def test_the_pumps_sweep_reads_like_the_slide():
    assert str(cb.explain(plain_pumps()[1])).splitlines() == [
        "Conjugate   theta | rest ~ Gamma(shape = alpha + y, rate = beta + t)",
        "Conjugate   beta | rest ~ Gamma(shape = 0.1 + 10 * alpha, rate = 1 + sum(theta))",
        "Metropolis  alpha | rest: random walk on log(alpha)",
    ]


def test_the_other_recipes():
    last = cb.explain(schools.steps(schools.model())).rows[-1].formula
    assert (
        last == "tau0 | rest ~ Gamma(shape = a0 + len(mu) / 2, rate = b0 + sum((mu - mu0)^2) / 2)"
    )
    collapsed, theta = cb.explain(surgical.RECIPE.collapsed(surgical.model())).rows
    assert collapsed.formula == "mu, phi: Metropolis-Hastings with theta integrated out"
    assert theta.formula == "theta | rest ~ Beta(a = mu * phi + r, b = (1 - mu) * phi + n - r)"


a, b, c = pt.scalars("a", "b", "c")
x, g, m = pt.vector("x"), pt.lvector("g"), pt.matrix("X")


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        (a - (b - c), "a - (b - c)"),
        (a / (b * c), "a / (b * c)"),
        ((a + b) * -c, "(a + b) * (-c)"),
        ((a**2) ** b, "(a^2)^b"),
        (a + -3, "a - 3"),
        (1 / pt.sqrt(a + b), "1 / sqrt(a + b)"),
        (x[g] * a, "x[g] * a"),
        (x[1:], "x[1:]"),
        (pt.zeros(3)[g].inc(x), "sum(x by g)"),
        (m.T @ m, "X'X"),
        (x @ m @ x, "(X'x)'x"),
        (x * (m @ x), "x * (X @ x)"),
        (a * m.T @ x, "a * X'x"),
        (pt.linalg.solve(m, x), "inverse(X) @ x"),
        (pt.outer(x, x), "x @ x'"),
        (a * np.arange(4.0).reshape(2, 2) + 3 * np.eye(2), "a * M1 + 3 * I"),
        (x[0].set(a), "x with [0] = a"),
        (0.5 * (1 / a) * b, "b / (2 * a)"),
        (m.sum(1), "sum(X, axis = 1)"),
        (pt.switch(x > 0, a, b), "where(x > 0, a, b)"),
        (a * np.arange(9.0), "a * [0, 1, 2, ...]"),
        (pm.Normal.dist(a, tau=b), "Normal(mean = a, precision = b)"),
        (pm.Normal.dist(a + 0, 1 / pt.sqrt(b)), "Normal(mean = a, precision = b)"),
        (pm.Normal.dist(a, b), "Normal(mean = a, sd = b)"),
        (pm.InverseGamma.dist(a, b), "InverseGamma(shape = a, scale = b)"),
        (pm.Truncated.dist(pm.Beta.dist(a, b), 0.6, 1), "Truncated(Beta(a = a, b = b), 0.6, 1)"),
    ],
)
def test_expressions(expression, text):
    assert Writer(Text(), {})(expression) == text


def test_mathematics_in_jupyter():
    assert Writer(Latex(), {})((a + 1) / b) == r"\frac{{a} + 1}{{b}}"
    page = cb.explain(plain_pumps()[1])._repr_markdown_()
    assert r"{\theta} \mid \mathrm{rest} \sim \mathrm{Gamma}" in page


def test_names_and_reasons_stay_text():
    with pm.Model():
        v = pm.Normal("<b>$x\x1b")
        steps = [cb.Conjugate(v, pm.Normal.dist(), reason="<i>"), cb.Metropolis(v)]
    page = cb.explain(steps)._repr_markdown_().replace("<br>", "")
    assert "<" not in page
    assert page.count("$") == 4
    assert "\x1b" not in page + str(cb.explain(steps))


def test_equal_arrays_do_not_take_each_others_names():
    before, trials = np.array([4.0, 6, 5]), np.array([4.0, 6, 5])
    after = trials.copy()
    with pm.Model():
        x, w = pm.Gamma("x", 1, 1, shape=3), pm.Gamma("w", 1, 1, shape=3)
        text = str(cb.explain(cb.Conjugate(w, pm.Gamma.dist(1, x + trials))))
    assert text.endswith(("rate = x + trials)", "rate = x + [4, 6, 5])")), (before, after)
