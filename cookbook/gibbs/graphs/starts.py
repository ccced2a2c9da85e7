"""Dispersed starting points, and the points at which a conditional is checked."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from threading import Lock
from typing import Any

import numpy as np
from pymc.initial_point import convert_str_to_rv_dict, make_initial_point_expression
from pytensor import config
from pytensor.graph.basic import Variable

from cookbook.gibbs.graphs.density import Density, Point
from cookbook.gibbs.graphs.evaluation import UNDEFINED, interpret, simulate, with_data_evaluated
from cookbook.gibbs.graphs.search import Search

Initvals = Mapping[Any, Any]

# Whether to jitter, whether to draw discrete variables from their priors, and whether to search on
# from an impossible point. A search comes before the points that all chains would share.
ATTEMPTS = [
    *[(True, True, False)] * 5,
    (True, True, True),
    *[(True, False, False)] * 5,
    (False, False, False),
    (False, False, True),
]
# A start may lie this far below the central point in log density, or as far again as that is.
DEEPEST = 1000
# Below this log density, rounding error could hide a slip from the check.
BLURRED = -1e8


class NoStartError(ValueError):
    """No point was found at which the model's density is positive."""


class Starts:
    """Random points of finite density. `initvals` are those of the first chain, if it has any."""

    def __init__(self, density: Density, initvals: Initvals | None = None):
        self.density, self.initvals, self._search = density, initvals, Search(density)
        totals = with_data_evaluated(
            [term.sum() for term in density.terms.values()], density.values
        )
        self._densities = interpret(density.values, totals)
        self._lock = Lock()
        self._usual = self._sampler({})
        self._given = self._sampler(initvals) if initvals else self._usual

    @cached_property
    def example(self) -> Point:
        """Some point of the posterior's support."""
        return self.draw(np.random.default_rng(0), self.initvals)

    @cached_property
    def likely(self) -> Point:
        """A point nearer to the posterior. Its labels stay random, so that no class is emptied."""
        continuous = [rv for rv in self.density.model.free_RVs if rv.dtype.startswith("float")]
        return self._search.likely(self.example, continuous)

    @cached_property
    def trial_points(self) -> list[Point]:
        """Points at which to check a conditional, the same every time."""
        points, rngs = [self.example], [np.random.default_rng(seed) for seed in (1, 2)]
        try:  # round numbers in `initvals` can hide a slip, so the others ignore them
            points += [self.draw(rng) for rng in rngs]
        except NoStartError:
            points += [self._near(self.example, rng) for rng in rngs]
        return points + ([self.likely] if self._level(self.example) < BLURRED else [])

    def approach(self, point: Point) -> Iterator[Point]:
        """`point`, then points that each halve the way from there to `likely`, and then that."""
        yield point
        for share in 0.5 ** np.arange(1, 8):
            nearer = between(self.likely, point, share)
            if np.isfinite(self._level(nearer)):
                yield nearer
        yield self.likely

    def within_reach(self, point: Point, rvs: Sequence[Variable]) -> Point:
        """`point`, with `rvs` moved uphill if it is so far out that rounding blurs its density."""
        with self._lock:  # chains call this from their own threads
            return self._search.likely(point, rvs) if self._level(point) < BLURRED else point

    def draw(self, rng: np.random.Generator, initvals: Initvals | None = None) -> Point:
        """Variables in `initvals` start there."""
        model = self.density.model
        given = convert_str_to_rv_dict(model, dict(initvals or {}))
        sampler = self._given if initvals is self.initvals else self._usual
        sampler = self._sampler(initvals) if initvals and initvals is not self.initvals else sampler
        for jitter, shuffle, search in ATTEMPTS:
            try:
                with np.errstate(all="ignore"):
                    point = self._drawn_in(
                        sampler(jitter, shuffle)(rng), sampler(False, False)(rng)
                    )
                    if search:
                        movable = [rv for rv in model.free_RVs if given.get(rv) is None]
                        point = self._search.possible(point, movable, rng)
                    densities = self._densities(*point.values())
            except UNDEFINED as error:
                problem = str(error).splitlines()[0]
                continue
            terms = zip(self.density.terms, densities, strict=True)
            if not (names := [x.name for x, total in terms if not np.isfinite(total)]):
                return self._in_keeping(point, given)
            problem = f"the density of {', '.join(names)} is zero or undefined"
        remedy = "check `initvals`" if given else "give `initvals`"
        raise NoStartError(
            f"No starting point was found: {problem}. "
            f"Check the data against the model, or {remedy}."
        )

    def _in_keeping(self, point: Point, given: Initvals) -> Point:
        """`point`, with its random labels made to suit the values that the user chose.

        Otherwise the first draw of a mixture's means, given labels at random, would forget them.
        """
        model = self.density.model
        chosen = {rv for rv, x in (model.rvs_to_initial_values | given).items() if x is not None}
        labels = [rv for rv in model.free_RVs if "int" in rv.dtype and rv not in chosen]
        return self._search.likely(point, labels) if chosen else point

    def is_locked(self, rv: Variable, point: Point) -> bool:
        """Whether a discrete element may have other values, but cannot move to them alone."""
        value = self.density.model.rvs_to_values[rv]
        others = list(self.trial_points)
        with suppress(NoStartError):  # those all share the variable's `initval`, if it has one
            others += [self.draw(np.random.default_rng(seed), {rv: None}) for seed in range(4)]
        for other in others:
            if (differs := np.ravel(other[value] != point[value])).any():
                step = (np.arange(differs.size) == differs.argmax()).reshape(point[value].shape)
                neighbours = (np.asarray(point[value] + sign * step) for sign in (1, -1))
                return all(self._level(point | {value: x}) == -np.inf for x in neighbours)
        return False

    def _level(self, point: Point) -> float:
        """The joint log density."""
        with suppress(*UNDEFINED), np.errstate(all="ignore"):
            return float(np.fmax(sum(self._densities(*point.values())), -np.inf))
        return -np.inf

    def _near(self, point: Point, rng: np.random.Generator) -> Point:
        """`point`, with each continuous variable jittered as far as the support allows."""
        for value in (x for x in self.density.values if x.dtype.startswith("float")):
            steps = (rng.uniform(-1, 1, point[value].shape) / 4**k for k in range(10))
            trials = (point | {value: np.asarray(point[value] + x, value.dtype)} for x in steps)
            point = next((trial for trial in trials if np.isfinite(self._level(trial))), point)
        return point

    def _drawn_in(self, point: Point, centre: Point) -> Point:
        """Shrink a jitter that is huge in the model's units, as on a covariate in thousands."""
        centre = point | {value: x for value, x in centre.items() if x.dtype.kind == "f"}
        level = self._level(centre)
        for _ in range(40 if np.isfinite(level) else 0):
            if self._level(point) > level - max(DEEPEST, abs(level)):
                break
            point = between(centre, point, 1 / 4)
        return point

    def _sampler(self, initvals: Initvals) -> Callable[[bool, bool], Callable[..., Point]]:
        model, values = self.density.model, self.density.values
        given = convert_str_to_rv_dict(model, dict(initvals))
        strategies = model.rvs_to_initial_values | given
        discrete = {rv for rv in model.free_RVs if not rv.dtype.startswith("float")}
        from_prior = {rv: "prior" for rv in discrete if strategies.get(rv) is None}
        # PyMC's jitter has the type `floatX`, and it refuses a variable of another.
        float_type = self.density.float_type
        jittered = {rv for rv in model.free_RVs if model.rvs_to_values[rv].dtype == float_type}

        @cache
        @config.change_flags(floatX=float_type)
        def sampler(jitter: bool, shuffle: bool) -> Callable[..., Point]:
            starts = make_initial_point_expression(
                free_rvs=model.free_RVs,
                rvs_to_transforms=model.rvs_to_transforms,
                initval_strategies=strategies | (from_prior if shuffle else {}),
                jitter_rvs=jittered - {*given} if jitter else set(),
                return_transformed=True,
            )
            draw = simulate([], starts)
            return lambda rng: dict(zip(values, map(np.asarray, draw(rng)), strict=True))

        return sampler


def between(start: Point, end: Point, share: float) -> Point:
    """The point that lies this share of the way to `end`, with the discrete values of `start`."""
    return {
        value: np.asarray(x + share * (end[value] - x), x.dtype) if x.dtype.kind == "f" else x
        for value, x in start.items()
    }
