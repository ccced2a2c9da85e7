"""Differences from a reference, against an exact answer that shares no code with them."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from cookbook import report
from cookbook.errors import InputError
from tests.grouped.cases import binomial
from tests.grouped.fits import draw
from tests.mcse import LIMIT

# The last is small, so that the others pull it far from its raw rate.
TRIALS, EVENTS = np.array([200, 180, 150, 8]), np.array([30, 17, 24, 0])
DRAWS = 20_000


@pytest.fixture(scope="module")
def result():
    return draw(binomial(TRIALS, EVENTS), "lecture", DRAWS // 4)


@pytest.fixture(scope="module")
def exact_cdf():
    """P(theta[group] - theta[0] <= gap), on a grid of mu, log phi and theta[0]."""
    mu, phi = np.meshgrid(special.expit(np.linspace(-5, 2, 50)), np.geomspace(0.1, 2000, 24))
    a, b = (mu * phi).reshape(-1, 1), ((1 - mu) * phi).reshape(-1, 1)
    prior = (mu * (1 - mu) * phi * np.exp(-0.01 * phi)).ravel()
    weights = prior * stats.betabinom.pmf(EVENTS, TRIALS, a, b).prod(1)
    kept = weights > 1e-6 * weights.sum()
    a, b, weights = a[kept] + EVENTS, b[kept] + TRIALS - EVENTS, weights[kept]
    control = stats.beta.ppf((np.arange(60) + 0.5) / 60, a[:, [0]], b[:, [0]])

    def cdf(group, gap):
        below = special.betainc(a[:, [group]], b[:, [group]], np.clip(control + gap, 0, 1))
        return np.average(below.mean(1), weights=weights)

    return cdf


def worst_error(table, cdf):
    """The largest error of any limit or chance, in standard errors of independent draws."""
    pairs = []
    for group, row in enumerate(table.itertuples(), 1):
        limits = {0.025: row.lower, 0.5: row.median, 0.975: row.upper, row.p_better: 0}
        pairs += [(p, cdf(group, gap)) for p, gap in limits.items()]
    return max(abs(p - exact) / np.sqrt(exact * (1 - exact) / DRAWS) for p, exact in pairs)


def test_the_differences_and_chances_are_exact(result, exact_cdf):
    table = report.differences(result, "g0", better="low")
    assert list(table.index) == ["g1", "g2", "g3"]
    assert worst_error(table, exact_cdf) < LIMIT
    assert report.differences(result, "g0", "high").p_better.equals(
        table.p_higher.rename("p_better")
    )


def test_treating_the_groups_as_independent_would_fail(result, exact_cdf):
    broken = result.copy(deep=True)
    theta = broken["posterior"]["theta"].values
    theta[..., 0] = theta[:, ::-1, 0].copy()
    assert worst_error(report.differences(broken, "g0", "low"), exact_cdf) > LIMIT


def test_with_two_groups_the_difference_comes_first(tmp_path, no_pictures):
    fit = report.Fitted(draw(binomial([1000, 1000], [150, 90]), names={"group": "arm"}))
    first = report.findings(fit)[0]
    gap = report.differences(fit, "g0")["median"].item()
    assert first.startswith("Arm g1 is clearly lower than arm g0.")
    assert f"The difference is {100 * gap:.1f} percentage points" in first
    assert report.findings(fit, better="low")[0].endswith("arm g1 is truly better is >99%.")
    page = report.write(fit, tmp_path, reference="g1", better="low").read_text("utf-8")
    assert "<li><strong>Arm g0 is clearly worse than arm g1." in page.split('"findings">')[2][:80]
    table = pd.read_csv(tmp_path / "groups.csv", index_col="group")
    assert table.difference.tolist() == pytest.approx([-gap, np.nan], nan_ok=True)
    assert table.p_better["g0"] < 0.01


def test_a_wrong_reference_or_direction_is_named(result):
    with pytest.raises(InputError, match="no group called 'G0'"):
        report.differences(result, "G0")
    with pytest.raises(InputError, match="better must be 'high' or 'low', not 'lower'"):
        report.differences(result, "g0", "lower")
    with pytest.raises(InputError, match="say which is the reference"):
        report.difference_plot(result)
