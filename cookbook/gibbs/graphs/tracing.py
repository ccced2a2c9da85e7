"""Following one variable through the graph of a model, whose other variables are leaves."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import wraps
from typing import Any, cast

import numpy as np
import pytensor.tensor as pt
from pymc.logprob.abstract import MeasurableOp
from pytensor.compile.ops import ViewOp
from pytensor.graph.basic import Apply, Constant, Variable, equal_computations
from pytensor.graph.traversal import graph_inputs, toposort, walk
from pytensor.raise_op import CheckAndRaise
from pytensor.scalar import Identity, Second
from pytensor.tensor.basic import Alloc, ExtractDiag, MakeVector
from pytensor.tensor.elemwise import DimShuffle, Elemwise
from pytensor.tensor.exceptions import ShapeError
from pytensor.tensor.extra_ops import Repeat
from pytensor.tensor.math import Dot
from pytensor.tensor.random.type import RandomType
from pytensor.tensor.reshape import JoinDims, SplitDims
from pytensor.tensor.shape import Reshape, Shape, Shape_i, SpecifyShape
from pytensor.tensor.subtensor import (
    AdvancedSubtensor,
    Subtensor,
)

from cookbook.gibbs.graphs.evaluation import interpret

REARRANGING = (
    *(Subtensor, AdvancedSubtensor, DimShuffle, Alloc, Repeat, ExtractDiag),
    *(Reshape, JoinDims, SplitDims),
)


def remembered[F: Callable[..., Any]](function: F) -> F:
    """Keep a function's results on its first argument, so that they are freed along with it."""

    @wraps(function)
    def recall(x: Variable, *rest: Any) -> Any:
        known = vars(x).setdefault(f"cookbook_{function.__name__}", {})
        if rest not in known:
            known[rest] = function(x, *rest)
        return known[rest]

    return cast(F, recall)


def is_random(x: Variable) -> bool:
    return x.owner is not None and isinstance(x.owner.op, MeasurableOp)


def is_a(x: Variable, kind: Any) -> bool:
    """Whether `x` is the result of an operation of this kind, elementwise or not."""
    op = x.owner and x.owner.op
    return isinstance(op, kind) or (isinstance(op, Elemwise) and isinstance(op.scalar_op, kind))


def is_matrix_product(node: Apply) -> bool:
    return isinstance(getattr(node.op, "core_op", node.op), Dot)


def same(x: Variable | None, y: Variable | None) -> bool:
    return x is y or (x is not None and y is not None and equal_computations([x], [y]))


def parents(expressions: Sequence[Variable]) -> list[Variable]:
    """The random variables that the expressions are written in."""
    seen = walk(expressions, lambda x: x.owner.inputs if x.owner and not is_random(x) else ())
    return [x for x in seen if is_random(x)]


def is_data(x: Variable) -> bool:
    return not parents([x])


def is_fixed(x: Variable) -> bool:
    """Whether `x` is made of constants, which `pm.set_data` cannot change."""
    return all(isinstance(leaf, Constant) for leaf in graph_inputs([x]))


def trace(
    expressions: Sequence[Variable],
    sources: Collection[Variable],
    leaves: Collection[Variable] | None = None,
) -> dict[Variable, list[int]]:
    """Every result that changes with `sources`, inputs first, with the inputs that change it.

    The search stops at `leaves`, by default at all random variables. A use of a source's shape
    alone does not count.
    """
    leaves = parents(expressions) if leaves is None else leaves
    changed: dict[Variable, list[int]] = {source: [] for source in sources}
    for node in toposort(expressions, blockers=[*leaves, *sources]):
        positions = [i for i, x in enumerate(node.inputs) if x in changed]
        if positions[:1] == [0] and _reads_only_shape(node, sources, leaves):
            positions = positions[1:]
        if positions:
            changed |= {x: positions for x in node.outputs if not isinstance(x.type, RandomType)}
    return changed


def involves(expr: Variable, var: Variable) -> bool:
    return expr in trace([expr], [var])


def _reads_only_shape(
    node: Apply, sources: Collection[Variable], leaves: Collection[Variable]
) -> bool:
    """Whether only the shape of the first input matters. That of `x[:k]` changes with `k`."""
    measures = is_a(node.outputs[0], (Shape, Shape_i, Second))
    return measures and not resized(node.inputs[0], sources, leaves)


def resized(x: Variable, sources: Collection[Variable], leaves: Collection[Variable]) -> bool:
    """Whether the shape of `x` may change with the values of `sources`."""
    if x in sources or x.owner is None:
        return False
    lengths = shape_of(x)
    if x in walk(lengths, lambda v: v.owner.inputs if v.owner and v is not x else ()):
        return True
    changed = trace(lengths, sources, leaves)
    return any(length in changed for length in lengths)


def substitute(expr: Variable, replacements: Mapping[Variable, Variable]) -> Variable:
    """`expr` with some of its parts replaced, and its other random variables left as they are."""
    new = dict(replacements)
    for node in toposort([expr], blockers=[*parents([expr]), *new]):
        if any(x in new for x in node.inputs):
            rebuilt = node.clone_with_new_inputs([new.get(x, x) for x in node.inputs], strict=False)
            new.update(zip(node.outputs, rebuilt.outputs, strict=True))
    return new.get(expr, expr)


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
    lengths = substitute(lengths, resolved)
    return (
        lengths.owner.inputs if is_a(lengths, MakeVector) else [lengths[i] for i in range(x.ndim)]
    )


def lengths_of(x: Variable) -> np.ndarray:
    """The present shape of `x`."""
    if None not in x.type.shape:
        return np.array(x.type.shape, int)
    lengths = pt.as_tensor(shape_of(x))
    blanks = {rv: pt.zeros(shape_of(rv), rv.dtype) for rv in parents([lengths])}
    return interpret([], substitute(lengths, blanks))()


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


def folded(x: Variable) -> Variable:
    """`x` with its last changes of axes made one, so that equal labels are written alike."""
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


def copied_input(node: Apply) -> int | None:
    """The position of the input that the node passes on unchanged, if it does nothing else."""
    out = node.outputs[0]
    if is_a(out, (ViewOp, SpecifyShape, Identity, CheckAndRaise)):
        return 0
    return 1 if is_a(out, Second) else None
