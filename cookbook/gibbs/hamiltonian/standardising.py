"""Coordinates in which Normal effects are nearly independent of their mean and scale.

An effect x ~ N(mean, sd) reaches the data as k * x: k is 1 in a centred model, and the scale in a
non-centred one. Suppose that its likelihood is near exp(b k x - n (k x)^2 / 2). Then

    precision = 1 / sd^2 + n k^2,    x = (mean / sd^2 + b k) / precision + z / sqrt(precision)

leaves z near N(0, 1) whatever the scale is, so there is no funnel. With n = 0 that is the
non-centred form, and with a large n the centred one. Each element learns its own n and b in
warm-up. The posterior is the same whatever they are.
"""

from typing import NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.basic import Variable

from cookbook.gibbs.graphs.algebra import ONE, bare, plus, power, times
from cookbook.gibbs.graphs.dependence import dependents
from cookbook.gibbs.graphs.evaluation import is_data, mentions
from cookbook.gibbs.graphs.families import family, stored_parameters
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.operations import Kind, classify
from cookbook.gibbs.graphs.stability import stabilised
from cookbook.gibbs.graphs.structure import children
from cookbook.gibbs.moves.base import Move

FARTHEST = 4  # sds that a likelihood may pull an effect from its prior mean


class Effects(NamedTuple):
    """An array's `value`, with expressions for its prior and k, and the state's n and b."""

    value: Variable
    mean: Variable
    prior_precision: Variable
    k: Variable
    n: Variable
    b: Variable

    def conditional(self) -> tuple[Variable, Variable]:
        """The approximate mean and sd of each element, given all else."""
        sd = pt.reciprocal(pt.sqrt(self.prior_precision + times(self.n, power(self.k, 2))))
        return plus(times(self.mean, self.prior_precision), times(self.b, self.k)) * sd * sd, sd


def hierarchical_effects(joint: Joint, rvs: list[Variable], move: Move) -> list[Effects]:
    """Those of `rvs` that are Normal arrays with an unknown scale, parents before children."""
    model, found = joint.model, []
    normal = [rv for rv in model.free_RVs if rv in rvs and rv.ndim and family(rv) == "Normal"]
    arrays = {rv: model.rvs_to_values[rv] for rv in normal if not model.rvs_to_transforms[rv]}
    for rv, value in arrays.items():
        mean, sd = stored_parameters(rv)
        parts = [bare(mean), power(sd, -2), multiplier(model, rv)]
        mean, precision, k = (stabilised(joint.of_values(x)).astype("float64") for x in parts)
        k = ONE if mentions(k, arrays.values()) else k  # or two arrays could define each other
        if any(mentions(x, joint.values) for x in (precision, k)):
            n, b = (move.remember(np.zeros(joint.example[value].shape)) for _ in range(2))
            found.append(Effects(value, mean, precision, k, n, b))
    return found


def multiplier(model: pm.Model, rv: Variable) -> Variable:
    """The unknown scale by which the model multiplies `rv`, as in `sd * rv[group]`, or one."""
    terms = children(model, rv)
    read = [x for term in terms for x in term.owner.inputs]
    scales, last = {rv: ONE}, ONE
    for x, positions in dependents(read, [rv], model.basic_RVs).items():
        if len(positions) != 1 or (source := x.owner.inputs[positions[0]]) not in scales:
            continue
        kind, linear = classify(x.owner)
        if kind is Kind.SUM or positions[0] not in linear:
            continue
        others = [y for y in x.owner.inputs if y is not source and not is_data(y)]
        aligned = source is rv and x.broadcastable == rv.broadcastable
        factors = [
            y
            for y in others
            if kind in (Kind.PRODUCT, Kind.QUOTIENT) and (aligned or all(y.broadcastable))
        ]
        exponent = -1 if kind is Kind.QUOTIENT else 1
        scales[x] = times(scales[source], *(power(y, exponent) for y in factors))
        last = scales[x] if factors else last
    return last


def refitted(
    given: list[np.ndarray], z_mean: np.ndarray, z_sd: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The n and b that would have given z mean 0 and sd 1, and the factor by which z then grows.

    `given` are the prior's mean and precision, k, and the conditional mean and sd, as they were.
    """
    prior_mean, prior_precision, k, mean, sd = given
    precision = np.maximum((sd * z_sd) ** -2, prior_precision)
    reach = FARTHEST * np.sqrt(1 / prior_precision - 1 / precision)
    mean = np.clip(mean + sd * z_mean, prior_mean - reach, prior_mean + reach)
    n, b = (
        (precision - prior_precision) / k**2,
        (mean * precision - prior_mean * prior_precision) / k,
    )
    return n, b, sd * np.sqrt(precision)
