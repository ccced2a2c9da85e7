"""The error of a wrong conditional, and telling it from one that only underflow causes."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import reduce

import numpy as np
import pytensor.tensor as pt
from pytensor import scalar as ps
from pytensor.graph.basic import Variable
from pytensor.graph.traversal import ancestors

from cookbook.gibbs.checking.comparison import Reading
from cookbook.gibbs.graphs.density import Point
from cookbook.gibbs.graphs.evaluation import UNDEFINED, interpret, parents
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.operations import is_a
from cookbook.gibbs.graphs.stability import stabilised


class ConditionalError(ValueError):
    """A conditional disagrees with its model, or cannot be held to it."""


class Mismatch(ConditionalError):
    """One that is yet to be diagnosed, from the point and the readings at which it was found."""

    def __init__(self, message: str, point: Point, *readings: Reading):
        super().__init__(message)
        self.point, self.readings = point, [*readings]


def despite_underflow[T](
    joint: Joint, conditional: Variable, test: Callable[[Point], T], point: Point
) -> Iterator[T]:
    """`test` at `point` and ever nearer the posterior, except where underflow may be why it fails.

    A right conditional such as d1 / (d0 + d1) is 0 / 0 where both densities are far from the data.
    """
    passed = False
    for nearer in joint.starts.approach(point):
        try:
            yield test(nearer)
            passed = True
        except Mismatch as error:
            if not _underflows(joint, conditional, nearer):
                raise
            problem = error
    if not passed:
        raise Mismatch(
            f"{problem}\nPart of it underflows or overflows there. If that is the cause, give "
            "`initvals` near the posterior, or work with logarithms.",
            problem.point,
            *problem.readings,
        )


def _underflows(joint: Joint, conditional: Variable, point: Point) -> bool:
    """Whether a product, power or exponential of ordinary numbers leaves the range of a double."""

    def ordinary(x: Variable) -> Variable:
        return (abs(x) >= np.finfo(float).tiny) & (abs(x) < np.inf)

    lost = [
        reduce(pt.and_, map(ordinary, x.owner.inputs), ~ordinary(x)).any()
        for x in ancestors([stabilised(conditional)])
        if is_a(x, (ps.Exp, ps.Erfc, ps.Pow, ps.Mul, ps.TrueDiv)) and not parents([x])
    ]
    with suppress(*UNDEFINED):
        return any(interpret(joint.values, lost)(*point.values()))
    return False
