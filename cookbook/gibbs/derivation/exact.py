"""Proving the full conditional of one variable, or of several Normal ones together."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.basic import Variable

from cookbook.gibbs.conjugacy.blocks import CoupledRows
from cookbook.gibbs.conjugacy.conditional import conjugate
from cookbook.gibbs.conjugacy.factors import Declined, Factor, factors_of
from cookbook.gibbs.derivation import enumeration
from cookbook.gibbs.derivation.blanket import Blanket
from cookbook.gibbs.forward import obstacle_to_simulating, prior_of
from cookbook.gibbs.graphs.algebra import minus
from cookbook.gibbs.graphs.dependence import involves
from cookbook.gibbs.graphs.rebuilding import substituted
from cookbook.gibbs.graphs.shapes import as_one, shape_of, split_like, spread
from cookbook.gibbs.graphs.structure import bounded_by, restriction


class Proof(NamedTuple):
    """A conditional and the argument for it, or None and the first obstacle that was met."""

    conditional: Variable | None
    reason: str


def full_conditional(x: Blanket) -> Proof:
    try:
        if why := restriction(x.model, x.var):
            raise Declined(why)
        if bounded := bounded_by(x.model, x.var):
            raise Declined(f"it bounds {bounded[0].name}")
        if x.prior and not x.children:
            if why := obstacle_to_simulating(x.model, x.var):
                raise Declined(f"it has no children, and {why}")
            return Proof(prior_of(x.var), "it has no children, so this is its prior")
        if x.prior and x.prior.family in enumeration.FAMILIES:
            found = enumeration.enumerated(x.model, x.var, x.prior, x.children)
            return Proof(found, "each value is tried in turn")
        return _conjugate(x)
    except Declined as refusal:
        return Proof(None, str(refusal))


def _conjugate(x: Blanket) -> Proof:
    factors = x.evidence()
    reason = _argument([x], factors)
    try:
        if x.prior:
            return Proof(conjugate(x.var, x.prior, factors), reason)
        return Proof(conjugate(x.var, _flat(x.var), _as_children(x) + factors), reason)
    except CoupledRows:
        vector, why = joint_conditional([x])
        if vector is None:
            return Proof(None, why)
        return Proof(pt.split_dims(vector, shape=shape_of(x.var), axis=0), reason)


def joint_conditional(group: Sequence[Blanket]) -> Proof:
    """One MvNormal for all the elements of Normal variables, end to end."""
    rvs = [x.var for x in group]
    vector = pm.Flat.dist(size=[sum(math.prod(shape_of(rv)) for rv in rvs)])
    vector.name = as_one(rvs).name
    parts = dict(zip(rvs, split_like(vector, rvs), strict=True))
    # A child of several is counted once, and one that is in the group counts as its own prior.
    nodes = {rv.owner for rv in rvs}
    distinct = {
        child.owner: child for x in group for child in x.children if child.owner not in nodes
    }
    factors = [f for child in distinct.values() for f in factors_of(group[0].model, child)]
    factors = [f for f in factors if f.opaque or any(f.holding(rv) for rv in rvs)]
    try:
        for x in group:
            x.evidence()
        priors = [f for x in group for f in _as_children(x, rvs)]
        found = conjugate(vector, _flat(vector), [f.with_values(parts) for f in priors + factors])
    except Declined as refusal:
        return Proof(None, str(refusal))
    # Only the vector's shape can be left, as where the model takes a mean.
    found = substituted(found, {vector: pt.zeros(shape_of(vector))}, group[0].model.basic_RVs)
    return Proof(found, _argument(group, factors))


def _argument(group: Sequence[Blanket], factors: list[Factor]) -> str:
    priors = " and ".join(dict.fromkeys(x.own_factors[0].family for x in group))
    evidence = ", ".join(dict.fromkeys(f"{factor.family} {factor.name}" for factor in factors))
    return f"{priors} prior{'s' * (len(group) > 1)}" + (f" with {evidence}" if evidence else "")


def _flat(var: Variable) -> Factor:
    return Factor(var.name, "Flat", var)


def _as_children(x: Blanket, rvs: Sequence[Variable] = ()) -> list[Factor]:
    """A Normal prior, restated as data on a variable whose prior is flat.

    That can be done because a Normal density is unchanged when its value and mean change places.
    """
    restated = []
    for factor in x.own_factors:
        if factor.family == "Flat":
            continue
        if factor.family not in ("Normal", "MvNormal"):
            raise Declined(f"its prior has a {factor.family} part")
        y, mean = factor["mean"], factor.y
        if any(involves(y, rv) for rv in [x.var, *rvs]):
            y, mean = pt.constant(0.0), minus(mean, y)
        restated.append(
            replace(factor, y=spread(y, factor.y), stored=factor.stored | {"mean": mean})
        )
    return restated
