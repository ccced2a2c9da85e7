"""Holding a conditional to the model's joint density.

With the rest fixed, the joint log density less the conditional's is constant in the variable
(Grosse and Duvenaud 2014). That alone passes a conditional with the wrong support, so the two
must also be finite at the same values.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.pytensorf import rvs_in_graph
from pytensor import scalar as ps
from pytensor.graph.basic import Variable
from pytensor.graph.traversal import ancestors

from cookbook.gibbs.checking.comparison import Comparison, Reading
from cookbook.gibbs.checking.diagnosis import describe, diagnose
from cookbook.gibbs.checking.probes import probes
from cookbook.gibbs.graphs.density import Point
from cookbook.gibbs.graphs.evaluation import UNDEFINED, interpret, parents, simulate
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.operations import is_a
from cookbook.gibbs.graphs.shapes import as_one
from cookbook.gibbs.graphs.stability import stabilised
from cookbook.gibbs.graphs.structure import bounded_by

DRAWS = 3
# Where rounding may move a log density by more than this, agreement proves little.
SHARP = 1e-3


class ConditionalError(ValueError):
    """A conditional disagrees with its model, or cannot be held to it."""


def check_form(joint: Joint, rvs: list[Variable], distribution: Variable) -> None:
    """What must hold even to sample a wrong conditional: a draw has the variable's shape."""
    rv = as_one(rvs)
    if moved := [x for one in rvs for x in bounded_by(joint.model, one)]:
        raise ConditionalError(
            f"The bounds of {moved[0].name} depend on {rv.name}, so a draw of {rv.name} would "
            f"move it too. Give {moved[0].name} default_transform=None, or use Metropolis."
        )
    with _drawing(rv):
        conditional = joint.conditional(rv, distribution)
        draw = simulate(joint.values, [stabilised(conditional), joint.of_values(rv)])

    def draw_at(point: Point) -> list[np.ndarray]:
        with _drawing(rv), np.errstate(all="ignore"):
            return draw(np.random.default_rng(0), *point.values())

    drawn, own = next(despite_underflow(joint, conditional, draw_at, joint.example))
    if drawn.shape != own.shape or (drawn.dtype.kind == "f") != (own.dtype.kind == "f"):
        raise ConditionalError(
            f"The conditional given for {rv.name} draws {drawn.dtype} of shape {drawn.shape}, "
            f"but {rv.name} is {own.dtype} of shape {own.shape}."
        )


@contextmanager
def _drawing(rv: Variable) -> Iterator[None]:
    try:
        yield
    except (*UNDEFINED, TypeError, AssertionError, NotImplementedError) as error:
        raise ConditionalError(
            f"The conditional given for {rv.name} cannot be drawn from: "
            f"{str(error).splitlines()[0]}. Check its shape and its parameters."
        ) from error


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
        except ConditionalError as error:
            if not _underflows(joint, conditional, nearer):
                raise
            problem = error
    if not passed:
        raise ConditionalError(
            f"{problem}\nPart of it underflows or overflows there. If that is the cause, give "
            "`initvals` near the posterior, or work with logarithms."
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


def check_conditional(joint: Joint, rvs: list[Variable], distribution: Variable) -> None:
    rv = as_one(rvs)
    conditional = joint.conditional(rv, distribution)
    x = rv.type()
    try:
        claimed = pm.logp(conditional, x, warn_rvs=False)
    except (NotImplementedError, RuntimeError):
        claimed = None
    if claimed is None or rvs_in_graph(claimed):
        raise ConditionalError(
            f"The conditional given for {rv.name} has no density that PyMC can work out, so it "
            "cannot be checked. Write it as one distribution of this model's variables."
        )
    comparison = Comparison(joint, rvs, conditional, x, claimed)
    rng = np.random.default_rng(0)
    points = joint.starts.trial_points
    elsewhere = [comparison.own_value(point) for point in points]

    def compare_at(point: Point) -> list[tuple[Reading, float]]:
        try:
            draws = [comparison.draw(point, rng) for _ in range(DRAWS)]
        except UNDEFINED as error:
            raise ConditionalError(
                f"The conditional given for {rv.name} has an invalid parameter"
                f"{describe(comparison, point)}: {str(error).splitlines()[0]}."
            ) from error
        others = [*elsewhere, *probes(comparison, point, draws, rng)]
        return compare(comparison, point, draws, others)

    compared = False
    with np.errstate(all="ignore"):
        for point in points:
            for agreed in despite_underflow(joint, conditional, compare_at, point):
                compared |= len(agreed) > 1
                # Far from the data every class is certain, whatever the slip. Then go nearer.
                slacks = [slack for r, slack in agreed if (r.x != agreed[0][0].x).any()]
                if min(slacks, default=0) < SHARP:
                    break
    if not compared:
        raise ConditionalError(
            f"The conditional given for {rv.name} cannot be checked: at no two values that "
            "were tried are both its density and the model's finite."
        )


def compare(
    comparison: Comparison, point: Point, draws: list[Any], others: list[Any]
) -> list[tuple[Reading, float]]:
    """Raise at a value where the densities part. Return those that agree, each with its slack."""
    rv = comparison.rv
    readings = [comparison.read(point, np.asarray(x)) for x in draws + others]
    finite = [r for r in readings if np.isfinite(r.joint) and np.isfinite(r.claimed)]
    agreed = []
    for k, reading in enumerate(readings):
        # A probability is kept to 16 digits, so a very unlikely class may round to zero.
        slack = 0.0
        if finite and reading.x.dtype.kind != "f" and k >= len(draws):
            slack = 1e-13 * np.exp(min(finite[0].joint - reading.joint, 100))
        if np.isfinite(reading.claimed) and not reading.joint > -np.inf:
            raise ConditionalError(
                f"The conditional given for {rv.name} allows values that the model rules out, "
                f"such as {shown(reading)}. It needs the same bounds and ordering as {rv.name}."
            )
        if np.isfinite(reading.joint) and not reading.claimed > -np.inf and slack < SHARP:
            raise ConditionalError(
                f"The conditional given for {rv.name} rules out values that the model allows, "
                f"such as {shown(reading)}."
            )
        if np.isfinite(reading.gap) and comparison.differ(point, finite[0], reading, slack):
            raise ConditionalError(
                f"The conditional given for {rv.name} disagrees with the model"
                f"{describe(comparison, point)}.\n{diagnose(comparison, point, finite[0], reading)}"
            )
        agreed += [(reading, slack)] if np.isfinite(reading.gap) else []
    return agreed


def shown(reading: Reading) -> str:
    return np.array2string(reading.x, precision=3, threshold=6, separator=", ")
