"""Holding the conditional of every site to the model, at the cost of a few sweeps.

As the sites change one after another, the ratios of their conditionals multiply up to the ratio of
the joint densities (Brook's lemma). Where they do not, bisection finds a site that is to blame.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import Variable

from cookbook.gibbs.checking.comparison import Comparison, Index
from cookbook.gibbs.checking.conditionals import check_conditional, claim, log_density
from cookbook.gibbs.graphs.density import Point
from cookbook.gibbs.graphs.evaluation import UNDEFINED, simulate, with_data_evaluated
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.rebuilding import substituted
from cookbook.gibbs.graphs.sites import Scan
from cookbook.gibbs.graphs.stability import stabilised

RAREST = -20  # below this log ratio, a probability has lost too many digits to be compared


def check_sites(joint: Joint, rv: Variable, scan: Scan) -> None:
    """The first and last sites get the whole check, and so does any that a sweep makes suspect."""
    sites = scan.order

    def comparison_at(site: Index) -> Comparison:
        return claim(joint, [rv], scan.at(site), site)

    for site in dict.fromkeys([min(sites), max(sites)]):
        comparison = comparison_at(site)
        check_conditional(comparison)
    if len(sites) > 2:
        with np.errstate(all="ignore"):
            for point, site in Sweeps(comparison, scan).suspects():
                check_conditional(comparison_at(site), [point])


class Sweeps:
    """The scan, run with NumPy."""

    def __init__(self, comparison: Comparison, scan: Scan):
        self.comparison, self.scan, self.sites = comparison, scan, scan.order
        joint, rv, shift = comparison.joint, comparison.rv, pt.lscalar()
        distribution = joint.conditional(scan.drawn(rv), scan.conditional)
        array, x = joint.of_values(rv), distribution.type()
        old, density = scan.drawn(array), stabilised(log_density(rv, distribution, x))
        new = pt.switch(shift, old + shift, stabilised(distribution)).astype(x.dtype)
        before, after = (substituted(density, {x: at.astype(x.dtype)}) for at in (old, new))
        ratio = (after - before).sum(
            tuple(range(scan.drawn(pt.as_tensor(scan.turns)).ndim, after.ndim))
        )
        taken = pt.eq(shift, 0) | (ratio > RAREST)
        moved = scan.placed(
            array, pt.switch(pt.shape_padright(taken, x.ndim - taken.ndim), new, old)
        )
        inputs = [*joint.values, scan.turn, shift]
        outputs = [joint.forward(rv, moved.astype(rv.dtype)), pt.switch(taken, ratio, 0.0)]
        self._turn = simulate(inputs, with_data_evaluated(outputs, inputs))

    def suspects(self) -> Iterator[tuple[Point, Index]]:
        """A draw seldom changes a discrete site that is nearly certain, so those are moved too."""
        rng = np.random.default_rng(0)
        for point in self.comparison.joint.starts.trial_points:
            for shift in (0,) if "float" in self.comparison.rv.dtype else (0, 1, -1):
                end, ratios = self.sweep(point, shift, rng)
                if suspect := self.worst(point, end, ratios):
                    yield suspect
                    break
                point = end

    def sweep(self, point: Point, shift: int, rng: np.random.Generator) -> tuple[Point, np.ndarray]:
        """The point after one sweep, and each site's log ratio, which is NaN after a failure."""
        (value,), turns = self.comparison.values, self.scan.turns
        ratios = np.full(turns.shape, np.nan)
        with suppress(*UNDEFINED):
            for turn in range(turns.max() + 1):
                moved, ratio = self._turn(rng, *point.values(), turn, shift)
                point, ratios = point | {value: moved}, np.where(turns == turn, ratio, ratios)
        return point, np.array([ratios[site] for site in self.sites])

    def worst(self, start: Point, end: Point, ratios: np.ndarray) -> tuple[Point, Index] | None:
        """The site at which the ratios and the model part most, and the point before it moved."""
        comparison = self.comparison
        old, new = comparison.own_value(start), comparison.own_value(end)

        def after(k: int) -> Point:
            x = old.copy()
            for site in self.sites[:k]:
                x[site] = new[site]
            return start | comparison.placed(start, x)

        def gap(k: int) -> float:
            return comparison.level(after(k)) - ratios[:k].sum()

        low, high = 0, len(ratios)
        if abs(gap(high) - gap(low)) < 1e-9 + comparison.rounding * abs(gap(low)):
            return None
        while high - low > 1:
            middle = (low + high) // 2
            first, second = abs(np.diff([gap(low), gap(middle), gap(high)]))
            # A gap that is not finite stays so, and is laid to the first site that has it.
            later = np.isfinite(first) and not first >= second
            low, high = (middle, high) if later else (low, middle)
        return after(low), self.sites[low]
