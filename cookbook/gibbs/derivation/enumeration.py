"""Conditionals of variables with few values, from the joint density at each of them."""

import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.basic import Variable
from pytensor.graph.traversal import ancestors

from cookbook.gibbs.conjugacy.factors import Declined, Factor
from cookbook.gibbs.conjugacy.terms import term
from cookbook.gibbs.conjugacy.totals import total
from cookbook.gibbs.derivation.densities import log_densities
from cookbook.gibbs.derivation.thresholds import running_sums, thresholds
from cookbook.gibbs.graphs.algebra import bare, or_zero, plus
from cookbook.gibbs.graphs.elements import NO_ELEMENT
from cookbook.gibbs.graphs.evaluation import interpret, is_fixed
from cookbook.gibbs.graphs.shapes import batch_shape, lengths_of, positions_in, shape_of
from cookbook.gibbs.graphs.structure import entry_index

FAMILIES = ("Bernoulli", "Categorical", "DiscreteUniform")
# Each sweep visits every row once for each value. Past both limits, a random walk is cheaper. It is
# so sooner for a single number, whose values often grow in number with the rows.
FEW_VALUES = 100
MOST_VISITS, MOST_VISITS_FOR_ONE = 2_000_000, 100_000


def enumerated(model: pm.Model, var: Variable, prior: Factor, children: list[Variable]) -> Variable:
    """p(var = k | rest), proportional to the prior of k times each child's density given k."""
    lower, count, log_prior = _range(prior)
    tried = int(interpret([], count)())
    changes = {x: t for x in children if tried > 2 and (t := thresholds(model, x, var)) is not None}
    visited = [child for child in children if child not in changes]
    rows = sum(int(lengths_of(x).prod()) for x in [var, *visited])
    limit = MOST_VISITS if var.ndim or not visited else MOST_VISITS_FOR_ONE
    if tried > FEW_VALUES and tried * rows > limit:
        raise Declined(f"its {tried:,} values are too many to try in every sweep")
    values = pt.arange(lower, lower + count, dtype="int64")
    evidence = [_evidence(model, child, var, values) for child in visited]
    for child, threshold in changes.items():
        ends = log_densities(model, child, var, pt.stack([values[0], values[-1]]))
        evidence.append(running_sums(ends, threshold - lower, count))
    log_weights = pt.atleast_1d(or_zero(plus(log_prior, *evidence)))
    if log_weights.broadcastable[-1]:
        log_weights = log_weights + pt.zeros([count])

    if prior.family == "Bernoulli":
        family, p = pm.Bernoulli, pt.sigmoid(log_weights[..., 1] - log_weights[..., 0])
    else:
        family, p = pm.Categorical, pt.special.softmax(log_weights, axis=-1)
    densities = [f"p({var.name})", *(f"p({child.name} | {var.name})" for child in children)]
    p.name = f"normalised({' * '.join(densities)})"
    place = family.dist(p, size=batch_shape(var))
    return place + lower if lower else place


def _range(prior: Factor) -> tuple[int, Variable, Variable | None]:
    """The least value, how many there are, and their log probabilities up to a constant."""
    if prior.family == "Categorical":
        return 0, shape_of(prior["p"])[-1], pt.log(bare(prior["p"]))
    if prior.family == "Bernoulli":
        p = prior["p"][..., None]
        return 0, pt.constant(2, dtype="int64"), pt.switch([0, 1], pt.log(p), pt.log1p(-p))
    bounds = list(prior.stored.values())
    if not all(is_fixed(x) and all(x.broadcastable) for x in bounds):
        raise Declined("its bounds are not two fixed numbers")
    lower, upper = (int(x.item()) for x in interpret([], bounds)())
    return lower, pt.constant(upper - lower + 1, dtype="int64"), None


def _evidence(model: pm.Model, child: Variable, var: Variable, values: Variable) -> Variable | None:
    """The child's log density, for each element of `var` and each of its values."""
    index = entry_index(model, child, var) if var.ndim else positions_in(var)
    if index is None:
        raise Declined(f"{child.name} may involve several of its elements at once")
    density = log_densities(model, child, var, values)
    if NO_ELEMENT in set(ancestors([index])):
        density = pt.switch((index >= 0)[..., None], density, 0.0)
    return total(term(density, 1), density[..., 0], index, positions_in(var), shape_of(values)[0])
