"""The form that a child's parameter must have in each kind of pair.

Each function proves that the parameter has that form, or declines, and sums the pair's terms.
"""

import pytensor.tensor as pt
from pytensor.graph.basic import Variable
from pytensor.tensor.subtensor import AdvancedSubtensor, unflatten_index_variables

from cookbook.gibbs.conjugacy.catalogue import Pair
from cookbook.gibbs.conjugacy.coefficients import cases
from cookbook.gibbs.conjugacy.factors import Declined, Factor, inverse
from cookbook.gibbs.conjugacy.terms import Term, term
from cookbook.gibbs.conjugacy.totals import Sums, totals
from cookbook.gibbs.graphs.algebra import bare, number, times
from cookbook.gibbs.graphs.operations import GATHERS, is_a
from cookbook.gibbs.graphs.power_form import PowerForm, power_form
from cookbook.gibbs.graphs.shapes import numbered, positions_in, shape_of, spread


def probability(pair: Pair, child: Factor, var: Variable) -> Sums:
    found, refusal = _form(pair, child, var, "{x} or one minus it")
    used = {(offset, slope) for offset, slope in cases(found) if slope != 0}
    if not used <= {(0, 1), (1, -1)}:
        raise refusal
    up, down = child.fill(pair.adds)
    if len(used) == 2:
        plain, flipped = pt.eq(found.slope, 1), pt.eq(found.slope, -1)
        adds = [up * plain + down * flipped, down * plain + up * flipped]
    elif used == {(1, -1)}:
        adds = [x * times(-1, found.slope) for x in (down, up)]
    else:
        adds = [x * found.slope for x in (up, down)]
    return _by_element(adds, child, found, var)


def multiple(pair: Pair, child: Factor, var: Variable) -> Sums:
    if child.family == "MvNormal":
        return _matrix_multiple(pair, child, var)
    found, refusal = _form(pair, child, var, "a multiple of {x}")
    if found.offset is None:
        return _by_element(child.fill(pair.adds, c=term(found.slope)), child, found, var)
    possible = cases(found)
    if not all(0 in case for case in possible):
        raise refusal
    used, c = found.slope, 1
    if not all(slope in (0, 1) for _, slope in possible):
        used, c = pt.neq(used, 0), pt.switch(pt.neq(used, 0), used, 1.0)
    return _by_element([x * used for x in child.fill(pair.adds, c=term(c))], child, found, var)


def _matrix_multiple(pair: Pair, child: Factor, var: Variable) -> Sums:
    """One number scales a whole matrix, which may be written as a precision or a covariance."""
    power = 1 if pair.parameter == "precision" else -1
    for parameter, sign in [("precision", 1), ("covariance", -1)]:
        found = power_form(child[parameter], var)
        if not found or found.offset is not None or found.power != sign * power:
            continue
        index = pt.atleast_2d(found.index)
        if all(index.broadcastable[-2:]):
            c = spread(found.slope, child[parameter])
            given = {"c": term(c if sign == 1 else inverse(c), 2), "d": term(shape_of(child.y)[-1])}
            return totals(child.fill(pair.adds, **given), child.entries, index[..., 0, 0], var)
    raise Declined(f"the {pair.parameter} of {child.name} is not {var.name} times a matrix")


def mean(pair: Pair, child: Factor, var: Variable) -> Sums:
    found, _ = _form(pair, child, var, "linear in {x}")
    adds = child.fill(pair.adds, a=term(found.offset), c=term(found.slope))
    return _by_element(adds, child, found, var)


def weights(pair: Pair, child: Factor, var: Variable) -> Sums:
    found, refusal = _form(pair, child, var, "{x} in each category")
    if found.offset is not None or number(found.slope) != 1:
        raise refusal
    y = child.y
    if child.family == "Categorical":
        if (rows := whole_rows(found, var)) is not None and var.ndim <= 2:
            # One count for each entry, not one for each entry and category.
            cell = positions_in(var)[(y,) if var.ndim == 1 else (_key(rows), y)]
            return totals(child.fill(pair.adds, y=term(1)), y, cell, var)
        y = pt.eq(y[..., None], pt.arange(shape_of(child["p"])[-1]))
    adds = child.fill(pair.adds, y=term(y) * (1 if found.mask is None else found.mask))
    return totals(adds, y, found.index, var)


def matrix(pair: Pair, child: Factor, var: Variable) -> Sums:
    if var.ndim > 2:
        raise Declined("it is an array of matrices, whose degrees of freedom may differ")
    found, refusal = _form(pair, child, var, "a multiple of {var}")
    whole = bare(found.index) is positions_in(var) and found.mask is None
    if not (whole and found.offset is None and all(found.slope.broadcastable[-2:])):
        raise refusal
    c = found.slope[..., 0, 0] if found.slope.ndim >= 2 else found.slope
    return totals(child.fill(pair.adds, c=term(c)), child.entries, numbered(var, 2), var, core=2)


def whole_rows(found: PowerForm, var: Variable) -> Variable | None:
    """Which row of `var` each entry's vector is, if the form takes rows whole and in order."""
    if found.power != 1 or found.mask is not None or var.ndim == 0:
        return None
    index, labels = bare(found.index), numbered(var, 1)
    if index is positions_in(var):
        return labels
    if is_a(index, GATHERS) and index.owner.inputs[0] is positions_in(var):
        keys = unflatten_index_variables(index.owner.inputs[1:], index.owner.op.idx_list)
        batch, rest = keys[: labels.ndim], keys[labels.ndim :]
        whole = all(isinstance(key, slice) and key == slice(None) for key in rest)
        if whole and not any(getattr(key, "dtype", None) == "bool" for key in batch):
            return labels[tuple(batch)]
    return None


def _key(rows: Variable) -> Variable:
    """`arange(n)[g]` picks the same rows as `g`."""
    return rows.owner.inputs[1] if is_a(rows, AdvancedSubtensor) else rows


def _form(pair: Pair, child: Factor, var: Variable, form: str) -> tuple[PowerForm, Declined]:
    """The form of the child's parameter, and the refusal to raise if it is not the one needed."""
    form = form.format(var=var.name, x=f"an element of {var.name}" if var.ndim else var.name)
    refusal = Declined(f"the {pair.parameter} of {child.name} is not {form}")
    found = power_form(child[pair.parameter], var, partial=True)
    if found is None or found.power != 1:
        raise refusal
    return found, refusal


def _by_element(adds: list[Term], child: Factor, found: PowerForm, var: Variable) -> Sums:
    adds = adds if found.mask is None else [x * found.mask for x in adds]
    return totals(adds, child.entries, found.index, var)
