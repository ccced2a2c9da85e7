"""Leave-one-group-out p-values against refits, and their false alarms."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cookbook import report
from cookbook.errors import InputError
from cookbook.grouped.comparisons.flags import flag
from cookbook.grouped.comparisons.leave_out import leave_one_out, refitted
from tests.grouped.brute_force import dense
from tests.grouped.cases import HARD, binomial, lecture, poisson, scores
from tests.grouped.false_alarms import from_the_model, simulate
from tests.grouped.fits import undrawn


def by_brute_force(data, label, priors):
    """Fit the other groups on the dense grid, then take the mid-p from SciPy."""
    own, others = data[data.group == label], data[data.group != label]
    fit = dense(others.assign(group=others.group.cat.remove_unused_categories()), priors)
    keep = fit.weights > 1e-14
    weights = fit.weights[keep] / fit.weights[keep].sum()
    at = {name: values[np.nonzero(keep)[axis]] for name, (axis, values) in fit.axes.items()}
    if "value" in data:
        mean, sd = (argument[keep] for argument in fit.mixtures["mu0"][1])
        sd = np.sqrt(sd**2 + at["sigma0_2"] + at["sigma2"] / len(own))
        return weights @ stats.norm.cdf(own.value.mean(), mean, sd)
    size, events = own.iloc[0, 1:]
    if "trials" in data:
        predictive = stats.betabinom(size, at["mu"] * at["phi"], (1 - at["mu"]) * at["phi"])
    else:
        predictive = stats.nbinom(at["alpha"], at["beta"] / (at["beta"] + size))
    mass = predictive.pmf(np.arange(events + 1)[:, None]) @ weights
    return mass.sum() - mass[-1] / 2


@pytest.mark.parametrize(
    ("name", "labels"), [("schools", ["17", "31"]), ("surgical", "AH"), ("pumps", ["1", "10"])]
)
def test_the_lecture_data_match_independent_refits(name, labels):
    data = lecture(name)
    table = report.outliers(undrawn(data, "lecture"))
    for label in labels:
        below = by_brute_force(data, label, "lecture")
        assert table.p_below[label] == pytest.approx(below, abs=1e-3)
        assert table.p_value[label] == pytest.approx(2 * min(below, 1 - below), rel=5e-3)
    assert set(table.flag) == {"no"}


@pytest.mark.parametrize("family", ["normal", "binomial", "poisson"])
def test_the_small_grids_for_many_groups_match_refits(family):
    fit = report.Fitted(undrawn(from_the_model(family, 400, np.random.default_rng(5))))
    below, score = leave_one_out(fit)
    for position in np.argsort(below)[[10, -1]]:
        true_below, true_score = refitted(fit, position)
        assert abs(below[position] - true_below) < 0.01 * min(true_below, 1 - true_below)
        assert score[position] == pytest.approx(true_score, abs=0.01)


USUAL = [10, 12, 8, 9, 11, 10, 7, 13, 10]


@pytest.mark.parametrize(
    ("data", "side"),
    [
        (poisson([10] * 10, [*USUAL, 100_000]), "high"),
        (poisson([10] * 9 + [500], [*USUAL, 0]), "low"),
        (binomial([1000] * 10, [*USUAL, 950]), "high"),
        (scores([5] * 10).pipe(lambda d: d.assign(value=d.value - 1e4 * (d.group == "g9"))), "low"),
    ],
)
def test_an_extreme_group_cannot_hide_by_stretching_the_fit(data, side):
    assert list(report.outliers(undrawn(data)).flag) == ["no"] * 9 + [side]


def test_a_group_that_moves_the_posterior_off_the_grid_matches_a_refit():
    data = poisson([10] * 10, [*USUAL, 150])
    found = report.outliers(undrawn(data)).p_below["g9"]
    assert 1 - found == pytest.approx(1 - by_brute_force(data, "g9", "weak"), rel=0.05)


def test_a_group_with_no_data_is_not_examined():
    table = report.outliers(undrawn(HARD["no exposure"]))
    assert table.p_value.isna().tolist() == [False, True, False, False]
    assert table.flag["g1"] == "no"


def test_holms_method():
    table = flag(pd.Series([0.5, 0.001, np.nan, 0.99, 0.011]), rate=0.05)
    np.testing.assert_allclose(table.p_adjusted, [1, 0.008, np.nan, 0.06, 0.06])
    assert list(table.flag) == ["no", "low", "no", "no", "no"]
    with pytest.raises(InputError, match="between 0 and 1, not 5"):
        report.outliers(None, rate=5)


def test_data_from_the_model_raise_few_false_alarms():
    found = simulate(["normal", "binomial", "poisson"], [30], repeats=5)
    most = stats.binom.ppf(0.999, len(found), 0.05)
    assert found.alarm.sum() <= most
    # The same check fails when the number of groups is not allowed for.
    assert (found.smallest_p < 0.05).sum() > most
