"""The gradient step, against posteriors that quadrature gives."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from arviz_stats.base import array_stats
from scipy import optimize, stats

import cookbook as cb
from cookbook.gibbs.graphs.evaluation import interpret
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.hamiltonian.metric import Metric, marginal_scales
from cookbook.gibbs.hamiltonian.standardising import hierarchical_effects
from cookbook.gibbs.hamiltonian.target import Target
from cookbook.gibbs.moves.base import Move
from tests.benchmarks.kinds import KINDS
from tests.mcse import assert_agrees

RNG = np.random.default_rng(0)
CLASS = np.repeat(np.arange(12), 4)
SCHOOL, X = CLASS // 3, RNG.normal(50, 2, 48)
Y = RNG.normal(0.5 * X + RNG.normal(size=12)[CLASS], 0.2)


def nested(centred):
    """The schools' sd may be near zero, the classes are measured well, and x is far from zero."""
    with pm.Model() as model:
        mean = pm.Normal("a", 0, 30) + pm.Normal("b", 0, 3) * X
        for name, level in {"school": SCHOOL, "class": CLASS}.items():
            sd, count = pm.HalfNormal(f"sd_{name}", 1), len(set(level))
            effects = pm.Normal(name, 0, sd if centred else 1, shape=count)
            mean += effects[level] if centred else sd * effects[level]
        pm.Normal("y", mean, 0.2, observed=Y)
    return model


@pytest.mark.parametrize("centred", [True, False])
def test_nested_effects_mix_well_in_either_form(centred):
    (step,) = cb.derive(nested(centred))
    assert isinstance(step, cb.Hamiltonian)
    draws = cb.sample(step, draws=5000, random_seed=1).posterior

    edges = np.linspace(0, 4, 81)
    school, klass = np.meshgrid(*[edges[1:] - 0.025] * 2, indexing="ij")
    covariance = 30**2 + 3**2 * np.outer(X, X) + 0.2**2 * np.eye(48)
    for sd, level in [(school, SCHOOL), (klass, CLASS)]:
        covariance = covariance + sd[..., None, None] ** 2 * (level == level[:, None])
    solved = np.linalg.solve(covariance, np.column_stack([Y, X]))
    logs = -(np.linalg.slogdet(covariance)[1] + solved[..., 0] @ Y + school**2 + klass**2) / 2
    weights = np.exp(logs - logs.max()) / np.exp(logs - logs.max()).sum()
    below = weights.sum(1).cumsum()
    quantiles = {below[k]: edges[k + 1] for k in (0, 6, 25)}
    assert_agrees(draws["sd_school"], mean=(weights * school).sum(), quantiles=quantiles)
    assert_agrees(draws["sd_class"], mean=(weights * klass).sum())
    means, variances = 9 * solved[..., 0] @ X, 9 - 81 * solved[..., 1] @ X
    mean = (weights * means).sum()
    sd = np.sqrt((weights * (variances + (means - mean) ** 2)).sum())
    assert_agrees(draws["b"], mean=mean, sd=sd)
    assert min(array_stats.ess(x.values, 0, 1).min() for x in draws.values()) > 2000


def test_a_start_at_an_absurd_density_is_left_behind():
    """Growth by a factor of five a year, for fifteen years, is the middle of this prior."""
    years, y = np.arange(15), 30 * 1.05 ** np.arange(15) + np.tile([2.0, -3, 1], 5)
    with pm.Model():
        first, factor = pm.Uniform("first", 0, 500), pm.Uniform("factor", 0, 10)
        pm.Normal("y", first * factor**years, 3, observed=y)
        draws = cb.sample(draws=1000, random_seed=1).posterior
    a, b = np.meshgrid(np.linspace(20, 40, 300), np.linspace(1, 1.1, 300))
    weights = stats.norm.pdf(y, a[..., None] * b[..., None] ** years, 3).prod(-1)
    assert_agrees(draws["factor"], mean=np.average(b, weights=weights))


def test_effects_that_sum_to_zero_have_no_funnel():
    y = np.array([0.3, -0.5, 1.1, 0.2, -0.9, 0.1, 0.6, -0.4])
    with pm.Model():
        pm.Normal("y", pm.ZeroSumNormal("u", pm.HalfNormal("sd", 1), shape=8), 1, observed=y)
        sd = cb.sample(cb.Hamiltonian(pm.modelcontext(None).free_RVs), draws=3000, random_seed=1)
    grid = np.linspace(0.0005, 6, 6000)
    variance = 1 + grid**2  # of each of the seven contrasts
    weights = np.exp(-(grid**2) / 2 - 3.5 * np.log(variance) - 8 * y.var() / 2 / variance)
    below = weights[grid < 0.05].sum() / weights.sum()
    assert_agrees(
        sd.posterior["sd"], mean=np.average(grid, weights=weights), quantiles={below: 0.05}
    )
    assert array_stats.ess(sd.posterior["sd"].values) > 2000


@pytest.mark.parametrize("name", ["nested", "slopes_lkj", "zero_inflation", "growth"])
def test_the_gradient_is_that_of_the_density_in_the_new_coordinates(name):
    joint, move = Joint(nested(False) if name == "nested" else KINDS[name]()), Move()
    rvs = joint.model.free_RVs
    target = Target(joint, rvs, hierarchical_effects(joint, rvs, move))
    rng = np.random.default_rng(0)
    state = joint.example | {x: rng.uniform(0.1, 2, v.shape) for x, v in move.memory.items()}
    q = pt.vector()
    at = interpret([q, *state], target.at(q))
    start = interpret(list(state), target.position)(*state.values())
    back = interpret([q, *state], list(target.values(q).values()))(start, *state.values())
    for value, x in zip(target.block.values, back, strict=True):
        np.testing.assert_allclose(x, state[value], atol=1e-9)
    gradient = at(start, *state.values())[1]
    slopes = optimize.approx_fprime(start, lambda x: at(x, *state.values())[0], 1e-6)
    np.testing.assert_allclose(gradient, slopes, rtol=1e-3, atol=1e-5 * abs(gradient).max())


def assert_a_switched_funnel_is_right(sample):
    """A Gibbs step beside the gradient step changes its density, and a wall cuts it off."""
    y = np.array([2.4, -0.3, 1.1, 0.2])
    with pm.Model():
        sd, shifted = pm.HalfNormal("sd", 2), pm.Bernoulli("shifted", 0.3)
        effects = pm.Normal("effects", 0, sd, shape=4)
        pm.Potential("wall", pt.switch(sd < 2.5, 0, -np.inf))
        pm.Normal("y", effects + shifted, 1, observed=y)
        gibbs = [step for step in cb.derive() if step.rvs == [shifted]]
        draws = sample([cb.Hamiltonian([sd, effects]), *gibbs]).posterior
    grid = np.linspace(0, 2.5, 2001)[1::2]
    logs = stats.norm.logpdf(y, [[[0]], [[1]]], np.hypot(grid, 1)[:, None]).sum(-1) - grid**2 / 8
    weights = np.exp(logs) * [[0.7], [0.3]]
    assert_agrees(draws["sd"], mean=np.average(grid, weights=weights.sum(0)))
    assert_agrees(draws["shifted"], mean=weights[1].sum() / weights.sum())


def test_beside_another_step_under_pymcs_driver():
    options = {"chains": 2, "cores": 1, "compute_convergence_checks": False, "progressbar": False}
    assert_a_switched_funnel_is_right(lambda x: pm.sample(4000, step=x, random_seed=1, **options))


def test_a_lost_jacobian_would_be_noticed(monkeypatch):
    right = Target._unstandardised

    def wrong(target, parts):
        values, log_jacobian = right(target, parts)
        return values, 0.9 * log_jacobian

    monkeypatch.setattr(Target, "_unstandardised", wrong)
    with pytest.raises(AssertionError, match="standard errors off"):
        assert_a_switched_funnel_is_right(lambda x: cb.sample(x, draws=4000, random_seed=1))


def test_the_metric_makes_a_long_ridge_round():
    rng = np.random.default_rng(0)
    root = np.geomspace(1e-3, 1e3, 40)[:, None] * (np.eye(40) + 2)
    metric = Metric(np.ones(40), np.zeros((0, 40)), np.zeros(0))
    for _ in range(3):
        z = rng.normal(size=(60, 40))
        draws, gradients = z @ root.T, -z @ np.linalg.inv(root)
        metric = metric._replace(scales=marginal_scales(draws, gradients, metric.scales))
        metric = metric.refined(draws, gradients, np.ones(40, bool))
    assert np.linalg.cond(root / np.linalg.norm(root, axis=1)[:, None]) > 50
    assert np.linalg.cond(metric.stretched(root.T / metric.scales, -1)) < 3


def test_a_discrete_variable_is_refused():
    with pm.Model(), pytest.raises(ValueError, match="n is discrete"):
        cb.Hamiltonian([pm.Normal("x"), pm.Poisson("n", 3)])
