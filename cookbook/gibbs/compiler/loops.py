"""Source code for a graph: scalars as locals, arrays as fused loops."""

from collections.abc import Callable, Sequence

from pytensor.graph.basic import Apply, Variable
from pytensor.graph.traversal import toposort
from pytensor.scalar import BinaryBitOp, LogicalComparison, UnaryBitOp
from pytensor.tensor.basic import Alloc, Join, MakeVector
from pytensor.tensor.elemwise import CAReduce, DimShuffle
from pytensor.tensor.math import Sum
from pytensor.tensor.random.op import RandomVariable
from pytensor.tensor.random.type import RandomType

from cookbook.gibbs.compiler import foreign
from cookbook.gibbs.compiler.expressions import (
    ALIASES,
    DRAWS,
    IN_LOOPS,
    SCALAR,
    class_name,
    empty,
    indexed_axes,
    is_plain,
    is_sliced,
)
from cookbook.gibbs.compiler.lengths import Lengths
from cookbook.gibbs.compiler.matrices import InPlace
from cookbook.gibbs.compiler.source import Index, Source, converted, element
from cookbook.gibbs.compiler.storage import flat_axes, needing_storage, rank
from cookbook.gibbs.graphs.operations import GATHERS, SCATTERS


class Loops(Lengths):
    """Writes the code for `outputs`, given the names of the variables that they start from."""

    def __init__(self, source: Source, outputs: Sequence[Variable], given: dict[Variable, str]):
        super().__init__(source, given)
        self.elements: dict[tuple[Variable, tuple[str, ...]], str] = {}
        nodes = list(toposort(outputs, blockers=given))
        stored = needing_storage(nodes, outputs)
        for node in nodes:
            if not is_plain(node):
                (self.in_place if isinstance(node.op, InPlace) else self.call)(node)
                continue
            out = node.outputs[-1]
            lengths = zip(self.shape(node), flat_axes(out), strict=False)
            self.shapes[out] = ["1" if flat else length for length, flat in lengths]
            if out in stored:
                self.store(node)

    def fitting(self, x: Variable, shape: Index, index: Index) -> str:
        """The element of `x` at `index` of `shape`, to which it may have been stretched."""
        own = zip(self.shapes[x][::-1], shape[::-1], index[::-1], strict=False)
        index = [i if n in ("1", whole) else f"switch({n} > 1, {i}, 0)" for n, whole, i in own]
        return self.at(x, index[::-1])

    def gathered_index(self, node: Apply, indices: Sequence[Variable], index: Index) -> list[str]:
        """Where in the indexed array the element at `index` of the selection lies."""
        if is_sliced(node):
            starts = zip(self.picked[node], index, strict=True)
            return [i if start == "0" else f"{start} + {i}" for start, i in starts]
        shape, axes = self.shapes[node.inputs[0]], indexed_axes(node) or range(0)
        end = axes.start + len(self.picked[node])
        picked = [
            self.place(x, self.fitting(x, self.picked[node], index[axes.start : end]), shape[axis])
            for x, axis in zip(indices, axes, strict=True)
        ]
        return [*index[: axes.start], *picked, *index[end:]]

    def place(self, indices: Variable, entry: str, length: str) -> str:
        """Where an entry of `indices` points. A check inside a loop would slow it greatly."""
        if self.source.checked(self.names.get(indices, ""), self.shapes[indices], length):
            return f"{entry} + switch({entry} < 0, {length}, 0)"
        return f"within({entry}, {length})"

    def copy(self, x: Variable) -> str:
        name = self.source.array(self.shapes[x], x.dtype)
        with self.source.loop(self.shapes[x]) as index:
            self.source.write(f"{element(name, index)} = {self.at(x, index)}")
        return name

    def at(self, x: Variable, index: Index) -> str:
        """One element of `x`, broadcast as NumPy does."""
        if not rank(x):
            return self.names[x]
        own = zip(index[-x.ndim :], flat_axes(x), strict=True)
        key = (x, tuple("0" if flat else i for i, flat in own))
        if x in self.names:
            return element(self.names[x], key[1])
        if key not in self.elements:
            self.elements[key] = self.value(x.owner, key[1])
        return self.elements[key]

    def value(self, node: Apply, index: Index) -> str:
        op, inputs, dtype = node.op, node.inputs, node.outputs[-1].dtype
        if isinstance(op, (Alloc, *ALIASES)):
            return self.at(inputs[0], index or ["0"] * len(flat_axes(inputs[0])))
        if isinstance(op, DimShuffle):
            moved = dict(zip(op.new_order, index, strict=True))
            return self.at(inputs[0], [moved.get(axis, "0") for axis in range(inputs[0].ndim)])
        if isinstance(op, GATHERS):
            return self.source.let(self.at(inputs[0], self.gathered_index(node, inputs[1:], index)))
        if isinstance(op, RandomVariable):
            parameters = [
                self.fitting(x, self.shapes[node.outputs[-1]], index) for x in op.dist_params(node)
            ]
            return self.source.let(DRAWS[class_name(op)].format(*parameters))
        operands = [self.at(x, index) for x in inputs]
        if class_name(op.scalar_op) == "Pow":  # Numba has rules of its own for an integer exponent
            operands = [converted(x, dtype) for x in operands]
        templates = IN_LOOPS if rank(node.outputs[0]) else SCALAR
        value = templates[class_name(op.scalar_op)](*operands)
        # Numba's result has the right type already if an operand has, or if it is a comparison.
        alike = any(x.dtype == dtype != "bool" for x in inputs)
        alike |= isinstance(op.scalar_op, LogicalComparison | BinaryBitOp | UnaryBitOp)
        return self.source.let(value if alike else converted(value, dtype))

    def store(self, node: Apply) -> None:
        op, out, source = node.op, node.outputs[-1], self.source
        shape = self.shapes[out]
        name = source.array(shape, out.dtype) if rank(out) else source.name()

        def fill(value: Callable[[Index], str]) -> None:
            with source.loop(shape) as index:
                source.write(f"{slot(index)} = {value(index)}")

        def slot(index: Index) -> str:
            return element(name, index) if rank(out) else name

        if isinstance(op, MakeVector):
            for k, x in enumerate(node.inputs):
                source.write(f"{slot([str(k)])} = {self.at(x, [])}")
        elif isinstance(op, CAReduce) and not rank(out):
            name = self.reduced(node, ["0"] * len(shape))
        elif isinstance(op, Join):
            start = "0"
            for x in node.inputs:
                with source.loop(self.shapes[x]) as index:
                    place = [f"{start} + {i}" if k == op.axis else i for k, i in enumerate(index)]
                    source.write(f"{slot(place)} = {self.at(x, index)}")
                start = source.length(f"{start} + {self.shapes[x][op.axis]}")
        elif (
            isinstance(op, Sum)
            and out.dtype == "float64"
            and node.inputs[0].ndim - 1 not in op.axis
        ):
            # Row after row, which is the order of the memory.
            fill(lambda _: "0.0")
            with source.loop(self.shapes[node.inputs[0]]) as index:
                kept = [i for axis, i in enumerate(index) if axis not in op.axis]
                source.write(f"{slot(kept)} += {self.at(node.inputs[0], index)}")
        elif isinstance(op, CAReduce):
            fill(lambda index: self.reduced(node, index))
        elif isinstance(op, SCATTERS):
            fill(lambda index: self.at(node.inputs[0], index))
            self.scatter(node, name)
        elif rank(out):
            fill(lambda index: self.value(node, index))
        else:
            name = self.value(node, ["0"] * len(shape))
        self.names[out] = name

    def scatter(self, node: Apply, name: str) -> None:
        """Set or add to some elements of what has this name."""
        _, added, *indices = node.inputs
        part = self.holding(self.gathered_shape(node, indices), [added], stretch=False)
        with self.source.loop(part) as index:
            place = self.gathered_index(node, indices, index)
            target = element(name, place) if rank(node.outputs[0]) else name
            sign = "=" if node.op.set_instead_of_inc else "+="
            self.source.write(f"{target} {sign} {self.at(added, index)}")

    def reduced(self, node: Apply, index: Index) -> str:
        (x,), how, dtype = node.inputs, class_name(node.op.scalar_op), node.outputs[0].dtype
        axes = range(x.ndim) if node.op.axis is None else sorted(node.op.axis)
        total = self.source.let(empty(how, dtype))
        with self.source.loop([self.shapes[x][axis] for axis in axes]) as inner:
            kept, running = iter(index), iter(inner)
            term = self.at(x, [next(running if k in axes else kept) for k in range(x.ndim)])
            adding = how == "Add" and dtype == "float64"
            result = f"added({total}, {term})" if adding else SCALAR[how](total, term)
            self.source.write(f"{total} = {result}")
        return total if dtype in ("float64", "int64") else self.source.let(converted(total, dtype))

    def in_place(self, node: Apply) -> None:
        (x, *others), (out,) = node.inputs, node.outputs
        self.names[out], self.shapes[out] = self.copy(x), self.shapes[x]
        *batch, rows, columns = self.shapes[out]
        for square in others:
            self.holding([*batch, rows, rows], [square], stretch=False)
        with self.source.loop(batch) as index:
            entries = [lambda i, j, y=y: self.at(y, [*index, i, j]) for y in [out, *others]]
            node.op.routine(self.source, rows, columns, *entries)

    def call(self, node: Apply) -> None:
        """Leave the operation to PyTensor's back end."""
        function, inputs = foreign.compiled(node)
        self.source.functions[name := self.source.name("f")] = function
        arguments = [self.argument(x) for x in inputs]
        results = self.source.let(f"{name}({', '.join(arguments)})")
        sizes = [" * ".join(["10", *self.shapes[x]]) for x in inputs if rank(x)]
        self.source.write(f"work += {' + '.join([str(function.overhead), *sizes])}")
        for k, out in enumerate(node.outputs):
            if hasattr(out.type, "dtype"):
                value = f"{results}[{k}]"
                boxed = not rank(out) and hasattr(out.type, "broadcastable")
                self.names[out] = self.source.let(value)
                if boxed:
                    self.names[out] = self.source.let(element(self.names[out], ["0"] * out.ndim))
                self.shapes[out] = self.stored_shape(out)

    def argument(self, x: Variable) -> str:
        """`x` in the form that PyTensor's functions take."""
        if isinstance(x.type, RandomType):
            return "rng"
        if not hasattr(x.type, "broadcastable"):
            return f"np.{x.dtype.replace('bool', 'bool_')}({self.names[x]})"
        return self.names[x] if rank(x) else self.copy(x)
