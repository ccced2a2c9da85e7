"""Arithmetic in 64 bits, whatever the types of the data.

PyMC stores integer data in 32 bits, where the square of 70,000 wraps round. Under
`floatX=float32`, a sum of log densities loses the digits that a Metropolis decision needs.
"""

from collections.abc import Callable, Sequence
from functools import wraps

import pytensor
import pytensor.tensor as pt
from pytensor.graph.basic import Apply, Constant, Variable
from pytensor.graph.op import HasInnerGraph
from pytensor.scalar import Cast
from pytensor.tensor.basic import MakeVector
from pytensor.tensor.elemwise import CAReduce, Elemwise
from pytensor.tensor.extra_ops import CumOp
from pytensor.tensor.math import Dot

from cookbook.gibbs.graphs.operations import is_a, is_blockwise
from cookbook.gibbs.graphs.rebuilding import rebuilt

WIDE = ("bool", "int64", "float64")


def in_double[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Have the constants and draws that the function builds be doubles, whatever `floatX` is."""

    @wraps(function)
    def wrapped(*args: P.args, **kwargs: P.kwargs) -> R:
        with pytensor.config.change_flags(floatX="float64"):
            return function(*args, **kwargs)

    return wrapped


def widened(outputs: Sequence[Variable]) -> list[Variable]:
    """The same graph, with no narrow arithmetic. A cast that was written out still rounds."""
    return rebuilt(outputs, _in_64_bits)


def _in_64_bits(node: Apply, inputs: list[Variable]) -> list[Variable] | None:
    op, out = node.op, node.outputs[0]
    arithmetic = isinstance(op, Elemwise | CAReduce | CumOp | Dot) or is_blockwise(out, Dot)
    if arithmetic and out.dtype not in WIDE and not is_a(out, Cast):
        op = type(op)(axis=op.axis) if isinstance(op, CAReduce) else op
        return op.make_node(*map(_wide, inputs)).outputs
    if inputs == node.inputs:
        return None
    # These two have their types built in.
    if isinstance(op, MakeVector):
        return [pt.stack(inputs)]
    if isinstance(getattr(op, "core_op", op), HasInnerGraph):
        return node.clone_with_new_inputs([*map(_as_before, inputs, node.inputs)], False).outputs
    return None


def _wide(x: Variable) -> Variable:
    dtype = "float64" if x.dtype.startswith("float") else "int64"
    if isinstance(x, Constant) and x.dtype != dtype:
        return pt.constant(x.data.astype(dtype))
    return x.astype(dtype)


def _as_before(new: Variable, old: Variable) -> Variable:
    return new if new.type == old.type else new.astype(old.dtype)
