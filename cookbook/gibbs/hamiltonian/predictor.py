"""How Normal variables enter a linear predictor: their scale, and which lie within which."""

import numpy as np
import pymc as pm
from pytensor.graph.basic import Variable

from cookbook.gibbs.graphs.algebra import ONE, power, times
from cookbook.gibbs.graphs.dependence import dependents
from cookbook.gibbs.graphs.evaluation import interpret, is_data
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.operations import Kind, classify
from cookbook.gibbs.graphs.power_form import power_form
from cookbook.gibbs.graphs.shapes import spread
from cookbook.gibbs.graphs.structure import children


def results_of(model: pm.Model, rv: Variable) -> dict[Variable, list[int]]:
    """All that is computed from `rv` on the way to its children, as `dependents` gives it."""
    read = [x for child in children(model, rv) for x in child.owner.inputs]
    return dependents(read, [rv], model.basic_RVs)


def multiplier(model: pm.Model, rv: Variable) -> Variable:
    """The unknown scale by which the model multiplies `rv`, as in `sd * rv[group]`, or one."""
    scales, last = {rv: ONE}, ONE
    for x, positions in results_of(model, rv).items():
        if len(positions) != 1 or (source := x.owner.inputs[positions[0]]) not in scales:
            continue
        kind, linear = classify(x.owner)
        if kind is Kind.SUM or positions[0] not in linear:
            continue
        scales[x] = scales[source]
        aligned = source is rv and x.broadcastable == rv.broadcastable
        for y in x.owner.inputs if kind in (Kind.PRODUCT, Kind.QUOTIENT) else ():
            if y is not source and not is_data(y) and (aligned or all(y.broadcastable)):
                last = scales[x] = times(scales[x], power(y, -1 if kind is Kind.QUOTIENT else 1))
    return last


def nesting(
    joint: Joint, inner: Variable, outer: Variable, scales: list[Variable]
) -> tuple[np.ndarray, np.ndarray] | None:
    """The element of `outer` that each of `inner` is added to, as a class is to its school.

    With it comes the slope of the one's part of the predictor on the other's, apart from their two
    `scales`. The result is None unless each element of `inner` meets just one of `outer`.
    """
    reached = results_of(joint.model, outer)
    total = next((x for x in results_of(joint.model, inner) if x in reached), None)
    if total is None or total.owner is None or classify(total.owner)[0] is not Kind.SUM:
        return None
    graphs = []
    for rv, scale in zip((inner, outer), scales, strict=True):
        if (form := power_form(total, rv)) is None or not is_data(form.index):
            return None
        graphs += [form.index, form.slope / spread(scale, rv).ravel()[form.index]]
    with np.errstate(all="ignore"):
        found = interpret(joint.values, [*map(joint.of_values, graphs)])(*joint.example.values())
        own, own_slope, other, other_slope = map(np.ravel, np.broadcast_arrays(*found))
        size = joint.example[joint.model.rvs_to_values[inner]].size
        within = np.zeros(size, int)
        within[own] = other
        slope = np.bincount(own, own_slope * other_slope, size) / np.bincount(
            own, own_slope**2, size
        )
    return (
        (within, np.nan_to_num(slope, posinf=0, neginf=0)) if (within[own] == other).all() else None
    )
