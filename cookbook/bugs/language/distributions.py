"""The distributions, with BUGS's parameters, as PyMC's."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cookbook.bugs.language.code import (
    ANYTHING,
    Code,
    aligned,
    described,
    library,
    numeric,
    strong,
    whole,
    with_rank,
)
from cookbook.errors import InputError


@dataclass(frozen=True)
class Domain:
    """The values that a node or a parameter can have."""

    words: str
    between: tuple[float, float] = ANYTHING
    discrete: bool = False
    test: Callable[[np.ndarray], np.ndarray] = np.isfinite

    def holds(self, x: np.ndarray) -> np.ndarray:
        inside = (self.between[0] <= x) & (x <= self.between[1]) & self.test(x)
        return inside & (x == np.round(x)) if self.discrete else inside


REAL = Domain("a finite number")
POSITIVE = Domain("positive", (0, math.inf), test=lambda x: x > 0)
NOT_NEGATIVE = Domain("zero or more", (0, math.inf))
UNIT = Domain("between 0 and 1", (0, 1))
BINARY = Domain("0 or 1", (0, 1), True)
COUNT = Domain("a whole number, 0 or more", (0, math.inf), True)
CLASS = Domain("a whole number, 1 or more", (1, math.inf), True)

# A parameter's name says what it may be. The rest may be any number.
PARAMETERS = {
    **dict.fromkeys(["precision", "shape", "rate", "scale", "df", "power", "odds"], POSITIVE),
    **dict.fromkeys(["mean count", "size", "weights", "noncentrality"], NOT_NEGATIVE),
    **{"probability": UNIT, "total": COUNT, "counts": NOT_NEGATIVE},
}


@dataclass(frozen=True)
class Distribution:
    """`arguments` is the call of `head`, with a BUGS argument for each number in braces.

    In `parameters`, ``[]`` marks a vector and ``[,]`` a matrix. A node has the shape of the first
    parameter if the distribution is `multivariate`.
    """

    head: str
    parameters: str
    arguments: str
    support: Domain = REAL
    multivariate: bool = False

    @property
    def names(self) -> list[str]:
        return [name.partition("[")[0] for name in self.parameters.split(", ") if name]

    @property
    def ranks(self) -> list[int]:
        return [x.count("[") + x.count(",") for x in self.parameters.split(", ") if x]

    def written(self, given: Sequence[Code]) -> str:
        if self.head == "pm.MvNormal" and given[1].axes:
            # PyMC's density is wrong for a stack of inverses. This hides what they are.
            inverse = f"{library(given[1])}.linalg.inv({given[1]})"
            covariance = inverse if "tau" in self.arguments else given[1]
            return f"{given[0]}, cov=bugs.symmetric({covariance})"
        return self.arguments.format(*given, m=library(*given[:1]))

    @property
    def offset(self) -> int:
        """What to add to PyMC's value, whose classes count from 0."""
        return int(self.head == "pm.Categorical")


D, SCALED = Distribution, "mean, precision"
DISTRIBUTIONS = {
    "dbern": D("pm.Bernoulli", "probability", "{0}", BINARY),
    "dbeta": D("pm.Beta", "shape, shape", "{0}, {1}", UNIT),
    "dbetabin": D("pm.BetaBinomial", "shape, shape, total", "alpha={0}, beta={1}, n={2}", COUNT),
    "dbin": D("pm.Binomial", "probability, total", "n={1}, p={0}", COUNT),
    "dcat": D("pm.Categorical", "weights[]", "{0}", CLASS),
    "dchisqr": D("pm.ChiSquared", "df", "{0}", NOT_NEGATIVE),
    "ddexp": D("pm.Laplace", "mean, rate", "{0}, b=1 / {1:a}"),
    "dexp": D("pm.Exponential", "rate", "{0}", NOT_NEGATIVE),
    "df": D("bugs.F", "df, df, location, precision", "{0}, {1}, {2}, {3}"),
    "dflat": D("pm.Flat", "", ""),
    "dgamma": D("pm.Gamma", "shape, rate", "{0}, {1}", NOT_NEGATIVE),
    "dgen.gamma": D("bugs.GeneralizedGamma", "shape, rate, power", "{0}, {1}, {2}", NOT_NEGATIVE),
    "dgev": D("bugs.ExtremeValue", "location, scale, tail", "{0}, {1}, {2}"),
    "dgpar": D("bugs.GeneralizedPareto", "location, scale, tail", "{0}, {1}, {2}"),
    "dhyper": D("bugs.Hypergeometric", "total, total, total, odds", "{0}, {1}, {2}, {3}", COUNT),
    "dlnorm": D("pm.LogNormal", SCALED, "{0}, tau={1}", POSITIVE),
    "dlogis": D("pm.Logistic", "mean, rate", "{0}, s=1 / {1:a}"),
    "dnchisqr": D("bugs.NoncentralChiSquared", "df, noncentrality", "{0}, {1}", NOT_NEGATIVE),
    "dnegbin": D("pm.NegativeBinomial", "probability, size", "p={0}, n={1}", COUNT),
    "dnorm": D("pm.Normal", SCALED, "{0}, tau={1}"),
    "dnormmix": D("pm.NormalMixture", "mean[], precision[], weights[]", "{2}, {0}, tau={1}"),
    "dnt": D("bugs.NoncentralT", f"{SCALED}, df", "{0}, {1}, {2}"),
    "dpar": D("pm.Pareto", "shape, scale", "{0}, {1}", POSITIVE),
    "dpois": D("pm.Poisson", "mean count", "{0}", COUNT),
    "dt": D("pm.StudentT", f"{SCALED}, df", "nu={2}, mu={0}, lam={1}"),
    "dunif": D("pm.Uniform", "lower limit, upper limit", "{0}, {1}"),
    "dweib": D("pm.Weibull", "shape, rate", "{0}, {1:a} ** (-1 / {0:a})", NOT_NEGATIVE),
    "ddirch": D("pm.Dirichlet", "counts[]", "{0}", UNIT, True),
    "dmnorm": D("pm.MvNormal", "mean[], precision matrix[,]", "{0}, tau={1}", REAL, True),
    "dmnorm.vcov": D("pm.MvNormal", "mean[], covariance matrix[,]", "{0}, cov={1}", REAL, True),
    "dmt": D(
        "pm.MvStudentT", "mean[], precision matrix[,], df", "{2}, mu={0}, tau={1}", REAL, True
    ),
    "dmulti": D("pm.Multinomial", "weights[], total", "n={1}, p={0}", COUNT, True),
    "dwish": D("pm.Wishart", "matrix[,], df", "{1}, V={m}.linalg.inv({0})", REAL, True),
    "car.normal": D(
        "bugs.IntrinsicCAR",
        "neighbour counts[], neighbours[], neighbour weights[], precision",
        "adj={1}, weights={2}, num={0}, tau={3}",
        multivariate=True,
    ),
    "dloglik": D("pm.Potential", "log likelihood", "{0}"),
}  # fmt: skip
ALIASES = {
    **{"dbinom": "dbin", "dchisq": "dchisqr", "ddirich": "ddirch", "dggamma": "dgen.gamma"},
    **{"dnbinom": "dnegbin", "dweibull": "dweib", "dnchisq": "dnchisqr", "sum": "dsum"},
}
# Data can be given for these functions, and then restrict their arguments.
OBSERVABLE = ("dinterval", "dround", "dsum")


def parameters(
    name: str, args: Sequence[Code], axes: Sequence[int], sum_to_one: bool = False
) -> list[Code]:
    """The arguments as PyMC takes them, each ready to broadcast along these axes."""
    family, found = DISTRIBUTIONS[name], []
    for x, what, rank in zip(args, family.names, family.ranks, strict=True):
        x = with_rank(whole(x) if what == "total" else numeric(x), rank, f"the {what} of {name}")
        if name == "dwish" and what == "df" and x.kind is float and not x.random:
            x = x.like(f"pt.as_tensor({strong(x)})")  # PyMC would round a plain number down.
        if x.mask:  # Classes past the end of a short vector are impossible.
            x = x.like(f"{library(x)}.where({aligned(x.mask, x.axes)}, {x}, 0)", mask=None)
        if what == "weights" and not sum_to_one:
            x = x.like(f"bugs.normalized({x})", kind=float)
        found.append(x)
    if name != "car.normal" and len({n for x in found for n in x.core}) > 1:
        shapes = " and ".join(described(x.core) for x in found if x.core)
        raise InputError(f"the sizes of the arguments of {name} do not fit: {shapes}")
    return [aligned(x, axes) for x in found]
