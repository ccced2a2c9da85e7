"""The Gibbs samplers of a first course, as a student types them, and the usual slips in each.

Each function returns the right steps, and a list of wrong ones with what the check should say.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
from pytensor.tensor.linalg import inv

import cookbook as cb


class Slip(NamedTuple):
    """The message holds `names`, and `hint` as a likely slip. With no hint it offers none."""

    var: object
    conditional: object
    names: str
    hint: str = ""


def design(n=30, seed=0):
    rng = np.random.default_rng(seed)
    X = np.column_stack([np.ones(n), rng.normal(size=(n, 2))])
    return X, X @ [0.5, 1.0, -0.7] + rng.normal(size=n)


def normal():
    """Semi-conjugate priors, with the variance drawn as one over a Gamma."""
    y = np.random.default_rng(1).normal(2, 1.5, 25)
    n, m0, v0, a, b = len(y), 1.0, 9.0, 3.0, 1.7
    mu = pm.Normal("mu", m0, v0**0.5)
    s2 = pm.InverseGamma("s2", a, b)
    pm.Normal("y", mu, pt.sqrt(s2), observed=y)

    v = 1 / (n / s2 + 1 / v0)
    m = v * (y.sum() / s2 + m0 / v0)
    squares = ((y - mu) ** 2).sum()
    steps = [
        cb.Conjugate(mu, pm.Normal.dist(m, pt.sqrt(v))),
        cb.Conjugate(s2, 1 / pm.Gamma.dist(a + n / 2, b + squares / 2)),
    ]
    IG = pm.InverseGamma.dist
    return steps, [
        Slip(mu, pm.Normal.dist(m, v), "the sd", "the variance was given where the sd belongs"),
        Slip(mu, pm.Normal.dist(m, tau=1 / s2 + 1 / v0), "the precision", "and there are 25"),
        Slip(s2, IG(a + (n - 1) / 2, b + squares / 2), "the shape", "(n - 1) / 2 for n / 2"),
        Slip(s2, 1 / pm.Gamma.dist(a + n / 2, b + squares), "the rate", "lacks a factor 1/2"),
        Slip(s2, pm.Gamma.dist(a + n / 2, b + squares / 2), "does not have a Gamma conditional"),
    ]


def regression():
    """All the coefficients as one block."""
    X, y = design()
    n, b0, P0 = len(y), np.array([1.0, 0, -0.5]), np.diag([0.1, 0.2, 0.4])
    beta = pm.MvNormal("beta", b0, tau=P0)
    s2 = pm.InverseGamma("s2", 0.5, 2)
    pm.Normal("y", X @ beta, pt.sqrt(s2), observed=y)

    P = X.T @ X / s2 + P0
    V = inv(P)
    m = V @ (X.T @ y / s2 + P0 @ b0)
    e = y - X @ beta
    steps = [
        cb.Conjugate(beta, pm.MvNormal.dist(m, V)),
        cb.Conjugate(s2, pm.InverseGamma.dist(0.5 + n / 2, 2 + e @ e / 2)),
    ]
    MvN, Q = pm.MvNormal.dist, X.T @ X * s2 + P0
    return steps, [
        Slip(beta, MvN(m, P), "of the covariance", "the precision was given where the covariance"),
        Slip(beta, MvN(m, tau=V), "of the precision", "the covariance was given where the prec"),
        Slip(
            beta, MvN(V @ (X.T @ y / s2), V), "of the mean", "prior term was left out of the mean"
        ),
        Slip(beta, MvN(m, tau=X.T @ X / s2 + np.linalg.inv(P0)), "precision", "prior's covariance"),
        Slip(
            beta, MvN(inv(Q) @ (X.T @ y * s2 + P0 @ b0), tau=Q), "mean", "`s2` should be inverted"
        ),
        Slip(beta, MvN(m, chol=V), "of the covariance", "Cholesky"),
        # With a prior shape of 1/2, this is also what leaving the prior out would give.
        Slip(
            s2, pm.InverseGamma.dist(0.5 + (n - 1) / 2, 2 + e @ e / 2), "0.5 from the prior plus 15"
        ),
    ]


def bivariate():
    return np.random.default_rng(2).multivariate_normal([1, -1], [[2, 0.8], [0.8, 1]], 20)


def wishart():
    """A multivariate normal, with a Wishart prior on its precision."""
    Y, R, P0 = bivariate(), np.array([[2.0, 0.3], [0.3, 1.5]]), np.eye(2) / 10
    n, nu = len(Y), 4
    mu = pm.MvNormal("mu", np.zeros(2), tau=P0)
    Omega = pm.Wishart("Omega", nu, np.linalg.inv(R))
    pm.MvNormal("Y", mu, tau=Omega, observed=Y)

    P = P0 + n * Omega
    S = (Y - mu).T @ (Y - mu)
    steps = [
        cb.Conjugate(mu, pm.MvNormal.dist(pt.linalg.solve(P, Omega @ Y.sum(0)), tau=P)),
        cb.Conjugate(Omega, pm.Wishart.dist(nu + n, inv(R + S))),
    ]
    W = pm.Wishart.dist
    return steps, [
        Slip(Omega, W(nu + n, R + S), "of the scale", "inverse scale was given where the scale"),
        Slip(Omega, W(nu + n - 1, inv(R + S)), "the df is given as 23", "n - 1 for n"),
        Slip(Omega, W(n, inv(R + S)), "the df", "prior term was left out of the df"),
        Slip(Omega, W(nu + n, inv(np.linalg.inv(R) + S)), "of the scale", "the prior's scale"),
    ]


def inverse_wishart():
    """The same, with an inverse-Wishart prior on the covariance."""
    Y, S0, L0 = bivariate(), np.array([[2.0, 0.3], [0.3, 1.5]]), np.array([[9.0, 2], [2, 9]])
    n, nu, mu0, ybar = len(Y), 5, np.array([0.5, 0.2]), Y.mean(0)
    mu = pm.MvNormal("mu", mu0, L0)
    Sigma = cb.InverseWishart("Sigma", nu, S0)
    pm.MvNormal("Y", mu, Sigma, observed=Y)

    L = inv(np.linalg.inv(L0) + n * inv(Sigma))
    m = L @ (np.linalg.inv(L0) @ mu0 + n * inv(Sigma) @ ybar)
    S = (Y - mu).T @ (Y - mu)
    steps = [
        cb.Conjugate(mu, pm.MvNormal.dist(m, L)),
        cb.Conjugate(Sigma, cb.InverseWishart.dist(nu + n, S0 + S)),
    ]
    IW = cb.InverseWishart.dist
    return steps, [
        Slip(Sigma, IW(nu + n, inv(S0 + S)), "of the scale", "the inverse scale was given"),
        Slip(Sigma, IW(nu + n / 2, S0 + S), "the df", "the data term of the df is halved"),
        Slip(
            Sigma, inv(pm.Wishart.dist(nu + n, inv(S))), "of the scale", "prior term was left out"
        ),
    ]


def probit():
    """Albert and Chib's latent normals."""
    X, latent = design()
    y, P0 = latent > 0, np.eye(3) / 4
    beta = pm.MvNormal("beta", np.zeros(3), tau=P0)
    z = pm.Normal("z", X @ beta, 1, initval=np.where(y, 1.0, -1.0))
    pm.Potential("signs", pt.switch(pt.eq(z > 0, y), 0, -np.inf))

    lower, upper = np.where(y, 0, -np.inf), np.where(y, np.inf, 0)
    V = np.linalg.inv(X.T @ X + P0)
    steps = [
        cb.Conjugate(z, pm.TruncatedNormal.dist(X @ beta, 1, lower=lower, upper=upper)),
        cb.Conjugate(beta, pm.MvNormal.dist(V @ (X.T @ z), V)),
    ]
    TN = pm.TruncatedNormal.dist
    return steps, [
        Slip(z, TN(X @ beta, 1, lower=-upper, upper=-lower), "lower bound", "on the wrong side"),
        Slip(z, TN(-X @ beta, 1, lower=lower, upper=upper), "the mean", "has the wrong sign"),
        Slip(z, pm.Normal.dist(X @ beta, 1), "allows values that the model rules out"),
    ]


def tobit():
    """Outcomes below a limit are censored, and drawn as latent values."""
    X, y = design()
    limit, n = -0.3, len(y)
    Xo, yo, Xc = X[y > limit], y[y > limit], X[y <= limit]
    beta = pm.Normal("beta", 0, 3, shape=3)
    tau = pm.Gamma("tau", 2, 3)
    z = pm.Normal("z", Xc @ beta, tau=tau, initval=np.full(len(Xc), -1.0))
    pm.Potential("censored", pt.switch(z < limit, 0, -np.inf))
    pm.Normal("y", Xo @ beta, tau=tau, observed=yo)

    P = tau * (X.T @ X) + np.eye(3) / 9
    seen, unseen = ((yo - Xo @ beta) ** 2).sum(), ((z - Xc @ beta) ** 2).sum()
    steps = [
        cb.Conjugate(z, pm.TruncatedNormal.dist(Xc @ beta, tau=tau, upper=limit)),
        cb.Conjugate(beta, pm.MvNormal.dist(inv(P) @ (Xo.T @ yo + Xc.T @ z) * tau, tau=P)),
        cb.Conjugate(tau, pm.Gamma.dist(2 + n / 2, 3 + (seen + unseen) / 2)),
    ]
    TN = pm.TruncatedNormal.dist
    return steps, [
        Slip(z, TN(Xc @ beta, tau=tau, lower=limit), "upper bound", "on the wrong side"),
        Slip(z, TN(Xc @ beta, tau=tau, upper=0), "bound is given as 0, but the model implies -0.3"),
        Slip(z, TN(Xc @ beta, 1 / tau, upper=limit), "the sd", "the variance was given"),
        Slip(tau, pm.Gamma.dist(2 + n / 2, 3 + seen / 2), "the rate", "term from z was left out"),
    ]


def missing():
    """PyMC makes a variable of the missing values, `y_unobserved`."""
    data = np.array([2.1, np.nan, 3.4, 1.2, np.nan, 2.8, 3.9])
    mu, tau = pm.Normal("mu", 0, 10), pm.Gamma("tau", 2, 3)
    y = pm.Normal("y", mu, tau=tau, observed=data)
    gaps, n = pm.modelcontext(None)["y_unobserved"], len(data)

    precision = n * tau + 0.01
    steps = [
        cb.Conjugate(gaps, pm.Normal.dist(mu, tau=tau)),
        cb.Conjugate(mu, pm.Normal.dist(tau * y.sum() / precision, tau=precision)),
        cb.Conjugate(tau, pm.Gamma.dist(2 + n / 2, 3 + ((y - mu) ** 2).sum() / 2)),
    ]
    return steps, [
        Slip(gaps, pm.Normal.dist(mu, tau), "the sd", "the precision was given where the sd"),
    ]


def mixture():
    """Three normal components, with latent labels."""
    rng = np.random.default_rng(3)
    y, K = rng.normal(np.repeat([-3.0, 0, 4], 15), 1), 3
    alpha, m0 = np.array([2.0, 3, 2.5]), np.array([-3.0, 0, 3])
    w = pm.Dirichlet("w", alpha)
    mu = pm.Normal("mu", m0, 1)
    z = pm.Categorical("z", w, shape=len(y))
    pm.Normal("y", mu[z], 1, observed=y)

    member = pt.eq(z[:, None], np.arange(K))
    counts = member.sum(0)
    fit = pt.exp(-((y[:, None] - mu) ** 2) / 2)
    weights = w * fit
    steps = [
        cb.Conjugate(z, pm.Categorical.dist(weights / weights.sum(1, keepdims=True))),
        cb.Conjugate(w, pm.Dirichlet.dist(alpha + counts)),
        cb.Conjugate(mu, pm.Normal.dist((m0 + y @ member) / (1 + counts), tau=1 + counts)),
    ]
    C = pm.Categorical.dist
    return steps, [
        Slip(z, C(weights), "of p", "the weights do not sum to 1"),
        Slip(z, C(pt.log(weights)), "of p", "log weights were given"),
        Slip(z, C(logit_p=weights), "of p", "needs a logarithm"),
        Slip(z, C(fit / fit.sum(1, keepdims=True)), "of p", "the prior term was left out"),
        Slip(z, C(weights / weights.sum(0)), "of p"),
        Slip(w, pm.Dirichlet.dist(alpha + counts / len(y)), "of a", "that of one observation"),
        Slip(w, pm.Dirichlet.dist(1 + counts), "of a", "the prior term was left out"),
    ]


def change_point():
    """Poisson counts whose rate changes after the kth."""
    y = np.random.default_rng(4).poisson(np.repeat([3.0, 1.0], [12, 18]))
    n, t, total = len(y), np.arange(1, len(y) + 1), np.cumsum(y)
    early, late = pm.Gamma("early", 2, 0.7), pm.Gamma("late", 2, 0.7)
    k = pm.DiscreteUniform("k", 1, n)
    pm.Poisson("y", pt.switch(t <= k, early, late), observed=y)

    before = (y * (t <= k)).sum()
    logs = t * (late - early) + total * pt.log(early / late)
    steps = [
        cb.Conjugate(early, pm.Gamma.dist(2 + before, 0.7 + k)),
        cb.Conjugate(late, pm.Gamma.dist(2 + y.sum() - before, 0.7 + n - k)),
        cb.Conjugate(k, 1 + pm.Categorical.dist(logit_p=logs)),
    ]
    return steps, [
        Slip(early, pm.Gamma.dist(2 + before, 1 / (0.7 + k)), "the rate", "the scale was given"),
        Slip(early, pm.Gamma.dist(2 + before, 0.7 + (k - 1)), "the rate", "should be 1 more"),
        Slip(k, 1 + pm.Categorical.dist(pt.exp(logs)), "of p", "do not sum to 1"),
    ]


def lasso():
    """Park and Casella's, in which one over each variance is inverse Gaussian."""
    X, y = design()
    (n, p), lam = X.shape, 1.5
    s2 = pm.InverseGamma("s2", 2, 1.3)
    t2 = pm.Exponential("t2", lam**2 / 2, shape=p)
    beta = pm.Normal("beta", 0, pt.sqrt(s2 * t2))
    pm.Normal("y", X @ beta, pt.sqrt(s2), observed=y)

    A = X.T @ X + pt.diag(1 / t2)
    e = y - X @ beta
    scale = 1.3 + e @ e / 2 + (beta**2 / t2).sum() / 2
    mean = pt.sqrt(lam**2 * s2 / beta**2)
    steps = [
        cb.Conjugate(beta, pm.MvNormal.dist(inv(A) @ X.T @ y, s2 * inv(A))),
        cb.Conjugate(s2, pm.InverseGamma.dist(2 + n / 2 + p / 2, scale)),
        cb.Conjugate(t2, 1 / pm.Wald.dist(mean, lam**2)),
    ]
    return steps, [
        Slip(t2, 1 / pm.Wald.dist(mean, lam), "the shape", "the shape should be squared"),
        Slip(
            t2, 1 / pm.Wald.dist(lam**2 * s2 / beta**2, lam**2), "the mean", "needs a square root"
        ),
        Slip(t2, 1 / pm.Wald.dist(lam**2, mean), "the mean", "swapped"),
        Slip(t2, pm.Wald.dist(mean, lam**2), "does not have a Wald conditional"),
        Slip(
            s2, pm.InverseGamma.dist(2 + n / 2, scale), "the shape", "term from beta was left out"
        ),
    ]


def spike_and_slab():
    """George and McCulloch's search, with a narrow and a wide normal."""
    X, y = design()
    spike, slab = 0.4, 2.0
    q = pm.Beta("q", 2, 3)
    gamma = pm.Bernoulli("gamma", q, shape=3)
    sd = pt.switch(gamma, slab, spike)
    beta = pm.Normal("beta", 0, sd)
    pm.Normal("y", X @ beta, 1, observed=y)

    P = X.T @ X + pt.diag(1 / sd**2)
    wide = pt.exp(-(beta**2) / (2 * slab**2)) / slab
    narrow = pt.exp(-(beta**2) / (2 * spike**2)) / spike
    u, v = q * wide, (1 - q) * narrow
    steps = [
        cb.Conjugate(beta, pm.MvNormal.dist(pt.linalg.solve(P, X.T @ y), tau=P)),
        cb.Conjugate(gamma, pm.Bernoulli.dist(u / (u + v))),
        cb.Conjugate(q, pm.Beta.dist(2 + gamma.sum(), 3 + 3 - gamma.sum())),
    ]
    B = pm.Bernoulli.dist
    return steps, [
        Slip(gamma, B(v / (u + v)), "p is given", "the probability of the other outcome"),
        Slip(gamma, B(u / v), "p is given", "the odds were given"),
        Slip(gamma, B(pt.log(u / v)), "p is given", "the log odds were given"),
        Slip(gamma, B(wide / (wide + narrow)), "p is given", "the prior term was left out"),
    ]


def student():
    """Student's t as a scale mixture of normals, with the data in a pandas Series."""
    y = pd.Series([1.2, 0.4, 2.2, 1.9, 9.5, 0.8, 1.1, -4.0], index=range(10, 18))
    n, nu = len(y), 5
    mu, tau = pm.Normal("mu", 0, 10), pm.Gamma("tau", 2, 3)
    w = pm.Gamma("w", nu / 2, nu / 2, shape=n)
    pm.Normal("y", mu, tau=tau * w, observed=y)

    precision = tau * w.sum() + 0.01
    steps = [
        cb.Conjugate(w, pm.Gamma.dist((nu + 1) / 2, (nu + tau * (y - mu) ** 2) / 2)),
        cb.Conjugate(mu, pm.Normal.dist(tau * (y * w).sum() / precision, tau=precision)),
        cb.Conjugate(tau, pm.Gamma.dist(2 + n / 2, 3 + (w * (mu - y) ** 2).sum() / 2)),
    ]
    G = pm.Gamma.dist
    return steps, [
        Slip(w, G((nu + 1) / 2, nu + tau * (y - mu) ** 2), "the rate", "the rate should be halved"),
        Slip(
            w, G((nu + 1) / 2, (nu + (y - mu) ** 2 / tau) / 2), "rate", "`tau` should be inverted"
        ),
        Slip(tau, G(2 + n / 2, 3 + ((y - mu) ** 2).sum() / 2), "3 from the prior plus"),
    ]


def local_level(T=12):
    """A random walk seen with noise, one site at a time."""
    rng = np.random.default_rng(5)
    y = np.cumsum(rng.normal(0, 0.7, T)) + rng.normal(size=T)
    V, W = pm.InverseGamma("V", 3, 2), pm.InverseGamma("W", 3, 1)
    x = pm.GaussianRandomWalk("x", sigma=pt.sqrt(W), init_dist=pm.Normal.dist(0, 10), shape=T)
    pm.Normal("y", x, pt.sqrt(V), observed=y)

    def site(t):
        if t == 0:
            precision, total = 1 / V + 1 / W + 1 / 100, y[t] / V + x[t + 1] / W
        elif t == T - 1:
            precision, total = 1 / V + 1 / W, y[t] / V + x[t - 1] / W
        else:
            precision, total = 1 / V + 2 / W, y[t] / V + (x[t - 1] + x[t + 1]) / W
        return pm.Normal.dist(total / precision, tau=precision)

    steps = [
        cb.Conjugate(x, site),
        cb.Conjugate(V, pm.InverseGamma.dist(3 + T / 2, 2 + ((y - x) ** 2).sum() / 2)),
        cb.Conjugate(W, pm.InverseGamma.dist(3 + (T - 1) / 2, 1 + (pt.diff(x) ** 2).sum() / 2)),
    ]
    return steps, [
        Slip(x, lambda t: site(min(t, T - 2)), "x[11]: the precision", "is doubled"),
        Slip(x, pm.Normal.dist(y, pt.sqrt(V)), "cannot be drawn independently"),
        Slip(
            W, pm.InverseGamma.dist(3 + T / 2, 1 + (pt.diff(x) ** 2).sum() / 2), "shape", "1/2 too"
        ),
    ]


def line():
    """An intercept and a slope in one joint draw, from the columns of a data frame."""
    data = pd.DataFrame({"dose": [1.0, 2, 3, 4, 5, 6], "gain": [1.1, 2.7, 3.2, 3.1, 5.3, 5.9]})
    a, b = pm.Normal("a", 0, 5), pm.Normal("b", 0, 5)
    tau = pm.Gamma("tau", 2, 3)
    pm.Normal("y", a + data.dose * b, tau=tau, observed=data.gain)

    X = np.column_stack([np.ones(6), data.dose])
    P = tau * X.T @ X + np.eye(2) / 25
    m = inv(P) @ (tau * X.T @ data.gain)
    squares = ((data.gain - a - b * data.dose) ** 2).sum()
    steps = [
        cb.Conjugate([a, b], pm.MvNormal.dist(m, tau=P)),
        cb.Conjugate(tau, pm.Gamma.dist(2 + 6 / 2, 3 + squares / 2)),
    ]
    return steps, [
        Slip([a, b], pm.MvNormal.dist(m, P), "a, b: entry", "the precision was given where the"),
        Slip([a, b], pm.MvNormal.dist(m, 1 / P), "covariance", "not entry by entry"),
    ]


SAMPLERS = [
    *(normal, regression, wishart, inverse_wishart, probit, tobit, missing, mixture),
    *(change_point, lasso, spike_and_slab, student, local_level, line),
]
