"""The model's density of one variable beside the conditional's, evaluated with NumPy."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from pytensor.graph.basic import Variable

from cookbook.gibbs.graphs.density import Point
from cookbook.gibbs.graphs.evaluation import (
    UNDEFINED,
    interpret,
    parents,
    simulate,
    with_data_evaluated,
)
from cookbook.gibbs.graphs.families import family, stored_parameters
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.rebuilding import substituted
from cookbook.gibbs.graphs.shapes import as_one
from cookbook.gibbs.graphs.stability import stabilised
from cookbook.gibbs.graphs.starts import between
from cookbook.gibbs.writing.arrays import Names

ROUNDING = {"float64": 1e-13, "float32": 2e-7}  # the relative error that a term may have
Index = tuple[int, ...]


class Reading(NamedTuple):
    """Log densities with the variable at `x`."""

    x: np.ndarray
    joint: float
    claimed: float
    magnitude: float

    @property
    def gap(self) -> float:
        return self.joint - self.claimed


class Comparison:
    """`claimed` is the log density of `conditional` at `x`.

    `distribution` is that conditional as it was written, in the model's variables. If a `site` is
    given, it is the conditional of that site alone, and the others keep their values. `names` are
    those of its arrays.
    """

    def __init__(
        self,
        joint: Joint,
        rvs: list[Variable],
        distribution: Variable,
        conditional: Variable,
        x: Variable,
        claimed: Variable,
        site: Index | None = None,
        names: Names | None = None,
    ):
        self.joint, self.rvs, self.rv, self.conditional = joint, rvs, as_one(rvs), conditional
        self.distribution, self.site, self.names = distribution, site, names
        # The dimensions of one element: 1 for a Dirichlet's vector, 2 for a Wishart's matrix.
        self.core = max((x.owner.op.ndim_supp or 0 for x in parents([conditional])), default=0)
        self._x, self._density = x, claimed
        self.values = [joint.model.rvs_to_values[rv] for rv in rvs]
        terms = {rv: joint.natural_terms[rv] for rv in rvs} | joint.involving(
            rvs, joint.natural_terms
        )
        self.owners, inputs = [*terms], [*joint.values, x]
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

    def label(self, index: Index | None) -> str:
        name = self.rv.name if len(self.rvs) == 1 or not index else f"({self.rv.name})"
        return f"{name}{list(index)}" if index else name

    def elements(self, x: np.ndarray, first: Index, most: int) -> list[Index]:
        """`first`, and some of the other elements that the conditional is for."""
        shape = x.shape[: len(first)]
        if self.site is not None or not shape:
            return [first]
        count = int(np.prod(shape))
        chosen = np.random.default_rng(0).choice(count, min(count, most - 1), replace=False)
        others = (tuple(map(int, np.unravel_index(k, shape))) for k in chosen)
        return [*dict.fromkeys([first, *others])]

    def level(self, point: Point) -> float:
        """The model's log density, as far as it involves the variable."""
        with suppress(*UNDEFINED):
            return sum(term.sum() for term in self._terms(*point.values()))
        return -np.inf

    def factors(self, point: Point, x: np.ndarray) -> list[np.ndarray]:
        """The log density of each of the `owners`, by entry, with the variable at `x`."""
        return self._moved(point, x)[1]

    def _moved(self, point: Point, x: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        with suppress(*UNDEFINED):
            moved = point | self.placed(point, x)
            # Some constraints, such as an ordering, live in the transform alone.
            back, rtol = self.own_value(moved), max(1e-6, 1000 * self.rounding)
            if np.allclose(back, x, rtol=rtol, atol=rtol / 1000 * abs(x).max()):
                return back, self._terms(*moved.values())
        return x, [np.array(-np.inf)] * len(self.owners)

    def claimed_entries(self, point: Point, x: np.ndarray) -> np.ndarray:
        return self._claimed(*point.values(), x)

    def read(self, point: Point, x: np.ndarray) -> Reading:
        if self.site is not None:
            x, new = self.own_value(point).copy(), x
            x[self.site] = new[self.site]
        (x, terms), claimed = self._moved(point, x), np.array(-np.inf)
        with suppress(*UNDEFINED):
            claimed = self.claimed_entries(point, x)[self.site or ()]
        magnitude = sum(abs(term).sum() for term in [*terms, claimed])
        return Reading(x, sum(term.sum() for term in terms), claimed.sum(), magnitude)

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
