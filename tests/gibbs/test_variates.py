"""The compiled scalar draws against exact distributions, far into their tails."""

from functools import cache

import mpmath as mp
import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import stats

import cookbook as cb
from cookbook.gibbs.compiler import Kernel
from tests.benchmarks.kinds import probit_by_hand, probit_data
from tests.mcse import assert_agrees

INF, NAN, SIZE = np.inf, np.nan, 50_000
FAMILIES = {
    pm.TruncatedNormal: ("mu", "sigma", "lower", "upper"),
    pm.Wald: ("mu", "lam", "alpha"),
    pm.PolyaGamma: ("h", "z"),
    pm.Poisson: ("mu",),
    pm.Binomial: ("n", "p"),
}


@cache
def compiled(family):
    inputs = {name: pt.scalar(name) for name in FAMILIES[family]}
    return inputs.values(), Kernel([*inputs.values()], [], [1.0 * family.dist(**inputs, size=SIZE)])


def draws(family, *parameters):
    (inputs, kernel), trace = compiled(family), np.empty((1, SIZE))
    state = {x: np.array(value, float) for x, value in zip(inputs, parameters, strict=True)}
    kernel.bind(state, np.random.default_rng(0), [trace])(0, 1, 1)
    return trace


@mp.workdps(100)
def assert_follows(x, cdf):
    """Hold the draws to an exact distribution function, at the quantiles of a pilot share."""
    points = np.quantile(x[:, :5000], [0.005, 0.1, 0.3, 0.5, 0.7, 0.9, 0.995])
    quantiles = {float(cdf(mp.mpf(q))): q for q in points}
    assert_agrees(x[:, 5000:], quantiles=quantiles)


def truncated_normal_cdf(mean, sd, lower, upper):
    sign = -1 if lower > mean else 1  # so that tail areas are small, and keep their digits

    def mass(x):
        return mp.ncdf(sign * (mp.mpf(x) - mean) / sd) - mp.ncdf(sign * (mp.mpf(lower) - mean) / sd)

    return lambda x: mass(x) / mass(upper)


def wald_cdf(mean, shape, shift):
    def cdf(x):
        root, ratio = mp.sqrt(shape / (x - shift)), (x - shift) / mean
        reflected = mp.exp(2 * mp.mpf(shape) / mean) * mp.ncdf(-root * (ratio + 1))
        return mp.ncdf(root * (ratio - 1)) + reflected

    return cdf


@mp.workdps(100)
def assert_polya_gamma(x, h, z):
    """By the Laplace transform, which fixes the distribution, and the moments that it gives."""

    def cumulants(t):
        c = mp.mpf(z) / 2
        return h * mp.log(mp.cosh(c) / mp.cosh(mp.sqrt(c**2 + mp.mpf(t) / 2))).real

    mean, sd = -float(mp.diff(cumulants, 0)), float(mp.sqrt(mp.diff(cumulants, 0, 2)))
    assert_agrees(x, mean=mean, sd=sd)
    for t in (0.3 / sd, 1 / sd, 1 / min(sd, np.median(x))):
        assert_agrees(np.exp(-t * x - float(cumulants(t))), mean=1, name=f"transform at {t}")


@pytest.mark.parametrize(
    "parameters",
    [
        *[(1, 2, -INF, INF), (1, 2, -0.1, 2.1), (1, 2, 0.1, INF), (1, 2, -INF, 1.9), (1, 2, 2, 5)],
        *[(1, 2, 0.2, 1.5), (0, 1, 40, INF), (0, 1, -INF, -40), (0, 1, -40.02, -40)],
        *[(-1e9, 1, 0, INF), (0, 1, 3, 3 + 1e-10), (0, 1, -1e-30, 2e-30), (5, 1e8, 0, 1)],
    ],
    ids=str,
)
def test_truncated_normal(parameters):
    x = draws(pm.TruncatedNormal, *parameters)
    assert ((parameters[2] < x) & (x < parameters[3])).all()
    assert_follows(x, truncated_normal_cdf(*parameters))


@pytest.mark.parametrize("mean", [-1e200, -1e20, 1e20])
def test_rounding_never_puts_a_truncated_normal_on_its_bound(mean):
    x = draws(pm.TruncatedNormal, mean, 1, 1, 2)
    assert (x == (np.nextafter(1, 2) if mean < 0 else np.nextafter(2, 1))).all()


@pytest.mark.parametrize(
    "parameters",
    [(1, 1, 0), (3, 0.2, 5), (2, 1e9, 0), (1e12, 1e-6, 0), (1e-100, 1e-200, 0), (INF, 2, 0)],
    ids=str,
)
def test_inverse_gaussian(parameters):
    assert_follows(draws(pm.Wald, *parameters), wald_cdf(*parameters))


@pytest.mark.parametrize(
    ("h", "z"),
    [
        *[(1, 0), (1, -2.5), (0.02, 0), (0.3, 4), (1.4, 0.1), (2.7, 1), (23, 0), (500, 7)],
        *[(24, 0), (300, -3), (1e9, 5), (1, 2000), (0.1, -1e6), (1e6, 40)],
    ],
)
def test_polya_gamma(h, z):
    assert_polya_gamma(draws(pm.PolyaGamma, h, z), h, z)


@pytest.mark.parametrize(
    ("family", "exact", "parameters"),
    [(pm.Poisson, stats.poisson, [x]) for x in (0.3, 400)]
    + [(pm.Binomial, stats.binom, x) for x in [(7, 0.8), (1000, 0.3), (1000, 0.9)]],
)
def test_counts(family, exact, parameters):
    x = draws(family, *parameters)
    assert_agrees(x, mean=exact(*parameters).mean(), sd=exact(*parameters).std())


def test_planted_faults_are_caught():
    rng = np.random.default_rng(0)
    # Robert's proposal, never rejected.
    unrejected = 2 + rng.exponential(1 / (1 + np.sqrt(2)), (1, SIZE))
    with pytest.raises(AssertionError, match="standard errors"):
        assert_follows(unrejected, truncated_normal_cdf(0, 1, 2, INF))
    # The smaller root as the textbook has it, which cancels.
    w = 1e7 * rng.chisquare(1, (1, SIZE)) / 2
    with pytest.raises(AssertionError, match="standard errors"):
        assert_follows(1e7 * abs(1 + w - np.sqrt(w * (2 + w))), wald_cdf(1e7, 1, 0))
    # A Gamma with the mean and variance of PG(1, 0).
    with pytest.raises(AssertionError, match="transform"):
        assert_polya_gamma(rng.gamma(1.5, 1 / 6, (1, SIZE)), 1, 0)


INVALID = {
    pm.TruncatedNormal: [
        *[(NAN, 1, 0, 1), (INF, 1, 0, 1), (0, NAN, 0, 1), (0, 0, 0, 1), (0, -1, 0, 1)],
        *[(0, INF, 0, 1), (0, 1, NAN, 1), (0, 1, 0, NAN), (0, 1, 1, 0), (0, 1, INF, INF)],
    ],
    pm.Wald: [(NAN, 1, 0), (0, 1, 0), (-1, 1, 0), (1, NAN, 0), (1, 0, 0), (1, 1, NAN)],
    pm.PolyaGamma: [(NAN, 1), (0, 1), (-1, 1), (INF, 1), (1, NAN), (1, INF)],
}


@pytest.mark.parametrize("family", INVALID)
def test_invalid_parameters_give_nan(family):
    for parameters in INVALID[family]:
        assert np.isnan(draws(family, *parameters)).all(), parameters


@pytest.mark.parametrize("z", [0, 1e-320, 700, 1e308])
def test_polya_gamma_at_the_limits_of_a_double(z):
    for h in (1e100, 1e300):  # where the sd is lost in rounding
        mean = h / 2 / z if z > 1 else h / 4
        np.testing.assert_allclose(draws(pm.PolyaGamma, h, z), mean, rtol=1e-12)
    assert (draws(pm.PolyaGamma, 1e-320, z) == 0).all()


def test_polya_gamma_with_a_tiny_shape_is_levy():
    assert_follows(draws(pm.PolyaGamma, 1e-100, 3), wald_cdf(INF, 1e-200 / 4, 0))


@pytest.mark.parametrize("family", FAMILIES)
def test_nothing_is_left_to_pytensor(family):
    assert "f0(" not in compiled(family)[1].text


def test_bounded_variables_are_drawn_on_their_own_scale():
    lower, upper = np.array([0, -INF, 40]), np.array([INF, 1, 41])
    with pm.Model():
        bounded = pm.TruncatedNormal("bounded", -1, 1, lower=lower, upper=upper)
        scale, wald = pm.HalfNormal("scale", 1), pm.Wald("wald", 2, 3)
        pm.Normal("y", scale, 1, observed=-60)
        steps = [
            cb.Conjugate(bounded, pm.TruncatedNormal.dist(-1, 1, lower=lower, upper=upper)),
            cb.Conjugate(scale, pm.Truncated.dist(pm.Normal.dist(-30, tau=2), lower=0)),
            cb.Conjugate(wald, pm.Wald.dist(2, 3)),
        ]
        posterior = cb.sample(steps, draws=20_000, chains=1, random_seed=0).posterior
    for k in range(3):
        cdf = truncated_normal_cdf(-1, 1, lower[k], upper[k])
        assert_follows(posterior["bounded"].values[..., k], cdf)
    assert_follows(posterior["scale"].values, truncated_normal_cdf(-30, 0.5**0.5, 0, INF))
    assert_follows(posterior["wald"].values, wald_cdf(2, 3, 0))


def test_a_probit_by_hand_agrees_with_importance_sampling():
    _, steps = probit_by_hand()
    cb.check(steps)
    beta = cb.sample(steps, var_names=["beta"], random_seed=0).posterior["beta"].values
    design, y = probit_data(np.random.default_rng(0))

    flat = beta.reshape(-1, beta.shape[-1])
    proposal = stats.multivariate_t(flat.mean(0), np.cov(flat.T), df=10, seed=0)
    points = proposal.rvs(30_000)
    log_weights = stats.norm.logcdf((2 * y - 1) * (points @ design.T)).sum(1)
    log_weights += stats.norm.logpdf(points, 0, 2.5).sum(1) - proposal.logpdf(points)
    weights = np.exp(log_weights - log_weights.max())
    mean = np.average(points, 0, weights)
    sd = np.average((points - mean) ** 2, 0, weights) ** 0.5
    for k in range(len(mean)):
        assert_agrees(beta[..., k], mean=mean[k], sd=sd[k], name=f"beta[{k}]")
