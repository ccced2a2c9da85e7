"""A model's variables as factors of its joint density, in a textbook's terms."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from inspect import signature
from typing import Any

import pymc as pm
import pytensor.tensor as pt
from pymc.distributions import timeseries
from pymc.distributions.distribution import PartialObservedRV
from pytensor import scalar as ps
from pytensor.compile.ops import ViewOp
from pytensor.graph.basic import Variable
from pytensor.tensor.linalg import Cholesky, MatrixInverse

from cookbook.gibbs.conjugacy.terms import Term, term
from cookbook.gibbs.graphs.algebra import bare, number, power
from cookbook.gibbs.graphs.dependence import involves
from cookbook.gibbs.graphs.evaluation import parents
from cookbook.gibbs.graphs.families import NAMES, family, stored_parameters
from cookbook.gibbs.graphs.operations import is_a, is_blockwise
from cookbook.gibbs.graphs.rebuilding import substituted
from cookbook.gibbs.graphs.shapes import spread


class Declined(Exception):
    """Why a variable has no conditional that can be proved."""


def inverse(matrix: Variable) -> Variable:
    """The inverse, undoing one that `matrix` already is."""
    inner = matrix
    while is_a(inner, ViewOp):
        inner = inner.owner.inputs[0]
    inner = pt.atleast_2d(bare(inner))
    if is_blockwise(inner, MatrixInverse):
        return inner.owner.inputs[0]
    return pt.linalg.inv(inner)


def _inverse_scale(root: Variable) -> Variable:
    root = pt.atleast_2d(bare(root))
    return inverse(root.owner.inputs[0] if is_blockwise(root, Cholesky) else root @ root.mT)


# Other ways to state a stored parameter.
RESTATED: dict[str, dict[str, Callable[[Variable], Variable]]] = {
    "sd": {"precision": lambda sd: power(sd, -2), "variance": lambda sd: power(sd, 2)},
    "scale": {"rate": lambda scale: power(scale, -1)},
    "root of the scale": {"inverse_scale": _inverse_scale},
    "covariance": {"precision": inverse},
}


@dataclass(frozen=True)
class Factor:
    """`y ~ family(**stored)`, part or all of the density of the variable called `name`."""

    name: str
    family: str
    y: Variable
    core: int = 0  # the dimensions of one value
    stored: dict[str, Variable] = field(default_factory=dict)
    cores: dict[str, int] = field(default_factory=dict)
    opaque: bool = False  # a family whose parameters are not looked into

    def source(self, parameter: str) -> str | None:
        """The stored parameter that `parameter` is or restates, as a precision restates an sd."""
        names = [k for k in self.stored if parameter == k or parameter in RESTATED.get(k, {})]
        return names[0] if names else None

    def __getitem__(self, parameter: str) -> Variable:
        source = str(self.source(parameter))
        value = self.stored[source]
        return value if source == parameter else RESTATED[source][parameter](value)

    def with_values(self, values: dict[Variable, Variable]) -> "Factor":
        parts = [self.y, *self.stored.values()]
        y, *stored = substituted(parts, values, leaves=parents(parts))
        return replace(self, y=y, stored=dict(zip(self.stored, stored, strict=True)))

    def holding(self, var: Variable) -> list[str]:
        """The names of the stored parameters that involve `var`."""
        return [name for name, x in self.stored.items() if involves(x, var)]

    @property
    def entries(self) -> Variable:
        """A tensor with an entry for each independent value."""
        return self.y[(..., *[0] * self.core)] if self.core else self.y

    def fill(self, formula: Callable[..., tuple[Any, ...]], **given: Term) -> list[Term]:
        """Work out a formula whose arguments are `y`, parameters of this factor or `given`."""
        given = {"y": term(self.y, self.core)} | given
        for name in signature(formula).parameters.keys() - given.keys():
            given[name] = term(self[name], self.cores[str(self.source(name))])
        return [term(x) for x in formula(*(given[k] for k in signature(formula).parameters))]


def factors_of(model: pm.Model, rv: Variable) -> list[Factor]:
    """The factors of a variable's density, with data in the place of observed variables."""
    data = {observed: model.rvs_to_values[observed] for observed in model.observed_RVs}
    dist, y = stated_density(rv) or (rv, rv)
    return [factor.with_values(data) for factor in _factors(rv.name, dist, y)]


def stated_density(potential: Variable) -> tuple[Variable, Variable] | None:
    """The distribution and the value of a Potential whose `tag.density` says that it is their logp.

    That is how a BUGS recurrence is written, since a PyMC variable cannot be its own parent.
    """
    if not hasattr(potential.tag, "density"):
        return None
    dist, y = potential.tag.density
    entries = y.broadcastable[: y.ndim - dist.owner.op.ndim_supp]
    return (dist, y) if entries == potential.broadcastable else None


def _factors(name: str, dist: Variable, y: Variable) -> list[Factor]:
    node, op = dist.owner, dist.owner.op
    if isinstance(op, PartialObservedRV):
        (whole, missing), (observed, unobserved) = node.inputs, node.outputs
        filled = spread(pt.zeros((), whole.dtype), whole)[missing].set(unobserved)
        return _factors(name, whole, filled[~missing].set(observed))
    if isinstance(op, timeseries.RandomWalkRV):
        path = pt.moveaxis(y, -op.ndim_supp, 0)
        start, step = node.inputs[:2]
        return _factors(name, start, path[:1]) + _factors(name, step, path[1:] - path[:-1])
    if isinstance(op, timeseries.AutoRegressiveRV):
        return _autoregression(name, dist, y)
    kind = family(dist)
    if kind not in NAMES:
        return [Factor(name, kind, y, opaque=True)]
    names = NAMES[kind]
    if kind == "LogNormal":  # its logarithm is Normal
        y, names = pt.log(y), NAMES["Normal"]
    stored = dict(zip(names, stored_parameters(dist), strict=True))
    cores = dict(zip(names, op.ndims_params, strict=True))
    if kind == "Uniform" and [number(x) for x in stored.values()] == [0, 1]:
        kind = "Uniform(0, 1)"
    if kind == "MvNormal":
        stored["mean"] = _mean_alone(stored["mean"])
    return [Factor(name, kind, y, op.ndim_supp, stored, cores)]


def _mean_alone(mean: Variable) -> Variable:
    """PyMC broadcasts an MvNormal's mean against its covariance, which hides that it is simple."""
    if not is_a(mean, ps.Second):
        return mean
    inner = mean.owner.inputs[1]
    return spread(inner, mean) if inner.broadcastable[-1] else inner


def _autoregression(name: str, dist: Variable, y: Variable) -> list[Factor]:
    rho, sd, start, *_ = dist.owner.inputs
    order, constant = dist.owner.op.ar_order, int(dist.owner.op.constant_term)
    lags = [y[..., order - lag : -lag] for lag in range(1, order + 1)]
    terms = [rho[..., constant + i, None] * x for i, x in enumerate(lags)]
    mean = pt.add(*terms, rho[..., :1] if constant else 0)
    stored = {"mean": mean, "sd": sd[..., None]}
    steps = Factor(name, "Normal", y[..., order:], 0, stored, dict.fromkeys(stored, 0))
    return [*_factors(name, start, y[..., :order]), steps]
