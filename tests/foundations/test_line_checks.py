"""The remarks of `regression`: each is made when it is true, and seldom otherwise."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cookbook import regression
from cookbook.foundations import line_checks
from cookbook.foundations.line_checks import check_line
from cookbook.regression import Priors
from tests.foundations.line_alarms import alarms

DATA = regression.load()
FIT = stats.linregress(DATA.x, DATA.y)


def topics(x, y, priors=None, at=()):
    return [remark.topic for remark in check_line(x, y, priors or Priors(), at)]


def test_the_example_draws_no_remark():
    assert regression.remarks(at=[0, 5]) == []


@pytest.mark.parametrize("sd", [FIT.stderr, 1, 50])
def test_a_prior_three_and_a_half_sds_from_least_squares_is_said(sd):
    [remark] = regression.remarks(priors=Priors(slope=(FIT.slope + 3.5 * sd, sd)))
    assert f"least squares gives {FIT.slope:.4g}, 3.5 prior sds from" in remark.text
    assert regression.remarks(priors=Priors(slope=(FIT.slope + 2 * sd, sd))) == []
    root = -FIT.intercept / FIT.slope
    assert topics(DATA.x, DATA.y, Priors(root=(root - 3.5 * sd, sd))) == ["root"]


def test_a_sharp_prior_is_judged_by_the_classical_t_test():
    [remark] = regression.remarks(priors=Priors(slope=(FIT.slope + 3.5 * FIT.stderr, 1e-6)))
    assert remark.p_value == pytest.approx(2 * stats.t.sf(3.5, len(DATA) - 2))
    assert regression.remarks(priors=Priors(slope=(FIT.slope + FIT.stderr, 1e-6))) == []


@pytest.mark.parametrize(("scale", "origin"), [(1, 0), (1e-9, 0), (1e6, 1e12)])
def test_a_saturating_curve_and_a_distant_prediction_are_said_in_any_units(scale, origin):
    x = np.arange(1.0, 16)
    y = np.random.default_rng(0).normal(10 * x / (2 + x), 0.2)
    data = pd.DataFrame({"x": origin + scale * x, "y": y / scale})
    curve, far = regression.remarks(data, at=origin + scale * np.array([8, 100]))
    assert (curve.topic, far.topic) == ("curve", "extrapolation")
    assert "below it" in curve.text
    assert far.text.startswith(f"x = {origin + scale * 100:.10g} is far beyond the data")


@pytest.mark.parametrize("x", [np.linspace(0, 10, 8), 2.0 ** np.arange(-1, 7), np.arange(30.0)])
def test_a_few_points_are_enough_to_show_saturation(x):
    assert topics(x, np.random.default_rng(0).normal(10 * x / (2 + x), 0.1)) == ["curve"]


def test_only_a_distant_prediction_from_a_straight_line_is_said():
    assert topics(DATA.x, DATA.y, at=5.8) == []
    assert topics(DATA.x, DATA.y, at=6) == topics(DATA.x, DATA.y, at=-1.8) == ["extrapolation"]


def test_exact_and_tiny_data_sets_and_slight_curves():
    x = np.arange(10.0)
    assert topics(x, x**2) == ["curve"]
    assert topics(x, 0.1 * x + 3, Priors(slope=(0, 1), sigma=(1, 2))) == []
    assert topics([1, 2, 3], [1, 4, 9]) == topics([0, 0, 1, 1, 1], [1, 2, 5, 6, 9]) == []
    x = np.linspace(-1, 1, 100_000)
    y = np.random.default_rng(0).normal(x)
    assert (topics(x, y + 0.1 * x**2), topics(x, y + x**2)) == ([], ["curve"])


def test_false_alarms_keep_to_their_rate(monkeypatch):
    # At a level of 20%, a hundred and fifty data sets can show a rate that is too high or too low.
    monkeypatch.setattr(line_checks, "PRIOR_LEVEL", 0.2)
    monkeypatch.setattr(line_checks, "CURVE_LEVEL", 0.2)
    shares = alarms(30, 150, np.random.default_rng(1))
    assert list(shares.values()) == pytest.approx([0.2] * 4, abs=3.5 * np.sqrt(0.2 * 0.8 / 150))
