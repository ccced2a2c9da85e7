"""Arithmetic that keeps a graph as short as a person would write it. None stands for zero."""

from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor import scalar as ps
from pytensor.graph.basic import Constant, Variable
from pytensor.tensor.elemwise import DimShuffle
from pytensor.tensor.subtensor import Subtensor

from cookbook.gibbs.graphs.operations import GATHERS, is_a
from cookbook.gibbs.graphs.shapes import folded

ONE = pt.constant(1.0, dtype="float64")
FIXED_POWERS = {ps.Sqrt: 0.5, ps.Sqr: 2.0, ps.Reciprocal: -1.0}


def bare(x: Variable) -> Variable:
    """`x` without the leading axes of length one that broadcasting would put back."""
    leading = (*x.broadcastable, False).index(False)
    return folded(x.dimshuffle([*range(leading, x.ndim)]) if leading else x)


def number(x: Variable) -> float | None:
    """The value of `x` if it is one constant number."""
    while is_a(x, (DimShuffle, Subtensor, ps.Cast)):
        rounds = x.dtype not in ("float64", x.owner.inputs[0].dtype)
        if rounds or not all(x.broadcastable):
            return None
        x = x.owner.inputs[0]
    return float(x.data.item()) if isinstance(x, Constant) and np.size(x.data) == 1 else None


def tensor(x: Any) -> Variable:
    """Numbers become doubles, so that sums of small integer types cannot overflow."""
    value = number(x) if isinstance(x, Variable) else x
    return bare(x) if value is None else pt.constant(value, dtype="float64")


def real(x: Variable) -> Variable:
    return x if x.dtype in ("float64", "int64") else x.astype("float64")


def plus(*terms: Any) -> Variable | None:
    kept = [x for x in (tensor(x) for x in terms if x is not None) if number(x) != 0]
    numbers = [value for x in kept if (value := number(x)) is not None]
    if len(numbers) > 1:
        return plus(sum(numbers), *(x for x in kept if number(x) is None))
    return pt.add(*map(real, kept)) if len(kept) > 1 else next(iter(kept), None)


def minus(x: Any, y: Any) -> Variable | None:
    if y is None or number(y := tensor(y)) == 0:
        return None if x is None else tensor(x)
    if x is None or (number(y) is not None and number(tensor(x)) is not None):
        return plus(x, times(-1, y))
    return real(tensor(x)) - real(y)


def times(*factors: Any) -> Variable | None:
    if any(x is None for x in factors):
        return None
    tensors = [part for x in factors for part in _with_number_apart(tensor(x))]
    constant = float(np.prod([value for x in tensors if (value := number(x)) is not None]))
    kept = [x for x in tensors if number(x) is None]
    if constant == 0:
        return None
    if constant != 1 or not kept:
        kept.insert(0, tensor(constant))
    return pt.mul(*map(real, kept)) if len(kept) > 1 else kept[0]


def _with_number_apart(x: Variable) -> list[Variable]:
    scaled = is_a(x, ps.Mul) and x.name is None and number(x.owner.inputs[0]) is not None
    return [tensor(factor) for factor in x.owner.inputs] if scaled else [x]


def or_zero(x: Variable | None) -> Variable:
    return tensor(0) if x is None else x


def as_power(x: Variable) -> tuple[Variable, float] | None:
    """The base and the constant exponent of `x`, if it is a power."""
    inputs = x.owner.inputs if x.owner else []
    for kind, exponent in FIXED_POWERS.items():
        if is_a(x, kind):
            return inputs[0], exponent
    if is_a(x, ps.Pow) and (value := number(inputs[1])) is not None:
        return inputs[0], value
    if is_a(x, ps.TrueDiv) and number(inputs[0]) == 1:
        return inputs[1], -1.0
    # PyMC turns a precision into the sd |tau| ** -0.5 * sign(tau).
    if is_a(x, ps.Mul) and len(inputs) == 2 and is_a(inputs[1], ps.Sign):
        tau, root = inputs[1].owner.inputs[0], as_power(inputs[0])
        if root and root[1] == -0.5 and is_a(root[0], ps.Abs) and root[0].owner.inputs[0] is tau:
            return tau, -0.5
    return None


def _as_one_power(x: Variable, exponent: float) -> Variable | None:
    """(base ** a) ** exponent as one power of the base, or None if a sign could be lost."""
    inner = as_power(x)
    if inner and (exponent % 1 == 0 or inner[1] % 2 != 0):
        return power(inner[0], inner[1] * exponent)
    return None


def power(x: Any, exponent: float) -> Variable:
    """`x ** exponent`, undoing the power that `x` already is where no sign can be lost."""
    x = tensor(x)
    if exponent == 1:
        return x
    if (value := number(x)) is not None:
        with np.errstate(all="ignore"):
            return tensor(np.float64(value) ** exponent)
    if (raised := _as_one_power(x, exponent)) is not None:
        return raised
    if is_a(x, (*GATHERS, DimShuffle)) and as_power(whole := x.owner.inputs[0]):
        raised = _as_one_power(whole, exponent)
        raised = whole**exponent if raised is None else raised
        return x.owner.op(pt.atleast_Nd(raised, n=whole.ndim), *x.owner.inputs[1:])
    if exponent < 0 and exponent % 1 == 0:
        return 1.0 / power(x, -exponent).astype("float64")
    return x.astype("float64") ** (int(exponent) if exponent % 1 == 0 else exponent)
