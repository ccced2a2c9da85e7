"""What kind of thing each of PyTensor's operations does. Every analysis of a graph asks here."""

from enum import Enum, auto
from typing import Any

from pymc.logprob.abstract import MeasurableOp
from pytensor import scalar as ps
from pytensor.compile.ops import ViewOp
from pytensor.graph.basic import Apply, Variable
from pytensor.raise_op import CheckAndRaise
from pytensor.tensor import basic, elemwise, extra_ops, math, special, subtensor
from pytensor.tensor.einsum import Einsum
from pytensor.tensor.reshape import JoinDims, SplitDims
from pytensor.tensor.shape import Reshape, SpecifyShape

GATHERS = (subtensor.Subtensor, subtensor.AdvancedSubtensor)
SCATTERS = (subtensor.IncSubtensor, subtensor.AdvancedIncSubtensor)
REARRANGING = (
    *(*GATHERS, elemwise.DimShuffle, basic.Alloc, basic.ExtractDiag, extra_ops.Repeat),
    *(Reshape, JoinDims, SplitDims),
)


class Kind(Enum):
    COPY = auto()  # passes one input on unchanged
    MOVE = auto()  # picks, repeats, joins or rearranges entries
    INCREMENT = auto()  # adds to some entries of an array
    SUM = auto()  # a + b, a - b or -a
    PRODUCT = auto()
    QUOTIENT = auto()
    SWITCH = auto()
    FUNCTION = auto()  # any other operation on one entry at a time, such as exp
    REDUCTION = auto()  # an operation along axes, such as sum, cumsum, max or softmax
    MATRIX_PRODUCT = auto()
    CONTRACTION = auto()  # an einsum
    OTHER = auto()


ELEMENTWISE = (Kind.SUM, Kind.PRODUCT, Kind.QUOTIENT, Kind.SWITCH, Kind.FUNCTION)
PRODUCTS = (Kind.PRODUCT, Kind.MATRIX_PRODUCT, Kind.CONTRACTION)


NONE, FIRST, FIRST_TWO, ALL = slice(0), slice(1), slice(2), slice(None)
# Each row has operations, their kind, and the inputs in which they are linear. The first row that
# fits counts. A product is linear in any one of those inputs, and the rest in all of them together.
OPERATIONS: list[tuple[Any, Kind, slice]] = [
    ((ViewOp, SpecifyShape, ps.Identity, CheckAndRaise), Kind.COPY, FIRST),
    (ps.Second, Kind.COPY, slice(1, 2)),
    (REARRANGING, Kind.MOVE, FIRST),
    ((basic.Join, basic.MakeVector), Kind.MOVE, ALL),
    (SCATTERS, Kind.INCREMENT, FIRST_TWO),
    ((ps.Add, ps.Sub, ps.Neg), Kind.SUM, ALL),
    (ps.Mul, Kind.PRODUCT, ALL),
    (ps.TrueDiv, Kind.QUOTIENT, FIRST),
    (ps.Switch, Kind.SWITCH, slice(1, 3)),
    ((ps.ScalarOp, basic.ScalarFromTensor, basic.TensorFromScalar), Kind.FUNCTION, NONE),
    (math.Sum, Kind.REDUCTION, ALL),
    ((elemwise.CAReduce, extra_ops.CumOp), Kind.REDUCTION, NONE),
    ((special.LogSumExp, special.Softmax, special.LogSoftmax), Kind.REDUCTION, NONE),
    (math.Dot, Kind.MATRIX_PRODUCT, ALL),
    (Einsum, Kind.CONTRACTION, ALL),
    (object, Kind.OTHER, NONE),
]


def classify(node: Apply) -> tuple[Kind, range]:
    """The kind of the node, and the positions of the inputs in which it is linear."""
    op, out = node.op, node.outputs[0]
    if isinstance(op, elemwise.Elemwise):
        op = op.scalar_op
    elif is_blockwise(out, math.Dot):
        op = op.core_op
    kind, linear = next(row[1:] for row in OPERATIONS if isinstance(op, row[0]))
    # Three operations do different things according to their settings.
    if isinstance(op, ps.Cast) and out.dtype == "float64":
        kind, linear = Kind.COPY, FIRST
    elif isinstance(op, SCATTERS) and op.set_instead_of_inc:
        kind = Kind.MOVE
    elif isinstance(op, extra_ops.CumOp) and op.mode == "add":
        linear = ALL
    return kind, range(len(node.inputs))[linear]


def is_a(x: Variable, kind: Any) -> bool:
    """Whether `x` is the result of one of these classes of operation, elementwise or not."""
    op = x.owner and x.owner.op
    return isinstance(op, kind) or (
        isinstance(op, elemwise.Elemwise) and isinstance(op.scalar_op, kind)
    )


def is_blockwise(x: Variable, kind: type) -> bool:
    """Whether `x` is the result of this class of operation on each matrix of a stack."""
    return x.owner is not None and isinstance(getattr(x.owner.op, "core_op", None), kind)


def is_random(x: Variable) -> bool:
    return x.owner is not None and isinstance(x.owner.op, MeasurableOp)
