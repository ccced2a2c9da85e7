"""Three ways to prove a variable's full conditional."""

from collections.abc import Callable
from dataclasses import replace

import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.basic import Variable

from cookbook.gibbs.conjugacy.blocks import CoupledRows
from cookbook.gibbs.conjugacy.conditional import conjugate
from cookbook.gibbs.conjugacy.factors import Declined, Factor, factors_of
from cookbook.gibbs.derivation import enumeration
from cookbook.gibbs.derivation.blanket import Blanket
from cookbook.gibbs.graphs.algebra import minus
from cookbook.gibbs.graphs.dependence import involves
from cookbook.gibbs.graphs.shapes import shape_of, spread

# A finder returns the conditional and the argument for it, or None if the variable is not of its
# kind. If it is of that kind but something stands in the way, the finder raises `Declined`.
Found = tuple[Variable, str] | None
Finder = Callable[[Blanket], Found]


def from_prior(x: Blanket) -> Found:
    """With no children, the conditional is the prior. TruncatedNormal has no compiled draw."""
    if x.children or not x.prior or not x.prior.stored or x.prior.family == "TruncatedNormal":
        return None
    node = x.var.owner
    fresh = node.op.make_node(pt.random.shared_rng(seed=0), *node.inputs[1:]).outputs[x.var.index]
    return fresh, "it has no children, so this is its prior"


def by_enumeration(x: Blanket) -> Found:
    """A variable with few values is drawn in proportion to the joint density at each."""
    if not x.prior or x.prior.family not in enumeration.FAMILIES:
        return None
    return enumeration.enumerated(
        x.model, x.var, x.prior, x.children
    ), "each value is tried in turn"


def by_conjugacy(x: Blanket) -> Found:
    """The prior pairs with every child in the catalogue."""
    model, var, kind = x.model, x.var, x.own_factors[0].family
    if potentials := [child.name for child in x.children if child in model.potentials]:
        raise Declined(f"it is in the Potential {potentials[0]}")
    # The two parts of an imputed vector share one set of factors.
    distinct = {child.owner: child for child in x.children if child.owner is not var.owner}
    factors = [factor for child in distinct.values() for factor in _evidence(model, child, var)]
    evidence = ", ".join(dict.fromkeys(f"{factor.family} {factor.name}" for factor in factors))
    reason = f"{kind} prior" + (f" with {evidence}" if evidence else "")
    if x.prior and not factors:
        raise Declined(f"it has no children, and its {kind} prior is not drawn directly")
    try:
        if x.prior:
            return conjugate(var, x.prior, factors), reason
        return conjugate(var, _flat(var), _as_children(x.own_factors, var) + factors), reason
    except CoupledRows:
        return _as_one_vector(var, _as_children(x.own_factors, var) + factors), reason


def _evidence(model: pm.Model, child: Variable, var: Variable) -> list[Factor]:
    factors = [f for f in factors_of(model, child) if f.opaque or f.holding(var)]
    if not factors:
        raise Declined(f"{child.name} involves it other than through a parameter")
    return factors


def _flat(var: Variable) -> Factor:
    return Factor(var.name, "Flat", var)


def _as_children(own: list[Factor], var: Variable) -> list[Factor]:
    """A Normal prior, restated as data on a variable whose prior is flat.

    That can be done because a Normal density is unchanged when its value and mean change places.
    """
    restated = []
    for factor in own:
        if factor.family == "Flat":
            continue
        if factor.family not in ("Normal", "MvNormal"):
            raise Declined(f"its prior has a {factor.family} part")
        y, mean = factor["mean"], factor.y
        if involves(y, var):
            y, mean = pt.constant(0.0), minus(mean, y)
        restated.append(
            replace(factor, y=spread(y, factor.y), stored=factor.stored | {"mean": mean})
        )
    return restated


def _as_one_vector(var: Variable, factors: list[Factor]) -> Variable:
    """One joint draw of all the elements of a matrix."""
    shape = shape_of(var)
    vector = pm.Flat.dist(size=[pt.mul(*shape)])
    vector.name = var.name
    matrix = pt.specify_shape(vector.reshape(shape), var.type.shape)
    joint = conjugate(vector, _flat(vector), [f.with_values({var: matrix}) for f in factors])
    return pt.split_dims(joint, shape=shape, axis=0)
