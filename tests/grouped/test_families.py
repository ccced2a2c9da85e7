"""The families' algebra against SciPy and against one another."""

import numpy as np
import pytest
from scipy import integrate, stats

from cookbook.foundations import Beta
from cookbook.grouped.families.beta_binomial import beta_binomial_cdf
from tests.grouped.cases import HARD, family_of, quadrature


@pytest.mark.parametrize("n", [1, 12, 400, 20_000])
def test_the_beta_binomial_cdf_is_right_in_both_tails(n):
    a, b = np.array([[0.02, 0.5, 1, 3, 8, 60, 900, 3e4], [4, 0.5, 1, 0.2, 90, 70, 2e4, 1e5]])
    k = np.unique(np.linspace(0, n - 1, 40).round()).astype(int)
    mass = stats.betabinom.pmf(np.arange(n + 1), n, a[:, None], b[:, None])
    below, above = mass.cumsum(1)[:, k], mass[:, ::-1].cumsum(1)[:, ::-1][:, k + 1]
    found = beta_binomial_cdf(a[:, None], b[:, None], np.array([n]), k)
    for ours, truth in (found, below), (1 - found, above):
        np.testing.assert_allclose(ours, truth, rtol=5e-3, atol=1e-9)


def test_the_poisson_predictive_is_the_negative_binomial():
    family = family_of(HARD["six orders"])
    params = {"alpha": np.array([[0.3], [40]]), "beta": np.array([[0.7], [90]])}
    truth = stats.nbinom(params["alpha"], params["beta"] / (params["beta"] + family.size))
    found = family.predictive_cdf(params, family.size, family.observed)
    np.testing.assert_allclose(found, truth.cdf(family.observed), rtol=1e-9)
    np.testing.assert_allclose(family.log_marginal(params), truth.logpmf(family.observed))


@pytest.mark.parametrize("case", ["no trials", "six orders"])
def test_the_quick_likelihood_is_the_sum_of_the_samplers_marginals(case):
    posterior, (u, v) = quadrature(HARD[case], "weak"), np.array([[-2, 1, 20], [0.5, -3, 4.0]])
    log_prior = posterior.prior.log_density(dict(zip(posterior.axes, (u, v), strict=True)))
    summed = posterior.family.log_marginal(posterior.at(u, v)).sum(1)
    difference = posterior.log_density(u, v) - log_prior - summed
    assert np.ptp(difference) < 1e-12 * abs(summed).max() + 1e-7


@pytest.mark.parametrize(("a", "b"), [(0.02, 4), (3, 40), (2e9, 5e10)])
def test_the_beta_binomial_marginal_is_the_evidence_in_foundations(a, b):
    family = family_of(HARD["two hospitals"])
    evidence = list(map(Beta(a, b).log_evidence, family.observed, family.size))
    np.testing.assert_allclose(family.log_marginal({"a": a, "b": b}), evidence, rtol=1e-9)


def test_the_normal_score_under_complete_pooling_is_a_multivariate_t():
    data = HARD["two schools"]
    own, rest = (data.value[data.group == label].to_numpy() for label in ("g0", "g1"))
    shape = rest.var(ddof=1) * (np.eye(len(own)) + 1 / len(rest))
    truth = stats.multivariate_t(np.full(len(own), rest.mean()), shape, len(rest) - 1)
    assert family_of(data).baselines().log_score[0] == pytest.approx(truth.logpdf(own))


def test_the_count_scores_under_complete_pooling_integrate_the_common_rate():
    truth, _ = integrate.quad(
        lambda p: stats.binom.pmf(3, 40, p) * stats.beta.pdf(p, 9.5, 46.5), 0, 1
    )
    assert family_of(HARD["two hospitals"]).baselines().log_score[0] == pytest.approx(np.log(truth))
    rate = stats.gamma(19.5, scale=1 / 11)
    truth, _ = integrate.quad(lambda r: stats.poisson.pmf(2, 3 * r) * rate.pdf(r), 0, 20)
    assert family_of(HARD["two pumps"]).baselines().log_score[0] == pytest.approx(np.log(truth))
