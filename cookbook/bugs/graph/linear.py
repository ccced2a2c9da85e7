"""Recurrences of the form x[t] = a[t] * x[t - 1] + b[t], which can be solved without a loop.

They are running sums and products, smoothers, and rules of learning.
"""

from dataclasses import dataclass

import numpy as np

from cookbook.bugs.graph.graph import Graph, read_in
from cookbook.bugs.graph.pieces import Piece, Read, Role
from cookbook.bugs.language.syntax import (
    Call,
    Counter,
    Expr,
    Number,
    Ref,
    call,
    is_call,
    references,
    shifted,
    substituted,
)
from cookbook.errors import InputError

ZERO, ONE = Number(0), Number(1)
LONGEST = 100  # the depth of an expression, with the others of its recurrence written into it


@dataclass(frozen=True)
class Linear:
    """The piece's nodes along `counter`, from the `start` that comes before them."""

    piece: Piece
    counter: str
    start: Expr
    slope: Expr
    shift: Expr
    reads: dict[Ref, Read]

    @property
    def parents(self) -> list[Piece]:
        return list(dict.fromkeys(x for read in self.reads.values() for x in read.owners))


def linear_recurrence(group: list[Piece], graph: Graph) -> Linear | None:
    if any(x.role is not Role.LOGICAL or x.elements.ndim > 1 for x in group):
        return None
    for piece in group:
        loops = piece.relation.loops
        if piece.relation.where or any(x.over.counters or not is_call(x.over, ":") for x in loops):
            continue
        try:
            value = _inlined(
                piece.relation.value, piece, [x for x in group if x is not piece], graph
            )
            if value and (found := _solution(piece, value, group, graph)):
                return found
        except InputError:  # The first step would read a node that does not exist.
            continue
    return None


def _inlined(value: Expr, piece: Piece, others: list[Piece], graph: Graph) -> Expr | None:
    """`value`, with each reference to one of the other pieces replaced by its right side."""
    for _ in others:
        changes: dict[Expr, Expr] = {}
        for ref in read_in(value):
            read = graph.owners[ref.name].read(ref, piece.rows, graph.evaluator)
            if read.owners[1:] or read.has_data or not set(read.owners) & set(others):
                continue
            relation, counters = read.owners[0].relation, dict[Expr, Expr]()
            for own, index in zip(relation.target.indices, ref.indices, strict=False):
                if (
                    (simple := shifted(own))
                    and index
                    and read.fixed
                    and read.elements.shape[1] == 1
                ):
                    counters[Counter(simple[0])] = (
                        call("-", index, simple[1]) if simple[1] else index
                    )
            if len(counters) == len(relation.loops):
                changes[ref] = substituted(relation.value, counters)
        if (value := substituted(value, changes)).depth > LONGEST:
            return None
    return value


def _solution(piece: Piece, value: Expr, group: list[Piece], graph: Graph) -> Linear | None:
    def read(ref: Ref) -> Read:
        return graph.owners[ref.name].read(ref, piece.rows, graph.evaluator)

    inner = [ref for ref in read_in(value) if set(read(ref).owners) & set(group)]
    target = piece.relation.target
    if not inner or any(ref.name != target.name or not read(ref).fixed for ref in inner):
        return None
    for loop in piece.relation.loops:
        counter = Counter(loop.counter)
        previous = substituted(target, {counter: call("-", counter, 1)})
        assert isinstance(previous, Ref)
        expected = _nodes(read(previous)) if _exists(previous, piece) else None
        if expected is None or any(not np.array_equal(_nodes(read(x)), expected) for x in inner):
            continue
        if not (parts := _affine(value, inner)):
            return None
        start = substituted(previous, {counter: loop.over.parts[0]})
        reads = {ref: read(ref) for ref in read_in(start, *parts, *piece.relation.layout)}
        found = Linear(piece, loop.counter, start, *parts, reads)
        return None if set(found.parents) & set(group) else found
    return None


def _exists(ref: Ref, piece: Piece) -> bool:
    try:
        piece.evaluator.elements(ref, piece.rows)
    except InputError:
        return False
    return True


def _nodes(read: Read) -> np.ndarray:
    return read.elements[read.which]


def _affine(expr: Expr, x: list[Ref]) -> tuple[Expr, Expr] | None:
    """The slope and the shift that make `expr` from `x`, which is one node spelled in some ways."""
    if expr in x:
        return ONE, ZERO
    if not set(references(expr)) & set(x):
        return ZERO, expr
    if not isinstance(expr, Call):
        return None
    parts = [part for arg in expr.args if (part := _affine(arg, x))]
    match expr.name, parts if len(parts) == len(expr.args) else None:
        case (("+" | "-"), [(a, b), (c, d)]):
            return _joined(expr.name, a, c), _joined(expr.name, b, d)
        case "neg", [(a, b)]:
            return _joined("-", ZERO, a), _joined("-", ZERO, b)
        case ("*", [(Number(0), c), (a, b)]) | (("*" | "/"), [(a, b), (Number(0), c)]):
            return _joined(expr.name, a, c), _joined(expr.name, b, c)
        case "ifelse", [(Number(0), test), (a, b), (c, d)]:
            return call("ifelse", test, a, c), call("ifelse", test, b, d)
    return None


def _joined(name: str, a: Expr, b: Expr) -> Expr:
    if (name in "+-" and b == ZERO) or (name in "*/" and a == ZERO):
        return a
    if (name, a) in (("+", ZERO), ("*", ONE)):
        return b
    if (name, a) == ("*", call("neg", ONE)):
        return call("neg", b)
    if name == "+" and is_call(b, "neg"):
        return call("-", a, b.parts[0])
    return call("neg", b) if (name, a) == ("-", ZERO) else call(name, a, b)
