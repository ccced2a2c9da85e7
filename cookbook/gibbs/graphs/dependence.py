"""Which results of a graph change with a variable. The model's other variables are leaves."""

from collections.abc import Collection, Sequence

from pytensor.graph.basic import Variable
from pytensor.graph.traversal import toposort, walk
from pytensor.scalar import Second
from pytensor.tensor.random.type import RandomType
from pytensor.tensor.shape import Shape, Shape_i

from cookbook.gibbs.graphs.evaluation import parents
from cookbook.gibbs.graphs.operations import is_a
from cookbook.gibbs.graphs.shapes import shape_of


def dependents(
    expressions: Sequence[Variable],
    sources: Collection[Variable],
    leaves: Collection[Variable] | None = None,
) -> dict[Variable, list[int]]:
    """The results that change with `sources`, each with the positions of the inputs that change it.

    They come in an order in which they can be computed. The search stops at `leaves`, by default
    at all random variables. A use of a source's shape alone does not count.
    """
    leaves = parents(expressions) if leaves is None else leaves
    changed: dict[Variable, list[int]] = {source: [] for source in sources}
    for node in toposort(expressions, blockers=[*leaves, *sources]):
        positions = [i for i, x in enumerate(node.inputs) if x in changed]
        measures = positions[:1] == [0] and is_a(node.outputs[0], (Shape, Shape_i, Second))
        if measures and not resized(node.inputs[0], sources, leaves):
            positions = positions[1:]
        if positions:
            changed |= {x: positions for x in node.outputs if not isinstance(x.type, RandomType)}
    return changed


def involves(expr: Variable, var: Variable) -> bool:
    return expr in dependents([expr], [var])


def resized(x: Variable, sources: Collection[Variable], leaves: Collection[Variable]) -> bool:
    """Whether the shape of `x` may change with the values of `sources`, as `y[:k]` does with k."""
    if x in sources or x.owner is None:
        return False
    lengths = shape_of(x)
    if x in walk(lengths, lambda v: v.owner.inputs if v.owner and v is not x else ()):
        return True
    changed = dependents(lengths, sources, leaves)
    return any(length in changed for length in lengths)
