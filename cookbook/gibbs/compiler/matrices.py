"""Running sums, short sorts and the algebra of small matrices, as plain loops.

On a 2 by 2 matrix, LAPACK takes a second to compile and spends its time on the call itself.
A matrix that is singular or not positive definite gives NaN or infinity, which a step rejects.
"""

from collections.abc import Callable, Sequence
from typing import Any

import pytensor.tensor as pt
from pytensor.graph.basic import Apply, Variable
from pytensor.graph.op import Op
from pytensor.tensor.extra_ops import CumOp
from pytensor.tensor.linalg import Cholesky, CholeskySolve, MatrixInverse, Solve, SolveTriangular
from pytensor.tensor.sort import ArgSortOp, SortOp

from cookbook.gibbs.compiler.source import Source
from cookbook.gibbs.graphs.shapes import shape_of, spread

LARGEST = 48  # rows of a matrix. Beyond that, LAPACK is faster.
Measure = Callable[[Variable], Sequence[float]]  # gives a shape, by which to choose a form
Entry = Callable[[str, str], str]  # the code for an entry of a matrix, by its row and column


class InPlace(Op):
    """A `routine` that works on a copy of each matrix in its first input. It may read a second."""

    __props__ = ("routine",)

    def __init__(self, routine: Callable[..., None]):
        self.routine = routine

    def make_node(self, *inputs: Variable) -> Apply:
        return Apply(self, inputs, [inputs[0].type()])

    def infer_shape(self, node: Apply, shapes: Sequence[Any]) -> list[Any]:
        return [shapes[0]]

    def perform(self, *_: Any) -> None:
        raise NotImplementedError("Only the compiled loop runs this.")


def as_routines(node: Apply, lengths: Measure) -> Variable | None:
    """The node's result by the routines below, if they can do it."""
    op, out, (a, *rest) = getattr(node.op, "core_op", node.op), node.outputs[0], node.inputs
    # In a stack, an operation counts its axis from that of one member.
    alone = op is node.op
    if alone and isinstance(op, CumOp) and op.mode == "add" and a.dtype in ("float64", "int64"):
        rows = pt.moveaxis(a, op.axis, -1)[..., None]
        sums = rows if a.broadcastable[op.axis] else InPlace(running_sum)(rows)
        return pt.moveaxis(sums.squeeze(-1), -1, op.axis)
    if alone and isinstance(op, SortOp | ArgSortOp) and lengths(a)[op.axis] <= LARGEST:
        x = pt.moveaxis(a, op.axis, -1)
        items = x if isinstance(op, SortOp) else pt.arange(shape_of(x)[-1])
        return pt.moveaxis(in_order(x, items), -1, op.axis)
    known = Cholesky | CholeskySolve | MatrixInverse | Solve | SolveTriangular
    if not isinstance(op, known) or out.dtype != "float64" or a.dtype != "float64":
        return None
    if any(a.broadcastable[-2:]) or lengths(a)[-1] > LARGEST:
        return None
    if isinstance(op, Cholesky):
        return InPlace(cholesky)(a) if op.lower else InPlace(cholesky)(a.mT).mT
    if isinstance(op, MatrixInverse):
        return solved(a, spread(pt.eye(shape_of(a)[-1], dtype=a.dtype), a))
    b = spread(rest[0].astype(out.dtype), out)
    b = b[..., None] if op.b_ndim == 1 else b
    if isinstance(op, CholeskySolve):
        lower = a if op.lower else a.mT
        x = InPlace(substitute_back)(InPlace(substitute_forward)(b, lower), lower.mT)
    elif isinstance(op, SolveTriangular) and not op.unit_diagonal:
        x = InPlace(substitute_forward if op.lower else substitute_back)(b, a)
    elif isinstance(op, Solve) and op.assume_a == "gen" and a.broadcastable == b.broadcastable:
        x = solved(a, b)
    else:
        return None
    return x.squeeze(-1) if op.b_ndim == 1 else x


def in_order(x: Variable, items: Variable) -> Variable:
    """`items` in the order of `x`, with NaN last. An element's place is the count before it."""
    places = pt.arange(shape_of(x)[-1])
    own, other = x[..., None], x[..., None, :]
    less = (other < own) | (pt.isnan(own) & ~pt.isnan(other))
    ranks = (less | (~less.mT & (places < places[:, None]))).sum(-1)
    return pt.switch(pt.eq(ranks[..., None, :], places[:, None]), items[..., None, :], 0).sum(-1)


def solved(a: Variable, b: Variable) -> Variable:
    return InPlace(eliminate)(pt.concatenate([a, b], -1))[..., shape_of(a)[-1] :]


def running_sum(source: Source, rows: str, _: str, x: Entry) -> None:
    with source.loop([f"({rows} - 1)"]) as (i,):
        source.write(f"{x(f'{i} + 1', '0')} += {x(i, '0')}")


def cholesky(source: Source, rows: str, columns: str, x: Entry) -> None:
    """L[i, j] = (A[i, j] - sum of L[i, k] L[j, k] over k < j) / L[j, j], row by row."""
    source.agreed([rows], [columns])
    with source.loop([rows]) as (i,):
        with source.loop([f"({i} + 1)"]) as (j,):
            left = source.let(x(i, j))
            with source.loop([j]) as (k,):
                source.write(f"{left} = added({left}, -{x(i, k)} * {x(j, k)})")
            root = f"switch({left} > 0, math.sqrt({left}), math.nan)"
            source.write(f"{x(i, j)} = switch({i} == {j}, {root}, {left} / {x(j, j)})")
        with source.loop([i]) as (j,):
            source.write(f"{x(j, i)} = 0.0")


def substitute_forward(source: Source, rows: str, columns: str, x: Entry, a: Entry) -> None:
    """Solve a lower triangular system, from the first row down."""
    with source.loop([rows]) as (i,):
        with source.loop([i]) as (j,), source.loop([columns]) as (c,):
            source.write(f"{x(i, c)} -= {a(i, j)} * {x(j, c)}")
        scale = source.let(f"1.0 / {a(i, i)}")
        with source.loop([columns]) as (c,):
            source.write(f"{x(i, c)} *= {scale}")


def substitute_back(source: Source, rows: str, columns: str, x: Entry, a: Entry) -> None:
    """Solve an upper triangular system, which is a lower one when counted from the end."""

    def back(i: str) -> str:
        return f"{rows} - 1 - {i}"

    turned = (lambda i, c: x(back(i), c), lambda i, j: a(back(i), back(j)))
    substitute_forward(source, rows, columns, *turned)


def eliminate(source: Source, rows: str, columns: str, x: Entry) -> None:
    """Gauss-Jordan elimination with partial pivoting, which turns [A B] into [I inverse(A) B]."""
    with source.loop([rows]) as (i,):
        pivot = source.let(i)
        with source.loop([f"({rows} - {i})"]) as (below,):
            row = source.let(f"{i} + {below}")
            source.write(f"{pivot} = switch(abs({x(row, i)}) > abs({x(pivot, i)}), {row}, {pivot})")
        scale = source.let(f"1.0 / {x(pivot, i)}")
        with source.loop([columns]) as (c,):
            scaled = source.let(f"{x(pivot, c)} * {scale}")
            source.write(f"{x(pivot, c)} = {x(i, c)}")
            source.write(f"{x(i, c)} = {scaled}")
        with source.loop([rows]) as (row,):
            multiple = source.let(f"switch({row} == {i}, 0.0, {x(row, i)})")
            with source.loop([columns]) as (c,):
                source.write(f"{x(row, c)} -= {multiple} * {x(i, c)}")
