"""Source code for the lengths of each result, with checks that they agree."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import chain, repeat

from pytensor.graph.basic import Apply, Variable
from pytensor.tensor.basic import Alloc, Join, MakeVector
from pytensor.tensor.elemwise import CAReduce, DimShuffle, Elemwise
from pytensor.tensor.random.op import RandomVariable
from pytensor.tensor.shape import SpecifyShape
from pytensor.tensor.type_other import NoneTypeT

from cookbook.gibbs.compiler.expressions import (
    indexed_axes,
    is_sliced,
)
from cookbook.gibbs.compiler.source import Index, Source
from cookbook.gibbs.compiler.storage import flat_axes
from cookbook.gibbs.graphs.operations import GATHERS


class Lengths(ABC):
    """Knows each variable's name in the code, and an expression for each of its lengths."""

    def __init__(self, source: Source, given: dict[Variable, str]):
        self.source, self.names = source, dict(given)
        self.shapes = {x: self.stored_shape(x) for x in given}
        self.picked: dict[Apply, list[str]] = {}  # the indices' common shape, or the slices' starts

    @abstractmethod
    def at(self, x: Variable, index: Index) -> str:
        """One element of `x`, since a length may be a value in the graph."""

    def stored_shape(self, x: Variable) -> list[str]:
        name = self.names[x]
        return ["1" if flat else f"{name}.shape[{k}]" for k, flat in enumerate(flat_axes(x))]

    def broadcast(self, shapes: Sequence[Index], stretch: bool = False) -> list[str]:
        """The common shape. An axis that only turns out to have length 1 is an error in PyTensor's
        arithmetic, but in its indices and draws it will `stretch`.
        """
        common = ["1"] * max(map(len, shapes))
        for shape in shapes:
            for axis, length in enumerate(shape, len(common) - len(shape)):
                if "1" in (length, common[axis]):
                    common[axis] = common[axis] if length == "1" else length
                elif stretch:
                    common[axis] = self.source.stretched(common[axis], length)
                else:
                    self.source.agreed([common[axis]], [length])
        return common

    def holding(self, shape: Index, parts: Sequence[Variable], stretch: bool) -> list[str]:
        """`shape`, once it is sure that `parts` broadcast to it."""
        common = self.broadcast([shape, *(self.shapes[x] for x in parts)], stretch)
        return list(self.source.agreed(shape, common[len(common) - len(shape) :]))

    def shape(self, node: Apply) -> list[str]:
        op, inputs = node.op, node.inputs
        if isinstance(op, Elemwise):
            return self.broadcast([self.shapes[x] for x in inputs])
        if isinstance(op, RandomVariable):
            size, parameters = op.size_param(node), op.dist_params(node)
            if isinstance(size.type, NoneTypeT):
                return self.broadcast([self.shapes[x] for x in parameters], stretch=True)
            shape = [self.at(size, [str(k)]) for k in range(node.outputs[-1].ndim)]
            return self.holding(shape, parameters, stretch=True)
        if isinstance(op, MakeVector):
            return [str(len(inputs))]
        if isinstance(op, Join):
            shapes = [list(self.shapes[x]) for x in inputs]
            length = self.source.length(" + ".join(shape.pop(op.axis) for shape in shapes))
            for other in shapes[1:]:
                self.source.agreed(shapes[0], other)
            return [*shapes[0][: op.axis], length, *shapes[0][op.axis :]]
        if isinstance(op, Alloc):
            return self.holding([self.at(n, []) for n in inputs[1:]], inputs[:1], stretch=False)
        if isinstance(op, GATHERS):
            return self.gathered_shape(node, inputs[1:])
        shape = self.shapes[inputs[0]]
        if isinstance(op, DimShuffle):
            self.source.agreed([shape[axis] for axis in op.drop], ["1"] * len(op.drop))
            return ["1" if axis == "x" else shape[axis] for axis in op.new_order]
        if isinstance(op, SpecifyShape):
            stated = zip(shape, inputs[1:], strict=True)
            self.source.agreed(
                shape, [self.at(n, []) if hasattr(n, "dtype") else own for own, n in stated]
            )
        if isinstance(op, CAReduce):
            return [n for k, n in enumerate(shape) if op.axis is not None and k not in op.axis]
        return shape

    def gathered_shape(self, node: Apply, indices: Sequence[Variable]) -> list[str]:
        shape, axes = self.shapes[node.inputs[0]], indexed_axes(node) or range(0)
        if is_sliced(node):
            return self.sliced_shape(node, indices)
        self.picked[node] = self.broadcast([self.shapes[x] for x in indices], stretch=True)
        return [*shape[: axes.start], *self.picked[node], *shape[axes.stop :]]

    def sliced_shape(self, node: Apply, bounds: Sequence[Variable]) -> list[str]:
        def place(bound: int | None, length: str, default: str) -> str:
            if bound is None:
                return default
            return self.source.length(f"clipped({self.at(bounds[bound], [])}, {length})")

        starts, lengths = [], []
        entries = chain(node.op.idx_list, repeat(slice(None)))
        for n, entry in zip(self.shapes[node.inputs[0]], entries, strict=False):
            start, stop = place(entry.start, n, "0"), place(entry.stop, n, n)
            starts.append(start)
            length = f"switch({stop} > {start}, {stop} - {start}, 0)"
            lengths.append(stop if start == "0" else self.source.length(length))
        self.picked[node] = starts
        return lengths
