"""The log density that a trajectory follows, and its gradient, as functions of one vector."""

from collections.abc import Sequence

import pytensor.tensor as pt
from pytensor import scalar as ps
from pytensor.graph import FunctionGraph, node_rewriter
from pytensor.graph.basic import Apply, Variable
from pytensor.tensor.math import Sum

from cookbook.gibbs.graphs.algebra import number
from cookbook.gibbs.graphs.entries import rewritten
from cookbook.gibbs.graphs.evaluation import mentions
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.operations import is_a
from cookbook.gibbs.graphs.rebuilding import substituted
from cookbook.gibbs.graphs.shapes import end_to_end, spread
from cookbook.gibbs.graphs.stability import stabilised
from cookbook.gibbs.hamiltonian.standardising import Effects
from cookbook.gibbs.moves.block import Block, as_value


class Target:
    """The density of `rvs` given the rest, with `effects` in standardised coordinates.

    Attributes
    ----------
    position : tensor
        The chain's present point, in those coordinates.
    coupled : bool
        Whether the density involves variables that other steps change.
    """

    def __init__(self, joint: Joint, rvs: Sequence[Variable], effects: list[Effects]):
        self.block, self.effects = Block(joint, rvs), effects
        self._log_density = joint.log_density_of(rvs)
        self.coupled = mentions(self._log_density, set(joint.values) - set(self.block.values))
        standardised = {}
        for x in effects:
            mean, sd = x.conditional()
            standardised[x.value] = (x.value - mean) / sd
        self.position = end_to_end([standardised.get(x, x) for x in self.block.values])

    def values(self, q: Variable) -> dict[Variable, Variable]:
        """The model's values at the point `q`."""
        return self._unstandardised(self.block.split(q))[0]

    def at(self, q: Variable) -> tuple[Variable, Variable]:
        """The log density at `q`, and its gradient."""
        # The model's own part is rewritten first, as PyMC would. The chain rule does the rest.
        log_density, *slopes = with_gradient(self._log_density, self.block.values)
        parts = {x: x.type() for x in self.block.values}
        values, log_jacobian = self._unstandardised(parts)
        log_density, *slopes = substituted([log_density, *slopes], values)
        known = {values[x]: slope for x, slope in zip(parts, slopes, strict=True)}
        # A copy stands for each value, so that its slope is added to what others pass back.
        known = {x.copy(): slope.astype(x.dtype) for x, slope in known.items()}
        gradient = pt.grad(
            log_jacobian, list(parts.values()), known_grads=known, disconnected_inputs="ignore"
        )
        given = dict(zip(parts.values(), self.block.split(q).values(), strict=True))
        return substituted([log_density + log_jacobian, end_to_end(gradient)], given)

    def _unstandardised(self, parts: dict[Variable, Variable]) -> tuple[dict, Variable]:
        """The model's values where the coordinates are `parts`, and the log of the Jacobian."""
        values, log_jacobian = dict(parts), pt.constant(0.0, dtype="float64")
        for x in self.effects:
            mean, sd = substituted(x.conditional(), values)
            values[x.value] = as_value(x.value, mean + sd * parts[x.value])
            log_jacobian += pt.log(sd).sum()
        return values, log_jacobian


def with_gradient(log_density: Variable, values: Sequence[Variable]) -> list[Variable]:
    """The density, then its gradient in each value. That need only be right inside the support."""
    smooth = rewritten(without_bounds(log_density)[0], level_at_zero)
    gradient = pt.grad(smooth, list(values), disconnected_inputs="ignore")
    return stabilised([log_density, *gradient])


@node_rewriter([pt.pow, pt.sqrt])
def level_at_zero(_: FunctionGraph, node: Apply) -> list[Variable] | None:
    """A root is infinitely steep at zero, so a dose of 0 in `(dose / a) ** b` would give NaN."""
    base, *rest = node.inputs
    exponent = number(rest[0]) if rest else 0.5
    steep = exponent is None or 0 < exponent < 1
    if not steep or all(base.broadcastable) or is_a(base, ps.Switch):
        return None
    return [node.op(pt.switch(pt.eq(base, 0), 0, base), *rest)]


def without_bounds(x: Variable) -> tuple[Variable, list[Variable]]:
    """A sum of log densities without the tests that make one of them -inf, and those tests."""
    if is_a(x, ps.Switch):
        test, *branches = x.owner.inputs
        if len(allowed := [y for y in branches if number(y) != -pt.inf]) == 1:
            inside, tests = without_bounds(allowed[0])
            return spread(inside, x), [test, *tests]
    if is_a(x, (ps.Add, Sum)):
        insides, found = zip(*map(without_bounds, x.owner.inputs), strict=True)
        return x.owner.op(*insides), [test for tests in found for test in tests]
    return x, []
