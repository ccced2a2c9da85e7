"""An expression with the same value, in the matrix algebra of a textbook.

A derived conditional is made of broadcasts and sums, because those compile well. Its reader
expects X'y, diag(w) and no terms that are zero.
"""

from collections.abc import Collection
from functools import partial, reduce

import numpy as np
import pytensor.tensor as pt
from pytensor import scalar as ps
from pytensor.graph.basic import Apply, Constant, Variable
from pytensor.graph.traversal import ancestors
from pytensor.tensor.basic import AllocDiag, Eye
from pytensor.tensor.math import Sum
from pytensor.tensor.subtensor import IncSubtensor, unflatten_index_variables

from cookbook.gibbs.graphs.evaluation import interpret, is_fixed
from cookbook.gibbs.graphs.operations import PRODUCTS, Kind, classify, is_a, is_random
from cookbook.gibbs.graphs.rebuilding import rebuilt
from cookbook.gibbs.graphs.shapes import folded, shape_of


def tidied(x: Variable, named: Collection[Variable] = ()) -> Variable:
    """Parts that have a name, of their own or in `named`, stay as they are."""
    leaves = {part for part in ancestors([x]) if part.name or part in named or is_random(part)}

    def rule(node: Apply, inputs: list[Variable]) -> list[Variable] | None:
        if len(node.outputs) > 1 or not isinstance(node.outputs[0].type, pt.TensorType):
            return None
        out = node.clone_with_new_inputs(inputs, strict=False).outputs[0]
        for rewrite in (_without_zeros, _padding, partial(_diagonal, named=leaves), _product):
            if (new := rewrite(out)) is not None:
                return [pt.atleast_Nd(new, n=out.ndim)]
        return None

    return rebuilt([x], rule, leaves=leaves)[0]


def _is_zero(x: Variable) -> bool:
    if isinstance(x, Constant):
        return hasattr(x, "dtype") and not np.any(x.data)
    if x.owner is None or x.name or is_random(x):
        return False
    kind, operands = classify(x.owner)
    zeros = (_is_zero(x.owner.inputs[k]) for k in operands)
    linear = kind in (Kind.COPY, Kind.MOVE, Kind.INCREMENT, Kind.QUOTIENT) or is_a(x, Sum)
    return any(zeros) if kind in PRODUCTS else linear and all(zeros)


def _without_zeros(x: Variable) -> Variable | None:
    if not is_a(x, (ps.Add, ps.Sub)):
        return None
    first, *rest = x.owner.inputs
    kept = [term for term in x.owner.inputs if not _is_zero(term)]
    if len(kept) in (0, len(rest) + 1) or (is_a(x, ps.Sub) and _is_zero(first)):
        return None
    return pt.add(*kept) if kept[1:] else kept[0]


def _worked_out(x: Variable) -> Variable:
    return pt.constant(interpret([], x)()) if x.owner and is_fixed(x) else x


def _padding(x: Variable) -> Variable | None:
    """A vector of zeros with a stretch filled in, as [0, stretch, 0]."""
    if not (is_a(x, IncSubtensor) and x.ndim == 1):
        return None
    if not _is_zero(base := x.owner.inputs[0]):
        if x.owner.op.set_instead_of_inc:
            return None
        added = _padding(x.owner.op(pt.zeros(shape_of(x)), *x.owner.inputs[1:]))
        return None if added is None else base + added
    if is_fixed(x):
        return _worked_out(x)
    zeros, stretch, *indices = x.owner.inputs
    if not all(map(is_fixed, [zeros, *indices])):
        return None
    (key,) = unflatten_index_variables(indices, x.owner.op.idx_list)
    inside = _worked_out(pt.arange(zeros.shape[0])[key]).data.ravel()
    if not len(inside) or (np.diff(inside) != 1).any():
        return None
    before, after = np.zeros(inside[0]), np.zeros(len(_worked_out(zeros).data) - inside[-1] - 1)
    parts = [before, pt.broadcast_to(stretch, [len(inside)]), after]
    return pt.concatenate([part for part in parts if isinstance(part, Variable) or len(part)])


def _diagonal(x: Variable, named: set[Variable]) -> Variable | None:
    """w[:, None] * I as diag(w), and a sum of diagonal matrices as one."""
    inputs = x.owner.inputs
    if is_a(x, ps.Mul) and x.ndim == 2 and any(is_a(i, Eye) for i in inputs):
        others = [i for i in inputs if not is_a(i, Eye)]
        if all(i.broadcastable[1] for i in others) and not all(i.broadcastable[0] for i in others):
            return _diag(reduce(pt.mul, [folded(i.squeeze(1)) for i in others]), named)
    if is_a(x, ps.Add) and len(found := [i for i in inputs if is_a(i, AllocDiag)]) > 1:
        total = _diag(pt.add(*(i.owner.inputs[0] for i in found)), named)
        return reduce(pt.add, [i for i in inputs if i not in found], total)
    return None


def _diag(vector: Variable, named: set[Variable]) -> Variable:
    """With numbers in place of the vector, unless that would lose a name that says more."""
    numbers = _worked_out(vector)
    alike = isinstance(numbers, Constant) and np.ptp(numbers.data) == 0
    return pt.diag(numbers if alike or named.isdisjoint(ancestors([vector])) else vector)


def _product(x: Variable) -> Variable | None:
    """Sums of broadcast products, as the matrix products that they are."""
    if not (is_a(x, Sum) and x.ndim == 1):
        return None
    inner, axis = folded(x.owner.inputs[0]), x.owner.op.axis
    if is_a(inner, Sum) and axis == (0,) and inner.owner.op.axis == (2,):
        # The sum over rows of A @ row.
        factors = inner.owner.inputs[0].owner.inputs if is_a(inner.owner.inputs[0], ps.Mul) else []
        if len(factors) == 2 and factors[0].broadcastable[0] and factors[1].broadcastable[1]:
            return folded(factors[0].squeeze(0)) @ folded(factors[1].squeeze(1)).sum(0)
    if is_a(inner, ps.Mul) and inner.ndim == 2 and axis == (0,):
        matrices = [i for i in inner.owner.inputs if not i.broadcastable[1]]
        columns = [folded(i.squeeze(1)) for i in inner.owner.inputs if i.broadcastable[1]]
        if len(matrices) == 1 and not any(i.broadcastable[0] for i in [*matrices, *columns]):
            return matrices[0].T @ reduce(pt.mul, columns)
    return None
