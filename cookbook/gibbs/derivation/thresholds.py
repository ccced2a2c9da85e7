"""Change points: an integer that a child only compares with data, as in `switch(t < k, a, b)`.

Each entry of the child then has one density until k reaches its threshold, and another from there
on. Running sums give the likelihood of every k, at a cost of rows plus values, not their product.
"""

import pymc as pm
import pytensor.tensor as pt
from pytensor import scalar as ps
from pytensor.graph.basic import Variable

from cookbook.gibbs.graphs.algebra import number, or_zero, times
from cookbook.gibbs.graphs.dependence import dependents
from cookbook.gibbs.graphs.evaluation import same
from cookbook.gibbs.graphs.operations import is_a
from cookbook.gibbs.graphs.power_form import power_form
from cookbook.gibbs.graphs.shapes import spread
from cookbook.gibbs.graphs.structure import entry_index


def thresholds(model: pm.Model, child: Variable, var: Variable) -> Variable | None:
    """Each entry's threshold, or None if the child depends on `var` in any other way."""
    leaves = [rv for rv in model.basic_RVs if rv is not child]
    tests = [x for x in dependents([child], [var], leaves) if is_a(x, (ps.LT, ps.LE, ps.GT, ps.GE))]
    if var.ndim or not tests or child in dependents([child], [var], leaves + tests):
        return None
    own = [_threshold(test, var) for test in tests]
    if None in own:
        return None
    first, *others = (entry_index(model, child, *pair) for pair in zip(tests, own, strict=True))
    return first if all(same(first, other) for other in others) else None


def _threshold(test: Variable, var: Variable) -> Variable | None:
    """The least value of `var` at which the comparison has changed its answer."""
    left, right = test.owner.inputs
    found = power_form(left - right, var)
    if found is None or found.power != 1 or (slope := number(found.slope)) not in (1, -1):
        return None
    equal_at = or_zero(times(-slope, found.offset)).astype("float64")
    changes_after = is_a(test, (ps.GT, ps.LE)) == (slope == 1)
    least = pt.floor(equal_at) + 1 if changes_after else pt.ceil(equal_at)
    return pt.atleast_Nd(least.clip(-1e18, 1e18).astype("int64"), n=test.ndim)


def running_sums(ends: Variable, threshold: Variable, count: Variable) -> Variable:
    """The log likelihood at 0, 1, ... count - 1, from each entry's at the range's two `ends`."""
    place = spread(threshold.clip(0, count), ends[..., 0])
    before, after = (pt.zeros([count + 1])[place].inc(ends[..., end]) for end in (0, 1))
    return after.cumsum()[:-1] + before[::-1].cumsum()[::-1][1:]
