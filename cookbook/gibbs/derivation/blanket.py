"""A variable with its prior and its children, which is all that its full conditional involves."""

from collections.abc import Collection
from functools import cached_property

import pymc as pm
from pytensor.graph.basic import Variable

from cookbook.gibbs.conjugacy.factors import Declined, Factor, factors_of, stated_density
from cookbook.gibbs.graphs.dependence import involves
from cookbook.gibbs.graphs.structure import children


class Blanket:
    """The Markov blanket of `var`, without the children that are `ignored`."""

    def __init__(self, model: pm.Model, var: Variable, ignored: Collection[Variable] = ()):
        self.model, self.var, self.ignored = model, var, ignored
        self.children = [child for child in children(model, var) if child not in ignored]

    @cached_property
    def own_factors(self) -> list[Factor]:
        return factors_of(self.model, self.var)

    @property
    def prior(self) -> Factor | None:
        """None if the prior has several factors, as a time series has, or covers data too."""
        imputed = self.var.owner in [child.owner for child in self.children]
        return None if imputed or len(self.own_factors) > 1 else self.own_factors[0]

    def evidence(self) -> list[Factor]:
        """The factors of the children that involve the variable. Raises `Declined`."""
        for child in self.children:
            if child in self.model.potentials:
                stated = stated_density(child)
                if stated is None or involves(stated[1], self.var):
                    raise Declined(f"it is in the Potential {child.name}")
        found = []
        # The two parts of an imputed vector share one set of factors.
        for child in {x.owner: x for x in self.children if x.owner is not self.var.owner}.values():
            factors = [f for f in factors_of(self.model, child) if f.opaque or f.holding(self.var)]
            if not factors:
                raise Declined(f"{child.name} involves it other than through a parameter")
            found += factors
        return found
