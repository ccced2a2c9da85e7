"""A default run has converged, or says so."""

import pickle

import arviz as az
import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import signal

import cookbook as cb
from cookbook.gibbs import rounds
from cookbook.gibbs.convergence import judge
from tests.gibbs.models import plain_pumps
from tests.mcse import assert_agrees

HEIGHT = np.arange(58, 73.0)
WEIGHT = np.array([115, 117, 120, 123, 126, 129, 132, 135, 139, 142, 146, 150, 154, 159, 164.0])


@pytest.fixture
def small_budget(monkeypatch):
    monkeypatch.setattr(rounds, "BUDGET", 10**7)


def line(x=HEIGHT):
    """Its two coefficients are drawn in turn, and are nearly collinear."""
    with pm.Model():
        a, b = pm.Flat("a"), pm.Flat("b")
        pm.Normal("y", a + b * x, 1.5, observed=WEIGHT)
        return [
            cb.Conjugate(a, pm.Normal.dist(WEIGHT.mean() - b * x.mean(), 1.5 / np.sqrt(15))),
            cb.Conjugate(
                b, pm.Normal.dist((x @ WEIGHT - a * x.sum()) / (x @ x), 1.5 / np.sqrt(x @ x))
            ),
        ]


def test_a_slow_model_is_thinned_until_it_converges(caplog):
    result = cb.sample(line(), random_seed=1)
    posterior = result.posterior
    assert dict(posterior.sizes) == {"chain": 4, "draw": 1000}
    assert posterior.attrs["thin"] > 10
    assert (result.attrs["converged"], result.attrs["problems"], caplog.text) == (1, "", "")
    sd = 1.5 / np.sqrt(15 * HEIGHT.var())
    assert_agrees(posterior["b"], mean=np.polyfit(HEIGHT, WEIGHT, 1)[0], sd=sd)
    again = cb.sample(line(), random_seed=1, cores=1)
    np.testing.assert_array_equal(again.posterior["b"], posterior["b"])


def test_an_easy_model_takes_one_round():
    with pm.Model():
        pm.Poisson("y", pm.Gamma("rate", 2, 1), observed=[3, 1])
        default, explicit = cb.sample(random_seed=1), cb.sample(draws=1000, random_seed=1)
    np.testing.assert_array_equal(default.posterior["rate"], explicit.posterior["rate"])
    assert default.attrs["converged"] == explicit.attrs["converged"] == 1


@pytest.mark.parametrize("length", [{"draws": 1000}, {"tune": 1000}])
def test_an_explicit_length_is_run_and_warned_of(length, caplog, tmp_path):
    result = cb.sample(line(), random_seed=1, **length)
    assert result.posterior.attrs["thin"] == 1
    assert "NOT converged" in caplog.text
    result.to_netcdf(tmp_path / "fit.nc")
    stored = az.from_netcdf(tmp_path / "fit.nc").attrs
    assert not stored["converged"]
    assert "ESS is too low" in stored["problems"]


def test_the_verdict_can_be_skipped(caplog):
    result = cb.sample(line(), random_seed=1, compute_convergence_checks=False)
    assert (result.posterior.attrs["thin"], caplog.text) == (1, "")
    assert result.attrs == {"converged": 0, "problems": "convergence was not checked"}


def test_thinning_keeps_every_nth_sweep():
    steps = plain_pumps()[1]
    every = cb.sample(steps, draws=700, random_seed=1).posterior["theta"]
    thinned = cb.sample(steps, draws=100, thin=7, random_seed=1).posterior["theta"]
    np.testing.assert_array_equal(thinned, every[:, 6::7])


def test_a_near_miss_warns(monkeypatch, caplog):
    monkeypatch.setattr(rounds, "BUDGET", 0)
    monkeypatch.setattr(rounds, "BUDGET_IN_ROUNDS", 1)
    result = cb.sample(line(HEIGHT - 51), random_seed=1)  # an ESS of about 180
    assert not result.attrs["converged"]
    assert "budget is spent" in caplog.text


def test_a_ridge_past_the_budget_raises_and_holds_the_draws(small_budget):
    with pytest.raises(cb.ConvergenceError, match=r"(?s)chains of \w, \w .*correlated") as raised:
        cb.sample(line(HEIGHT + 2000), random_seed=1)
    result = pickle.loads(pickle.dumps(raised.value)).result
    assert result.posterior["b"].shape == (4, 1000)
    assert not result.attrs["converged"]


def mixture():
    y = np.array([54.0, 51, 55, 47, 80, 85, 78, 83])
    with pm.Model() as model:
        mu, z = pm.Normal("mu", 65, 100, shape=2), pm.Bernoulli("z", 0.5, shape=8)
        pm.Normal("y", mu[z], 2, observed=y)
    return model


def test_label_switching_is_named(small_budget):
    starts = [{"mu": mu} for mu in ([50, 80], [80, 50])] * 2
    with pytest.raises(cb.ConvergenceError, match=r"(?s)mu.*label switching"):
        cb.sample(model=mixture(), initvals=starts, random_seed=1)


def test_labels_that_the_data_fix_are_no_fault_and_initvals_set_their_order():
    result = cb.sample(model=mixture(), initvals={"mu": [52, 81]}, chains=8, random_seed=1)
    assert (result.posterior["z"] == np.repeat([0, 1], 4)).all()
    assert (result.attrs["converged"], result.posterior.attrs["thin"]) == (1, 1)


def test_separate_modes_are_named(small_budget):
    with pm.Model():
        pm.Normal("y", pm.Normal("x", 0, 10) ** 2, 0.01, observed=100)
        with pytest.raises(cb.ConvergenceError, match="several modes"):
            cb.sample(initvals=[{"x": 10}, {"x": -10}], chains=2, random_seed=1)


@pytest.mark.parametrize("options", [{}, {"initvals": {"n": 3, "x": [2, 1]}, "var_names": ["x"]}])
def test_a_frozen_total_raises(options, small_budget):
    with pm.Model() as model:
        pm.Multinomial("x", pm.Poisson("n", 10), [0.7, 0.3])
        with pytest.raises(cb.ConvergenceError, match=r"(?s)chains of .*\bn\b.*add up to a total"):
            cb.sample(cb.Metropolis(model.free_RVs), random_seed=1, **options)


def test_labels_locked_at_their_initval_raise(small_budget):
    with pm.Model():
        z = pm.Bernoulli("z", 0.5, shape=4, initval=np.zeros(4, int))
        pm.Potential("alike", pt.switch(pt.eq(z, z[0]).all(), 0, -np.inf))
        with pytest.raises(cb.ConvergenceError, match="chains of z"):
            cb.sample(random_seed=1)


def test_a_walk_comes_in_from_far_away():
    with pm.Model():
        pm.Poisson("y", pm.DiscreteUniform("k", 0, 200_000_000), observed=5_000_000)
        pm.StudentT("t", 50, mu=pm.Flat("level"), sigma=1, observed=np.full(3, 1e7))
        posterior = cb.sample(draws=4000, random_seed=1).posterior
    assert_agrees(posterior["k"], mean=5_000_001, sd=5_000_001**0.5)
    assert_agrees(posterior["level"], mean=1e7)


def test_constant_and_undefined_deterministics_are_no_fault():
    with pm.Model():
        x = pm.Normal("x")
        pm.Deterministic("corner", pt.stack([0, x]))
        pm.Deterministic("sure", (x < 100) * 1.0)
        pm.Deterministic("partial", pt.log(x))
        assert cb.sample(random_seed=1).attrs["converged"]


@pytest.mark.parametrize("fault", ["frozen", "shifted", "slow"])
def test_one_bad_element_among_thousands_is_found(fault):
    x = np.random.default_rng(0).normal(size=(4, 1000, 3000))
    assert judge({"x": x}).problems == []
    bad = x[..., 1234]
    if fault == "slow":
        bad[...] = signal.lfilter([1], [1, -0.98], bad)
    else:
        bad[2] = 0.1 if fault == "frozen" else bad[2] + 1
    assert all("x[1234]" in problem for problem in judge({"x": x}).problems or ["none"])


def test_a_default_run_on_large_data_is_shorter(monkeypatch):
    monkeypatch.setattr(rounds, "LARGE", 100)
    y = np.arange(200) % 3
    with pm.Model():
        pm.Poisson("y", pm.math.exp(pm.Normal("a", shape=2)[np.arange(200) % 2]), observed=y)
        default, explicit = cb.sample(random_seed=1), cb.sample(tune=1000, random_seed=1)
    assert (default.posterior.sizes["draw"], explicit.posterior.sizes["draw"]) == (300, 1000)
    assert default.attrs["converged"]
    assert 0 < default.posterior.attrs["sampling_cpu_seconds"] < np.inf
