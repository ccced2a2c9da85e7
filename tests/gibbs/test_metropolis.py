"""Metropolis and Collapsed on targets with known answers."""

import numpy as np
import pymc as pm
import pytest
from scipy import stats

import cookbook as cb
from cookbook.gibbs.chain import windows
from cookbook.gibbs.collapsed.density import closed_form
from tests.mcse import assert_agrees

SCALES = np.array([1e-5, 1, 1e5])
GROUP, COUNTS = np.array([0, 2, 2, 0, 2]), np.array([3, 0, 1, 8, 0])


@pytest.fixture(scope="module")
def result():
    with pm.Model():
        wide = pm.Normal("wide", 0, SCALES)
        rate = pm.Gamma("rate", 2, 3, shape=3)
        pm.Poisson("y", rate[GROUP], observed=COUNTS)
        count = pm.Poisson("count", 4.5)
        a, b = pm.Normal("a", 0, 1), pm.Normal("b", 0, 10)
        pm.Normal("sum", a + b, 0.05, observed=0)
        tied = pm.Normal("tied", 0, 1, shape=2)
        pm.Normal("total", tied.sum(), 1, observed=3)
        choice = pm.Categorical("choice", [0.2, 0.3, 0.5])
        pm.Poisson("z", pm.math.constant([1.0, 2, 3])[choice], observed=0)
        steps = [
            cb.Metropolis([wide, rate, count, tied, choice]),
            cb.Metropolis([a, b], blocked=True),
        ]
        return cb.sample(steps, draws=5000, tune=2000, random_seed=1)


def test_each_element_finds_its_own_scale(result):
    for k, scale in enumerate(SCALES):
        assert_agrees(result.posterior["wide"][..., k], mean=0, sd=scale)
    moved = np.diff(result.posterior["wide"], axis=1) != 0
    np.testing.assert_allclose(result.sample_stats["accepted_wide"][:, 1:], moved.mean(-1))
    np.testing.assert_allclose(moved.mean((0, 1)), 0.44, atol=0.1)


def test_each_element_hears_its_own_rows(result):
    for k, exact in enumerate(
        [stats.gamma(13, scale=1 / 5), stats.gamma(2, scale=1 / 3), stats.gamma(3, scale=1 / 6)]
    ):
        assert_agrees(result.posterior["rate"][..., k], mean=exact.mean(), sd=exact.std())


def test_an_integer(result):
    assert_agrees(result.posterior["count"], mean=4.5, sd=4.5**0.5)


def test_an_index_stays_in_range(result):
    weights = np.array([0.2, 0.3, 0.5]) * np.exp([-1, -2, -3])
    assert_agrees(result.posterior["choice"], mean=np.average([0, 1, 2], weights=weights))


def test_a_block_follows_a_narrow_ridge(result):
    assert_agrees(result.posterior["a"], mean=0, sd=(1 - 1 / 101.0025) ** 0.5)
    assert 0.2 < result.sample_stats["accepted_a_b"].mean() < 0.5


def test_dependent_elements_move_together(result):
    assert_agrees(result.posterior["tied"][..., 0], mean=1, sd=(2 / 3) ** 0.5)
    moved = np.diff(result.posterior["tied"], axis=1) != 0
    np.testing.assert_array_equal(moved[..., 0], moved[..., 1])


@pytest.mark.parametrize("tune", [0, 1, 19, 1000, 12345])
def test_tuning_ends_with_warm_up(tune):
    assert sum(windows(tune)) == tune


def test_collapsed_with_no_closed_form_and_another_step_beside_it():
    y = np.array([1.0, 2.5, 0.3])
    with pm.Model() as model:
        centre, shift = pm.Normal("centre", 0, 2), pm.Normal("shift", 0, 1)
        effect = pm.Normal("effect", centre, 1, shape=3)
        pm.Normal("y", effect + shift, 1, observed=y)
        over = cb.Conjugate(effect, pm.Normal.dist((centre + y - shift) / 2, tau=2))
        steps = [cb.Collapsed(centre, over), cb.Metropolis(shift)]
        posterior = cb.sample(steps, draws=5000, random_seed=1).posterior
    assert closed_form(model, [centre], effect) is None
    variance = 4 + 1 + 2 / 3  # of the mean of y
    for name, own in {"centre": 4, "shift": 1}.items():
        sd = (own - own**2 / variance) ** 0.5
        assert_agrees(posterior[name], mean=own / variance * y.mean(), sd=sd)


def test_a_rare_indicator_in_a_block_keeps_moving():
    with pm.Model():
        z = pm.Bernoulli("z", [0.5, 0.5, 0.5, 0.5, 0.02])
        pm.Potential("ties them, and changes nothing", 0 * z.sum() ** 2)
        result = cb.sample([cb.Metropolis(z)], draws=5000, random_seed=1)
    assert_agrees(result.posterior["z"][..., 4], mean=0.02)


def test_one_invalid_proposal_does_not_hold_up_the_other_elements():
    with pm.Model():
        rate = pm.Normal("rate", 1, 1, shape=300)
        pm.Poisson("y", rate, observed=np.zeros(300))
        result = cb.sample([cb.Metropolis(rate)], random_seed=1)
    assert_agrees(result.posterior["rate"][..., 0], mean=stats.halfnorm.mean())
