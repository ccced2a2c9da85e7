"""An expression as a person would write it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pymc.distributions.truncated import TruncatedRV
from pytensor import scalar as ps
from pytensor.graph.basic import Constant, Variable
from pytensor.tensor.basic import (
    Alloc,
    AllocDiag,
    Eye,
    Join,
    MakeVector,
    ScalarFromTensor,
    TensorFromScalar,
)
from pytensor.tensor.elemwise import CAReduce, DimShuffle
from pytensor.tensor.linalg import MatrixInverse
from pytensor.tensor.reshape import JoinDims, SplitDims
from pytensor.tensor.shape import Reshape, Shape
from pytensor.tensor.subtensor import (
    Subtensor,
    unflatten_index_variables,
)

from cookbook.gibbs.graphs import families
from cookbook.gibbs.graphs.algebra import number
from cookbook.gibbs.graphs.evaluation import interpret, is_fixed, parents
from cookbook.gibbs.graphs.operations import (
    GATHERS,
    SCATTERS,
    Kind,
    classify,
    is_a,
    is_blockwise,
    is_random,
)
from cookbook.gibbs.writing.arithmetic import (
    ATOM,
    POWER,
    PRODUCT,
    RELATION,
    SUM,
    Arithmetic,
    Written,
    operation,
)
from cookbook.gibbs.writing.arrays import is_plain
from cookbook.gibbs.writing.notation import Text
from cookbook.gibbs.writing.tidying import tidied

FUNCTIONS = {
    "MatrixInverse": "inverse", "GammaLn": "lgamma", "Sigmoid": "invlogit", "Switch": "where",
    "ARange": "range", "Invert": "not", "AllocDiag": "diag", "CumOp": "cumsum",
    "ExtractDiag": "diag", "Cholesky": "chol",
}  # fmt: skip
BOOKKEEPING = (
    Alloc,
    Reshape,
    ScalarFromTensor,
    TensorFromScalar,
    ps.Cast,
    DimShuffle,
    JoinDims,
    SplitDims,
)
DEFAULTS = {"lower": -np.inf, "upper": np.inf, "shift": 0}  # parameters that go without saying
LONGEST = 600  # characters; a longer part is written f(its variables)


class Writer(Arithmetic):
    """`names` stand for parts that have no name of their own: as a name, number or expression."""

    def __init__(self, notation: Text, names: Mapping[Variable, str | float | Variable]):
        self.notation, self.names = notation, names
        self.matrices: list[np.ndarray] = []  # those with no name, which are written M1, M2, ...
        self.written: dict[Variable, Written] = {}
        for x, name in names.items():
            if isinstance(name, str):
                self.written[x] = notation.name(name), ATOM
            else:
                self.written[x] = (
                    self.write(name) if isinstance(name, Variable) else self.number(name)
                )

    def distribution(self, x: Variable) -> str:
        name, node = families.family(x), x.owner
        if isinstance(node.op, TruncatedRV):
            *own, lower, upper = node.inputs
            base = node.op.base_rv_op.make_node(*own).default_output()
            return self.notation.call(
                "Truncated", [self.distribution(base), self(lower), self(upper)]
            )
        if name in families.NAMES:
            given = [(k, v) for k, v in families.parameters(x).items() if not _is_default(k, v)]
            return self.notation.call(
                name, [f"{self.notation.word(k)} = {self.tidy(v)}" for k, v in given]
            )
        if not is_random(x):
            return self(x)
        inputs = (
            families.stored_parameters(x) if getattr(node.op, "ndims_params", None) else node.inputs
        )
        return self.notation.call(name, [self(i) for i in inputs if hasattr(i, "dtype")])

    def tidy(self, x: Variable) -> str:
        return self(tidied(x, self.names))

    def write(self, x: Variable) -> Written:
        if x not in self.written:
            text, binding = self.compose(x)
            if len(text) > LONGEST and all(rv.name for rv in parents([x])):
                text, binding = self.notation.call("f", [*map(self, parents([x]))]), ATOM
            self.written[x] = text, binding
        return self.written[x]

    def constant(self, data: np.ndarray) -> Written:
        notation = self.notation
        if data.size and (data == data.flat[0]).all():
            return self.number(data.flat[0])
        if data.ndim < 2:
            shown = [*map(notation.number, data[:3]), *[notation.dots] * (len(data) > 3)]
            return f"[{', '.join(shown)}]", ATOM
        if data.size and is_plain(data):
            factor = [self.number(data[0, 0])[0]] * int(data[0, 0] != 1)
            return notation.times.join([*factor, notation.name("I")]), PRODUCT if factor else ATOM
        known = [np.array_equal(data, other) for other in self.matrices]
        self.matrices += [] if any(known) else [data]
        return notation.name(f"M{[*known, True].index(True) + 1}"), ATOM

    def legend(self) -> str:
        """What the matrices are that had no name."""
        notation = self.notation
        return "".join(
            notation.prose(", and " if k else ", where ")
            + notation.name(f"M{k + 1}")
            + notation.prose(f" is a given {' by '.join(map(str, data.shape))} matrix")
            for k, data in enumerate(self.matrices)
        )

    def compose(self, x: Variable) -> Written:
        notation = self.notation
        if is_a(x, DimShuffle) and (order := [*x.owner.op.shuffle]) != sorted(order):
            return notation.transpose(self(x.owner.inputs[0], ATOM)), POWER
        if x.name:
            return notation.name(x.name), ATOM
        if isinstance(x, Constant) and isinstance(x.data, np.ndarray | np.generic):
            return self.constant(np.squeeze(x.data))
        if x.owner is None:
            return notation.word("data"), ATOM
        if is_random(x):
            return self.distribution(x), ATOM
        if written := self.matrix(x):
            return written
        kind, operands = classify(x.owner)
        if kind is Kind.COPY or is_a(x, BOOKKEEPING):
            return self.write(x.owner.inputs[operands.start])
        return self.arithmetic(x) or self.selection(x) or (self.function(x), ATOM)

    def matrix(self, x: Variable) -> Written | None:
        """A multiple of the identity, or the inverse of an array that is known as an inverse."""
        first = x.owner.inputs[0]
        if is_a(x, Eye):
            return self.constant(np.eye(2))
        if is_a(x, AllocDiag) and isinstance(first, Constant) and is_plain(first.data):
            return self.constant(first.data[0] * np.eye(2))
        meant = self.names.get(first)
        if isinstance(meant, Variable) and all(is_blockwise(y, MatrixInverse) for y in (x, meant)):
            return self.write(meant.owner.inputs[0])
        return None

    def selection(self, x: Variable) -> Written | None:
        notation, (first, *rest) = self.notation, x.owner.inputs
        if is_a(x, MakeVector | Join):
            return f"[{', '.join(map(self, x.owner.inputs))}]", ATOM
        if is_a(x, Subtensor) and is_a(first, Shape) and x.ndim == 0:
            axis = [] if number(rest[0]) == 0 else [self(rest[0])]
            return notation.call(
                "size" if axis else "len", [self(first.owner.inputs[0]), *axis]
            ), ATOM
        if is_a(x, GATHERS):
            return f"{self(first, ATOM)}[{self.index(x, rest)}]", ATOM
        if (
            _sets_by_mask(x)
            and _sets_by_mask(first)
            and _are_opposite(rest[1], first.owner.inputs[2])
        ):
            return self.imputed(first.owner.inputs[2], first.owner.inputs[1], rest[0]), ATOM
        if is_a(x, SCATTERS):
            index = self.index(x, rest[1:])
            if x.owner.op.set_instead_of_inc:
                change = f"[{index}] = {self(rest[0], SUM)}"
                return f"{self(first, SUM)} {notation.symbol('with')} {change}", RELATION
            total = notation.call("sum", [f"{self(rest[0])} {notation.symbol('by')} {index}"])
            return (total, ATOM) if self(first) == "0" else (f"{self(first, SUM)} + {total}", SUM)
        return None

    def imputed(self, missing: Variable, unobserved: Variable, observed: Variable) -> str:
        """PyMC splits data with gaps into two variables. Joined again, they are the data."""
        if (name := Writer(Text(), {})(unobserved)).endswith("_unobserved"):
            return self.notation.name(name.removesuffix("_unobserved"))
        return self.notation.call("where", [*map(self, (missing, unobserved, observed))])

    def index(self, x: Variable, indices: list[Variable]) -> str:
        def entry(key: Any) -> str:
            if not isinstance(key, slice):
                return self(key)
            ends = [key.start, key.stop, *([] if key.step is None else [key.step])]
            return ":".join("" if end is None else self(end) for end in ends)

        keys, array = unflatten_index_variables(indices, x.owner.op.idx_list), x.owner.inputs[0]
        order = array.owner.op.new_order if is_a(array, DimShuffle) else range(len(keys))
        return ", ".join(entry(key) for key, axis in zip(keys, order, strict=False) if axis != "x")

    def function(self, x: Variable) -> str:
        name, op = operation(x), x.owner.op
        arguments = [self(i) for i in x.owner.inputs if hasattr(i, "dtype")]
        if isinstance(op, CAReduce) and x.ndim:
            arguments.append(f"{self.notation.word('axis')} = {', '.join(map(str, op.axis))}")
        return self.notation.call(FUNCTIONS.get(name, name.lower()), arguments)


def _sets_by_mask(x: Variable) -> bool:
    setting = is_a(x, SCATTERS) and x.owner.op.set_instead_of_inc
    return setting and [getattr(i, "dtype", None) for i in x.owner.inputs[2:]] == ["bool"]


def _are_opposite(mask: Variable, other: Variable) -> bool:
    if not (is_fixed(mask) and is_fixed(other)):
        return False
    one, two = interpret([], [mask, other])()
    return np.array_equal(one, ~two)


def _is_default(parameter: str, x: Variable) -> bool:
    return parameter in DEFAULTS and number(x) == DEFAULTS[parameter]
