"""The turns of a statement's loops."""

from collections.abc import Iterator

import numpy as np

from cookbook.bugs import limits
from cookbook.bugs.graph.arrays import Rows, located
from cookbook.bugs.graph.evaluation import Evaluator
from cookbook.bugs.language.functions import REDUCTIONS
from cookbook.bugs.language.operations import is_elementwise
from cookbook.bugs.language.syntax import Call, Expr, Ref, Relation, call, is_call


def turns_of(relation: Relation, evaluator: Evaluator) -> Rows:
    rows = Rows()
    with located(relation):
        for loop in relation.loops:
            if not rows.size:
                break
            purpose = f"the loop over {loop.counter}"
            if is_call(loop.over, ":"):
                first, last = (evaluator.numbers(x, rows, purpose) for x in loop.over.parts)
                lengths = np.maximum(last - first + 1, 0)
                limits.at_most(limits.NODES, lengths.sum(dtype=float), f"{purpose} is too long")
                outer = np.repeat(np.arange(rows.size), lengths)
                values = (first - lengths.cumsum() + lengths)[outer] + np.arange(len(outer))
            else:
                over = evaluator.fixed(loop.over, rows, purpose)
                shape = rows.size, over.array[0].size
                limits.at_most(limits.NODES, shape[0] * shape[1], f"{purpose} is too long")
                real = np.broadcast_to(True if over.mask is None else over.mask, shape)
                outer = np.nonzero(real)[0]
                values = np.broadcast_to(over.array.reshape(len(over.array), -1), shape)[real]
            rows = rows.take(outer)
            rows.counters[loop.counter] = values
    return rows


def by_shape(relation: Relation, rows: Rows, evaluator: Evaluator) -> list[tuple[Relation, Rows]]:
    """The statement, once for each shape that its vectors have where they cannot be padded."""
    if not rows.size:
        return []
    padded = relation.stochastic and is_call(relation.value, "dcat")
    ranges = [*_rigid_ranges(relation.target, False)]
    for x in relation.distribution.args if padded else relation.inputs:
        ranges += _rigid_ranges(x, padded)
    spans = [call("-", x.args[1], x.args[0]) for x in dict.fromkeys(ranges) if x.counters]
    with located(relation, rows):
        found = {x: evaluator.numbers(x, rows, "the end of a range") for x in spans}
        found = {x: lengths for x, lengths in found.items() if np.ptp(lengths)}
        if not found:
            return [(relation, rows)]
        shapes, which = np.unique(list(found.values()), axis=1, return_inverse=True)
        limits.at_most(limits.SHAPES, shapes.shape[1], "its vectors have too many lengths")
    return [
        (
            relation.only(*(call("==", x, n) for x, n in zip(found, shape, strict=True))),
            rows.take(np.flatnonzero(which.ravel() == k)),
        )
        for k, shape in enumerate(shapes.T)
    ]


def _rigid_ranges(expr: Expr, padded: bool) -> Iterator[Call]:
    """The ranges in `expr` that are not on their way into a sum or the like."""
    if isinstance(expr, Ref):
        padded &= sum(x is None or is_call(x, ":") for x in expr.indices) < 2
    elif isinstance(expr, Call) and not is_elementwise(expr.name):
        if expr.name == ":" and not padded:
            yield expr
        padded = expr.name in (*REDUCTIONS, "inprod")
    for part in expr.parts:
        yield from _rigid_ranges(part, padded)
