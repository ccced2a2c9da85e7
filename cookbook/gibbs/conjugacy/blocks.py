"""Normal vectors that are drawn jointly, because a mean combines their elements."""

import pytensor.tensor as pt
from pytensor.graph.basic import Variable

from cookbook.gibbs.conjugacy import matching
from cookbook.gibbs.conjugacy.catalogue import PAIRS, Pair
from cookbook.gibbs.conjugacy.factors import Declined, Factor
from cookbook.gibbs.conjugacy.linear import linear
from cookbook.gibbs.conjugacy.terms import term
from cookbook.gibbs.conjugacy.totals import Sums, totals
from cookbook.gibbs.graphs.algebra import bare, times
from cookbook.gibbs.graphs.elements import element_index
from cookbook.gibbs.graphs.power_form import power_form
from cookbook.gibbs.graphs.shapes import lengths_of, numbered, shape_of

# A joint draw costs the cube of its length, and a design the product of its dimensions.
LONGEST_BLOCK = 1000
LARGEST_DESIGN = 50_000_000

(ELEMENTWISE,) = (pair for pair in PAIRS if pair.family == "Normal")


class CoupledRows(Declined):
    """The rows of a matrix are not independent, so it can be drawn only as one long vector."""


def mean(pair: Pair, child: Factor, var: Variable) -> Sums:
    """What a child adds to the precision of each row of `var`, and to precision @ mean."""
    expr, core = child["mean"], child.core
    found = power_form(expr, var, partial=True)
    if found and not core:
        precision, weighted = matching.mean(ELEMENTWISE, child, var)
        return [diagonal(precision, var), weighted]
    rows = matching.whole_rows(found, var) if found and bare(found.slope).ndim == 0 else None
    if found and rows is not None:
        adds = child.fill(pair.adds, a=term(found.offset, 1), c=term(found.slope))
        return totals(adds, child.entries, rows, var, core=1)

    split = linear(expr, var)
    if split is None:
        raise Declined(f"the mean of {child.name} is not linear in {var.name}")
    rows = _rows(child, var)
    matrices = core or var.ndim > 1
    if lengths_of(child.y).prod() * _length(var) ** (2 if matrices else 1) > LARGEST_DESIGN:
        raise Declined(f"it and {child.name} are too large for a joint draw")
    if split.design.name == "design":
        split.design.name = f"design({child.name})"
    adds = child.fill(pair.adds, a=term(split.offset, core), c=term(split.design, core + 1))
    return totals(adds, child.entries, rows, var, core=1)


def _rows(child: Factor, var: Variable) -> Variable:
    """The one row of `var` in each entry of the child."""
    rows = numbered(var, 1)
    if var.ndim <= 1:
        return rows
    index = element_index(child["mean"], var, labels=rows[..., None])
    if index is None or (child.core and not all(index.broadcastable[-1:])):
        raise CoupledRows(f"the mean of {child.name} combines several rows of {var.name}")
    return index.squeeze(-1) if child.core and index.ndim else index


def diagonal(precision: Variable | None, var: Variable) -> Variable | None:
    """The precisions of independent elements, as a matrix for each row of `var`."""
    if precision is None or var.ndim == 0:
        return precision
    identity = pt.eye(shape_of(var)[-1])
    identity.name = "I"
    return times(precision[..., None] if precision.ndim else precision, identity)


def require_short(var: Variable) -> None:
    if _length(var) > LONGEST_BLOCK:
        raise Declined(f"it is too long for a joint draw, of at most {LONGEST_BLOCK:,} elements")


def _length(var: Variable) -> int:
    return int(lengths_of(var)[-1]) if var.ndim else 1
