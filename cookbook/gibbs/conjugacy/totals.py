"""Adding up the entries of a child for each element of a variable."""

from collections.abc import Sequence

import pytensor.tensor as pt
from pytensor import scalar as ps
from pytensor.compile.ops import ViewOp
from pytensor.graph.basic import Variable
from pytensor.tensor.elemwise import DimShuffle
from pytensor.tensor.subtensor import AdvancedSubtensor, unflatten_index_variables

from cookbook.gibbs.conjugacy.terms import Term
from cookbook.gibbs.graphs.algebra import as_power, bare, number, or_zero, plus, real, times
from cookbook.gibbs.graphs.evaluation import is_data
from cookbook.gibbs.graphs.operations import GATHERS, is_a
from cookbook.gibbs.graphs.shapes import folded, numbered, shape_of

Sums = list[Variable | None]


def totals(
    terms: Sequence[Term], entries: Variable, index: Variable, var: Variable, core: int = 0
) -> Sums:
    """Sum each term for each element of `var` or, with `core` 1 or 2, each vector or matrix."""
    size = shape_of(var)[-1] if var.ndim else pt.constant(1)
    return [total(x, entries, index, numbered(var, core), size) for x in terms]


def total(
    added: Term, entries: Variable, index: Variable, labels: Variable, size: Variable
) -> Variable | None:
    """For each of `labels`, the sum of `added` over the `entries` whose `index` is that label.

    The result broadcasts against `labels`, followed by the term's axes of length `size`. It is a
    plain sum where the index is a broadcast, and whatever the entries share stays outside it.
    """
    if any(number(x) == 0 for x in added.factors):
        return None
    ndim, core = entries.ndim, added.core
    single = all(labels.broadcastable)
    index = folded(pt.atleast_Nd(pt.constant(0) if single else index, n=ndim))
    picked, order = index, list(range(ndim))
    if is_a(index, DimShuffle):
        picked, order = index.owner.inputs[0], list(index.owner.op.new_order)
    summed = [axis for axis in range(ndim) if index.broadcastable[axis]]
    layout = [order.index(k) if k in order else "x" for k in range(picked.ndim)]
    layout = ["x" if axis in summed else axis for axis in layout] + [*range(ndim, ndim + core)]

    factors = [pt.atleast_Nd(real(x), n=ndim + core) for x in added.factors]
    varying = [x for x in factors if not all(x.broadcastable[axis] for axis in summed)]
    shared = [bare(x.dimshuffle(layout)) for x in factors if x not in varying]
    repeats = [k for k in summed if all(x.broadcastable[k] for x in varying)]
    shared += [_length(entries, axis) for axis in repeats]
    if varying:
        axes = [axis for axis in summed if axis not in repeats]
        shared.append(bare(_sum(varying, axes, ndim).dimshuffle(layout)))
    if picked is labels or single:
        return times(*shared)
    outside = [x for x in shared if x.ndim <= core]
    inside = or_zero(times(*(x for x in shared if x not in outside)))
    return times(*outside, _by_label(inside, picked, labels, [size] * core))


def _length(entries: Variable, axis: int) -> Variable:
    length = shape_of(entries)[axis]
    if number(length) is not None or not entries.name:
        return length
    return length.copy(f"size({entries.name}, {axis})" if axis else f"len({entries.name})")


def _sum(factors: list[Variable], axes: list[int], ndim: int) -> Variable:
    """The product of the factors, summed over `axes`, which are kept with length one."""
    everything = all(x.broadcastable[k] for x in factors for k in range(ndim) if k not in axes)
    core = factors[0].ndim - ndim
    product = or_zero(times(*factors))
    if everything and core == 0:
        grouped = _squares_by_group(product)
        return pt.shape_padleft(product.sum() if grouped is None else grouped, ndim)
    if (ndim, core) == (1, 2) and (matrix := _cross_products(factors)) is not None:
        return matrix[None]
    return pt.atleast_Nd(product, n=ndim + core).sum(axis=axes, keepdims=True)


def _cross_products(factors: list[Variable]) -> Variable | None:
    """A sum of outer products as one matrix product, which stores no matrix for each row."""
    columns = [folded(x.squeeze(2)) for x in factors if x.broadcastable[2]]
    rows = [folded(x.squeeze(1)) for x in factors if x.broadcastable[1] and not x.broadcastable[2]]
    if not (columns and rows) or len(columns + rows) < len(factors):
        return None
    left, right = (pt.mul(*side) if len(side) > 1 else side[0] for side in (columns, rows))
    return (
        None if left.broadcastable[0] or right.broadcastable[0] else left.dimshuffle(1, 0) @ right
    )


def _squares_by_group(square: Variable) -> Variable | None:
    """sum((y - mu[g]) ** 2) at the cost of the groups: the squares within them, plus between."""
    base, exponent = as_power(square) or (square, 1)
    if exponent != 2 or not is_a(base, ps.Sub):
        return None
    y, mean = base.owner.inputs
    while is_a(mean, ViewOp):
        mean = mean.owner.inputs[0]
    if not is_a(mean, AdvancedSubtensor) or len(mean.owner.inputs) != 2:
        return None
    mu, group = mean.owner.inputs
    by_rows = y.broadcastable == group.broadcastable == mu.broadcastable == (False,)
    if not (by_rows and group.dtype != "bool" and is_data(y) and is_data(group)):
        return None
    of, by = y.name or "y", group.name or "group"
    empty = pt.zeros(shape_of(mu))
    n = empty[group].inc(1)
    average = empty[group].inc(y) / pt.maximum(n, 1)
    within = ((y - average[group]) ** 2).sum()
    average.name, within.name = f"mean({of}, by={by})", f"within_ss({of}, by={by})"
    return plus(within, (n * (average - mu) ** 2).sum())


def _by_label(
    values: Variable, picked: Variable, labels: Variable, core: Sequence[Variable]
) -> Variable:
    """Undo the indexing that took `picked` from `labels`, adding where entries meet."""
    shape = [
        1 if flat else n for flat, n in zip(labels.broadcastable, shape_of(labels), strict=True)
    ]
    if is_a(picked, GATHERS) and picked.owner.inputs[0] is labels:
        keys = unflatten_index_variables(picked.owner.inputs[1:], picked.owner.op.idx_list)
        return pt.zeros([*shape, *core])[tuple(keys)].inc(values)
    group = picked.copy("group")
    if labels.ndim == 1:
        return pt.zeros([*shape, *core])[group].inc(values)
    return pt.zeros([pt.prod(shape), *core])[group].inc(values).reshape([*shape, *core])
