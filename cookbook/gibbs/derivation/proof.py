"""The full conditional of one variable, or the reason why there is none."""

from dataclasses import replace

import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.transforms import _default_transform
from pytensor.graph.basic import Variable

from cookbook.gibbs.derivation import enumeration
from cookbook.gibbs.derivation.blocks import CoupledRows
from cookbook.gibbs.derivation.conjugacy import conjugate
from cookbook.gibbs.derivation.factors import Declined, Factor, factors_of
from cookbook.gibbs.graphs import structure
from cookbook.gibbs.graphs.algebra import minus
from cookbook.gibbs.graphs.tracing import involves, same, shape_of, spread


def full_conditional(model: pm.Model, var: Variable) -> tuple[Variable, str]:
    """The distribution of `var` given the rest, and the argument for it. Raises `Declined`."""
    if not isinstance(var.type, pt.TensorType):
        raise Declined("variables of pymc.dims are not analysed")
    _require_free_range(model, var)
    children = structure.children(model, var)
    own = factors_of(model, var)
    prior, *_ = own
    is_joint = len(own) > 1 or var.owner in [child.owner for child in children]
    if not (children or is_joint) and prior.cores:
        inputs = [pt.random.shared_rng(seed=0), *var.owner.inputs[1:]]
        fresh = var.owner.op.make_node(*inputs).outputs[var.index]
        return fresh, "it has no children, so this is its prior"
    if prior.family in enumeration.FAMILIES and not is_joint:
        return enumeration.enumerated(model, var, prior, children), "each value is tried in turn"
    if potentials := [child.name for child in children if child in model.potentials]:
        raise Declined(f"it is in the Potential {potentials[0]}")

    # The two parts of an imputed vector share one set of factors.
    distinct = {child.owner: child for child in children if child.owner is not var.owner}
    factors = [factor for child in distinct.values() for factor in _evidence(model, child, var)]
    evidence = ", ".join(dict.fromkeys(f"{factor.family} {factor.name}" for factor in factors))
    reason = f"{prior.family} prior" + (f" with {evidence}" if evidence else "")
    if not (factors or is_joint):
        raise Declined(f"it has no children, and its {prior.family} prior is not drawn directly")
    try:
        if is_joint:
            return conjugate(var, _flat(var), _as_children(own, var) + factors), reason
        return conjugate(var, prior, factors), reason
    except CoupledRows:
        return _as_one_vector(var, _as_children(own, var) + factors), reason


def _require_free_range(model: pm.Model, var: Variable) -> None:
    """A transform other than the default can restrict a variable, as `ordered` does."""
    if bounded := structure.bounded_by(model, var):
        raise Declined(f"it bounds {bounded[0].name}")
    given, default = model.rvs_to_transforms[var], _default_transform(var.owner.op, var)
    if given is None or given is default:
        return
    inputs = var.owner.inputs
    if default is None or not same(given.forward(var, *inputs), default.forward(var, *inputs)):
        raise Declined(f"its {getattr(given, 'name', 'own')} transform may restrict it")


def _evidence(model: pm.Model, child: Variable, var: Variable) -> list[Factor]:
    factors = [f for f in factors_of(model, child) if f.opaque or f.holding(var)]
    if not factors:
        raise Declined(f"{child.name} involves it other than through a parameter")
    return factors


def _flat(var: Variable) -> Factor:
    return Factor(var.name, "Flat", var)


def _as_children(own: list[Factor], var: Variable) -> list[Factor]:
    """A Gaussian prior as evidence on a flat one. A Normal is symmetric in its value and mean."""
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
    shape = shape_of(var)
    vector = pm.Flat.dist(size=[pt.mul(*shape)])
    vector.name = var.name
    matrix = pt.specify_shape(vector.reshape(shape), var.type.shape)
    joint = conjugate(vector, _flat(vector), [f.with_values({var: matrix}) for f in factors])
    return pt.split_dims(joint, shape=shape, axis=0)
