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
from pytensor.graph.traversal import toposort
from pytensor.scalar import Cast
from pytensor.tensor.basic import MakeVector
from pytensor.tensor.elemwise import CAReduce, Elemwise
from pytensor.tensor.extra_ops import CumOp

from cookbook.gibbs.graphs.tracing import is_a, is_matrix_product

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
    new: dict[Variable, Variable] = {}
    for node in toposort(outputs):
        inputs = [new.get(x, x) for x in node.inputs]
        if _is_narrow_arithmetic(node):
            op = type(node.op)(axis=node.op.axis) if isinstance(node.op, CAReduce) else node.op
            results = op.make_node(*map(_wide, inputs)).outputs
        elif inputs == node.inputs:
            continue
        elif isinstance(node.op, MakeVector):  # its type is part of the operation
            results = [pt.stack(inputs)]
        else:
            if isinstance(getattr(node.op, "core_op", node.op), HasInnerGraph):  # its types are set
                inputs = [*map(_as_before, inputs, node.inputs)]
            results = node.clone_with_new_inputs(inputs, strict=False).outputs
        new.update(zip(node.outputs, results, strict=True))
    return [new.get(x, x) for x in outputs]


def _is_narrow_arithmetic(node: Apply) -> bool:
    arithmetic = isinstance(node.op, Elemwise | CAReduce | CumOp) or is_matrix_product(node)
    return arithmetic and node.outputs[0].dtype not in WIDE and not is_a(node.outputs[0], Cast)


def _wide(x: Variable) -> Variable:
    dtype = "float64" if x.dtype.startswith("float") else "int64"
    if isinstance(x, Constant) and x.dtype != dtype:
        return pt.constant(x.data.astype(dtype))
    return x.astype(dtype)


def _as_before(new: Variable, old: Variable) -> Variable:
    return new if new.type == old.type else new.astype(old.dtype)
