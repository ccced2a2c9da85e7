"""Holding a conditional to the model's joint density.

With the rest fixed, the joint log density less the conditional's is constant in the variable
(Grosse and Duvenaud 2014). That alone passes a conditional with the wrong support, so the two
must also be finite at the same values.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pymc as pm
from pymc.pytensorf import rvs_in_graph
from pytensor.graph.basic import Variable

from cookbook.gibbs.checking.comparison import Comparison, Index, Reading
from cookbook.gibbs.checking.diagnosis import describe, diagnose
from cookbook.gibbs.checking.errors import ConditionalError, Mismatch, despite_underflow
from cookbook.gibbs.checking.probes import probes
from cookbook.gibbs.graphs.density import Point
from cookbook.gibbs.graphs.evaluation import UNDEFINED, simulate
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.shapes import as_one
from cookbook.gibbs.graphs.stability import stabilised
from cookbook.gibbs.graphs.structure import bounded_by
from cookbook.gibbs.writing.arrays import Names

DRAWS = 3
# Where rounding may move a log density by more than this, agreement proves little.
SHARP = 1e-3


@contextmanager
def diagnosed(comparison: Callable[[], Comparison]) -> Iterator[None]:
    """Add to an error what is wrong with the parameters."""
    try:
        yield
    except Mismatch as error:
        first, *rest = str(error).splitlines()
        lines = []
        with suppress(*UNDEFINED):  # it may have no density
            lines = diagnose(comparison(), error.point, error.readings)
        # A slip that is found is the cause, so a library's complaint would only distract.
        rest = [] if any(line.startswith("Likely slip") for line in lines) else rest
        raise ConditionalError("\n".join([first, *lines, *rest])) from None


def check_form(
    joint: Joint,
    rvs: list[Variable],
    distribution: Variable,
    site: Index | None = None,
    names: Names | None = None,
) -> None:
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
        with _drawing(rv, point), np.errstate(all="ignore"):
            return draw(np.random.default_rng(0), *point.values())

    with diagnosed(lambda: claim(joint, rvs, distribution, site, names)):
        drawn, own = next(despite_underflow(joint, conditional, draw_at, joint.example))
    if drawn.shape != own.shape or (drawn.dtype.kind == "f") != (own.dtype.kind == "f"):
        raise ConditionalError(
            f"The conditional given for {rv.name} draws {drawn.dtype} of shape {drawn.shape}, "
            f"but {rv.name} is {own.dtype} of shape {own.shape}."
        )


@contextmanager
def _drawing(rv: Variable, point: Point | None = None) -> Iterator[None]:
    try:
        yield
    except (*UNDEFINED, TypeError, AssertionError, NotImplementedError) as error:
        message = (
            f"The conditional given for {rv.name} cannot be drawn from.\n"
            f"{str(error).splitlines()[0].rstrip('.')}. Check its shape and its parameters."
        )
        raise ConditionalError(message) if point is None else Mismatch(message, point) from error


def log_density(rv: Variable, conditional: Variable, x: Variable) -> Variable:
    with suppress(NotImplementedError, RuntimeError):
        if not rvs_in_graph(claimed := pm.logp(conditional, x, warn_rvs=False)):
            return claimed
    raise ConditionalError(
        f"The conditional given for {rv.name} has no density that PyMC can work out, so it "
        "cannot be checked. Write it as one distribution of this model's variables."
    )


def claim(
    joint: Joint,
    rvs: list[Variable],
    distribution: Variable,
    site: Index | None = None,
    names: Names | None = None,
) -> Comparison:
    """The claim that this is the conditional of the variables, or of one site."""
    rv = as_one(rvs)
    conditional, x = joint.conditional(rv, distribution), rv.type()
    claimed = log_density(rv, conditional, x)
    return Comparison(joint, rvs, distribution, conditional, x, claimed, site, names)


def check_conditional(comparison: Comparison, points: list[Point] | None = None) -> None:
    joint, conditional = comparison.joint, comparison.conditional
    name, rng = comparison.label(comparison.site), np.random.default_rng(0)
    elsewhere = [comparison.own_value(point) for point in joint.starts.trial_points]

    def compare_at(point: Point) -> list[tuple[Reading, float]]:
        try:
            draws = [comparison.draw(point, rng) for _ in range(DRAWS)]
        except UNDEFINED as error:
            raise Mismatch(
                f"The conditional given for {name} has an invalid parameter"
                f"{describe(comparison, point)}.\n{str(error).splitlines()[0].rstrip('.')}.",
                point,
            ) from error
        others = [*elsewhere, *probes(comparison, point, draws, rng)]
        return compare(comparison, point, draws, others)

    compared = False
    with diagnosed(lambda: comparison), np.errstate(all="ignore"):
        for point in points or joint.starts.trial_points:
            for agreed in despite_underflow(joint, conditional, compare_at, point):
                compared |= len(agreed) > 1
                # Far from the data every class is certain, whatever the slip. Then go nearer.
                slacks = [slack for r, slack in agreed if (r.x != agreed[0][0].x).any()]
                if min(slacks, default=0) < SHARP:
                    break
        if not compared:
            raise Mismatch(
                f"The conditional given for {name} cannot be checked: at no two values that "
                "were tried are both its density and the model's finite.",
                joint.example,
            )


def compare(
    comparison: Comparison, point: Point, draws: list[Any], others: list[Any]
) -> list[tuple[Reading, float]]:
    """Raise at a value where the densities part. Return those that agree, each with its slack."""
    name, site = comparison.label(comparison.site), comparison.site or ()
    readings = [comparison.read(point, np.asarray(x)) for x in draws + others]
    finite = [r for r in readings if np.isfinite(r.joint) and np.isfinite(r.claimed)]
    agreed = []
    for k, reading in enumerate(readings):
        # A probability is kept to 16 digits, so a very unlikely class may round to zero.
        slack = 0.0
        if finite and reading.x.dtype.kind != "f" and k >= len(draws):
            slack = 1e-13 * np.exp(min(finite[0].joint - reading.joint, 100))
        if np.isfinite(reading.claimed) and not reading.joint > -np.inf:
            raise Mismatch(
                f"The conditional given for {name} allows values that the model rules out, "
                f"such as {shown(reading.x[site])}. It needs the same bounds and ordering "
                f"as {name}.",
                point,
                reading,
            )
        if np.isfinite(reading.joint) and not reading.claimed > -np.inf and slack < SHARP:
            # It cannot rule out its own draw, unless a parameter is invalid.
            problem = f"rules out values that the model allows, such as {shown(reading.x[site])}"
            problem = "has an invalid parameter" if k < len(draws) else problem
            raise Mismatch(f"The conditional given for {name} {problem}.", point, reading)
        if np.isfinite(reading.gap) and comparison.differ(point, finite[0], reading, slack):
            raise Mismatch(
                f"The conditional given for {name} disagrees with the model"
                f"{describe(comparison, point)}.",
                point,
                finite[0],
                reading,
            )
        agreed += [(reading, slack)] if np.isfinite(reading.gap) else []
    return agreed


def shown(x: np.ndarray) -> str:
    return np.array2string(np.asarray(x), precision=3, threshold=6, separator=", ").replace(
        "\n", ""
    )
