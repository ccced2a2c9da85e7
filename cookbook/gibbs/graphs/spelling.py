"""Operations that neither NumPy nor the compiled loop has, spelled in ones that both have."""

import math
from collections.abc import Callable

import pytensor.tensor as pt
from pytensor import scalar as ps
from pytensor.graph.basic import Apply, Variable

SPELLINGS: dict[type, Callable[..., Variable]] = {
    # In this form, log p and log(1 - p) share their costly part.
    ps.Softplus: lambda x: pt.maximum(x, 0) + pt.log1p(pt.exp(-abs(x))),
    ps.Log1mexp: lambda x: pt.switch(x < -math.log(2), pt.log1p(-pt.exp(x)), pt.log(-pt.expm1(x))),
    ps.Clip: lambda x, low, high: pt.switch(x < low, low, pt.switch(x > high, high, x)),
    ps.Second: lambda shaped, x: pt.switch(shaped, x, x),
}


def spelled_out(node: Apply, inputs: list[Variable]) -> list[Variable] | None:
    """A rule for `rebuilt`. PyTensor would evaluate these in Python, one element at a time."""
    spelling = SPELLINGS.get(type(getattr(node.op, "scalar_op", None)))
    if spelling is None or not isinstance(node.op, pt.elemwise.Elemwise):
        return None
    dtype = node.outputs[0].dtype
    return [spelling(*inputs).astype(dtype)]
