"""Everyday kinds of model, as PyMC users write them, on simulated data.

A model that JAGS also runs has its program in `jags/`, and holds its covariates in `pm.Data`.
"""

from collections.abc import Callable
from functools import wraps

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from numpy.random import Generator
from scipy.special import expit

import cookbook as cb

KINDS: dict[str, Callable[[], pm.Model]] = {}


def kind(define: Callable[[Generator], None]) -> Callable[[], pm.Model]:
    @wraps(define)
    def build() -> pm.Model:
        with pm.Model() as model:
            define(np.random.default_rng(0))
        return model

    KINDS[define.__name__] = build
    return build


@kind
def line(rng: Generator) -> None:
    """Weight against height, which is far from zero."""
    height = rng.normal(170, 10, 100)
    y = rng.normal(-60 + 0.8 * height, 6)
    a, b = pm.Normal("a", 0, 100), pm.Normal("b", 0, 10)
    pm.Normal("y", a + b * pm.Data("x", height), pm.HalfNormal("sigma", 10), observed=y)


@kind
def logistic(rng: Generator) -> None:
    """Thirty coefficients, of covariates with a correlation of 0.2."""
    design = rng.normal(size=(500, 30)) + rng.normal(0, 0.5, (500, 1))
    y = rng.binomial(1, expit(design @ rng.normal(0, 0.3, 30) - 0.5))
    eta = pm.Normal("intercept", 0, 5) + design @ pm.Normal("beta", shape=30)
    pm.Bernoulli("y", logit_p=eta, observed=y)


def probit_data(rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    design = np.column_stack([np.ones(500), rng.normal(size=(500, 3))])
    return design, (rng.normal(design @ [-0.3, 0.8, -0.5, 0.2]) > 0).astype(int)


@kind
def probit(rng: Generator) -> None:
    design, y = probit_data(rng)
    eta = pm.Data("X", design) @ pm.Normal("beta", 0, 2.5, shape=4)
    pm.Bernoulli("y", pm.math.invprobit(eta), observed=y)


def probit_by_hand() -> tuple[pm.Model, list[cb.Conjugate]]:
    """The same posterior with Albert and Chib's (1993) latent z, and its two conditionals."""
    design, y = probit_data(np.random.default_rng(0))
    with pm.Model() as model:
        beta = pm.Normal("beta", 0, 2.5, shape=4)
        z = pm.Normal("z", design @ beta, 1)
        pm.Potential("signs", pt.switch(pt.eq(z > 0, y), 0, -np.inf))

        lower, upper = np.where(y, 0, -np.inf), np.where(y, np.inf, 0)
        covariance = np.linalg.inv(design.T @ design + np.eye(4) / 2.5**2)
        return model, [
            cb.Conjugate(z, pm.TruncatedNormal.dist(design @ beta, 1, lower=lower, upper=upper)),
            cb.Conjugate(beta, pm.MvNormal.dist(covariance @ design.T @ z, covariance)),
        ]


def slopes_data(rng: Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    group, x = np.repeat(np.arange(30), 10), rng.normal(size=300)
    ab = rng.multivariate_normal([1, 0.5], [[1, 0.3], [0.3, 0.36]], 30, method="cholesky")
    return group, x, rng.normal(ab[group, 0] + ab[group, 1] * x, 0.7)


@kind
def slopes_lkj(rng: Generator) -> None:
    """Correlated intercepts and slopes, non-centred."""
    group, x, y = slopes_data(rng)
    chol, _, _ = pm.LKJCholeskyCov("chol", n=2, eta=2, sd_dist=pm.Exponential.dist(1, shape=2))
    mu = pm.Normal("mu", 0, 5, shape=2)
    ab = pm.Deterministic("ab", mu + (chol @ pm.Normal("z", shape=(2, 30))).T)
    pm.Normal("y", ab[group, 0] + ab[group, 1] * x, pm.HalfNormal("sigma", 2), observed=y)


@kind
def slopes_wishart(rng: Generator) -> None:
    """Correlated intercepts and slopes, centred."""
    group, x, y = slopes_data(rng)
    precision = pm.Wishart("precision", nu=3, V=np.eye(2))
    ab = pm.MvNormal("ab", pm.Normal("mu", 0, 5, shape=2), tau=precision, shape=(30, 2))
    pm.Normal("y", ab[group, 0] + ab[group, 1] * x, pm.HalfNormal("sigma", 2), observed=y)


@kind
def ordered_logit(rng: Generator) -> None:
    design = rng.normal(size=(500, 3))
    y = np.digitize(rng.logistic(design @ [1, -0.5, 0.2]), [-2, -0.5, 0.5, 2])
    ordered = pm.distributions.transforms.ordered
    cuts = pm.Normal("cuts", np.linspace(-2, 2, 4), 3, transform=ordered)
    eta = design @ pm.Normal("beta", 0, 2.5, shape=3)
    pm.OrderedLogistic("y", eta, cuts, compute_p=False, observed=y)


@kind
def zero_inflation(rng: Generator) -> None:
    design = rng.normal(size=(400, 2))
    y = rng.binomial(1, 0.7, 400) * rng.poisson(np.exp(0.8 + design @ [0.5, -0.3]))
    eta = pm.Normal("intercept", 0, 2.5) + design @ pm.Normal("beta", shape=2)
    pm.ZeroInflatedPoisson("y", psi=pm.Beta("psi", 1, 1), mu=pm.math.exp(eta), observed=y)


@kind
def survival(rng: Generator) -> None:
    """Weibull times, censored at the end of each patient's follow-up."""
    design = np.column_stack([rng.binomial(1, 0.5, 300), rng.normal(size=300)])
    time, end = rng.weibull(1.5, 300) * np.exp(1 + design @ [0.5, -0.3]), rng.uniform(2, 8, 300)
    eta = pm.Normal("intercept", 0, 2.5) + design @ pm.Normal("beta", shape=2)
    latent = pm.Weibull.dist(pm.Gamma("shape", 2, 1), pm.math.exp(eta))
    pm.Censored("y", latent, lower=None, upper=end, observed=np.minimum(time, end))


@kind
def occupancy(rng: Generator) -> None:
    """Detections in four visits to each of 200 sites."""
    forest = rng.normal(size=200)
    y = rng.binomial(4, 0.35 * rng.binomial(1, expit(0.3 + forest)))
    eta = pm.Normal("a", 0, 1.5) + pm.Normal("b", 0, 1.5) * pm.Data("x", forest)
    z = pm.Bernoulli("z", logit_p=eta, initval=np.ones(200, int))
    pm.Binomial("y", 4, z * pm.Beta("p", 1, 1), observed=y)


@kind
def n_mixture(rng: Generator) -> None:
    """Three counts of the animals at each of 100 sites."""
    forest = rng.normal(size=100)
    y = rng.binomial(rng.poisson(np.exp(1.5 + 0.5 * forest))[:, None], 0.5, (100, 3))
    eta = pm.Normal("a", 0, 2) + pm.Normal("b", 0, 2) * pm.Data("x", forest)
    n = pm.Poisson("N", pm.math.exp(eta), initval=y.max(1) + 1)
    pm.Binomial("y", n[:, None], pm.Beta("p", 1, 1), observed=y)


@kind
def hidden_markov(rng: Generator) -> None:
    """Three states, which the priors of their means tell apart."""
    path, means = [0], np.array([-2.0, 0.0, 2.0])
    for _ in range(299):
        path.append(rng.choice(3, p=0.05 + 0.85 * np.eye(3)[path[-1]]))
    transition = pm.Dirichlet("P", np.ones((3, 3)))
    state = pm.Categorical("state", np.ones(3) / 3, shape=300)
    pm.Potential("transitions", pt.log(transition[state[:-1], state[1:]]).sum())
    mu, sigma = pm.Normal("mu", means, 0.5), pm.HalfNormal("sigma", 1)
    pm.Normal("y", mu[state], sigma, observed=rng.normal(means[path], 0.7))


@kind
def selection(rng: Generator) -> None:
    """An inclusion indicator for each of 20 covariates, of which five matter."""
    design = rng.normal(size=(150, 20)) + rng.normal(0, 0.5, (150, 1))
    y = rng.normal(1 + design[:, :5] @ [1, -0.7, 0.5, 0.3, -0.2])
    included = pm.Bernoulli("included", pm.Beta("share", 1, 3), shape=20)
    beta = pm.Normal("beta", shape=20)
    mean = pm.Normal("intercept", 0, 5) + pm.Data("X", design) @ (included * beta)
    pm.Normal("y", mean, pm.HalfNormal("sigma", 2), observed=y)


@kind
def icar(rng: Generator) -> None:
    """Disease counts on a 10 by 10 map."""
    row, column = np.divmod(np.arange(100), 10)
    adjacent = (abs(row - row[:, None]) + abs(column - column[:, None]) == 1).astype(int)
    expected = rng.uniform(5, 40, 100)
    y = rng.poisson(expected * np.exp(0.4 * np.sin(row / 2) + 0.4 * np.cos(column / 2)))
    field = pm.HalfNormal("sigma", 1) * pm.ICAR("phi", W=adjacent)
    pm.Poisson("y", expected * pm.math.exp(pm.Normal("intercept", 0, 2) + field), observed=y)


@kind
def gaussian_process(rng: Generator) -> None:
    """Counts whose log rate is a smooth function, with an unknown amplitude and length scale."""
    x = np.sort(rng.uniform(0, 10, 40))
    y = rng.poisson(np.exp(1 + np.sin(x)))
    amplitude, length = pm.HalfNormal("amplitude", 1), pm.InverseGamma("length", 5, 10)
    gp = pm.gp.Latent(cov_func=amplitude**2 * pm.gp.cov.Matern52(1, length))
    f = gp.prior("f", X=x[:, None])
    pm.Poisson("y", pm.math.exp(pm.Normal("intercept", 0, 2) + f), observed=y)


@kind
def state_space(rng: Generator) -> None:
    """A local level: a random walk, seen with noise."""
    y = rng.normal(rng.normal(0, 0.4, 200).cumsum())
    drift, start = pm.HalfNormal("drift_sd", 1), pm.Normal.dist(0, 5)
    level = pm.GaussianRandomWalk("level", sigma=drift, init_dist=start, shape=200)
    pm.Normal("y", level, pm.HalfNormal("sigma", 2), observed=y)


@kind
def volatility(rng: Generator) -> None:
    """Returns whose log variance is autoregressive."""
    path = [0.0]
    for _ in range(299):
        path.append(rng.normal(0.95 * path[-1], 0.35))
    y = rng.normal(0, np.exp((np.array(path) - 1) / 2))
    rho, sigma = pm.Beta("rho", 20, 1.5), pm.HalfNormal("sigma", 0.5)
    h = pm.AR("h", rho=[rho], sigma=sigma, init_dist=pm.Normal.dist(0, 1), shape=300)
    pm.Normal("y", 0, pm.math.exp((pm.Normal("mu", 0, 2) + h) / 2), observed=y)


@kind
def item_response(rng: Generator) -> None:
    """The two-parameter logistic model, for 150 people and 15 items."""
    gap = rng.normal(size=(150, 1)) - rng.normal(size=15)
    y = rng.binomial(1, expit(rng.lognormal(0.2, 0.3, 15) * gap))
    ability, difficulty = pm.Normal("ability", shape=150), pm.Normal("difficulty", 0, 2, shape=15)
    discrimination = pm.LogNormal("discrimination", 0, 0.5, shape=15)
    pm.Bernoulli("y", logit_p=discrimination * (ability[:, None] - difficulty), observed=y)


@kind
def growth(rng: Generator) -> None:
    """Logistic curves of 12 trees, each with its own final size."""
    tree, age = np.repeat(np.arange(12), 8), np.tile(np.linspace(1, 15, 8), 12)
    y = rng.normal(rng.normal(190, 30, 12)[tree] * expit((age - 7) / 3.5), 8)
    size = pm.Normal("size", pm.Normal("mean", 200, 100), pm.HalfNormal("sd", 50), shape=12)
    middle, scale = pm.Normal("middle", 8, 5), pm.LogNormal("scale", 1, 1)
    curve = size[tree] / (1 + pm.math.exp(-(age - middle) / scale))
    pm.Normal("y", curve, pm.HalfNormal("sigma", 20), observed=y)


@kind
def change_point(rng: Generator) -> None:
    """Yearly counts whose rate falls once."""
    year = np.arange(1, 111)
    y = rng.poisson(np.where(year <= 40, 3, 1))
    early, late = pm.Exponential("early", 1), pm.Exponential("late", 1)
    rate = pm.math.switch(year <= pm.DiscreteUniform("change", 1, 110), early, late)
    pm.Poisson("y", rate, observed=y)
