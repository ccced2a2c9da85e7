"""How Normal variables enter a linear predictor: their scale, and what each is added to."""

import math
from collections.abc import Collection
from functools import partial

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.basic import Variable
from scipy import sparse

from cookbook.gibbs.conjugacy.linear import linear
from cookbook.gibbs.graphs.algebra import ONE, power, times
from cookbook.gibbs.graphs.dependence import dependents
from cookbook.gibbs.graphs.evaluation import interpret, is_data
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.operations import Kind, classify
from cookbook.gibbs.graphs.power_form import power_form
from cookbook.gibbs.graphs.shapes import lengths_of, positions_in, shape_of, spread
from cookbook.gibbs.graphs.structure import children
from cookbook.gibbs.moves.block import product

# A dense matrix may have so many numbers for each row of the data, or columns if it is a design.
DENSEST, WIDEST = 4, 100


def results_of(
    model: pm.Model, rv: Variable, ignored: Collection[Variable]
) -> dict[Variable, list[int]]:
    """All that is computed from `rv` on the way to its children, as `dependents` gives it.

    A move must not read the variables that it has integrated out, so `ignored` ones do not count.
    """
    read = [x for child in children(model, rv) if child not in ignored for x in _given(child)]
    return dependents(read, [rv], model.basic_RVs)


def _given(child: Variable) -> list[Variable]:
    """A child's parameters. A Potential may state a distribution, with a value or with limits."""
    tag = child.tag
    dist, *values = getattr(tag, "density", None) or getattr(tag, "probability", [child])
    return [*dist.owner.inputs, *(x for x in values if isinstance(x, Variable))]


def multiplier(model: pm.Model, rv: Variable, ignored: Collection[Variable]) -> Variable:
    """The unknown scale by which the model multiplies `rv`, as in `sd * rv[group]`, or one."""
    scales, last = {rv: ONE}, ONE
    for x, positions in results_of(model, rv, ignored).items():
        if len(positions) != 1 or (source := x.owner.inputs[positions[0]]) not in scales:
            continue
        kind, operands = classify(x.owner)
        if kind is Kind.SUM or positions[0] not in operands:
            continue
        scales[x] = scales[source]
        aligned = source is rv and x.broadcastable == rv.broadcastable
        for y in x.owner.inputs if kind in (Kind.PRODUCT, Kind.QUOTIENT) else ():
            if y is not source and not is_data(y) and (aligned or all(y.broadcastable)):
                last = scales[x] = times(scales[x], power(y, -1 if kind is Kind.QUOTIENT else 1))
    return last


def share_of(
    joint: Joint, inner: Variable, outer: Variable, scales: list[Variable]
) -> Variable | None:
    """What `outer` adds to a predictor, on average over the rows of each element of `inner`.

    For a class it is its school's effect, or its mean covariates times their coefficients. It is
    None if the two are not terms of one sum. `scales` are their multipliers.
    """
    reached = results_of(joint.model, outer, joint.ignored)
    total = next((x for x in results_of(joint.model, inner, joint.ignored) if x in reached), None)
    if total is None or total.owner is None or classify(total.owner)[0] is not Kind.SUM:
        return None
    own, other = map(partial(design, joint, total), (inner, outer), scales)
    if own is None or other is None:
        return None
    sizes = own.power(2).sum(0)
    shares = (sparse.diags_array(1 / np.where(sizes, sizes, 1)) @ own.T @ other).tocsr()
    effects = spread(times(scales[1], outer), outer)
    effects = effects.ravel() if outer.ndim else effects[None]
    if np.diff(shares.indptr).max() <= 1:  # nested
        within = shares.astype(bool) @ np.arange(shares.shape[1])
        found = shares.sum(1) * effects[within]
    elif math.prod(shares.shape) <= DENSEST * own.shape[0]:
        found = shares.toarray() @ effects
    else:  # crossed with many levels, so every element meets about the same mixture of them
        return product(pt.constant(shares.mean(0)), effects)
    return found.reshape(shape_of(inner)) if inner.ndim > 1 else found


def design(joint: Joint, total: Variable, rv: Variable, scale: Variable) -> sparse.csr_array | None:
    """The matrix that takes the elements of `scale * rv` to those of `total`, or None."""
    if (form := power_form(total, rv)) and is_data(form.index):
        graphs = [form.index, form.slope]
    elif rv.ndim == 1 and lengths_of(rv)[0] <= WIDEST and (found := linear(total, rv)):
        graphs = [positions_in(rv), found.design]
    else:
        return None
    graphs = [joint.of_values(x) for x in [*graphs, spread(scale, rv), total]]
    with np.errstate(all="ignore"):
        columns, slopes, k, entries = interpret(joint.values, graphs)(*joint.example.values())
        rows = np.arange(entries.size).reshape(*entries.shape, *[1] * (not form))
        slopes = np.nan_to_num(slopes / np.ravel(k)[columns], posinf=0, neginf=0)
    slopes, *places = map(np.ravel, np.broadcast_arrays(slopes, rows, columns))
    return sparse.csr_array((slopes, places), (entries.size, k.size))
