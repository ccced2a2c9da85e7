"""The distributions that BUGS has and PyMC lacks, with BUGS's parameters."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.dist_math import betaln, binomln, check_parameters
from pymc.distributions.transforms import log


@dataclass(frozen=True)
class Family:
    """A distribution that is called as PyMC's are. Each function takes all of the parameters."""

    name: str
    draw: Callable[..., Any]
    logp: Callable[..., Any]
    cdf: Callable[..., Any] | None
    typical: Callable[..., Any]
    transform: Any = None
    dtype: str = "float64"

    def _options(self) -> dict[str, Any]:
        def support_point(rv: Any, _: Any, *parameters: Any) -> Any:
            return pt.full(rv.shape, self.typical(*parameters)).astype(self.dtype)

        def logcdf(x: Any, *parameters: Any) -> Any:
            if not self.cdf:
                raise NotImplementedError(f"the {self.name} has no distribution function here")
            return pt.log(self.cdf(x, *parameters))

        return {
            **{"dist": self.draw, "logp": self.logp, "logcdf": logcdf, "dtype": self.dtype},
            **{"support_point": support_point, "class_name": self.name},
        }

    def __call__(self, name: str, *parameters: Any, **options: Any) -> Any:
        if self.transform and "observed" not in options:
            options = {"default_transform": self.transform} | options
        return pm.CustomDist(name, *map(_float, parameters), **self._options(), **options)

    def dist(self, *parameters: Any, **options: Any) -> Any:
        return pm.CustomDist.dist(*map(_float, parameters), **self._options(), **options)


def _float(x: Any) -> Any:
    return pt.as_tensor(x + np.float64(0))


def _only(possible: Any, logp: Any, *positive: Any) -> Any:
    return check_parameters(pt.where(possible, logp, -np.inf), *(x > 0 for x in positive))


def _generalized_gamma(x: Any, r: Any, rate: Any, b: Any) -> Any:
    kernel = b * r * pt.log(rate * x) - (rate * x) ** b
    return _only(x > 0, kernel + pt.log(b / x) - pt.gammaln(r), r, rate, b)


def _f(x: Any, n: Any, m: Any, mu: Any, tau: Any) -> Any:
    z = (x - mu) * pt.sqrt(tau)
    kernel = n / 2 * pt.log(n * z / m) - (n + m) / 2 * pt.log1p(n * z / m)
    return _only(z > 0, kernel - pt.log(x - mu) - betaln(n / 2, m / 2), n, m, tau)


def _reduced(x: Any, mu: Any, sigma: Any, tail: Any) -> Any:
    """The scale on which an extreme value is Gumbel, and a generalised Pareto is exponential."""
    z, safe = (x - mu) / sigma, pt.where(pt.eq(tail, 0), 1, tail)
    return pt.where(pt.eq(tail, 0), z, pt.log(pt.maximum(1 + tail * z, 0)) / safe)


def _from_reduced(y: Any, mu: Any, sigma: Any, tail: Any) -> Any:
    return mu + sigma * pt.where(pt.eq(tail, 0), y, pt.expm1(tail * y) / tail)


def _extreme_value(x: Any, mu: Any, sigma: Any, tail: Any) -> Any:
    y = _reduced(x, mu, sigma, tail)
    return _only(abs(y) < np.inf, -(1 + tail) * y - pt.exp(-y) - pt.log(sigma), sigma)


def _generalized_pareto(x: Any, mu: Any, sigma: Any, tail: Any) -> Any:
    y = _reduced(x, mu, sigma, tail)
    return _only((y >= 0) & (y < np.inf), -(1 + tail) * y - pt.log(sigma), sigma)


def _hypergeometric(white: Any, black: Any, drawn: Any, odds: Any) -> tuple[Any, Any]:
    """Every number of white balls, along a last axis, and the log probability of each."""
    k = pt.arange(white.max() + 1)
    white, black, drawn, odds = (x[..., None] for x in (white, black, drawn, odds))
    possible = (k <= white) & (k <= drawn) & (drawn - k <= black)
    ways = pt.where(possible, binomln(white, k) + binomln(black, drawn - k), -np.inf)
    return k, pt.special.log_softmax(ways + k * pt.log(odds), axis=-1)


def _chance(test: Callable[..., Any], x: Any, *parameters: Any) -> Any:
    k, logp = _hypergeometric(*parameters)
    return pt.logsumexp(pt.where(test(k, x[..., None]), logp, -np.inf), axis=-1)


def _poisson_mixture(f: Callable[..., Any], x: Any, df: Any, delta: Any) -> Any:
    """log E exp f(chi-squared(df + 2 r), x), for r ~ Poisson(delta / 2)."""
    reach = pt.maximum(delta, pt.sqrt(delta * abs(x))).max() / 2
    r = pt.arange(pt.ceil(reach + 10 * pt.sqrt(reach) + 20))
    weights = pt.where(pt.eq(r, 0), 0, r * pt.log(delta[..., None] / 2)) - pt.gammaln(r + 1)
    terms = f(pm.ChiSquared.dist(df[..., None] + 2 * r), x[..., None], warn_rvs=False)
    return pt.logsumexp(weights + terms, axis=-1) - delta / 2


def _noncentral_t(x: Any, mu: Any, tau: Any, df: Any) -> Any:
    """x = U / s, where s * s ~ Gamma(df / 2, df / 2). Log s is integrated out about its mode."""
    a, b = df + tau * x**2, tau * x * mu
    mode = (b + pt.sqrt(b**2 + 4 * a * (df + 1))) / (2 * a)
    width, t = (a * mode**2 + df + 1) ** -0.5, np.linspace(-4.5, 3, 76)
    u = pt.log(mode)[..., None] + width[..., None] * np.sinh(t)
    a, b, power = a[..., None], b[..., None], df[..., None] + 1
    terms = power * u - a * pt.exp(2 * u) / 2 + b * pt.exp(u) + np.log(0.1 * np.cosh(t))
    constant = df / 2 * pt.log(df / 2) - pt.gammaln(df / 2) + pt.log(2 * tau / np.pi) / 2
    logp = pt.logsumexp(terms, axis=-1) + pt.log(width) + constant - tau * mu**2 / 2
    return check_parameters(logp, tau > 0, df > 0)


GeneralizedGamma = Family(
    "GeneralizedGamma",
    lambda r, rate, b, size: pm.Gamma.dist(r, 1, size=size) ** (1 / b) / rate,
    _generalized_gamma,
    lambda x, r, rate, b: pt.gammainc(r, (rate * pt.maximum(x, 0)) ** b),
    lambda r, rate, b: r ** (1 / b) / rate,
    log,
)
F = Family(
    "F",
    lambda n, m, mu, tau, size: (
        mu + pm.Gamma.dist(n / 2, n, size=size) / pm.Gamma.dist(m / 2, m, size=size) / pt.sqrt(tau)
    ),
    _f,
    lambda x, n, m, mu, tau: pt.betainc(
        n / 2, m / 2, 1 - m / (m + n * pt.maximum(x - mu, 0) * tau**0.5)
    ),
    lambda n, m, mu, tau: mu + tau**-0.5,
)
ExtremeValue = Family(
    "ExtremeValue",
    lambda mu, sigma, tail, size: _from_reduced(pm.Gumbel.dist(0, 1, size=size), mu, sigma, tail),
    _extreme_value,
    lambda x, *parameters: pt.exp(-pt.exp(-_reduced(x, *parameters))),
    lambda mu, sigma, tail: mu,
)
GeneralizedPareto = Family(
    "GeneralizedPareto",
    lambda mu, sigma, tail, size: _from_reduced(pm.Exponential.dist(1, size=size), mu, sigma, tail),
    _generalized_pareto,
    lambda x, *parameters: -pt.expm1(-pt.maximum(_reduced(x, *parameters), 0)),
    lambda *parameters: _from_reduced(1.0, *parameters),
)
Hypergeometric = Family(
    "Hypergeometric",
    lambda n1, n2, m, odds, size: pm.Categorical.dist(
        logit_p=_hypergeometric(n1, n2, m, odds)[1], size=size
    ),
    lambda x, *parameters: _chance(pt.eq, x, *parameters),
    lambda x, *parameters: pt.exp(_chance(pt.le, x, *parameters)),
    lambda white, black, drawn, odds: pt.round(drawn * white / (white + black)),
    dtype="int64",
)
NoncentralChiSquared = Family(
    "NoncentralChiSquared",
    lambda df, delta, size: pm.ChiSquared.dist(df + 2 * pm.Poisson.dist(delta / 2, size=size)),
    lambda x, df, delta: _poisson_mixture(pm.logp, x, df, delta),
    lambda x, df, delta: pt.exp(_poisson_mixture(pm.logcdf, x, df, delta)),
    lambda df, delta: df + delta,
    log,
)
NoncentralT = Family(
    "NoncentralT",
    lambda mu, tau, df, size: (
        pm.Normal.dist(mu, tau=tau, size=size) / pt.sqrt(pm.Gamma.dist(df / 2, df / 2, size=size))
    ),
    _noncentral_t,
    None,
    lambda mu, tau, df: mu,
)
