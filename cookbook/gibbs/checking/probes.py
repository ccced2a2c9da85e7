"""Values at which a wrong conditional would give itself away, though it seldom draws them."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from pytensor.graph.basic import Variable
from scipy.special import expit

from cookbook.gibbs.checking.comparison import Comparison
from cookbook.gibbs.graphs.density import Point
from cookbook.gibbs.graphs.evaluation import UNDEFINED
from cookbook.gibbs.graphs.ratios import log_ratios, within_support
from cookbook.gibbs.graphs.structure import independent_elements

FAR = 1000  # sds of the conditional, roughly
NEAR = 1e-8  # to an end of the range, as a share of the way
NEIGHBOURS = 4


def probes(
    comparison: Comparison, point: Point, draws: list[np.ndarray], rng: np.random.Generator
) -> Iterator[np.ndarray]:
    if draws[0].dtype.kind == "f":
        return extremes(comparison, point, draws[0], draws[1] - draws[0])
    return neighbours(comparison, point, draws[0], rng)


def extremes(
    comparison: Comparison, point: Point, x: np.ndarray, step: np.ndarray
) -> Iterator[np.ndarray]:
    """Far out in the tails, and just inside the ends of both supports."""
    yield from (x + FAR * step, x - FAR * step)
    if x.size > 1:
        yield from (x + FAR * abs(step), x - FAR * abs(step))
    if all(rv.owner.op.ndim_supp == 0 for rv in comparison.rvs):
        yield from (NEAR * x, 1 - NEAR * (1 - x))
        for shift in (np.log(NEAR), -np.log(NEAR)):
            moved = {value: np.asarray(point[value] + shift) for value in comparison.values}
            yield comparison.own_value(point | moved)


def neighbours(
    comparison: Comparison, point: Point, x: np.ndarray, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """`x` with one element moved by one: some at random, and the most suspect."""
    joint, rv = comparison.joint, comparison.rv
    positions = np.ravel(np.arange(x.size).reshape(x.shape)[comparison.site or ()])
    many = comparison.site is None and x.size > NEIGHBOURS
    elements = independent_elements(joint.model, rv) if many else None
    for sign in (1, -1):
        chosen = [*rng.permutation(positions)[:NEIGHBOURS]]
        if elements is not None:
            with suppress(*UNDEFINED):  # an invalid parameter shows at any neighbour
                chosen.append(most_suspect(comparison, point, x, sign, elements))
        for position in chosen:
            neighbour = x.copy()
            neighbour.flat[position] += sign
            yield neighbour


def most_suspect(
    comparison: Comparison,
    point: Point,
    x: np.ndarray,
    sign: int,
    elements: dict[Variable, Variable],
) -> np.intp:
    """The element whose odds of that move differ most between the model and the conditional."""
    joint, rv, (value,) = comparison.joint, comparison.rv, comparison.values
    proposal, _ = within_support(joint, [rv], {value: value + sign}, one_by_one=True)
    old, new = (comparison.claimed_at(at) for at in (value, proposal[value]))
    ratios = [log_ratios(joint, rv, elements, proposal), new - old]
    implied, claimed = comparison.evaluate(point | {value: x}, ratios)
    return np.nan_to_num(abs(expit(implied) - expit(claimed))).argmax()
