"""Which variables need to move together."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.transforms import _default_transform
from pymc.logprob.transforms import LogOddsTransform, LogTransform
from pytensor import scalar as ps
from pytensor.gradient import NullTypeGradError
from pytensor.graph.basic import Variable
from pytensor.graph.traversal import ancestors, walk
from scipy.cluster.hierarchy import DisjointSet

from cookbook.gibbs.conjugacy.factors import factors_of
from cookbook.gibbs.derivation.blanket import Blanket
from cookbook.gibbs.graphs.algebra import number
from cookbook.gibbs.graphs.density import Density
from cookbook.gibbs.graphs.evaluation import interpret, is_data, mentions, parents
from cookbook.gibbs.graphs.operations import Kind, classify, is_a, is_random
from cookbook.gibbs.graphs.shapes import lengths_of
from cookbook.gibbs.hamiltonian.predictor import results_of
from cookbook.gibbs.hamiltonian.target import without_bounds

JUMPS = (
    ps.LogicalComparison,
    ps.Floor,
    ps.Ceil,
    ps.RoundHalfToEven,
    ps.RoundHalfAwayFromZero,
    ps.IntDiv,
)


def connected[T](group: Sequence[T], terms: Callable[[T], Iterable[Variable]]) -> list[list[T]]:
    """Split the variables into sets. Two that have one of their `terms` in common go together."""
    sets = DisjointSet(range(len(group)))
    first: dict[Variable, int] = {}
    for k, x in enumerate(group):
        for term in terms(x):
            sets.merge(k, first.setdefault(term, k))
    return [[group[k] for k in sorted(members)] for members in sets.subsets()]


def confounded(group: Sequence[Blanket]) -> bool:
    """Whether two Normal variables can make up for each other in a child's mean.

    An intercept and a slope can, unless the covariate is centred. One at a time, they would crawl.
    """
    sharing = defaultdict(list)
    for x in group:
        for child in x.children:
            sharing[child].append(x.var)
    model, rng = group[0].model, np.random.default_rng(0)
    for child, rvs in sharing.items():
        for factor in factors_of(model, child) if len(rvs) > 1 else ():
            inputs = parents([factor["mean"]])
            mean = interpret(inputs, factor["mean"])
            point = {rv: some_value(rv, rng) for rv in inputs}
            before = mean(*point.values())
            shifts = [
                np.ravel(mean(*(point | {rv: some_value(rv, rng) + 1}).values()) - before)
                for rv in rvs
                if rv in point
            ]
            if any(
                abs(a @ b) > 1e-6 * np.sqrt((a @ a) * (b @ b)) for a, b in combinations(shifts, 2)
            ):
                return True
    return False


def some_value(rv: Variable, rng: np.random.Generator) -> np.ndarray:
    """Numbers of the variable's type at which most formulas are finite."""
    shape = lengths_of(rv)
    real = rv.dtype.startswith("float")
    return np.asarray(
        rng.uniform(0.1, 0.9, shape) if real else rng.integers(2, size=shape), rv.dtype
    )


def is_smooth(x: Blanket) -> bool:
    """Whether the variable is continuous, and no child rounds it or compares it with anything."""
    if not (isinstance(x.var.type, pt.TensorType) and x.var.dtype.startswith("float")):
        return False
    results = results_of(x.model, x.var, x.ignored)
    return not any(_jumps(y) for y in results)


def _jumps(x: Variable) -> bool:
    if is_a(x, ps.LogicalComparison) and number(x.owner.inputs[1]) == 0:
        return not _keeps_its_sign(x.owner.inputs[0])  # as in a density's test of its own scale
    return is_a(x, JUMPS) or (is_a(x, ps.Cast) and "float" not in x.dtype)


def _keeps_its_sign(x: Variable) -> bool:
    if is_data(x) or is_a(x, (ps.Exp, ps.Sigmoid, ps.Softplus)):
        return True
    if is_random(x):
        return isinstance(_default_transform(x.owner.op, x), LogTransform | LogOddsTransform)
    kind, operands = classify(x.owner)
    if is_a(x, (ps.Pow, ps.Sqrt, ps.Reciprocal, ps.Neg)):
        return _keeps_its_sign(x.owner.inputs[0])
    if kind is Kind.QUOTIENT:
        operands = range(2)
    factors = kind in (Kind.COPY, Kind.MOVE, Kind.PRODUCT, Kind.QUOTIENT)
    return factors and all(_keeps_its_sign(x.owner.inputs[k]) for k in operands)


def has_gradient(group: Sequence[Blanket]) -> bool:
    """Whether PyTensor has the gradient, and no variable is a bound on data or meets one.

    The posterior of such a bound is highest against a wall, which a gradient does not see coming.
    So may be that of an unbounded variable in a bounded parameter, as in a rate of `a + b * x`.
    """
    model, rvs = group[0].model, [x.var for x in group]
    density, values = Density(model), [model.rvs_to_values[rv] for rv in rvs]
    density.ignored = group[0].ignored
    terms = density.involving(rvs, density.terms)
    unbounded = {model.rvs_to_values[rv] for rv in rvs if not model.rvs_to_transforms[rv]}
    for rv in terms.keys() & set(model.observed_RVs):
        for test in ancestors(without_bounds(terms[rv])[1]):
            sides = test.owner.inputs if is_a(test, (ps.LT, ps.LE, ps.GT, ps.GE)) else []
            data = [x for x in sides if mentions(x, [model.rvs_to_values[rv]])]
            if data and any(mentions(x, values) for x in sides if x not in data):
                return False
            if unbounded.intersection(walk(sides, _linear_inputs)):
                return False
    try:
        pt.grad(density.log_density_of(rvs), values, disconnected_inputs="ignore")
    except (NotImplementedError, NullTypeGradError):
        return False
    return True


def _linear_inputs(x: Variable) -> list[Variable]:
    return [x.owner.inputs[i] for i in classify(x.owner)[1]] if x.owner else []
