"""Answers from draws against the same answers from quadrature, on the three recipes."""

from functools import cache

import numpy as np
import pytest

from cookbook import pumps, report, schools, surgical
from cookbook.grouped.posterior import Sampled
from tests.grouped.cases import poisson

RECIPES = [schools, surgical, pumps]
LEVELS = {"lower": 0.025, "median": 0.5, "upper": 0.975}
# A chance is an average over populations of a number from 0 to 1, so its Monte Carlo variance is at
# most p (1 - p) / draws. The funnel uses 1,200 draws and the rest 4,000, at least half effective.
ERRORS, EFFECTIVE = 4.5, 2000


@cache
def both(recipe):
    result = recipe.fit(sampler="collapsed", random_seed=1, progressbar=False)
    return report.Fitted(result, quadrature=False), report.Fitted(result)


def assert_close(found, p, effective=EFFECTIVE):
    assert np.all(abs(found - p) <= ERRORS * np.sqrt(p * (1 - p) / effective))


def assert_predictions_agree(drawn, exact):
    limits = report.new_group(drawn).iloc[0]
    for column, p in LEVELS.items():
        assert_close(report.new_group(exact, limits[column]).p_above_threshold.item(), 1 - p)
    for group in None, exact.family.labels[0]:
        level = report.predict(exact, 50, group).upper.item() * 0.8
        assert_close(*(report.predict(f, 50, group, level).p_above.item() for f in (drawn, exact)))
    size = 10**6  # so large that counts are as good as continuous
    limit = report.funnel_limits(drawn, [size]).upper_95.item() * exact.family.unit(np.array(size))
    assert_close(report.predict(exact, size, above=limit).p_above.item(), 0.025, effective=600)


@pytest.mark.parametrize("recipe", RECIPES)
def test_predictions_agree(recipe):
    drawn, exact = both(recipe)
    assert isinstance(drawn.posterior, Sampled)
    assert not isinstance(exact.posterior, Sampled)
    assert_predictions_agree(drawn, exact)


def test_draws_of_another_posterior_do_not_agree():
    drawn, exact = both(pumps)
    wrong = drawn.result.copy(deep=True)
    wrong["posterior"]["beta"].values[:] *= 1.3
    with pytest.raises(AssertionError):
        assert_predictions_agree(report.Fitted(wrong, quadrature=False), exact)


@pytest.mark.parametrize("recipe", RECIPES)
def test_leaving_a_group_out_agrees(recipe):
    # Importance ratios may cost a factor of 10 in effective draws before a group is refitted.
    drawn, exact = (report.outliers(fit).p_below for fit in both(recipe))
    assert_close(drawn, exact, EFFECTIVE / 10)
    drawn, exact = (report.pooling(fit).partial_score for fit in both(recipe))
    assert abs(drawn - exact).max() < ERRORS * np.sqrt(10 / EFFECTIVE)


@pytest.mark.parametrize("recipe", RECIPES)
def test_other_priors_agree(recipe):
    drawn, exact = (report.sensitivity(fit) for fit in both(recipe))
    for priors in exact.attrs["priors"]:
        # A median's standard error is 1.25 sds / sqrt(draws), and the interval spans 3.92 sds.
        sd = (exact[f"{priors}_upper"] - exact[f"{priors}_lower"]) / 3.92
        error = (drawn[f"{priors}_median"] - exact[f"{priors}_median"]) / sd
        assert abs(error).max() < ERRORS * 1.25 / EFFECTIVE**0.5


@pytest.mark.parametrize("priors", ["lecture", "weak"])
def test_an_extreme_group_cannot_hide_in_the_draws(priors):
    data = poisson([10] * 10, [10, 12, 8, 9, 11, 10, 7, 13, 10, 100_000])
    result = pumps.fit(data, priors=priors, random_seed=1, progressbar=False)
    flags = report.outliers(report.Fitted(result, quadrature=False)).flag
    assert list(flags) == ["no"] * 9 + ["high"]
