"""Which results need an array of their own."""

from collections import defaultdict
from collections.abc import Sequence

from pytensor.graph.basic import Apply, Variable
from pytensor.scalar import Neg
from pytensor.tensor.elemwise import DimShuffle

from cookbook.gibbs.compiler.expressions import (
    ALIASES,
    POINTWISE,
    is_plain,
    is_sliced,
)
from cookbook.gibbs.graphs.operations import GATHERS, is_a


def flat_axes(x: Variable) -> tuple[bool, ...]:
    return getattr(x.type, "broadcastable", ())


def rank(x: Variable) -> int:
    """The number of axes that may be longer than one. A variable with none is a plain number."""
    return flat_axes(x).count(False)


def needing_storage(nodes: list[Apply], outputs: Sequence[Variable]) -> set[Variable]:
    """The results to compute ahead. Each of the others has one reader, and joins its loop."""
    whole = {*outputs, *(x for node in nodes if not is_plain(node) for x in node.inputs)}
    stored = set(whole)
    readers: dict[Variable, set[Apply]] = defaultdict(set)
    for node in reversed(nodes):
        out = node.outputs[-1]
        pointwise = is_plain(node) and isinstance(node.op, POINTWISE)
        if not (pointwise and rank(out) and len(readers[out]) == 1):
            stored.add(out)
        view = isinstance(node.op, (DimShuffle, *ALIASES)) or (
            isinstance(node.op, GATHERS) and is_sliced(node)
        )
        if (view or is_a(out, Neg)) and rank(out) and out in stored and out not in whole:
            stored.remove(out)  # store what it shows
            stored.add(node.inputs[0])
        for x in node.inputs:
            readers[x] |= {node} if out in stored else readers[out]
        stored.update(x for x in node.inputs if rank(x) < rank(out))
        if isinstance(node.op, GATHERS):
            stored.add(node.inputs[0])
    return stored
