"""The shapes of tensors, and numbers for their elements."""

import math
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, cast

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import Variable
from pytensor.graph.traversal import walk
from pytensor.tensor.basic import MakeVector
from pytensor.tensor.elemwise import DimShuffle, Elemwise
from pytensor.tensor.exceptions import ShapeError
from pytensor.tensor.shape import Shape
from pytensor.tensor.subtensor import (
    Subtensor,
)

from cookbook.gibbs.graphs.evaluation import interpret, is_fixed, parents
from cookbook.gibbs.graphs.operations import is_a
from cookbook.gibbs.graphs.rebuilding import substituted


def remembered[F: Callable[..., Any]](function: F) -> F:
    """Keep a function's results on its first argument, so that they are freed along with it."""

    @wraps(function)
    def recall(x: Variable, *rest: Any) -> Any:
        known = vars(x).setdefault(f"cookbook_{function.__name__}", {})
        if rest not in known:
            known[rest] = function(x, *rest)
        return known[rest]

    return cast(F, recall)


@remembered
def shape_of(x: Variable) -> tuple[Variable, ...]:
    """The lengths of `x` in terms of the data, so that a sampler need not work them out again."""
    static = getattr(x.type, "shape", ())
    lengths = _inferred_shape(x) if None in static else static
    return tuple(
        _evaluated(pt.as_tensor(length if known is None else known, dtype="int64"))
        for known, length in zip(static, lengths, strict=True)
    )


def _evaluated(length: Variable) -> Variable:
    return pt.constant(interpret([], length)()) if length.owner and is_fixed(length) else length


def batch_shape(var: Variable, core: int = 0) -> tuple[Variable, ...] | None:
    """The `size` that gives a distribution with `core` dimensions the shape of `var`."""
    return shape_of(var)[: var.ndim - core] or None


def _inferred_shape(x: Variable) -> Sequence[Variable]:
    node = x.owner
    if node is None or not hasattr(node.op, "infer_shape"):
        return tuple(x.shape)
    shapes = [shape_of(i) if isinstance(i.type, pt.TensorType) else None for i in node.inputs]
    if isinstance(node.op, Elemwise):
        return [
            next((shape_of(i)[axis] for i in node.inputs if not i.type.broadcastable[axis]), 1)
            for axis in range(x.ndim)
        ]
    try:
        lengths = pt.as_tensor(node.op.infer_shape(node, shapes)[x.index])
    except (ShapeError, NotImplementedError):
        return tuple(x.shape)
    inner = walk([lengths], lambda v: v.owner.inputs if v.owner and not is_a(v, Shape) else ())
    measured = {v: v.owner.inputs[0] for v in inner if is_a(v, Shape)}
    resolved = {v: pt.as_tensor(shape_of(y)) for v, y in measured.items() if y.owner and y is not x}
    lengths = substituted(lengths, resolved, leaves=parents([lengths]))
    return (
        lengths.owner.inputs if is_a(lengths, MakeVector) else [lengths[i] for i in range(x.ndim)]
    )


def lengths_of(x: Variable) -> np.ndarray:
    """The present shape of `x`."""
    if None not in x.type.shape:
        return np.array(x.type.shape, int)
    lengths = pt.as_tensor(shape_of(x))
    blanks = {rv: pt.zeros(shape_of(rv), rv.dtype) for rv in parents([lengths])}
    return interpret([], substituted(lengths, blanks))()


def positions_in(var: Variable) -> Variable:
    """The flat index of each element of `var`, in its shape."""
    return numbered(var, 0)


@remembered
def numbered(var: Variable, core: int) -> Variable:
    """A number for each element, vector or matrix (`core` 0, 1 or 2) in `var`."""
    ndim = var.ndim - core
    if ndim <= 0:
        return pt.constant(0, dtype="int64")
    shape = shape_of(var)[:ndim]
    flat = pt.arange(shape[0]) if ndim == 1 else pt.arange(pt.prod(shape)).reshape(shape)
    return pt.specify_shape(flat, var.type.shape[:ndim])


def spread(x: Variable, like: Variable) -> Variable:
    """`x` broadcast to the shape of `like`."""
    if x.type.broadcastable == like.type.broadcastable:
        return x
    return pt.specify_shape(pt.broadcast_to(x, shape_of(like)), like.type.shape)


def end_to_end(arrays: Sequence[Variable]) -> Variable:
    """All the elements of the arrays, as one vector of doubles."""
    if all(x.ndim == 0 for x in arrays):
        return pt.stack([x.astype("float64") for x in arrays])
    return pt.concatenate([(x.ravel() if x.ndim else x[None]).astype("float64") for x in arrays])


def as_one(rvs: Sequence[Variable]) -> Variable:
    """The variable if there is one, and otherwise a vector of them all, under all their names."""
    return rvs[0] if len(rvs) == 1 else end_to_end(rvs).copy(", ".join(rv.name for rv in rvs))


def split_like(vector: Variable, arrays: Sequence[Variable]) -> list[Variable]:
    """Undo `end_to_end`."""
    parts, start = [], 0
    for x in arrays:
        stop = start + math.prod(shape_of(x))
        part = vector[start:stop] if x.ndim else vector[start]
        parts.append(
            pt.specify_shape(part.reshape(shape_of(x)) if x.ndim > 1 else part, x.type.shape)
        )
        start = stop
    return parts


def folded(x: Variable) -> Variable:
    """`x` with its last few transposes and squeezes as one, so that equal tensors compare equal."""
    order: list[Any] = list(range(x.ndim))
    while (inner := _new_order(x)) is not None:
        order = [axis if axis == "x" else inner[axis] for axis in order]
        x = x.owner.inputs[0]
    return x if order == list(range(x.ndim)) else x.dimshuffle(order)


def _new_order(x: Variable) -> Sequence[Any] | None:
    """Where the axes of `x` come from, if they are all that its operation changes."""
    if is_a(x, DimShuffle):
        return x.owner.op.new_order
    if not is_a(x, Subtensor) or is_a(x.owner.inputs[0], Shape):
        return None
    flat = x.owner.inputs[0].broadcastable
    taken = {axis: key for axis, key in enumerate(x.owner.op.idx_list) if key != slice(None)}
    if any(isinstance(key, slice) or not flat[axis] for axis, key in taken.items()):
        return None
    return [axis for axis in range(len(flat)) if axis not in taken]
