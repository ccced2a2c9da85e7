"""Draws from a conditional, on the variable's unconstrained scale.

A Gamma draw with shape 0.001 underflows to zero half the time, and its logarithm is then lost.
So the families that reach the edge of their support are drawn as logarithms from the start.
"""

from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.logprob.transforms import (
    IntervalTransform,
    LogOddsTransform,
    LogTransform,
    SimplexTransform,
)
from pymc.logprob.utils import CheckParameterValue
from pytensor.graph.basic import Variable
from pytensor.graph.traversal import ancestors

from cookbook.gibbs.compiler.updates import Update
from cookbook.gibbs.graphs.algebra import number
from cookbook.gibbs.graphs.evaluation import mentions, parents
from cookbook.gibbs.graphs.families import family, noise, parameters, stored_parameters
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.operations import is_a
from cookbook.gibbs.graphs.shapes import as_one
from cookbook.gibbs.graphs.stability import stabilised
from cookbook.gibbs.moves.base import Move


class Draw(Move):
    """The Gibbs move (Geman and Geman 1984): x' ~ p(x | rest), which is always accepted.

    Where the conditional's parameters are invalid, x stays as it is and the move reports a failure.
    """

    def __init__(self, joint: Joint, rvs: list[Variable], conditional: Variable):
        super().__init__()
        rv, failed = as_one(rvs), self.remember(False)
        message = f"A draw of {rv.name} was NaN: its parameters or support are invalid."
        self.failures[message] = failed
        distribution = joint.conditional(rv, conditional)
        draw = stabilised(unconstrained_draw(joint, rv, distribution))
        # One variable is drawn on its unconstrained scale already.
        new = joint.placed(rvs, draw) if len(rvs) > 1 else {joint.model.rvs_to_values[rv]: draw}
        if draw.dtype.startswith("float"):
            changes = {value: pt.switch(pt.eq(x, x), x, value) for value, x in new.items()}
            invalid = (~pt.eq(x, x).all() for x in new.values())
            self.updates = [Update(changes | {failed: reduce(pt.or_, invalid, failed)})]
        else:
            # An integer has no NaN, and NumPy's algorithms may never end on one. So ask PyMC first.
            valid, proceed = stabilised(valid_parameters(distribution)), self.remember(True)
            self.updates = [
                Update({proceed: valid, failed: failed | ~valid}),
                Update(new, times=proceed),
            ]


def split_gamma(shape: Variable, size: Any) -> tuple[Variable, Variable]:
    """(g, s) such that g exp(s) is a Gamma(shape) draw, and g is safe from underflow.

    Gamma(a) is Gamma(a + 1) U^(1/a), and log U is minus an Exponential(1).
    """
    small = shape < 1
    g = noise(pt.random.gamma, shape + small, None, 1.0, size=size)
    return g, -noise(pt.random.exponential, small / shape, size=size)


def unconstrained_draw(joint: Joint, rv: Variable, conditional: Variable) -> Variable:
    """A draw of `rv` from a distribution made by `joint.conditional`."""
    name, transform = family(conditional), joint.model.rvs_to_transforms.get(rv)
    size = joint.shape_of(rv)

    if name in ("Gamma", "InverseGamma") and isinstance(transform, LogTransform):
        shape, scale = stored_parameters(conditional)
        g, s = split_gamma(shape, size)
        return pt.log(g * scale) + s if name == "Gamma" else pt.log(scale / g) - s
    if name == "Beta" and is_log_odds(transform, rv):
        (g, s), (h, t) = (split_gamma(shape, size) for shape in stored_parameters(conditional))
        return pt.log(g / h) + s - t
    if name == "Dirichlet" and isinstance(transform, SimplexTransform):
        g, s = split_gamma(stored_parameters(conditional)[0], size)
        logs = pt.log(g) + s
        return (logs - logs.mean(-1, keepdims=True))[..., :-1]

    if name == "MvNormal" and (precision := parameters(conditional).get("precision")) is not None:
        z = noise(pt.random.normal, 0.0, 1.0, size=size)
        spread = pt.linalg.solve_triangular(pt.linalg.cholesky(precision).mT, z, b_ndim=1)
        return joint.forward(rv, parameters(conditional)["mean"] + spread)

    # As arithmetic, these two join the loop around them, and can be NaN as a real draw can.
    if name == "Bernoulli":
        (p,) = stored_parameters(conditional)
        success = noise(pt.random.uniform, 0.0, 1.0, size=size) < p
        return pt.switch((p >= 0) & (p <= 1), success, np.float64("nan"))
    if name == "Categorical":  # the k with the largest p[k] / Exponential(1)
        (p,) = stored_parameters(conditional)
        speed = p / noise(pt.random.exponential, 1.0, size=[*size, p.shape[-1]])
        first = pt.eq(speed, speed.max(-1, keepdims=True)) * pt.arange(p.shape[-1])
        valid = (speed.min(-1) >= 0) & (speed.max(-1) > 0)
        return pt.switch(valid, first.max(-1), np.float64("nan"))
    return joint.forward(rv, conditional)


def valid_parameters(distribution: Variable) -> Variable:
    """Whether every draw that the distribution makes has parameters that PyMC accepts."""
    conditions = [pt.as_tensor(np.True_)]
    for draw in parents([distribution]):
        value = draw.type()
        with suppress(NotImplementedError):  # it has no density, and so no rules
            checks = ancestors([pm.logp(draw, value, warn_rvs=False)])
            found = [x.owner.inputs[1] for x in checks if is_a(x, CheckParameterValue)]
            conditions += [pt.as_tensor(x) for x in found if not mentions(x, [value])]
    return reduce(pt.and_, conditions)


def is_log_odds(transform: object, rv: Variable) -> bool:
    if not isinstance(transform, IntervalTransform):
        return isinstance(transform, LogOddsTransform)
    bounds = transform.args_fn(*rv.owner.inputs)
    return [None if x is None else number(pt.as_tensor(x)) for x in bounds] == [0, 1]
