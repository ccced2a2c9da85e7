"""Gibbs draws of an array, one site at a time."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.basic import Apply, Variable
from pytensor.tensor.subtensor import IncSubtensor

from cookbook.gibbs.compiler.updates import Update
from cookbook.gibbs.graphs.elements import element_indices
from cookbook.gibbs.graphs.evaluation import parents
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.rebuilding import rebuilt, substituted
from cookbook.gibbs.graphs.shapes import lengths_of, positions_in, shape_of
from cookbook.gibbs.graphs.sites import Scan
from cookbook.gibbs.graphs.stability import stabilised
from cookbook.gibbs.moves.base import Move
from cookbook.gibbs.moves.colours import colouring
from cookbook.gibbs.moves.draws import unconstrained_draw, valid_parameters


class SiteDraws(Move):
    """For each site i in turn, x'[i] ~ p(x[i] | rest), where the rest holds the latest draws."""

    def __init__(self, joint: Joint, rv: Variable, scan: Scan):
        super().__init__()
        value, failed = joint.model.rvs_to_values[rv], self.remember(False)
        self.failures[f"A draw of {rv.name} was invalid: check its parameters and support."] = (
            failed
        )
        self.memory[scan.turn] = np.array(0)
        part = scan.drawn(rv).copy()  # a copy has no transform, so it is drawn on its own scale
        distribution = joint.conditional(part, scan.conditional)
        draw, valid = unconstrained_draw(joint, part, distribution), pt.as_tensor(np.True_)
        if not draw.dtype.startswith("float"):
            # NumPy's algorithms for integers may never end on invalid parameters.
            valid = stabilised(valid_parameters(distribution))
            given = [x for one in parents([draw]) for x in one.owner.inputs if _is_real(x)]
            draw = substituted(draw, {x: pt.switch(valid, x, 0.5).astype(x.dtype) for x in given})
        draw, old = stabilised(draw), joint.of_values(rv)
        sound = valid & (abs(draw) < np.inf)
        draw = pt.switch(sound, draw, scan.drawn(old)).astype(rv.dtype)
        turn = {
            value: joint.forward(rv, scan.placed(old, draw)),
            failed: failed | ~sound.all(),
            scan.turn: scan.turn + 1,
        }
        self.updates = [
            Update({scan.turn: 0}),
            Update(turn, times=self.remember(scan.turns.max() + 1)),
        ]


def _is_real(x: Variable) -> bool:
    return getattr(x, "dtype", "").startswith("float")


def coloured(model: pm.Model, rv: Variable, conditional: Variable) -> Scan:
    """The scan of a conditional for the whole array, which reads other sites of that array.

    Sites that do not read each other share a turn, since their order then makes no difference.
    Where the graph does not show which sites are read, each has a turn of its own.
    """
    core = getattr(conditional.owner.op, "ndim_supp", 0)
    shape = lengths_of(rv)[: rv.ndim - core]
    (plain,) = rebuilt([conditional], _as_a_sum, leaves=model.basic_RVs)
    read = None if core else element_indices(plain, rv, model.basic_RVs)
    pairs: list[Any] = [None] if read is None else [[positions_in(rv), index] for index in read]
    return Scan(conditional, colouring(pairs, int(shape.prod())).reshape(shape))


def _as_a_sum(node: Apply, inputs: list[Variable]) -> list[Variable] | None:
    """x[1:].inc(y) as x + zeros[1:].set(y), through which the sites can be followed."""
    if not isinstance(node.op, IncSubtensor) or node.op.set_instead_of_inc:
        return None
    x, *rest = inputs
    setting = IncSubtensor(node.op.idx_list, set_instead_of_inc=True)
    return [x + setting(pt.zeros(shape_of(x), x.dtype), *rest)]
