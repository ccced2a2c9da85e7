"""Coordinates in which Normal effects are nearly independent of their mean and scale.

An effect x ~ N(mean, sd) reaches the data as u = k x, where k is 1 in a centred model and the scale
in a non-centred one. It is added to `outer`, the mean over its rows of the coarser effects.
Suppose that its likelihood is near exp(b t - n t^2 / 2), where t = u + outer. Then

    precision = 1 / sd^2 + n k^2
    x = (mean / sd^2 + k (b - n outer)) / precision + z / sqrt(precision)

leaves z near N(0, 1) whatever the scale is, so there is no funnel. With n = 0 that is the
non-centred form, and with a large n the centred one. Each element learns its own n and b in
warm-up. The posterior is the same whatever they are.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.basic import Variable

from cookbook.gibbs.graphs.algebra import ONE, bare, minus, or_zero, plus, power, times
from cookbook.gibbs.graphs.evaluation import is_data, mentions
from cookbook.gibbs.graphs.families import family, stored_parameters
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.stability import stabilised
from cookbook.gibbs.graphs.structure import restriction
from cookbook.gibbs.hamiltonian.predictor import multiplier, share_of
from cookbook.gibbs.moves.base import Move

NOISE = 10  # in the ratio of two precisions, times the number of draws
FARTHEST = 4  # sds that a likelihood may pull an effect from its prior mean


class Effects(NamedTuple):
    """An array's `value`, with expressions for its prior, k and outer, and the state's n and b."""

    value: Variable
    mean: Variable
    prior_precision: Variable
    k: Variable
    outer: Variable
    n: Variable
    b: Variable

    def conditional(self) -> tuple[Variable, Variable]:
        """The approximate mean and sd of each element, given all else."""
        sd = pt.reciprocal(pt.sqrt(self.prior_precision + times(self.n, power(self.k, 2))))
        pull = times(self.k, minus(self.b, times(self.n, self.outer)))
        return plus(times(self.mean, self.prior_precision), pull) * sd * sd, sd

    def given(self) -> list[Variable]:
        return [self.mean, self.prior_precision, self.k, self.outer, *self.conditional()]


def _bell(model: pm.Model, rv: Variable) -> Sequence[Variable] | None:
    """The location and scale of each unconstrained value, if its prior is roughly a Normal."""
    name, transform = family(rv), model.rvs_to_transforms[rv]
    if name in ("Normal", "StudentT", "Laplace", "Logistic") and not transform:
        return stored_parameters(rv)[-2:]
    if name == "LogNormal" and not restriction(model, rv) and transform:
        return stored_parameters(rv)
    if name == "ZeroSumNormal" and not restriction(model, rv) and transform:
        return [pt.constant(0.0), stored_parameters(rv)[0]]
    return None


def hierarchical_effects(joint: Joint, rvs: list[Variable], move: Move) -> list[Effects]:
    """Those of `rvs` that are arrays with an unknown scale, each after those that it involves."""
    model, value_of = joint.model, joint.model.rvs_to_values
    priors = {x: bell for x in model.free_RVs if x in rvs and (bell := _bell(model, x))}
    normal = list(priors)
    # Only a variable that is sampled on its own scale is followed into the predictor.
    plain = [x for x in normal if not model.rvs_to_transforms[x]]
    arrays = [value_of[x] for x in normal if x.ndim]

    def is_free_of_arrays(*expressions: Variable) -> bool:
        return not any(mentions(joint.of_values(x), arrays) for x in expressions)

    # Two arrays must not define each other. So a scale holds no array, and nor does the prior of
    # one that is part of another's `outer`.
    scales = dict.fromkeys(normal, ONE)
    for x in plain:
        if x.ndim and is_free_of_arrays(k := multiplier(model, x, joint.ignored)):
            scales[x] = k
    outers = [x for x in plain if is_free_of_arrays(*priors[x])]
    outers.sort(key=lambda x: joint.example[value_of[x]].size)
    found: list[Effects] = []
    earlier: list[Variable] = []
    for rv in dict.fromkeys(outers + normal):
        mean, sd = priors[rv]
        shape = joint.example[value_of[rv]].shape
        if shape and not (is_data(sd) and is_data(scales[rv])):
            terms = [
                share_of(joint, rv, other, [scales[rv], scales[other]])
                for other in earlier
                if rv in plain
            ]
            parts = [bare(mean), power(sd, -2), scales[rv], or_zero(plus(*terms))]
            mean, precision, k, outer = stabilised(
                [joint.of_values(x).astype("float64") for x in parts]
            )
            n, b = (move.remember(np.zeros(shape)) for _ in range(2))
            found.append(Effects(value_of[rv], mean, precision, k, outer, n, b))
        earlier += [rv] * (rv in outers)
    return found


def refitted(
    given: list[np.ndarray], z_mean: np.ndarray, z_sd: np.ndarray, draws: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The n and b that would have given z mean 0 and sd 1, and the factor by which z then grows.

    `given` are the values of `Effects.given` at a typical draw.
    """
    prior_mean, prior_precision, k, outer, mean, sd = given
    precision = (sd * z_sd) ** -2
    # While a scale is small, noise would pass for a large n, which would then keep the scale small.
    precision = np.where(
        precision > prior_precision * (1 + NOISE / draws), precision, prior_precision
    )
    reach = FARTHEST * np.sqrt(1 / prior_precision - 1 / precision)
    mean = np.clip(mean + sd * z_mean, prior_mean - reach, prior_mean + reach)
    n = (precision - prior_precision) / k**2
    b = (mean * precision - prior_mean * prior_precision) / k + n * outer
    return n, b, sd * np.sqrt(precision)
