"""Local search over a model's values: for a point that is possible, and for one that is likely."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import product, zip_longest

import numpy as np
from pytensor.graph.basic import Variable
from pytensor.graph.traversal import graph_inputs

from cookbook.gibbs.graphs.density import Density, Point
from cookbook.gibbs.graphs.evaluation import UNDEFINED, interpret, with_data_evaluated
from cookbook.gibbs.graphs.shapes import positions_in
from cookbook.gibbs.graphs.structure import independent_elements

# What each entry of a term costs, given its log density.
Loss = Callable[[Variable, np.ndarray], np.ndarray]

# The search for a possible point gives up after so many rounds, so many in a row that changed
# nothing, or so many entries read.
MOST_ROUNDS, MOST_STALLS, MOST_ENTRIES = 100, 12, 300_000_000
CLIMBS, CLASSES = 3, 10
FEW = 30  # numbers in a point, or in its result, that are worth remembering


class Search:
    """Changes one variable at a time. Its elements move singly where they are independent."""

    def __init__(self, density: Density):
        self.density = density
        self._reader = cache(self._make_reader)
        self._prior = cache(lambda rv: recalling(density.values, [density.terms[rv]]))
        self._entries_read = 0

    def possible(self, point: Point, rvs: Sequence[Variable], rng: np.random.Generator) -> Point:
        """`point`, with `rvs` moved until no entry of the density is zero, if that can be found.

        This is the breakout method (Morris 1993). A move is taken if it lowers the weight of the
        impossible entries, and an entry gains weight with each round that it stays so. A variable
        can then give way, at the price of an entry that another variable is able to mend.
        """
        weights: dict[Variable, np.ndarray] = {}

        def loss(owner: Variable, entries: np.ndarray) -> np.ndarray:
            return weights.get(owner, 1.0) * ~np.isfinite(entries)

        point, stalls, self._entries_read = dict(point), 0, 0
        for _ in range(MOST_ROUNDS):
            blamed = [rv for rv in rvs if self._losses(point, rv, loss).any()]
            if not blamed or stalls == MOST_STALLS or self._entries_read > MOST_ENTRIES:
                break
            stalls += 1
            for rv in blamed:
                for step in self._steps(point, rv, reach=1 + 3 * stalls, rng=rng):
                    if self._improve(point, rv, step, loss):
                        stalls = 0
                        if not self._losses(point, rv, loss).any():
                            break
            densities = {k: v for rv in blamed for k, v, _ in self._reader(rv)(point)}
            weights |= {k: weights.get(k, 1.0) + ~np.isfinite(v) for k, v in densities.items()}
        return point

    def likely(self, point: Point, rvs: Sequence[Variable]) -> Point:
        """A point further uphill in `rvs`, by steps that double for as long as they gain."""

        def loss(_: Variable, entries: np.ndarray) -> np.ndarray:
            return np.where(np.isfinite(entries), -entries, np.inf)

        point = dict(point)
        for rv in CLIMBS * list(rvs):
            # The next class may be no better, and the one after it the best.
            for step, sign in product(range(1, CLASSES if "int" in rv.dtype else 2), (1.0, -1.0)):
                while step < 1e30 and self._improve(point, rv, np.array(sign * step), loss):
                    step *= 2
        return point

    def _steps(
        self, point: Point, rv: Variable, reach: int, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Steps both ways and of every size up to 2 ** reach, the shortest first."""
        value = self.density.model.rvs_to_values[rv]
        shape = point[value].shape
        together = shape and independent_elements(self.density.model, rv) is None
        for power, sign in product(range(0 if "int" in rv.dtype else -2, reach), (1, -1)):
            if "int" in rv.dtype and sign == 1 and power > 1:
                near = [point | {value: point[value] + k * 2 ** (power - 1)} for k in (0, 1, -1)]
                here, *far = (np.isfinite(self._prior(rv)(x)[0]) for x in near)
                if here.all() and not np.any(far):
                    return  # longer steps would all leave its support
            step = sign * 2.0**power * rng.uniform(0.51, 1, shape)
            yield step
            if together:
                yield step * (np.arange(step.size) == rng.integers(step.size)).reshape(shape)

    def _improve(self, point: Point, rv: Variable, step: np.ndarray, loss: Loss) -> bool:
        """Take the step where it lowers the loss, and say whether it did anywhere."""
        value = self.density.model.rvs_to_values[rv]
        old, before = point[value], self._losses(point, rv, loss)
        new = np.asarray(old + (step.round() if "int" in rv.dtype else step), old.dtype)
        trials = [new]
        if "int" in rv.dtype:  # its children may not survive a value outside its prior
            (prior,) = self._prior(rv)(point | {value: new})
            trials.insert(
                0, np.where(np.isfinite(prior), new, old) if prior.shape == old.shape else new
            )
        for trial in trials:
            with suppress(*UNDEFINED):
                if (better := self._losses(point | {value: trial}, rv, loss) < before).any():
                    point[value] = np.where(better, trial, old)
                    return True
        return False

    def _losses(self, point: Point, rv: Variable, loss: Loss) -> np.ndarray:
        """The loss of each element, or of the whole variable if they are not independent."""
        shape = point[self.density.model.rvs_to_values[rv]].shape
        total = np.zeros(())
        for owner, entries, index in self._reader(rv)(point):
            self._entries_read += entries.size
            losses = loss(owner, entries)
            if index is None:
                total = total + losses.sum()
            else:  # entries marked -1 fall into a spare bin
                bins = np.bincount(np.ravel(index) + 1, np.ravel(losses), math.prod(shape) + 1)
                total = total + bins[1:].reshape(shape)
        return total

    def _make_reader(self, rv: Variable) -> Callable[[Point], list[tuple]]:
        """For a point: each term that involves `rv`, its entries, and the element in each."""
        density = self.density
        terms = {rv: density.terms[rv]} | density.involving([rv], density.terms)
        elements = independent_elements(density.model, rv) if rv.ndim else None
        indices = []
        if elements is not None:
            terms = {owner: density.terms[owner] for owner in [rv, *elements]}
            indices = [density.of_values(x) for x in [positions_in(rv), *elements.values()]]
        graphs = with_data_evaluated([*terms.values(), *indices], density.values)
        function = recalling(density.values, graphs)

        def read(point: Point) -> list[tuple]:
            values = function(point)
            return list(zip_longest(terms, values[: len(terms)], values[len(terms) :]))

        return read


def recalling(values: Sequence[Variable], graphs: Sequence[Variable]) -> Callable[[Point], list]:
    """The graphs at a point. A search among a few labels comes back to the same points often."""
    used = list(set(graph_inputs(graphs)).intersection(values))
    function = interpret(used, graphs)
    known: dict[tuple | None, list] = {}

    def evaluate(point: Point) -> list:
        small = sum(point[x].size for x in used) <= FEW
        key = tuple(point[x].tobytes() for x in used) if small else None
        if key in known:
            return known[key]
        with np.errstate(all="ignore"):
            results = function(*(point[x] for x in used))
        if small and sum(x.size for x in results) <= FEW:
            known[key] = results
        return results

    return evaluate
