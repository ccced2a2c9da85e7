"""The answers about groups, against exact values and plain simulation."""

from functools import cache

import numpy as np
import pytest
from scipy import integrate, stats

from cookbook import pumps, report, surgical
from cookbook.errors import InputError
from tests.grouped.brute_force import dense
from tests.grouped.cases import HARD, binomial, lecture, normal, poisson, scores
from tests.grouped.fits import draw, undrawn

DRAWS = 20_000
LIMITS = {"lower": 0.025, "median": 0.5, "upper": 0.975}


@cache
def fitted(name):
    return report.Fitted(draw(lecture(name), "lecture", DRAWS // 4))


def assert_share(found, truth, draws=DRAWS):
    """Within four Monte Carlo standard errors of independent draws."""
    assert abs(found - truth) <= 4 * np.sqrt(truth * (1 - truth) / draws) + 1 / draws


def test_estimates_and_chances_match_the_exact_posterior():
    table, truth = report.groups(fitted("pumps"), threshold=0.7), dense(lecture("pumps"), "lecture")
    assert table.raw["10"] == 22 / 10.5
    for label in "2", "5", "10":
        for column, p in LIMITS.items():
            assert_share(truth.cdf(f"theta[{label}]", table[column][label]), p)
        assert_share(table.p_above_threshold[label], 1 - truth.cdf(f"theta[{label}]", 0.7))
    mean = truth.axes["alpha"][1][:, None] / truth.axes["beta"][1]
    above = stats.gamma.sf(mean, *truth.mixtures["theta[5]"][1])
    assert_share(table.p_above_mean["5"], (truth.weights * above).sum())


def test_ranks_match_scipys():
    fit = fitted("surgical")
    table, ranks = report.groups(fit), stats.rankdata(fit.effects, axis=1)
    expected = np.quantile(ranks, [0.5, 0.025, 0.975], axis=0, method="nearest").T
    np.testing.assert_array_equal(table[["rank", "rank_lower", "rank_upper"]], expected)
    np.testing.assert_allclose(table.p_highest, (ranks == 12).mean(0))
    np.testing.assert_allclose(table.p_lowest, (ranks == 1).mean(0))
    np.testing.assert_allclose(report.rank_probabilities(fit)[4], (ranks == 4).mean(0))
    binned = report.rank_probabilities(fit, bins=5)
    assert list(binned) == [1, 4, 6, 9, 11]
    np.testing.assert_allclose(binned[6], np.isin(ranks, [6, 7, 8]).mean(0))


def test_draws_that_round_to_zero_are_not_ranked_by_file_order():
    result = draw(poisson([1] * 4, [0] * 4), "lecture")
    result["posterior"]["theta"].values[:] = 0
    for share in report.groups(result).p_lowest:
        assert_share(share, 0.25, draws=2000)
    assert report.compare(result, "g0", "g1").p_greater["ratio"] == 0.5


def test_two_groups_are_compared():
    """With the population fixed at Beta(1, 1), the two rates are independent Betas."""
    known = surgical.Priors(mu_a=1e7, mu_b=1e7, a=2e7, b=1e7)
    table = report.compare(draw(HARD["two hospitals"], known, DRAWS // 4), "g1", "g0")
    first, second = stats.beta(10, 47), stats.beta(4, 38)

    def chance_below(limit):
        return integrate.quad(lambda x: second.pdf(x) * first.cdf(limit(x)), 0, 1)[0]

    assert_share(table.p_greater["difference"], 1 - chance_below(lambda x: x))
    assert_share(chance_below(lambda x: x + table.upper["difference"]), 0.975)
    assert_share(chance_below(lambda x: x * table.lower["ratio"]), 0.025)


def simulated(name, size, group):
    """Future effects and data, straight from the draws by the model's definition."""
    fit, rng = fitted(name), np.random.default_rng(2)
    h = {key: fit.draws(key)[:, 0] for key in fit.family.hyper}
    if group:
        effect = fit.effects[:, fit.family.labels.get_loc(group)]
    elif name == "schools":
        effect = rng.normal(h["mu0"], h["sigma0_2"] ** 0.5)
    elif name == "surgical":
        effect = rng.beta(h["mu"] * h["phi"], (1 - h["mu"]) * h["phi"])
    else:
        effect = rng.gamma(h["alpha"], 1 / h["beta"])
    if name == "schools":
        return effect, rng.normal(effect, (h["sigma2"] / size) ** 0.5)
    return effect, rng.binomial(size, effect) if name == "surgical" else rng.poisson(size * effect)


@pytest.mark.parametrize(("name", "group"), [("schools", "9"), ("surgical", "H"), ("pumps", "5")])
@pytest.mark.parametrize("existing", [False, True])
def test_predictions_match_simulation(name, group, existing):
    group = group if existing else None
    effect, future = simulated(name, 30, group)
    level = np.quantile(future, 0.7)
    row = report.predict(fitted(name), 30, group, above=level).iloc[0]
    assert_share(np.mean(future > level), row.p_above)
    for column, p in LIMITS.items():
        error = 4 * np.sqrt(p * (1 - p) / DRAWS)
        assert np.mean(future < row[column]) - error <= p <= np.mean(future <= row[column]) + error
    if name == "pumps" and not existing:
        assert row[["mean", "sd"]].isna().all()
    else:
        squares = (future - row["mean"]) ** 2
        assert abs(future.mean() - row["mean"]) < 4 * row.sd / DRAWS**0.5
        assert abs(squares.mean() - row.sd**2) < 4 * squares.std() / DRAWS**0.5
    if not existing:
        new = report.new_group(fitted(name), threshold=0.1).iloc[0]
        assert_share(np.mean(effect > 0.1), new.p_above_threshold)
        for column, p in LIMITS.items():
            assert_share(np.mean(effect < new[column]), p)


@pytest.mark.parametrize("name", ["schools", "surgical", "pumps"])
def test_funnel_limits_hold_their_share_of_new_groups(name):
    size = 5 if name == "schools" else 5000
    raw = simulated(name, size, None)[1] / (1 if name == "schools" else size)
    limits = report.funnel_limits(fitted(name), [size]).iloc[0]
    for column, p in {"lower_95": 0.025, "upper_95": 0.975, "upper_99.8": 0.999}.items():
        assert_share(np.mean(raw < limits[column]), p)


def test_the_checks_pass_data_from_the_model():
    assert not report.checks(fitted("surgical")).misfit.any()
    assert not report.checks(draw(scores([8] * 20))).misfit.any()


RNG = np.random.default_rng(4)
SIZES = np.geomspace(50, 5000, 30).astype(int)


@pytest.mark.parametrize(
    ("data", "feature"),
    [
        (poisson(SIZES, RNG.poisson(SIZES**0.6)), "trend with size"),
        (poisson([10] * 40, [20] * 40), "spread between groups"),
        (normal(*RNG.normal(0, [1, 1, 1, 5], (30, 4)).T), "unequal spread within groups"),
        (normal(*RNG.exponential(1, (6, 60))), "skew within groups"),
        (normal(*RNG.standard_t(3, (6, 100))), "kurtosis within groups"),
    ],
)
def test_the_checks_find_a_planted_misfit(data, feature):
    assert report.checks(draw(data)).misfit[feature]


def test_sensitivity_is_the_exact_posterior_under_each_set_of_priors():
    data, priors = HARD["two pumps"], pumps.Priors(a1=3, b1=0.2)
    table = report.sensitivity(undrawn(data, priors))
    assert table.attrs["priors"] == ("custom", "weak")
    for name, choice in ("custom", priors), ("weak", "weak"):
        truth = pumps.exact(data, priors=choice)["upper"]
        np.testing.assert_allclose(table[f"{name}_upper"][truth.index], truth)


def test_sensitivity_tells_priors_that_matter_from_those_that_do_not():
    assert not report.sensitivity(fitted("schools")).differs.any()
    table = report.sensitivity(undrawn(HARD["yields near 1500"]))
    assert table.differs["mu0"]
    assert table.lecture_median["mu0"] < 200 < 1400 < table.weak_median["mu0"]


def test_pooling_brackets_the_fit():
    table = report.pooling(fitted("surgical"))
    assert table.none_upper["H"] == pytest.approx(stats.beta.ppf(0.975, 31.5, 184.5))
    assert table.complete_lower["H"] == pytest.approx(stats.beta.ppf(0.025, 208.5, 2606.5))
    assert table.complete_median["H"] < table.partial_median["H"] < table.none_median["H"]
    assert table.partial_score.sum() > table.complete_score.sum() + 2
    alike = report.pooling(draw(binomial([100] * 6 + [0], [10] * 6 + [0]), "lecture"))
    assert alike.partial_score.sum() < alike.complete_score.sum()
    assert alike.loc["g6", ["none_median", "partial_score", "complete_score"]].isna().all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: report.groups(fit, 5), r"between 0 and 1 \(0.05 for 5%\), not 5"),
        (lambda fit: report.compare(fit, "A", "Z"), "no group called 'Z'"),
        (lambda fit: report.predict(fit, 2.5), "positive whole number, not 2.5"),
        (
            lambda fit: report.groups(fit.family.to_frame()),
            "expected the result of a grouped recipe",
        ),
    ],
)
def test_bad_questions_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(fitted("surgical"))
