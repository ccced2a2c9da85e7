"""A variable with its prior and its children, which is all that its full conditional involves."""

from functools import cached_property

import pymc as pm
from pymc.distributions.transforms import _default_transform
from pytensor.graph.basic import Variable
from pytensor.tensor import TensorType

from cookbook.gibbs.conjugacy.factors import Factor, factors_of
from cookbook.gibbs.graphs.evaluation import same
from cookbook.gibbs.graphs.structure import bounded_by, children


class Blanket:
    """The Markov blanket of `var`.

    Attributes
    ----------
    obstacle
        The first reason found why `var` has no exact draw, or "" if none has been.
    """

    def __init__(self, model: pm.Model, var: Variable):
        self.model, self.var, self.obstacle = model, var, _restriction(model, var)

    @cached_property
    def children(self) -> list[Variable]:
        return children(self.model, self.var)

    @cached_property
    def own_factors(self) -> list[Factor]:
        return factors_of(self.model, self.var)

    @property
    def prior(self) -> Factor | None:
        """None if the prior has several factors, as a time series has, or covers data too."""
        imputed = self.var.owner in [child.owner for child in self.children]
        return None if imputed or len(self.own_factors) > 1 else self.own_factors[0]


def _restriction(model: pm.Model, var: Variable) -> str:
    """What, if anything, may keep `var` from the whole support of its distribution."""
    if not isinstance(var.type, TensorType):
        return "variables of pymc.dims are not analysed"
    if bounded := bounded_by(model, var):
        return f"it bounds {bounded[0].name}"
    given, default = model.rvs_to_transforms[var], _default_transform(var.owner.op, var)
    if given is None or given is default:
        return ""
    inputs = var.owner.inputs
    usual = default and same(given.forward(var, *inputs), default.forward(var, *inputs))
    return "" if usual else f"its {getattr(given, 'name', 'own')} transform may restrict it"
