"""`exact` against published figures, brute force and its own invariances."""

from pathlib import Path

import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

from cookbook import pumps, schools, surgical
from cookbook.errors import InputError
from cookbook.grouped.posterior import FINE
from tests.grouped.brute_force import dense
from tests.grouped.cases import HARD, binomial, lecture, normal, poisson, quadrature, scores

REFERENCE = pd.read_csv(Path(__file__).parents[1] / "reference" / "exact.csv")
QUANTILES = {"lower": 0.025, "median": 0.5, "upper": 0.975}
few = settings(max_examples=3, deadline=None, derandomize=True, database=None)


def table(data, priors="weak", groups=None):
    return quadrature(data, priors).parameters(groups)


def assert_same(found, expected, tolerance=1e-3):
    """Equal to three digits of the value or, if that is larger, of a quarter of the interval."""
    scale = np.maximum(expected.abs(), ((expected.upper - expected.lower) / 4).to_numpy()[:, None])
    np.testing.assert_allclose(found / scale.to_numpy(), expected / scale, atol=tolerance)


def assert_matches_brute_force(found, truth):
    for name, row in found.iterrows():
        mean, sd = truth.moments(name)
        if np.isfinite(row["mean"]):
            assert row["mean"] == pytest.approx(mean, rel=5e-4, abs=5e-4 * np.nan_to_num(row.sd))
        if np.isfinite(row.sd):
            assert row.sd == pytest.approx(sd, rel=1e-3), name
        for column, p in QUANTILES.items():
            margin = 1e-3 * min(abs(row[column]), row.upper - row.lower)
            if name == "mu":
                margin = min(margin, 1e-3 * (1 - row[column]))
            margin += 1e-9 * name.startswith("theta")  # Some are as small as 1e-240.
            below, above = truth.cdf(name, row[column] + np.array([-margin, margin]))
            assert below <= p <= above, (name, column)


@pytest.mark.parametrize("name", ["schools", "surgical", "pumps"])
def test_the_lecture_matches_the_reference(name):
    expected = REFERENCE[REFERENCE.model == name].iloc[:, 2:].to_numpy()
    found = table(lecture(name), "lecture").to_numpy()
    assert abs((found - expected) / expected[:, [1]]).max() < 1e-3


@pytest.mark.parametrize("priors", ["lecture", "weak"])
@pytest.mark.parametrize("case", HARD)
def test_hard_cases_match_brute_force(case, priors):
    assert_matches_brute_force(table(HARD[case], priors, ["g1"]), dense(HARD[case], priors))


def test_the_brute_force_check_sees_an_error_in_the_third_digit():
    data = HARD["two pumps"]
    found, truth = table(data, "lecture"), dense(data, "lecture")
    for column in found:
        with pytest.raises(AssertionError):
            assert_matches_brute_force(found.assign(**{column: found[column] * 1.003}), truth)


def test_the_case_with_two_modes_has_two():
    mu0 = table(HARD["two modes"], "lecture", []).loc["mu0"]
    assert mu0.lower < 500
    assert mu0.upper > 1450


@pytest.mark.parametrize(
    ("data", "priors", "no_mean", "no_sd"),
    [
        (HARD["two hospitals"], "lecture", [], []),
        (HARD["two hospitals"], "weak", ["phi"], []),
        (HARD["no exposure"], "lecture", ["theta[g1]"], []),
        (HARD["no exposure"], "weak", ["alpha", "beta", "theta[g1]"], []),
        (HARD["no exposure"], pumps.Priors(a1=1.5), [], ["theta[g1]"]),
        (HARD["two schools"], "weak", [], []),
        (HARD["two schools"], "lecture", ["sigma0_2"], []),
        (scores([5] * 3), "lecture", [], ["sigma0_2"]),
        (scores([5] * 5), "lecture", [], []),
    ],
)
def test_moments_that_do_not_exist_are_nan(data, priors, no_mean, no_sd):
    found = table(data, priors)
    assert list(found.index[found["mean"].isna()]) == no_mean
    assert list(found.index[found.sd.isna()]) == no_mean + no_sd
    assert found[list(QUANTILES)].notna().all(axis=None)


def test_custom_constants_come_from_the_model():
    """Data that say nothing leave each prior as it was."""
    found = table(binomial([0, 0], [0, 0]), surgical.Priors(mu_a=2, mu_b=6, a=3, b=0.5))
    assert list(found["mean"]) == pytest.approx([0.25, 6, 0.25, 0.25], rel=1e-4)
    found = table(poisson([0, 0], [0, 0]), pumps.Priors(alpha_rate=4, a1=5, b1=2))
    assert list(found["mean"]) == pytest.approx([0.25, 2.5, 0.125, 0.125], rel=1e-3)
    priors = schools.Priors(a=1e8, b=2e8, mu00=7, sigma00_2=0.25, a0=1e8, b0=3e8)
    found = table(normal([1, 3], [4, 6]), priors)
    # Both variances are as good as known, and each mean has variance 3 + 2 / 2.
    assert list(found["mean"][:3]) == pytest.approx([(28 + 7 / 4) / 4.5, 2, 3], rel=1e-4)


def many_groups(kind, spread, count):
    rng = np.random.default_rng(3)
    size = rng.integers(2, 60, count)
    effect = np.exp(rng.normal(0, spread, count))
    if kind == "normal":
        return scores(size // 10 + 1, between=spread)
    if kind == "binomial":
        return binomial(size, rng.binomial(size, effect / (4 + effect)))
    return poisson(size, rng.poisson(size * effect))


@pytest.mark.parametrize("spread", [0, 0.7])
@pytest.mark.parametrize("kind", ["normal", "binomial", "poisson"])
def test_the_small_grid_for_many_groups_agrees_with_the_fine_one(kind, spread):
    posterior = quadrature(many_groups(kind, spread, 5000), "weak")
    family = posterior.family
    some = family.take(np.argsort(family.raw)[[0, 2500, -1]])
    assert (
        len(posterior.populations_for_effects().weights)
        < len(posterior.populations(FINE, overlapping=True).weights) / 2
    )
    found = posterior.effects(some)
    posterior.populations_for_effects = lambda: posterior.populations(FINE, overlapping=True)
    assert_same(found, posterior.effects(some))


def test_a_hundred_thousand_groups_give_the_normal_limit():
    """So sharp a posterior is its Laplace approximation, here found in 30-digit arithmetic."""
    events, repeats = [0, 1, 2, 3], [40_000, 25_000, 20_000, 15_000]
    found = table(binomial([3] * 100_000, np.repeat(events, repeats)), "lecture", [])

    def log_posterior(mu, phi):
        a, b, rf = mu * phi, (1 - mu) * phi, mpmath.rf
        terms = (mpmath.log(rf(a, k) * rf(b, 3 - k) / rf(phi, 3)) for k in events)
        return mpmath.fdot(repeats, terms) - phi / 100

    with mpmath.workdps(30):
        slopes = [lambda *x, n=n: mpmath.diff(log_posterior, x, n) for n in [(1, 0), (0, 1)]]
        mode = list(mpmath.findroot(slopes, (0.37, 2.0)))
        orders = [[(2, 0), (1, 1)], [(1, 1), (0, 2)]]
        hessian = [[float(mpmath.diff(log_posterior, mode, n)) for n in row] for row in orders]
    sd = np.sqrt(np.diag(np.linalg.inv(-np.array(hessian))))
    assert list(found["median"]) == pytest.approx(list(map(float, mode)), rel=3e-4)
    assert list(found.sd) == pytest.approx(sd, rel=1e-3)
    assert list(found.upper - found.lower) == pytest.approx(2 * special.ndtri(0.975) * sd, rel=1e-3)


def test_rounding_in_a_likelihood_of_trillions_of_trials_does_not_stall_the_search():
    """With so many trials the counts are Poisson, and the weak priors nearly agree too."""
    events = np.random.default_rng(0).poisson(70_000, 8)
    found = table(binomial([10**12] * 8, events), groups=["g0"]).loc["theta[g0]"] * 1e12
    expected = table(poisson([1] * 8, events), groups=["g0"]).loc["theta[g0]"]
    assert list(found) == pytest.approx(list(expected), abs=0.02 * expected.sd)


def test_groups_chooses_the_rows():
    data = HARD["no trials"]
    assert list(table(data, groups=[]).index) == ["mu", "phi"]
    assert table(data, groups=["g3", "g0"]).index[2:].tolist() == ["theta[g3]", "theta[g0]"]
    with pytest.raises(InputError, match="no group called 'g9'"):
        table(data, groups=["g9"])


powers_of_ten = st.floats(-6, 6).map(lambda power: 10**power)
count_pairs = st.lists(st.tuples(st.integers(1, 300), st.integers(0, 40)), min_size=2, max_size=6)


@few
@given(st.lists(st.integers(2, 9), min_size=2, max_size=6), powers_of_ten, st.floats(-1e4, 1e4))
def test_scores_follow_their_units_and_origin(sizes, unit, origin):
    data = scores(sizes)
    found = table(data.assign(value=(data.value + origin) * unit))
    variance = found.index.str.startswith("sigma")
    found = found.div(np.where(variance, unit**2, unit), axis=0)
    found.loc[~variance, found.columns != "sd"] -= origin
    assert_same(found, table(data))


@few
@given(count_pairs, powers_of_ten)
def test_rates_follow_the_unit_of_exposure(pairs, unit):
    exposure, events = np.array(pairs).T
    found = table(poisson(exposure * unit, events))
    factors = [1, 1 / unit] + [unit] * len(pairs)
    assert_same(found.mul(factors, axis=0), table(poisson(exposure, events)))


@few
@given(count_pairs)
def test_swapping_events_with_non_events_mirrors_the_answer(pairs):
    others, events = np.array(pairs).T
    found, expected = (table(binomial(others + events, k)) for k in (others, events))
    rates = found.index != "phi"
    mirror = 1 - found.loc[rates, ["mean", "upper", "median", "lower"]].to_numpy()
    found.loc[rates, ["mean", "lower", "median", "upper"]] = mirror
    assert_same(found, expected)


@few
@given(st.randoms(use_true_random=False))
def test_the_order_of_groups_does_not_matter(random):
    for data in HARD["no trials"], HARD["six orders"], HARD["groups of one"]:
        shuffled = data.iloc[random.sample(range(len(data)), len(data))]
        order = shuffled.group.astype(str).unique()
        shuffled = shuffled.assign(group=shuffled.group.cat.reorder_categories(order))
        expected = table(data, "lecture")
        assert_same(table(shuffled, "lecture").loc[expected.index], expected, 1e-5)
