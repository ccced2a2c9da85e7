"""The model's density of one variable beside the conditional's, evaluated with NumPy."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from pytensor.graph.basic import Variable

from cookbook.gibbs.graphs.density import Point
from cookbook.gibbs.graphs.evaluation import UNDEFINED, interpret, simulate, with_data_evaluated
from cookbook.gibbs.graphs.families import family, stored_parameters
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.rebuilding import substituted
from cookbook.gibbs.graphs.shapes import as_one
from cookbook.gibbs.graphs.stability import stabilised
from cookbook.gibbs.graphs.starts import between

ROUNDING = {"float64": 1e-13, "float32": 2e-7}  # the relative error that a term may have


class Reading(NamedTuple):
    """Log densities with the variable at `x`."""

    x: np.ndarray
    joint: float
    prior: float
    claimed: float
    magnitude: float

    @property
    def gap(self) -> float:
        return self.joint - self.claimed


class Comparison:
    """`claimed` is the log density of `conditional` at `x`."""

    def __init__(
        self,
        joint: Joint,
        rvs: list[Variable],
        conditional: Variable,
        x: Variable,
        claimed: Variable,
    ):
        self.joint, self.rvs, self.rv, self.conditional = joint, rvs, as_one(rvs), conditional
        self._x, self._density = x, claimed
        self.values = [joint.model.rvs_to_values[rv] for rv in rvs]
        terms = {rv: joint.natural_terms[rv] for rv in rvs} | joint.involving(
            rvs, joint.natural_terms
        )
        inputs = [*joint.values, x]
        graphs = with_data_evaluated(
            [stabilised(claimed), stabilised(conditional), *terms.values()], inputs
        )
        self.rounding = ROUNDING[joint.float_type]
        self._claimed = interpret(inputs, graphs[0])
        self._draw = simulate(joint.values, graphs[1:2])
        self._terms = interpret(joint.values, graphs[2:])
        self._forward = interpret(inputs, list(joint.placed(rvs, x).values()))
        self._backward = interpret(joint.values, joint.of_values(self.rv))

    def claimed_at(self, value: Variable) -> Variable:
        return substituted(self._density, {self._x: self._x.type.filter_variable(value)})

    def own_value(self, point: Point) -> np.ndarray:
        return self._backward(*point.values())

    def placed(self, point: Point, x: np.ndarray) -> Point:
        """The unconstrained values at which the variable equals `x`."""
        return dict(zip(self.values, self._forward(*point.values(), x), strict=True))

    def draw(self, point: Point, rng: np.random.Generator) -> np.ndarray:
        return np.asarray(self._draw(rng, *point.values())[0], self.rv.dtype)

    def read(self, point: Point, x: np.ndarray) -> Reading:
        terms, claimed = [np.array(-np.inf)], np.array(-np.inf)
        with suppress(*UNDEFINED):
            moved = point | self.placed(point, x)
            # Some constraints, such as an ordering, live in the transform alone.
            back, rtol = self.own_value(moved), max(1e-6, 1000 * self.rounding)
            if np.allclose(back, x, rtol=rtol, atol=rtol / 1000 * abs(x).max()):
                x, terms = back, self._terms(*moved.values())
        with suppress(*UNDEFINED):
            claimed = self._claimed(*point.values(), x)
        total = sum(term.sum() for term in terms)
        magnitude = sum(abs(term).sum() for term in [*terms, claimed])
        return Reading(x, total, terms[0].sum(), claimed.sum(), magnitude)

    def differ(self, point: Point, a: Reading, b: Reading, slack: float = 0) -> bool:
        """Whether the gap changes between two readings by more than rounding can explain."""
        excess = (
            abs(a.gap - b.gap) - slack - 1e-9 - 10 * self.rounding * (a.magnitude + b.magnitude)
        )
        if excess > 0 and family(self.conditional) == "MvNormal":
            excess -= self._lost_in_inverting(point) * (a.magnitude + b.magnitude)
        return excess > 0 and excess > 30 * (self._noise(point, a, b) + self._noise(point, b, a))

    def _lost_in_inverting(self, point: Point) -> float:
        """The relative error of a density whose covariance is nearly singular, as for raw years."""
        (covariance,) = self.evaluate(point, stored_parameters(self.conditional)[1:])
        sds = np.sqrt(np.einsum("...ii->...i", covariance))
        condition = np.linalg.cond(covariance / sds[..., None] / sds[..., None, :]).max()
        return min(self.rounding * condition, 1e-4)

    def _noise(self, point: Point, reading: Reading, other: Reading) -> float:
        """Rounding error, by experiment: large counts cancel inside a term of modest size."""
        rng = np.random.default_rng(0)

        def nudged(x: np.ndarray) -> np.ndarray:
            return (
                np.asarray(x * rng.normal(1, self.rounding, x.shape)) if x.dtype.kind == "f" else x
            )

        moves = []
        here, there = (self.placed(point, r.x) for r in (reading, other))
        for _ in range(4):
            # New last digits show how much each density hangs on them.
            r = self.read({value: nudged(x) for value, x in point.items()}, nudged(reading.x))
            moves.append(abs(r.joint - reading.joint) + abs(r.claimed - reading.claimed))
            # A short way towards the other value, a real gap hardly changes and rounding does.
            if reading.x.dtype.kind == "f":
                r = self.read(
                    point, self.own_value(point | between(here, there, 1e-5 * rng.random()))
                )
                moves.append(abs(r.gap - reading.gap))
        return max(filter(np.isfinite, moves), default=0.0)

    def evaluate(self, point: Point, expressions: list[Variable]) -> list[Any]:
        return interpret(self.joint.values, expressions)(*point.values())
