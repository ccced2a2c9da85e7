"""The conjugate pairs.

Each parameter of a full conditional is a term from the prior plus a term from each entry of each
child. In a child's terms, `y` is its value and the variable x enters its parameter as `c * x`, or
as `a + c * x` in a mean. Any other name is another of its parameters.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from cookbook.gibbs.conjugacy.marginals import beta_binomial, gamma_poisson, normal_normal
from cookbook.gibbs.conjugacy.terms import outer, quadratic


class ConjugatePrior(NamedTuple):
    """With the prior called `name`, a conditional of this `family` `starts` from these terms."""

    family: str
    name: str
    starts: Callable[..., tuple[Any, ...]]


class Pair(NamedTuple):
    """Where the variable is this `parameter` of one of these `children`, each entry `adds` terms.

    `marginal` is the children's likelihood with the variable integrated out, for `Collapsed`.
    """

    family: str
    children: str
    parameter: str
    adds: Callable[..., tuple[Any, ...]]
    marginal: Callable[..., Any] | None = None


# What the terms add up to.
PARAMETERS = {
    "Beta": "a, b",
    "Dirichlet": "a",
    "Gamma": "shape, rate",
    "InverseGamma": "shape, scale",
    "Normal": "precision, precision * mean",
    "MvNormal": "precision, precision @ mean",
    "Wishart": "df, inverse scale",
    "InverseWishart": "df, scale",
}

PRIORS = [
    ConjugatePrior("Beta", "Beta", lambda a, b: (a, b)),
    ConjugatePrior("Beta", "Uniform(0, 1)", lambda: (1, 1)),
    ConjugatePrior("Dirichlet", "Dirichlet", lambda a: (a,)),
    ConjugatePrior("Gamma", "Gamma", lambda shape, rate: (shape, rate)),  # ChiSquared too
    ConjugatePrior("Gamma", "Exponential", lambda rate: (1, rate)),
    ConjugatePrior("Gamma", "HalfFlat", lambda: (1, 0)),
    ConjugatePrior("InverseGamma", "InverseGamma", lambda shape, scale: (shape, scale)),
    ConjugatePrior("Normal", "Normal", lambda mean, precision: (precision, precision * mean)),
    ConjugatePrior("Normal", "Flat", lambda: (0, 0)),
    ConjugatePrior("MvNormal", "MvNormal", lambda mean, precision: (precision, precision @ mean)),
    ConjugatePrior("Wishart", "Wishart", lambda df, inverse_scale: (df, inverse_scale)),
    ConjugatePrior("InverseWishart", "InverseWishart", lambda df, scale: (df, scale)),
]

# A LogNormal's y is the log of its value, and a Categorical's counts one for its category.
PAIRS = [
    Pair("Beta", "Bernoulli", "p", lambda y: (y, 1 - y), beta_binomial),
    Pair("Beta", "Binomial", "p", lambda y, n: (y, n - y), beta_binomial),
    Pair("Beta", "NegativeBinomial", "p", lambda y, n: (n, y)),
    Pair("Beta", "Geometric", "p", lambda y: (1, y - 1)),

    Pair("Dirichlet", "Categorical Multinomial", "p", lambda y: (y,)),

    Pair("Gamma", "Poisson", "rate", lambda y, c: (y, c), gamma_poisson),
    Pair("Gamma", "Normal LogNormal HalfNormal", "precision",
         lambda y, mean, c: (1 / 2, c * (y - mean) ** 2 / 2)),
    Pair("Gamma", "Gamma", "rate", lambda y, shape, c: (shape, c * y)),
    Pair("Gamma", "Exponential", "rate", lambda y, c: (1, c * y)),
    Pair("Gamma", "InverseGamma", "scale", lambda y, shape, c: (shape, c / y)),
    # An MvNormal has d dimensions, and c is the matrix that makes its precision c * x, or c / x.
    Pair("Gamma", "MvNormal", "precision",
         lambda y, mean, d, c: (d / 2, quadratic(y - mean, c) / 2)),

    Pair("InverseGamma", "Normal LogNormal HalfNormal", "variance",
         lambda y, mean, c: (1 / 2, (y - mean) ** 2 / c / 2)),
    Pair("InverseGamma", "Gamma", "scale", lambda y, shape, c: (shape, y / c)),
    Pair("InverseGamma", "Exponential", "scale", lambda y, c: (1, y / c)),
    Pair("InverseGamma", "MvNormal", "covariance",
         lambda y, mean, d, c: (d / 2, quadratic(y - mean, c) / 2)),

    Pair("Normal", "Normal LogNormal", "mean",
         lambda y, precision, a, c: (precision * c**2, precision * c * (y - a)), normal_normal),

    # Here c is a row of the design, or a matrix of such rows.
    Pair("MvNormal", "Normal LogNormal", "mean",
         lambda y, precision, a, c: (precision * outer(c), precision * c * (y - a))),
    Pair("MvNormal", "MvNormal", "mean",
         lambda y, precision, a, c: (c.T @ precision @ c, c.T @ precision @ (y - a))),

    Pair("Wishart", "MvNormal", "precision", lambda y, mean, c: (1, c * outer(y - mean))),
    Pair("InverseWishart", "MvNormal", "covariance", lambda y, mean, c: (1, outer(y - mean) / c)),
]  # fmt: skip
