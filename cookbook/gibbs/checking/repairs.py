"""Repairs of a formula: each small edit is tried on each of its parts, and held to the model.

That needs nothing of the family but its density, so it serves where a parameter is invalid too.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.basic import Constant, Variable
from pytensor.graph.traversal import ancestors
from pytensor.scalar import Cast, Second
from pytensor.tensor.elemwise import DimShuffle

from cookbook.gibbs.checking.comparison import Index
from cookbook.gibbs.checking.edits import (
    OF_ANY_PART,
    OF_PROBABILITIES,
    OF_SQUARE_MATRICES,
    OF_WEIGHTS,
    Edit,
    other_side,
)
from cookbook.gibbs.checking.forms import raised
from cookbook.gibbs.checking.implied import Parameters
from cookbook.gibbs.checking.slips import the
from cookbook.gibbs.graphs.density import Point
from cookbook.gibbs.graphs.evaluation import UNDEFINED, interpret
from cookbook.gibbs.graphs.families import stored_parameters
from cookbook.gibbs.graphs.operations import is_a
from cookbook.gibbs.graphs.rebuilding import substituted
from cookbook.gibbs.writing.arrays import array_names
from cookbook.gibbs.writing.formula import Writer
from cookbook.gibbs.writing.notation import Text

MOST_PARTS, MOST_ELEMENTS = 40, 6


class Trial(NamedTuple):
    """The `change` in the model's log density if the `element` takes its value in x."""

    x: np.ndarray
    element: Index
    change: float
    tolerance: float


class Repairs:
    """`index` is an element that is wrong at the first of the `points`."""

    def __init__(self, parameters: Parameters, points: list[Point], index: Index):
        self.parameters, self.comparison = parameters, parameters.comparison
        self.joint, self.points, self.index = self.comparison.joint, points, index
        self.leaves, draw = self.joint.model.basic_RVs, parameters.draw
        self.stored = stored_parameters(draw)
        # Scalar parameters are given one shape, so that they can change places.
        self._alike = not any(draw.owner.op.ndims_params)
        shaped = pt.broadcast_arrays(*self.stored) if self._alike else self.stored
        stand_ins = [pt.tensor(dtype="float64", shape=one.type.shape) for one in shaped]
        x = self.comparison.rv.type()
        inputs = [*draw.owner.inputs[: -len(stand_ins)], *stand_ins]
        free = {draw: draw.owner.clone_with_new_inputs(inputs, False).outputs[draw.index]}
        distribution = substituted(self.comparison.distribution, free, self.leaves)
        density = pm.logp(self.joint.conditional(self.comparison.rv, distribution), x)
        self._density = interpret([*self.joint.values, x, *stand_ins], density)
        self._stored = interpret(self.joint.values, self.joint.of_values(self.stored))
        self._trials = cache(self._trials_at)

        # A repair must leave next to nothing of the error, or shrinking it would pass for one.
        def within(slack: float) -> bool:
            return self.fits(lambda point: self._stored(*point.values()), slack)

        self.shows, self.slack = not within(1e3), 1 if within(1e10) else 1e4

    def of_parameters(self) -> set[str]:
        """The mistakes of one parameter for another that would account for the whole error."""
        found = set()
        for k, (key, x) in enumerate(self.parameters.written.items()):
            found |= set(self.repairing(x, [k], self._mistaken_for(key)))
        rearranged: dict[str, Callable[..., list[np.ndarray]]] = {}
        if "upper" in self.parameters.written:
            rearranged["it is truncated on the wrong side"] = other_side
        if self.parameters.family == "Wald":
            rearranged["the two parameters are swapped"] = lambda a, b, shift: [b, a, shift]
        elif "rate" in self.parameters.written and len(self.stored) == 2:
            rearranged["the two parameters are swapped"] = lambda a, scale: [1 / scale, 1 / a]
        elif len(self.stored) == 2:
            rearranged["the two parameters are swapped"] = lambda a, b: [b, a]
        for text, change in rearranged.items():
            if self.shows and self.fits(lambda p, f=change: f(*self._stored(*p.values()))):
                found.add(text)
        return found

    def _mistaken_for(self, key: str) -> list[tuple[str, Edit]]:
        form, family = self.parameters.form, self.parameters.family
        if key == "p":
            return OF_WEIGHTS if family in ("Categorical", "Multinomial") else OF_PROBABILITIES
        if form is None or key not in form.powers:
            return []
        matrix = self.parameters.draw.owner.op.ndim_supp > 0
        return [
            (
                f"the {name} was given where the {key} belongs",
                partial(raised, power=form.powers[key] / power, matrix=matrix),
            )
            for name, power in form.powers.items()
            if name != key
        ]

    def of_a_part(self) -> str | None:
        """The one edit of a part that makes the conditional right, if there is just one.

        Halving a, b or a * b is one repair. So is any set with a part that holds or lies within
        each of the others, and the shortest such part is named.
        """
        written = self.parameters.written
        names = self.comparison.names or array_names(self.comparison.distribution, self.joint.model)
        within = [dict.fromkeys(ancestors([x], self.leaves)) for x in written.values()]
        writer, found = Writer(Text(), names), []
        parts = [
            x
            for x in dict.fromkeys(x for each in within for x in each)
            if x in written.values() or x in names or x in self.leaves or _is_worked_out(x)
        ]
        for x in parts[:MOST_PARTS]:
            square = x.ndim > 1 and self.comparison.conditional.ndim > 0
            edits = [*OF_ANY_PART.items(), *(OF_SQUARE_MATRICES.items() if square else ())]
            users = [k for k, each in enumerate(within) if x in each]
            for scope in [users, *([[k] for k in users] if users[1:] else [])]:
                whole = [key for k, key in enumerate(written) if [k] == scope and written[key] is x]
                where = f"in {the([*written][scope[0]])}, " if scope != users else ""
                label = the(whole[0]) if whole else f"{where}`{writer(x)}`"
                found += [(x, f"{label} {text}") for text in self.repairing(x, scope, edits)]
        holds = {x: set(ancestors([x], self.leaves)) for x, _ in found}
        hubs = [
            (x, text) for x, text in found if all(y in holds[x] or x in holds[y] for y in holds)
        ]
        return min(hubs, key=lambda hub: (len(holds[hub[0]]), len(hub[1])))[1] if hubs else None

    def repairing(
        self, part: Variable, scope: Sequence[int], edits: list[tuple[str, Edit]]
    ) -> Iterator[str]:
        """The edits of this part, in the parameters of `scope`, that make the conditional right."""
        if not (edits and self.shows):
            return
        values, stand_in = self.joint.values, part.type()
        stored = [
            substituted(x, {part: stand_in}, self.leaves) if k in scope else x
            for k, x in enumerate(self.stored)
        ]
        part_at = interpret(values, self.joint.of_values(part))
        stored_at = interpret([*values, stand_in], self.joint.of_values(stored))

        def edited(edit: Edit, point: Point) -> list[np.ndarray]:
            new = np.asarray(edit(part_at(*point.values()).astype(float)))
            if "float" not in part.dtype and (new != new.astype(part.dtype)).any():
                raise ValueError("not a whole number")
            return stored_at(*point.values(), new)

        yield from (text for text, edit in edits if self.fits(partial(edited, edit)))

    def fits(self, stored_at: Callable[..., list[np.ndarray]], slack: float | None = None) -> bool:
        """Whether with these parameters the conditional passes every trial."""
        # Beyond this, a probability may have been rounded to 0 or 1.
        limit = np.inf if "float" in self.comparison.rv.dtype else 20
        with suppress(*UNDEFINED, TypeError, AssertionError):
            for k, point in enumerate(self.points):
                stored, (own, trials) = stored_at(point), self._trials(k)
                stored = [*np.broadcast_arrays(*stored)] if self._alike else stored
                before = self._density(*point.values(), own, *stored)
                for x, index, change, tolerance in trials:
                    after = self._density(*point.values(), x, *stored)
                    a, b = np.clip([change, (after[index] - before[index]).sum()], -limit, limit)
                    if not (a == b or abs(a - b) < (slack or self.slack) * tolerance):
                        return False
            return True
        return False

    def _trials_at(self, k: int) -> tuple[np.ndarray, list[Trial]]:
        comparison, point, rng = self.comparison, self.points[k], np.random.default_rng(k)
        own = comparison.own_value(point)
        if own.dtype.kind == "f":
            jitters = [
                {x: point[x] + rng.normal(0, sd, point[x].shape) for x in comparison.values}
                for sd in (0.5, 2)
            ]
            others = [comparison.own_value(point | jitter) for jitter in jitters]
        else:
            others = [own + 1, own - 1]
        start, trials = comparison.factors(point, own), []
        for index in comparison.elements(own, self.index, MOST_ELEMENTS):
            for other in others:
                (x := own.copy())[index] = other[index]
                now = comparison.factors(point, x)
                change = np.fmax(
                    sum((a - b).sum() for a, b in zip(now, start, strict=True)), -np.inf
                )
                size = sum(abs(factor).sum() for factor in start)
                tolerance = 1e-11 * (1 + abs(change)) + 1e-14 * size if change > -np.inf else 0
                trials.append(Trial(x, index, change, tolerance))
        return own, trials


def _is_worked_out(x: Variable) -> bool:
    """Whether `x` is a part that the user would know, and not a number or a change of shape."""
    real = getattr(x, "dtype", "").startswith("float") and hasattr(x.type, "broadcastable")
    return real and not isinstance(x, Constant) and not is_a(x, (DimShuffle, Second, Cast))
