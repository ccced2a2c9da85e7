"""The values that the offset and the slope of a `PowerForm` can take together.

A probability such as `z * p + (1 - z) * q`, with z an indicator, is conjugate in p because its
slope is one where its offset is zero, and is zero elsewhere.
"""

import math
from itertools import product
from typing import Any

import numpy as np
from pytensor import scalar as ps
from pytensor.compile.ops import ViewOp
from pytensor.graph.basic import Variable
from pytensor.graph.traversal import walk
from pytensor.tensor.elemwise import DimShuffle
from pytensor.tensor.random.basic import BernoulliRV

from cookbook.gibbs.graphs.algebra import bare, number, or_zero
from cookbook.gibbs.graphs.evaluation import interpret, is_data, same
from cookbook.gibbs.graphs.operations import Kind, classify, is_a
from cookbook.gibbs.graphs.power_form import PowerForm

ANYTHING = math.nan
MOST_INDICATORS = 6
ARITHMETIC: dict[type, Any] = {
    ps.Add: lambda *x: sum(x),
    ps.Sub: lambda x, y: x - y,
    ps.Neg: lambda x: -x,
    ps.Mul: lambda *x: 0 if 0 in x else math.prod(x),
    ps.Switch: lambda when, x, y: ANYTHING if math.isnan(when) else x if when else y,
    ViewOp: lambda x: x,
}


def cases(form: PowerForm) -> set[tuple[float, float]]:
    """Every pair (offset, slope) that may occur, with NaN for a number that could be anything.

    Data count with their present values. If those change, `check` sees a conditional gone wrong.
    """
    pair = [or_zero(form.offset), form.slope]
    if all(map(is_data, pair)) and None in map(number, pair):
        offsets, slopes = np.broadcast_arrays(*interpret([], pair)())
        return set(zip(offsets.ravel().tolist(), slopes.ravel().tolist(), strict=True))
    indicators: list[Variable] = []
    for x in map(bare, walk(pair, _operands)):
        if not _operands(x) and _is_indicator(x) and not any(same(x, y) for y in indicators):
            indicators.append(x)
    del indicators[MOST_INDICATORS:]

    def value(x: Variable, setting: tuple[int, ...]) -> float:
        if (constant := number(x)) is not None:
            return constant
        operands = [value(operand, setting) for operand in _operands(x)]
        if operands:
            return next((f(*operands) for op, f in ARITHMETIC.items() if is_a(x, op)), operands[0])
        return next((k for k, y in zip(setting, indicators, strict=True) if same(x, y)), ANYTHING)

    settings = product((0, 1), repeat=len(indicators))
    return {(value(pair[0], setting), value(pair[1], setting)) for setting in settings}


def _operands(x: Variable) -> list[Variable]:
    padded = is_a(x, DimShuffle) and x.owner.op.is_left_expand_dims
    widened = is_a(x, ps.Cast) and x.dtype == "float64"
    return x.owner.inputs if padded or widened or is_a(x, tuple(ARITHMETIC)) else []


def _is_indicator(x: Variable) -> bool:
    if number(x) is not None:
        return False
    if x.dtype == "bool" or is_a(x, BernoulliRV):
        return True
    if is_data(x):
        return bool(np.isin(interpret([], x)(), (0, 1)).all())
    kind, operands = classify(x.owner)
    moved = [x.owner.inputs[i] for i in operands]
    return kind is Kind.MOVE and all(number(y) in (0, 1) or _is_indicator(y) for y in moved)
