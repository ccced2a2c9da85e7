"""Which element of a variable each entry of an expression involves."""

from collections.abc import Collection, Sequence

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.truncated import TruncatedRV
from pytensor.graph.basic import Apply, Variable
from pytensor.tensor.basic import Join
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.subtensor import AdvancedSubtensor, unflatten_index_variables

from cookbook.gibbs.graphs.dependence import dependents
from cookbook.gibbs.graphs.evaluation import is_data, same
from cookbook.gibbs.graphs.families import runs_users_code
from cookbook.gibbs.graphs.operations import ELEMENTWISE, Kind, classify, is_random
from cookbook.gibbs.graphs.rearranging import move
from cookbook.gibbs.graphs.shapes import folded, positions_in

NO_ELEMENT = pt.constant(-1, dtype="int64")
MOST_ELEMENTS = 16


def element_index(
    expr: Variable,
    var: Variable,
    leaves: Collection[Variable] | None = None,
    labels: Variable | None = None,
) -> Variable | None:
    """The flat index of the one element of `var` in each entry of `expr`; None if it has more.

    The result is a scalar or broadcasts against `expr`. It comes from doing to the positions
    0, 1, 2, ... what `expr` does to the elements. Other `labels`, such as each element's
    row, can take the place of the positions.
    """
    found = {var: positions_in(var) if labels is None else labels}
    for x, positions in dependents([expr], [var], leaves).items():
        if x is not var:
            index = _push(x, {i: found[x.owner.inputs[i]] for i in positions})
            if index is None:
                return None
            found[x] = folded(index)
    return found.get(expr, NO_ELEMENT)


def element_indices(
    expr: Variable, var: Variable, leaves: Collection[Variable]
) -> list[Variable] | None:
    """As `element_index`, with an index for each of the few elements that an entry involves.

    The result is None if they are many, or if another variable chooses them.
    """
    found = {var: [positions_in(var)]}
    for x, positions in dependents([expr], [var], leaves).items():
        indices = found.setdefault(x, [])
        for i in positions:
            for given in found[x.owner.inputs[i]]:
                if (index := _push(x, {i: given})) is None or len(indices) > MOST_ELEMENTS:
                    return None
                if not any(same(folded(index), other) for other in indices):
                    indices.append(folded(index))
    indices = found.get(expr, [NO_ELEMENT])
    return indices if all(map(is_data, indices)) else None


def _push(out: Variable, given: dict[int, Variable]) -> Variable | None:
    """The index of a result, from those of the inputs that involve the variable."""
    node, first = out.owner, next(iter(given.values()))
    kind, operands = classify(node)
    carried = set(given) <= set(operands)
    alike = all(same(first, index) for index in given.values())
    if isinstance(node.op, Join) and alike and first.ndim and first.broadcastable[node.op.axis]:
        return first
    if kind is Kind.MOVE and carried:
        return move(node, [given.get(i, NO_ELEMENT) for i in operands])
    if alike and (first.ndim == 0 or kind in ELEMENTWISE or (kind is Kind.COPY and carried)):
        return first
    if kind is Kind.SWITCH and carried:
        return pt.switch(node.inputs[0], given[1], given[2])
    if isinstance(node.op, AdvancedSubtensor) and 0 not in given:
        return _through_lookup(node, given)
    if kind is Kind.REDUCTION:
        axes = range(first.ndim) if node.op.axis is None else np.ravel(node.op.axis).tolist()
        if not all(first.broadcastable[axis] for axis in axes):
            return None
        return first if out.ndim == first.ndim else first.squeeze(tuple(axes))
    if kind is Kind.MATRIX_PRODUCT:
        summed = all(index.broadcastable[-1 - i] for i, index in given.items() if index.ndim)
        return first if alike and summed else None
    return _through_batches(out, given)


def _through_lookup(node: Apply, given: dict[int, Variable]) -> Variable | None:
    """`table[z]` involves the element of `z` that chose the entry."""
    keys = unflatten_index_variables(node.inputs[1:], node.op.idx_list)
    axes = [axis for axis, key in enumerate(keys) if not isinstance(key, slice)]
    arrays = [keys[axis] for axis in axes]
    if any(x.dtype == "bool" for x in arrays) or any(node.inputs[i] not in arrays for i in given):
        return None
    ndim = max(x.ndim for x in arrays)
    before = axes[0] if axes[-1] - axes[0] == len(axes) - 1 else 0
    after = node.outputs[0].ndim - before - ndim
    index = _common([pt.atleast_Nd(index, n=before + ndim) for index in given.values()])
    return None if index is None else pt.shape_padright(index, after)


def _through_batches(out: Variable, given: dict[int, Variable]) -> Variable | None:
    """An operation on whole vectors or matrices, each of which must involve one element."""
    ndims = core_ndims(out.owner)
    if ndims is None:
        return None
    batches = []
    for i, index in given.items():
        if i not in ndims or (index.ndim and not all(index.broadcastable[index.ndim - ndims[i] :])):
            return None
        batches.append(without_core(index, ndims[i]))
    op = out.owner.op
    core = op.ndim_supp if is_random(out) else len(op.outputs_sig[out.index])
    index = _common([pt.atleast_Nd(batch, n=out.ndim - core) for batch in batches])
    # More axes than the batch has: the inputs are laid out otherwise, as a random walk's are.
    return None if index is None or index.ndim > out.ndim - core else pt.shape_padright(index, core)


def core_ndims(node: Apply) -> dict[int, int] | None:
    """The dimensions that the node consumes of each input; None if batches may interact."""
    op = node.op
    if isinstance(op, Blockwise):
        return dict(enumerate(map(len, op.inputs_sig)))
    if runs_users_code(op):
        return None
    if isinstance(op, TruncatedRV) and op.base_rv_op.ndim_supp == 0:
        scalars = not any(getattr(op.base_rv_op, "ndims_params", None) or ())
        return dict.fromkeys(range(len(node.inputs)), 0) if scalars else None
    if getattr(op, "ndims_params", None) is None:
        return None
    params = op.dist_params(node)
    positions = [i for i, x in enumerate(node.inputs) if x in params]
    return dict(zip(positions, op.ndims_params, strict=False))


def without_core(index: Variable, core: int) -> Variable:
    return index.squeeze(tuple(range(-core, 0))) if core and index.ndim else index


def _common(indices: Sequence[Variable]) -> Variable | None:
    first, *others = map(folded, indices)
    return first if all(same(first, index) for index in others) else None
