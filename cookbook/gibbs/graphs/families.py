"""The distributions that are known by name, and their parameters."""

from collections.abc import Callable
from typing import Any

import pytensor.tensor as pt
from pymc.distributions import continuous, discrete, multivariate
from pymc.distributions.custom import CustomDistRV, CustomSymbolicDistRV
from pymc.distributions.simulator import SimulatorRV
from pymc.distributions.timeseries import EulerMaruyamaRV
from pytensor import scalar as ps
from pytensor.graph.basic import Variable
from pytensor.tensor.linalg import Cholesky, MatrixInverse
from pytensor.tensor.random import basic as random

from cookbook.gibbs.graphs.algebra import as_power, bare
from cookbook.gibbs.graphs.inverse_wishart import InverseWishart, InverseWishartRV
from cookbook.gibbs.graphs.operations import is_a, is_blockwise

# The name of each family, and of its parameters as PyMC stores them: scales, never rates.
FAMILIES = {
    random.BernoulliRV: ("Bernoulli", "p"),
    random.BinomialRV: ("Binomial", "n", "p"),
    random.NegBinomialRV: ("NegativeBinomial", "n", "p"),
    random.GeometricRV: ("Geometric", "p"),
    random.PoissonRV: ("Poisson", "rate"),
    random.CategoricalRV: ("Categorical", "p"),
    random.MultinomialRV: ("Multinomial", "n", "p"),
    discrete.DiscreteUniformRV: ("DiscreteUniform", "lower", "upper"),
    random.BetaRV: ("Beta", "a", "b"),
    random.UniformRV: ("Uniform", "lower", "upper"),
    random.DirichletRV: ("Dirichlet", "a"),
    random.GammaRV: ("Gamma", "shape", "scale"),
    random.ExponentialRV: ("Exponential", "scale"),
    random.InvGammaRV: ("InverseGamma", "shape", "scale"),
    random.NormalRV: ("Normal", "mean", "sd"),
    random.LogNormalRV: ("LogNormal", "log mean", "log sd"),
    random.HalfNormalRV: ("HalfNormal", "mean", "sd"),
    continuous.TruncatedNormalRV: ("TruncatedNormal", "mean", "sd", "lower", "upper"),
    continuous.HalfStudentTRV: ("HalfStudentT", "df", "scale"),
    random.MvNormalRV: ("MvNormal", "mean", "covariance"),
    multivariate.WishartRV: ("Wishart", "df", "root of the scale"),
    InverseWishartRV: ("InverseWishart", "df", "scale"),
    continuous.WaldRV: ("Wald", "mean", "shape", "shift"),
    continuous.FlatRV: ("Flat",),
    continuous.HalfFlatRV: ("HalfFlat",),
}
NAMES = {name: parameters for name, *parameters in FAMILIES.values()}


def family(distribution: Variable) -> str:
    """The distribution's name. It is in `NAMES` only if it is known to be of that family."""
    kind = type(distribution.owner.op)
    if kind in FAMILIES:
        return FAMILIES[kind][0]
    name = kind.__name__.removesuffix("RV").removesuffix("RandomVariable")
    return f"Custom{name}" if name in NAMES else name


def runs_users_code(op: object) -> bool:
    built_in = type(op).__module__.startswith(("pymc.", "pytensor.", "cookbook."))
    wrappers = (CustomDistRV, CustomSymbolicDistRV, EulerMaruyamaRV, SimulatorRV)
    return not built_in or isinstance(op, wrappers)


def stored_parameters(distribution: Variable) -> list[Variable]:
    return list(distribution.owner.op.dist_params(distribution.owner))


def parameters(distribution: Variable) -> dict[str, Variable]:
    """The parameters of a family in `NAMES` as they were written, such as a rate for a scale."""
    name = family(distribution)
    found = {}
    for key, stored in zip(NAMES[name], stored_parameters(distribution), strict=True):
        x = bare(stored)
        if key == "scale" and name in ("Gamma", "Exponential") and is_a(x, ps.Reciprocal):
            key, x = "rate", x.owner.inputs[0]
        elif key == "sd" and (precision := _precision(x)) is not None:
            key, x = "precision", precision
        elif key == "covariance" and is_blockwise(x, MatrixInverse):
            key, x = "precision", x.owner.inputs[0]
        elif key == "root of the scale" and is_blockwise(x, Cholesky):
            key, x = "scale", x.owner.inputs[0]
        found[key] = x
    return found


def recognised(distribution: Variable) -> Variable:
    """The inverse of a Wishart draw as an InverseWishart, which has a density. Others stay."""
    inner = distribution.owner.inputs[0] if is_blockwise(distribution, MatrixInverse) else None
    if inner is None or not is_a(inner, multivariate.WishartRV):
        return distribution
    (_, df), (key, scale) = parameters(inner).items()
    scale = scale if key == "scale" else scale @ scale.mT
    undone = is_blockwise(scale, MatrixInverse)
    return InverseWishart.dist(df, scale.owner.inputs[0] if undone else pt.linalg.inv(scale))


def _precision(sd: Variable) -> Variable | None:
    """What the sd is the inverse root of, if it is written as one."""
    base, exponent = as_power(sd) or (sd, 1)
    if exponent == -1 and (root := as_power(base)):
        base, exponent = root[0], -root[1]
    return base if exponent == -0.5 else None


def noise(distribution: Callable[..., Any], *parameters: Any, size: Any = None) -> Variable:
    """A draw from one of `pt.random`'s distributions, independent of every other draw."""
    rng = pt.random.shared_rng(seed=0)
    return distribution(*parameters, size=size, rng=rng, return_next_rng=True)[1]
