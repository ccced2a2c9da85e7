"""Flags when outliers could hide each other, when values are skewed, and just short of the line."""

import numpy as np
import pytest
from scipy import stats

from cookbook import report
from cookbook.grouped.families import Normal
from tests.grouped.cases import binomial, estimates, normal, poisson
from tests.grouped.false_alarms import one_at_a_time, with_normal_tails
from tests.grouped.fits import draw, undrawn

SIZES = [140, 190, 320, 120, 165, 400, 240, 480, 195, 175, 580, 300]
USUAL = [12, 9, 15, 11, 14, 10, 13, 8, 12, 16, 11, 12, 10, 14, 13, 9]
QUIET = np.linspace(-1, 1, 80)


@pytest.mark.parametrize(
    ("data", "flags"),
    [
        (binomial(SIZES, [41, 55, 26, 14, 20, 42, 24, 53, 26, 18, 58, 31]), ["high"] * 2),
        (binomial([200] * 20, [40, 38, 42, 12, *USUAL]), ["high"] * 3),
        (poisson([200] * 20, [40, 38, 42, 44, *USUAL]), ["high"] * 4),
        (estimates([5] * 10 + [-5] * 10 + list(QUIET), 0.3), ["high"] * 10 + ["low"] * 10),
    ],
)
def test_up_to_a_fifth_of_the_groups_cannot_hide_each_other(data, flags):
    fit = report.Fitted(undrawn(data))
    assert list(report.outliers(fit).flag) == flags + ["no"] * (len(data) - len(flags))
    assert set(one_at_a_time(fit)) == {"no"}


def test_a_gross_outlier_does_not_hide_a_lesser_one():
    table = report.outliers(undrawn(estimates([500, 6, *QUIET[::8]], 0.3)))
    assert list(table.flag[:3]) == ["high", "high", "no"]
    assert table.p_adjusted.iloc[0] < table.p_adjusted.iloc[1]


def test_a_near_miss_is_an_alert_and_is_never_called_no_surprise():
    fit = report.Fitted(draw(estimates([2.2, *QUIET[::8]], 0.3)))
    table = report.outliers(fit)
    assert 0.05 < table.p_adjusted.iloc[0] < 0.2
    assert (set(table.flag), list(table.alert)) == ({"no"}, ["high"] + ["no"] * 10)
    said = " ".join(report.findings(fit))
    assert "One group is worth watching. Rather high: group g0." in said
    assert "no surprise" not in said
    assert set(report.outliers(fit, rate=0.2).alert) == {"no"}


def stays(rng, factor=1):
    return normal(factor * rng.lognormal(0, 1, 40), *rng.lognormal(0, 1, (29, 40)))


def test_one_long_stay_is_no_flag_but_long_stays_throughout_are():
    data = stays(np.random.default_rng(0))
    data.loc[0, "value"] = 90
    assert one_at_a_time(with_normal_tails(data))[0] == "high"
    assert set(report.outliers(undrawn(data)).flag) == {"no"}
    assert report.outliers(undrawn(stays(np.random.default_rng(0), 3))).flag["g0"] == "high"


def test_the_upper_tail_of_a_mean_is_that_of_the_values():
    # The mean of five exponential values has a gamma distribution, whose skewness is 2 / sqrt(5).
    groups = Normal.from_frame(normal(*np.random.default_rng(0).exponential(1, (40_000, 5))))
    assert (groups.lower_skew, groups.upper_skew) == (0, pytest.approx(2, abs=0.1))
    params = {"mean": 1, "mean_var": 0, "between": 0, "within": 1}
    far = stats.gamma(5, scale=0.2).isf(0.001)
    assert 1 - groups.predictive_cdf(params, 5, far) == pytest.approx(0.001, rel=0.15)
    assert stats.norm(1, 0.2**0.5).sf(far) < 0.00002
