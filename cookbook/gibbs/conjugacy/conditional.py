"""A conjugate conditional: the prior's parameters, plus what each child adds to them."""

from collections.abc import Callable

import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.basic import Variable

from cookbook.gibbs.conjugacy import blocks, matching
from cookbook.gibbs.conjugacy.catalogue import PAIRS, PRIORS, Pair
from cookbook.gibbs.conjugacy.factors import Declined, Factor, inverse
from cookbook.gibbs.graphs.algebra import or_zero, plus
from cookbook.gibbs.graphs.inverse_wishart import InverseWishart
from cookbook.gibbs.graphs.power_form import power_form
from cookbook.gibbs.graphs.shapes import batch_shape, spread

MATCHERS = {
    "Beta": matching.probability,
    "Dirichlet": matching.weights,
    "Gamma": matching.multiple,
    "InverseGamma": matching.multiple,
    "Normal": matching.mean,
    "MvNormal": blocks.mean,
    "Wishart": matching.matrix,
    "InverseWishart": matching.matrix,
}


def conjugate(var: Variable, prior: Factor, children: list[Factor]) -> Variable:
    """The full conditional of `var`. Raises `Declined` unless every child pairs with the prior."""
    row = next((row for row in PRIORS if row.name == prior.family), None)
    if row is None:
        raise Declined(f"its {prior.family} prior is in no conjugate pair")
    family, starts = row.family, [x.tensor for x in prior.fill(row.starts)]
    if family == "Normal" and any(_couples_elements(child, var) for child in children):
        family, starts = "MvNormal", [blocks.diagonal(starts[0], var), starts[1]]
    sums = [MATCHERS[family](pair_of(family, prior, child, var), child, var) for child in children]
    if row.family == "Normal" and family == "MvNormal":
        blocks.require_short(var)
    parameters = [or_zero(plus(*terms)) for terms in zip(starts, *sums, strict=True)]
    return DISTRIBUTIONS[family](var, *parameters)


def _couples_elements(child: Factor, var: Variable) -> bool:
    if child.holding(var) != ["mean"]:
        return False
    return child.core > 0 or power_form(child["mean"], var, partial=True) is None


def pair_of(family: str, prior: Factor, child: Factor, var: Variable) -> Pair:
    """The row of the catalogue for a conditional of this family, and this child of `var`."""
    pairs = [pair for pair in PAIRS if child.family in pair.children.split()]
    if not pairs:
        raise Declined(f"its child {child.name} is {child.family}, and no prior pairs with that")
    held, *more = child.holding(var)
    if more:
        raise Declined(f"it is in both the {held} and the {more[0]} of {child.name}")
    for pair in pairs:
        if pair.family == family and child.source(pair.parameter) == held:
            return pair
    raise Declined(
        f"its {prior.family} prior does not pair with the {held} of the {child.family} {child.name}"
    )


def _normal(var: Variable, precision: Variable, weighted: Variable) -> Variable:
    return pm.Normal.dist(weighted / precision, tau=precision, size=batch_shape(var))


def _mv_normal(var: Variable, precision: Variable, weighted: Variable) -> Variable:
    if var.ndim == 0:
        return _normal(var, precision.squeeze(), weighted.squeeze())
    precision = pt.atleast_2d(precision)
    if weighted.ndim == 0 or weighted.broadcastable[-1]:
        weighted = spread(weighted, var)
    mean = pt.linalg.solve(precision, weighted, assume_a="pos", b_ndim=1)
    return pm.MvNormal.dist(mean, tau=precision, size=batch_shape(var, 1))


def _wishart(var: Variable, df: Variable, inverse_scale: Variable) -> Variable:
    scale = inverse(pt.atleast_2d(inverse_scale))
    return pm.Wishart.dist(df.astype("int64"), scale)


DISTRIBUTIONS: dict[str, Callable[..., Variable]] = {
    "Beta": lambda var, a, b: pm.Beta.dist(a, b, size=batch_shape(var)),
    "Dirichlet": lambda var, a: pm.Dirichlet.dist(spread(a, var)),
    "Gamma": lambda var, shape, rate: pm.Gamma.dist(shape, rate, size=batch_shape(var)),
    "InverseGamma": lambda var, a, scale: pm.InverseGamma.dist(a, scale, size=batch_shape(var)),
    "Normal": _normal,
    "MvNormal": _mv_normal,
    "Wishart": _wishart,
    "InverseWishart": lambda var, df, scale: InverseWishart.dist(df, pt.atleast_2d(scale)),
}
