"""Cutting an update with thousands of operations into small ones.

Numba's compile time grows faster than the length of a function. A sum over hundreds of separate
variables is cut into pieces that are mostly alike, so only a few of them need compiling.
"""

from collections.abc import Container, Sequence
from typing import NamedTuple

from pytensor.graph.basic import Variable
from pytensor.graph.traversal import toposort

from cookbook.gibbs.graphs.evaluation import changes_with, fixed_parts
from cookbook.gibbs.graphs.operations import is_random
from cookbook.gibbs.graphs.rebuilding import in_pairs, substituted
from cookbook.gibbs.graphs.shapes import shape_of


class Piece(NamedTuple):
    """A result to work out first, and the new variable that will hold it."""

    holder: Variable
    value: Variable
    shape: Sequence[Variable]


PIECE = 40  # operations


def cut_up(
    outputs: Sequence[Variable], state: Container[Variable]
) -> tuple[list[Piece], list[Variable]]:
    """The pieces in order, and `outputs` in terms of their holders."""
    outputs = in_pairs(outputs, widest=2)
    pieces: list[Piece] = []
    held: dict[Variable, Variable] = {}
    beneath: dict[Variable, frozenset] = {}  # the operations that a moving result still needs

    for node in toposort(outputs):
        if not changes_with(node, beneath, state):
            continue
        operations = frozenset([node]).union(*(beneath.get(x, ()) for x in node.inputs))
        beneath |= dict.fromkeys(node.outputs, operations)
        for x in node.outputs:
            # Other shared results may be worked out twice, but a draw must be made once.
            if hasattr(x, "broadcastable") and (is_random(x) or len(operations) > PIECE):
                shape = shape_of(x)
                if not set(shape) <= set(fixed_parts(shape, state)):
                    continue
                pieces.append(Piece(x.type(), substituted(x, held), shape))
                held[x], beneath[x] = pieces[-1].holder, frozenset()
    return pieces, substituted(outputs, held)
