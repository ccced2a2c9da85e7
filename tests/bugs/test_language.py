"""Every function and distribution, against JAGS, or against SciPy where only WinBUGS has it."""

import numpy as np
import pymc as pm
import pytest
from scipy import special, stats

from cookbook import bugs
from cookbook.bugs.language.distributions import DISTRIBUTIONS
from cookbook.bugs.language.functions import ARITIES, FUNCTIONS
from cookbook.bugs.translation import Translation
from cookbook.gibbs.graphs.evaluation import interpret
from tests.bugs.jags import disagreements, needs_jags, states

# U is between 0.2 and 0.4. Each entry has a distribution's arguments and a possible value.
UNIVARIATE = {
    **{"dbern": ("U", 1), "dbeta": ("1 + U, 2.2", 0.4), "dbin": ("U, 7", 2), "dexp": ("U", 1.8)},
    **{"dchisqr": ("3 + U", 1.8), "ddexp": ("U, 2.5", 1.8), "df": ("3 + U, 7", 1.8)},
    **{"dgamma": ("1.5, 2 + U", 1.8), "dgen.gamma": ("1.5, 2 + U, 0.7", 1.8)},
    **{"dhyper": ("9, 6, 8, 1 + U", 5), "dlnorm": ("U, 2.5", 1.8), "dlogis": ("U, 2.5", 1.8)},
    **{"dnchisqr": ("3, 2 + U", 1.8), "dnegbin": ("U, 2.5", 3), "dnorm": ("U, 2.5", 1.8)},
    **{"dpar": ("2.5, 1 + U", 1.8), "dpois": ("3 + U", 2), "dt": ("U, 2.5, 5", 1.8)},
    **{"dweib": ("1.5, 2 * U", 1.8)},
}
OTHERS = {
    **{"dnt": ("1 + U, 2.5, 4", 1.8), "dunif": ("U, 3", 1.8), "dcat": ("v + U", 2)},
    **{"dbetabin": ("1 + U, 2, 7", 3), "dnormmix": ("v, v + U, c(1, 2, 3)", 1.8)},
    **{"ddirch": ("v + U", [0.2, 0.3, 0.5]), "dmulti": ("v + U, 7", [2, 1, 4])},
    **{"dmnorm": ("v, S * U", [1, 2, 0.5]), "dmnorm.vcov": ("v, S * U", [1, 2, 0.5])},
    **{"dmt": ("v, S * U, 4", [1, 2, 0.5]), "dwish": ("S, 4.5", np.eye(3) + 0.2)},
}
ONLY_IN_WINBUGS = {
    "dgev(0.5, 2, 0.3)": stats.genextreme(-0.3, 0.5, 2),
    "dgev(0.5, 2, 0)": stats.gumbel_r(0.5, 2),
    "dgpar(0.5, 2, -0.3)": stats.genpareto(-0.3, 0.5, 2),
    "df(4, 9, 0.5, 4)": stats.f(4, 9, 0.5, 0.5),
    "dhyper(9, 8, 15, 1.5)": stats.nchypergeom_fisher(15, 9, 8, 1.5),
}
ELEMENTWISE = (
    "abs arccos arcsin arcsinh arctan arctanh cloglog cos cosh exp icloglog ilogit log logfact "
    "loggam logit phi probit sin sinh sqrt step tan tanh acos asin asinh atan"
)
EXPRESSIONS = [
    *(f"{name}(U)" for name in ELEMENTWISE.split()),
    *["arccosh(1 + U)", "round(-9 * U)", "round(2.5 + 0 * U)", "trunc(-9 * U)", "pow(U, 3)"],
    *["-U^2", "2^-U^2", "(U > 0) - (U < 0) + 100 * step(U) + 100 * step(U)", "dround(U, 1)"],
    *["equals(U, U) + (U != 0) / 2", "ifelse(U >= 1 || U <= 1 && U == 5, 3, 0.1)", "step(U - 1)"],
    *["0 * log(0 * U)", "step(-U) * log(step(-U))", "max(U, 0.1, v)", "min(v, U)", "sum(v, U, S)"],
    *["mean(S * U)", "prod(v + U)", "sd(v * U)", "inprod(v, v + U)", "inprod(S, S * U)"],
    *["logdet(S * U)", "inverse(S * U)", "t(A * U)", "A %*% (v * U)", "(v * U) %*% S %*% v"],
    *["A %*% (S * U)", "sort(v * U)", "rank(v * U)", "order(v * U)"],
    *["rep(v * U, 2)", "rep(v * U, c(2, 0, 1))", "c(U, v, A)", "length(A) * U", "U * (2:4)"],
    *[
        "interp.lin(5 * U, sort(v), v)",
        "interp.lin(99 * U, sort(v), v)",
        "dinterval(4 * U, c(0, 1, 2))",
    ],
]
DATA = {"v": [2, 0.5, 1], "S": np.eye(3) + 0.3, "A": [[1, 2, 3], [4, 5, 7]]}


def program_of(statements, fixed=False):
    """With U an unknown, or a constant so that the script works the statements out in NumPy."""
    return "\n".join(
        ["model {", "u ~ dunif(0.2, 0.4)", f"U <- {0.3 if fixed else 'u'}", *statements, "}"]
    )


def values_of(program, data=None):
    return next(states(Translation(program, data)))[0]


@needs_jags
@pytest.mark.parametrize("fixed", [False, True], ids=["tensors", "constants"])
def test_functions(fixed):
    statements = [f"a{k} <- {text}; b{k} <- a{k} + u" for k, text in enumerate(EXPRESSIONS)]
    program = program_of(statements, fixed)
    assert disagreements(Translation(program, DATA), program) == []


@needs_jags
def test_distributions_and_their_densities():
    table, data, statements = UNIVARIATE | OTHERS, dict(DATA), []
    for k, (name, (given, value)) in enumerate(table.items()):
        data |= {f"y{k}": value, f"x{k}": value}
        statements += [
            f"y{k} ~ {name}({given})",
            f"l{k} <- logdensity.{name[1:]}(x{k}, {given}) + u",
        ]
    program = program_of(statements)
    assert disagreements(Translation(program, data), program) == []


@needs_jags
def test_density_distribution_and_quantile_functions():
    statements = [
        f"{kind}{k} <- {kind}{name[1:]}({0.6 if kind == 'q' else value}, {given}) + u"
        for k, (name, (given, value)) in enumerate(UNIVARIATE.items())
        for kind in "dpq" * (name != "dbern")  # which JAGS lacks, though its manual has them
    ]
    program = program_of(statements, fixed=True)
    assert disagreements(Translation(program), program) == []


@needs_jags
def test_truncation_rescales_the_density():
    names = ["dnorm", "dt", "dgamma", "dbeta", "dpois", "dbin", "dweib", "dlnorm", "dgen.gamma"]
    statements, data = ["h ~ dnorm(0, U) T(0, )", "c ~ dt(0, U, 1) T(0, )"], {}
    for k, name in enumerate(names):
        given, data[f"y{k}"] = UNIVARIATE[name]
        lower, upper = (1, 3) if name in ("dpois", "dbin") else (0.3, 0.9 if name == "dbeta" else 2)
        statements += [f"y{k} ~ {name}({given}) T({lower}, {upper})"]
    program = program_of(statements)
    assert disagreements(Translation(program, data), program) == []


def test_nothing_is_left_unchecked():
    checked = {*UNIVARIATE, *OTHERS, *(x.partition("(")[0] for x in ONLY_IN_WINBUGS)}
    assert DISTRIBUTIONS.keys() - checked == {"dflat", "dloglik", "car.normal"}  # each tested below
    names = {x for x in [*FUNCTIONS, *ARITIES] if x[0].isalpha() and " " not in x}
    missing = {x for x in names if f"{x}(" not in " ".join(EXPRESSIONS)}
    assert missing == {"neg", "dim", "floor", "gammap", "eigen.vals"}


@pytest.mark.parametrize(
    "text", [*ONLY_IN_WINBUGS, "dnt(1.3, 1, 4)", "dnchisqr(3, 2)", "dggamma(2, 4, 0.7)"]
)
def test_the_distributions_that_pymc_lacks_draw_from_their_densities(text):
    theirs = ONLY_IN_WINBUGS | {
        "dnt(1.3, 1, 4)": stats.nct(4, 1.3),
        "dnchisqr(3, 2)": stats.ncx2(3, 2),
    }
    exact = theirs.get(text, stats.gengamma(2, 0.7, scale=1 / 4))
    model = bugs.model(f"model {{ for (i in 1:n) {{ x[i] ~ {text} }} }}", "list(n = 4000)")
    draws = bugs.drawn({"x": model["x"]}, seed=1)["x"]
    points = exact.ppf([0.1, 0.5, 0.9])
    share, wanted = (draws[:, None] <= points).mean(axis=0), exact.cdf(points)
    assert (abs(share - wanted) < 4.5 * np.sqrt(wanted * (1 - wanted) / 4000)).all()
    ours = bugs.value(pm.logp(model["x"], np.resize(points, 4000)))[:3]
    logp = exact.logpmf if hasattr(exact, "logpmf") and "hyper" in text else exact.logpdf
    assert ours == pytest.approx(logp(points), rel=1e-6)


def test_the_functions_of_winbugs():
    program = """model {
      u ~ dunif(0.2, 0.4)
      place <- rank(v[], 3) + 0 * u;  second <- ranked(v[], 2) + 0 * u;  down <- trunc(-u)
      g <- gammap(2, u);  e[1:3] <- eigen.vals(S[,] * u);  none <- !(u > 0)
      p <- cdf.norm(1, u, 4);  d <- pdf.gamma(1, 2, u);  dev <- dev.pois(2, u)
    }"""
    found = values_of(program, DATA)
    u = found["u"]
    assert [found[x] for x in ("place", "second", "down", "none")] == [2, 1, -1, 0]
    assert found["g"] == pytest.approx(special.gammainc(2, u))
    assert found["e"] == pytest.approx(np.linalg.eigvalsh(DATA["S"] * u))
    wanted = (
        stats.norm(u, 0.5).cdf(1),
        stats.gamma(2, scale=1 / u).pdf(1),
        -2 * stats.poisson(u).logpmf(2),
    )
    assert [found[x] for x in ("p", "d", "dev")] == pytest.approx(wanted, rel=1e-6)


def log_density_gaps(program, data, exact):
    """Our log density less `exact` of the nodes, at two states."""
    return [
        logp - exact(**{k.replace(".", "_"): x for k, x in nodes.items()})
        for nodes, logp in states(Translation(program, data))
    ]


@pytest.mark.parametrize(("mark", "rescaled"), [("T", True), ("I", False), ("C", False)])
def test_truncation_and_censoring_differ(mark, rescaled):
    program = f"model {{ m ~ dflat() for (i in 1:2) {{ y[i] ~ dnorm(m, 4) {mark}(1, ) }} }}"

    def exact(m, y):
        assert y[1] > 1
        return stats.norm(m, 0.5).logpdf(y).sum() - rescaled * 2 * stats.norm(m, 0.5).logsf(1)

    assert log_density_gaps(program, {"y": [1.5, np.nan]}, exact) == pytest.approx([0, 0], abs=1e-6)


def test_nodes_that_limit_each_other_are_ordered():
    program = """model {
      a[1] ~ dnorm(0, 1) I(, a[2]);  a[2] ~ dnorm(1, 1) I(a[1], )
      b ~ dunif(0, c);  c ~ dunif(b, 5);  d ~ dflat() T(, -1)
    }"""

    def exact(a, b, c, d):
        assert a[0] < a[1]
        assert 0 < b < c < 5
        assert d < -1
        return stats.norm([0, 1]).logpdf(a).sum()

    assert log_density_gaps(program, {}, exact) == pytest.approx([0, 0], abs=1e-6)


def test_transformed_fractional_and_generic_data():
    program = """model {
      u ~ dunif(0, 1)
      for (i in 1:2) {
        z[i] <- sqrt(y[i]);  z[i] ~ dnorm(u, 1)
        y[i] ~ dpois(u)
        zero[i] <- 0;  zero[i] ~ dloglik(-u)
      }
      r ~ dbin(u, 4)
    }"""

    def exact(u, y, r, **_):
        poisson = y * np.log(u) - u - special.gammaln(y + 1)
        binomial = np.log(special.binom(4, r) * u**r * (1 - u) ** (4 - r))
        return (stats.norm(u).logpdf(np.sqrt(y)) + poisson - u).sum() + binomial

    gaps = log_density_gaps(program, {"y": [2, 0.5], "r": 1.5}, exact)
    assert gaps == pytest.approx([0, 0], abs=1e-6)


def test_a_multivariate_node_may_be_partly_missing():
    program = "model { m ~ dflat() for (i in 1:2) { y[i, 1:3] ~ dmnorm(v + m, S[,]) } }"

    def exact(m, y, v, S):
        return stats.multivariate_normal(v + m, np.linalg.inv(S)).logpdf(y).sum()

    data = DATA | {"y": [[1, np.nan, 2], [0, 1, np.nan]]}
    assert log_density_gaps(program, data, exact) == pytest.approx([0, 0], abs=1e-6)


def test_a_dirichlet_count_of_zero_fixes_its_element():
    program = "model { for (i in 1:3) { p[i, 1:3] ~ ddirch(a[i, ]) } }"

    def exact(p, a):
        assert (p[a == 0] == 0).all()
        assert p[0, 1] == 1
        return stats.dirichlet([2, 3]).logpdf(p[1, ::2]) + stats.dirichlet(a[2]).logpdf(p[2])

    gaps = log_density_gaps(program, {"a": [[0, 5, 0], [2, 0, 3], [1, 2, 3]]}, exact)
    assert gaps == pytest.approx([0, 0], abs=1e-6)


def test_the_intrinsic_autoregression():
    program = "model { b[1:5] ~ car.normal(adj[], w[], num[], tau)  tau ~ dflat() T(0, ) }"
    data = {"adj": [2, 1, 3, 2, 4, 3], "w": [1, 1, 2, 2, 1, 1], "num": [1, 2, 2, 1, 0]}

    def exact(b, tau, **_):
        assert [b.sum(), b[4]] == pytest.approx([0, 0], abs=1e-9)
        return 3 / 2 * np.log(tau) - tau / 2 * ([1, 2, 1] * np.diff(b[:4]) ** 2).sum()

    assert np.ptp(log_density_gaps(program, data, exact)) < 1e-6


def test_a_data_block_may_simulate():
    program = """
      data { for (i in 1:n) { y[i] ~ dnorm(truth, 100) }  truth <- 3 + 0 * k;  k ~ dcat(c(0, 1)) }
      model { for (i in 1:n) { y[i] ~ dnorm(m, k) }  m ~ dnorm(0, 1) }"""
    model = bugs.model(program, {"n": 400})
    y = interpret([], model.rvs_to_values[model["y"]])()
    assert [rv.name for rv in model.free_RVs] == ["m"]
    assert abs(y.mean() - 3) < 4.5 * 0.1 / 20
    assert abs(y.std() - 0.1) < 4.5 * 0.1 / np.sqrt(800)


@pytest.mark.parametrize(
    ("data", "total"), [("list(x = c(1, 2, 4), n = 2)", 7), ("x <- c(1, 2, 4); n <- 2", 6)]
)
def test_each_dialect_reads_a_range_in_its_own_way(data, total):
    program = "model { u ~ dnorm(0, 1)  s <- sum(x[1:n + 1]) }"
    assert values_of(program, data)["s"] == total
    with pytest.raises(ValueError, match="line 1: WinBUGS reads a range"):
        bugs.translate(program, {"x": [1, 2, 4], "n": 2})
    only_one_works = program.replace("n + 1", "n - 1")
    assert values_of(only_one_works, {"x": [1, 2, 4], "n": 3})["s"] == 3
