"""A model's joint density, term by term, as a function of its unconstrained values."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.shape_utils import change_dist_size
from pymc.logprob.basic import transformed_conditional_logp
from pymc.logprob.rewriting import logprob_rewrites_basic_query, logprob_rewrites_db
from pytensor import config
from pytensor.graph.basic import Variable
from pytensor.graph.rewriting.basic import GraphRewriter
from pytensor.graph.traversal import graph_inputs
from pytensor.tensor.random import shared_rng
from pytensor.tensor.random.type import RandomType

from cookbook.gibbs.graphs.entries import by_entry
from cookbook.gibbs.graphs.evaluation import parents
from cookbook.gibbs.graphs.rebuilding import retyped, substituted
from cookbook.gibbs.graphs.shapes import split_like
from cookbook.gibbs.graphs.stability import stabilised

Terms = dict[Variable, Variable]
Point = dict[Variable, np.ndarray]


@cache
def _for_stacks() -> GraphRewriter:
    """PyMC's rewrites, less a short cut that is wrong for a stack of precision matrices."""
    query = logprob_rewrites_basic_query.excluding("mv_normal_to_precision_mv_normal")
    return logprob_rewrites_db.query(query)


class Density:
    """The model as it stands, data included. Build another when either changes."""

    def __init__(self, model: pm.Model):
        self.model = model
        self.ignored: Collection[Variable] = ()  # variables whose terms `involving` leaves out
        self.values = [model.rvs_to_values[rv] for rv in model.free_RVs]
        self.float_type = min([x.dtype for x in self.values if "float" in x.dtype] or ["float64"])
        with config.change_flags(floatX=self.float_type):
            natural = model.replace_rvs_by_values(model.basic_RVs)
        self._natural = dict(zip(model.basic_RVs, natural, strict=True))
        self._observed = {model.rvs_to_values[rv] for rv in model.observed_RVs}

        written = {rv: self._written(rv, jacobian=True) for rv in model.basic_RVs}
        written |= {potential: self.of_values(potential) for potential in model.potentials}
        self._readers: dict[Variable, list[tuple[int, Variable]]] = defaultdict(list)
        for k, (owner, term) in enumerate(written.items()):
            for x in graph_inputs([term]):
                self._readers[x].append((k, owner))
        # Each variable's and Potential's log density, by entry, on the unconstrained scale.
        self.terms = {owner: self._as_compiled(owner, term) for owner, term in written.items()}

    @cached_property
    def natural_terms(self) -> Terms:
        """The same as `terms`, as densities of the variables themselves."""
        transformed = [rv for rv in self.model.free_RVs if self.model.rvs_to_transforms[rv]]
        return self.terms | {
            rv: self._as_compiled(rv, self._written(rv, jacobian=False)) for rv in transformed
        }

    def _written(self, rv: Variable, jacobian: bool) -> Variable:
        """The term of `model.logp()` for one variable.

        Its parents are replaced by their values first. Otherwise PyMC copies all its ancestors,
        and a long chain of variables costs the square of its length.
        """
        model, node = self.model, rv.owner
        alone = node.clone_with_new_inputs(substituted(node.inputs, self._natural)).outputs
        transform = model.rvs_to_transforms[rv]
        if transform and parents(
            [transform.backward(model.rvs_to_values[rv], *alone[0].owner.inputs)]
        ):
            return model.logp(rv, jacobian=jacobian, sum=False)[0]  # it has parents of its own
        # The observed and missing parts of a vector share one node.
        parts = {
            new: old for new, old in zip(alone, node.outputs, strict=True) if old in self._natural
        }
        with config.change_flags(floatX=self.float_type):
            (term,) = transformed_conditional_logp(
                [alone[rv.index]],
                rvs_to_values={new: model.rvs_to_values[old] for new, old in parts.items()},
                rvs_to_transforms={new: model.rvs_to_transforms[old] for new, old in parts.items()},
                jacobian=jacobian,
                ir_rewriter=_for_stacks() if rv.ndim > 1 else None,
            )
        return term

    def _as_compiled(self, owner: Variable, term: Variable) -> Variable:
        term = stabilised(by_entry(owner, term), self._observed)
        if any(isinstance(x.type, RandomType) for x in graph_inputs([term])):
            raise ValueError(
                f"The density of {owner.name} is itself random, as with a Minibatch or a "
                "Simulator, so no Gibbs or Metropolis step is valid for it. Give the model all "
                "the data, or use pm.fit or pm.sample_smc."
            )
        return term

    def involving(self, rvs: Iterable[Variable], terms: Terms) -> Terms:
        """Those of `terms` in which any of `rvs` appears, if only for its shape."""
        found = dict(pair for rv in rvs for pair in self._readers[self.model.rvs_to_values[rv]])
        return {found[k]: terms[found[k]] for k in sorted(found) if found[k] not in self.ignored}

    def log_density_of(self, rvs: Iterable[Variable]) -> Variable:
        """The sum of the terms that involve `rvs`: their conditional, up to a constant."""
        return pt.add(0.0, *(term.sum() for term in self.involving(rvs, self.terms).values()))

    def of_values(self, expression: Any) -> Any:
        """An expression in the model's variables, or a list, in their unconstrained values."""
        return substituted(expression, self._natural)

    def forward(self, rv: Variable, x: Variable) -> Variable:
        """The unconstrained value at which `rv` equals `x`."""
        transform = self.model.rvs_to_transforms.get(rv)
        if transform is None:
            return x
        stand_in = x.type()
        value = self.of_values(transform.forward(stand_in, *rv.owner.inputs))
        return substituted(value, {stand_in: x})

    def placed(self, rvs: Sequence[Variable], x: Variable) -> dict[Variable, Variable]:
        """The unconstrained values at which `as_one(rvs)` equals `x`."""
        stand_in = x.type()
        parts = (
            [stand_in] if len(rvs) == 1 else [self.of_values(y) for y in split_like(stand_in, rvs)]
        )
        values = [pt.as_tensor(self.forward(rv, part)) for rv, part in zip(rvs, parts, strict=True)]
        keys = [self.model.rvs_to_values[rv] for rv in rvs]
        return dict(zip(keys, substituted(values, {stand_in: x}), strict=True))

    def conditional(self, rv: Variable, distribution: Variable) -> Variable:
        """`distribution` in unconstrained values, with an independent draw for each element."""
        distribution = self.of_values(distribution)
        # Streams of its own, or two steps that share a `.dist()` would share their draws.
        streams = [x for x in graph_inputs([distribution]) if isinstance(x.type, RandomType)]
        distribution = substituted(distribution, {x: shared_rng(seed=0) for x in streams})
        draws = parents([distribution])
        if (
            len(draws) == 1
            and draws != [distribution]
            and draws[0].ndim == distribution.ndim < rv.ndim
        ):
            size = self.shape_of(rv)[: rv.ndim - draws[0].owner.op.ndim_supp]  # as in 1 / Gamma
            return retyped(distribution, {draws[0]: change_dist_size(draws[0], size)}, draws)
        core = getattr(distribution.owner.op, "ndim_supp", rv.ndim)
        if rv.ndim == core:
            return distribution
        size = self.shape_of(rv)[: rv.ndim - core]
        return change_dist_size(distribution, [*size])

    def shape_of(self, rv: Variable) -> list[Variable]:
        shape = self.of_values(rv).shape
        return [1 if flat else shape[k] for k, flat in enumerate(rv.broadcastable)]
