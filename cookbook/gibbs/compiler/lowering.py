"""Rewrites of other operations as the plain ones, which need no compile of their own."""

from collections.abc import Collection, Sequence
from functools import reduce
from itertools import pairwise

import pytensor.tensor as pt
from pymc.logprob.utils import CheckParameterValue, local_check_parameter_to_ninf_switch
from pytensor import scalar as ps
from pytensor.compile.builders import OpFromGraph
from pytensor.compile.ops import ViewOp
from pytensor.compile.rewriting import inline_ofg_node
from pytensor.graph.basic import Apply, Variable
from pytensor.tensor.basic import MakeVector, Split
from pytensor.tensor.elemwise import Elemwise
from pytensor.tensor.math import All, Sum
from pytensor.tensor.shape import Shape, Shape_i
from pytensor.tensor.subtensor import AdvancedSubtensor, unflatten_index_variables

from cookbook.gibbs.compiler.expressions import is_plain
from cookbook.gibbs.compiler.matrices import Measure, as_routines
from cookbook.gibbs.graphs.algebra import number
from cookbook.gibbs.graphs.evaluation import fixed_parts, mentions
from cookbook.gibbs.graphs.operations import REARRANGING, SCATTERS, Kind, classify, is_a
from cookbook.gibbs.graphs.shapes import shape_of
from cookbook.gibbs.graphs.spelling import spelled_out

CACHED = 2_000_000  # numbers
THIN = 64  # a product of matrices is left to BLAS if its two shorter lengths multiply to more


def lowered(
    node: Apply, moving: Collection[Variable], lengths: Measure
) -> Variable | Sequence[Variable] | None:
    op, out = node.op, node.outputs[0]
    x, *rest = node.inputs
    if isinstance(op, CheckParameterValue):
        return local_check_parameter_to_ninf_switch.transform(None, node)
    if isinstance(op, OpFromGraph):
        return inline_ofg_node(node)
    if isinstance(op, ViewOp) or (isinstance(op, Sum | All) and not x.ndim):
        return x
    if isinstance(op, All) and is_a(x, MakeVector) and x.owner.inputs:
        return reduce(pt.and_, (test.astype(bool) for test in x.owner.inputs))
    if isinstance(op, Shape | Shape_i) and x.ndim:
        return shape_of(x)[op.i] if isinstance(op, Shape_i) else pt.stack(shape_of(x))
    if isinstance(op, Elemwise) and (cheaper := cheapened(out)) is not None:
        return cheaper
    if is_a(out, ps.Second):
        return pt.alloc(rest[0], *shape_of(out))
    if spelled := spelled_out(node, node.inputs):
        return spelled
    if classify(node)[0] is Kind.MATRIX_PRODUCT:
        return product(x, rest[0], moving, lengths)
    if (routine := as_routines(node, lengths)) is not None:
        return routine
    if isinstance(op, Split):
        ends = [0, *(rest[-1][: k + 1].sum() for k in range(len(node.outputs)))]
        return [x[(*[slice(None)] * op.axis, slice(*pair))] for pair in pairwise(ends)]
    if is_plain(node) or not isinstance(op, REARRANGING + SCATTERS) or not x.ndim:
        return None
    # Where elements go can be worked out once, unless it changes with the state, as in x[:k].
    route = [*shape_of(x), *(rest[1:] if isinstance(op, SCATTERS) else rest)]
    route = [i for i in route if hasattr(i, "dtype")]
    if not set(route) <= set(fixed_parts(route, moving)):
        return None
    if isinstance(op, REARRANGING):
        return x[tuple(op(grid, *rest) for grid in grids(x))]
    if not getattr(op, "ignore_duplicates", False):
        key = tuple(unflatten_index_variables(rest[1:], op.idx_list))
        part = x[tuple(grid[key] for grid in grids(x))]
        return part.set(rest[0]) if op.set_instead_of_inc else part.inc(rest[0])
    return None


def cheapened(out: Variable) -> Variable | None:
    """The same value by a form that costs less, or that shares its cost with others."""
    op, (x, *rest) = out.owner.op, out.owner.inputs
    if not rest and is_a(x, AdvancedSubtensor):  # once for each group, and not for each row
        return x.owner.op(op(x.owner.inputs[0]), *x.owner.inputs[1:])
    if is_a(out, ps.Pow) and (power := number(rest[0]) or 0) in range(2, 9):
        return pt.mul(*[x.astype(out.dtype)] * int(power))
    if is_a(out, ps.Sigmoid):  # p, 1 - p and their logs then share their costly part
        small = pt.exp(-abs(x))
        return pt.switch(x > 0, 1.0, small) * pt.reciprocal(1 + small)
    if is_a(out, ps.Mul) and number(x) == -1 and rest and out.dtype == "float64":
        return -(pt.mul(*rest) if rest[1:] else rest[0]).astype(out.dtype)
    if is_a(out, ps.Abs) and is_a(x, ps.Neg):
        return abs(x.owner.inputs[0])
    return None


def grids(x: Variable) -> list[Variable]:
    """Each element's position along each axis. Rearranged like `x`, they say what goes where."""
    shape = shape_of(x)
    ranges = [pt.shape_padright(pt.arange(n), x.ndim - 1 - k) for k, n in enumerate(shape)]
    return [pt.specify_shape(pt.alloc(r, *shape), x.type.shape) for r in ranges]


def product(
    a: Variable, b: Variable, moving: Collection[Variable], lengths: Measure
) -> Variable | None:
    """A product as a sum, unless it is of two large matrices."""
    if a.ndim < 2:
        return None
    if not (a.broadcastable[-2] or b.broadcastable[-1]):
        shortest, middle, _ = sorted([*lengths(a)[-2:], lengths(b)[-1]])
        if shortest * middle > THIN:
            return None
    if a.ndim == b.ndim == 2 and b.broadcastable[1]:
        # The inner loop should be the long one: down the columns of a tall design matrix. But a
        # matrix that no cache can hold is best read in the order in which it is stored.
        rows, columns = (0, 0) if mentions(a, moving) else lengths(a)
        huge, by_rows = rows * columns > CACHED and min(rows, columns) >= 12, rows <= columns
        return ((a * b.T).sum(1) if by_rows != huge else (a.T * b).sum(0))[:, None]
    return (pt.expand_dims(a, -1) * pt.expand_dims(b, -3)).sum(-2)
