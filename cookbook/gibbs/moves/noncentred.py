"""A random walk on a scale that takes its Normal effects along.

When effects are held fixed, their sd can hardly move if it is small, and nor can they: a funnel.
Holding their standardised values fixed instead frees it.
"""

from collections.abc import Sequence
from functools import reduce

import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.basic import Variable
from pytensor.tensor.random.basic import NormalRV

from cookbook.gibbs.compiler import Update
from cookbook.gibbs.graphs.dependence import involves
from cookbook.gibbs.graphs.families import noise, stored_parameters
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.operations import is_a
from cookbook.gibbs.graphs.rebuilding import substituted
from cookbook.gibbs.graphs.stability import stabilised
from cookbook.gibbs.graphs.structure import bounded_by, children
from cookbook.gibbs.moves.block import as_value
from cookbook.gibbs.moves.walks import SingleWalk, accepts


def scaled_effects(model: pm.Model, var: Variable) -> list[Variable]:
    """The free Normal arrays whose sd involves the number `var`, and that can move with it."""
    if var.ndim or not var.dtype.startswith("float") or bounded_by(model, var):
        return []
    effects = [
        rv
        for rv in children(model, var)
        if rv in model.free_RVs
        and is_a(rv, NormalRV)
        and rv.ndim
        and model.rvs_to_transforms[rv] is None
        and involves(stored_parameters(rv)[1], var)
        and children(model, rv)
        and not bounded_by(model, rv)
    ]
    # One whose prior involves another would need that one's new value.
    return [rv for rv in effects if not any(rv in children(model, other) for other in effects)]


class NonCentredWalk(SingleWalk):
    """A random walk on x with the standardised effects held fixed, as in a non-centred model.

        x' = x + step * N(0, 1),  effect' = mean(x') + (effect - mean(x)) * sd(x') / sd(x)

    The change in the effects' own density cancels the Jacobian. So the move is accepted with
    probability min(1, p(x', effect') / p(x, effect)), where p is the product of the other terms.
    Taking it in turn with the centred walk is the interweaving of Yu and Meng (2011).
    """

    def __init__(self, joint: Joint, rv: Variable, effects: Sequence[Variable]):
        value = joint.model.rvs_to_values[rv]
        super().__init__(value)
        proposal = {value: as_value(value, value + self.step * noise(pt.random.normal, 0.0, 1.0))}
        moved, valid = {}, []
        for effect in effects:
            mean, sd = (stabilised(joint.of_values(x)) for x in stored_parameters(effect))
            new_mean, new_sd = substituted([mean, sd], proposal)
            x = joint.model.rvs_to_values[effect]
            moved[x] = as_value(x, new_mean + (x - mean) * (new_sd / sd))
            valid.append((new_sd > 0).all())
        proposal |= moved
        terms = joint.involving([rv, *effects], joint.terms)
        old = pt.add(0.0, *(term.sum() for owner, term in terms.items() if owner not in effects))
        accept = reduce(pt.and_, valid, accepts(substituted(old, proposal) - old))
        changes = {x: pt.switch(accept, new, x) for x, new in proposal.items()}
        self.updates = [Update(changes | {self.accepted: self.accepted + accept})]
