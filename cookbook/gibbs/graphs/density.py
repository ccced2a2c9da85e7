"""A model's joint density, term by term, as a function of its unconstrained values."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pymc as pm
from pymc.distributions.shape_utils import change_dist_size
from pytensor.graph.basic import Variable
from pytensor.graph.traversal import graph_inputs
from pytensor.tensor.random import shared_rng
from pytensor.tensor.random.type import RandomType

from cookbook.gibbs.graphs.entries import by_entry
from cookbook.gibbs.graphs.evaluation import substituted
from cookbook.gibbs.graphs.stability import stabilised

Terms = dict[Variable, Variable]
Point = dict[Variable, np.ndarray]


class Density:
    """The model as it stands, data included. Build another when either changes."""

    def __init__(self, model: pm.Model):
        self.model = model
        self.values = [model.rvs_to_values[rv] for rv in model.free_RVs]
        self._owners = model.basic_RVs + model.potentials
        self._observed = {model.rvs_to_values[rv] for rv in model.observed_RVs}
        natural = model.replace_rvs_by_values(model.basic_RVs)
        self._natural = dict(zip(model.basic_RVs, natural, strict=True))

        written = model.logp(self._owners, sum=False)
        self._readers: dict[Variable, list[int]] = defaultdict(list)
        for k, term in enumerate(written):
            for x in graph_inputs([term]):
                self._readers[x].append(k)
        # Each variable's and Potential's log density, by entry, on the unconstrained scale.
        self.terms = self._as_compiled(written)

    @cached_property
    def natural_terms(self) -> Terms:
        """The same as `terms`, as densities of the variables themselves."""
        return self._as_compiled(self.model.logp(self._owners, jacobian=False, sum=False))

    def _as_compiled(self, written: list[Variable]) -> Terms:
        terms = {}
        for owner, term in zip(self._owners, written, strict=True):
            terms[owner] = stabilised(by_entry(owner, term), self._observed)
            if any(isinstance(x.type, RandomType) for x in graph_inputs([terms[owner]])):
                raise ValueError(
                    f"The density of {owner.name} is itself random, as with a Minibatch or a "
                    "Simulator, so no Gibbs or Metropolis step is valid for it. Give the model all "
                    "the data, or use pm.fit or pm.sample_smc."
                )
        return terms

    def involving(self, rvs: Iterable[Variable], terms: Terms) -> Terms:
        """Those of `terms` in which any of `rvs` appears, if only for its shape."""
        found = {k for rv in rvs for k in self._readers[self.model.rvs_to_values[rv]]}
        return {self._owners[k]: terms[self._owners[k]] for k in sorted(found)}

    def of_values(self, expression: Variable) -> Variable:
        """An expression in the model's variables, as one in their unconstrained values."""
        return substituted([expression], self._natural)[0]

    def forward(self, rv: Variable, x: Variable) -> Variable:
        """The unconstrained value at which `rv` equals `x`."""
        transform = self.model.rvs_to_transforms[rv]
        if transform is None:
            return x
        stand_in = x.type()
        value = self.of_values(transform.forward(stand_in, *rv.owner.inputs))
        return substituted([value], {stand_in: x})[0]

    def conditional(self, rv: Variable, distribution: Variable) -> Variable:
        """`distribution` in unconstrained values, with an independent draw for each element."""
        distribution = self.of_values(distribution)
        # Streams of its own, or two steps that share a `.dist()` would share their draws.
        streams = [x for x in graph_inputs([distribution]) if isinstance(x.type, RandomType)]
        (distribution,) = substituted([distribution], {x: shared_rng(seed=0) for x in streams})
        core = getattr(distribution.owner.op, "ndim_supp", rv.ndim)
        if rv.ndim == core:
            return distribution
        size = self.shape_of(rv)[: rv.ndim - core]
        return change_dist_size(distribution, [*size])

    def shape_of(self, rv: Variable) -> list[Variable]:
        shape = self.of_values(rv).shape
        return [1 if flat else shape[k] for k, flat in enumerate(rv.broadcastable)]
