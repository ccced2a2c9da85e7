"""One element's parameters, as the user gave them and as the model implies them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pytensor import scalar as ps
from pytensor.graph.basic import Variable

from cookbook.gibbs.checking.comparison import Comparison, Index
from cookbook.gibbs.checking.forms import FORMS, Form, Terms, regress
from cookbook.gibbs.graphs import families
from cookbook.gibbs.graphs.algebra import as_power, number
from cookbook.gibbs.graphs.density import Point
from cookbook.gibbs.graphs.evaluation import interpret
from cookbook.gibbs.graphs.operations import is_a, is_random

MOST_VALUES = 500  # each costs one evaluation of the model's density
FARTHEST = 1e12  # a bound beyond this is no bound


class Source(NamedTuple):
    """What a factor of the joint density adds to the terms, and how many of its entries add."""

    terms: Terms
    entries: int


@dataclass
class Implied:
    """`prior` and `flat` are None unless the prior alone has the family's form.

    `flat` is what a flat prior would add, such as 1 to each parameter of a Beta.
    """

    terms: Terms
    prior: Terms | None
    flat: Terms | None
    children: dict[str, Source]


class Parameters:
    """The conditional as `shift + draw ** power`, so that `1 / Gamma` is read as a Gamma."""

    def __init__(self, comparison: Comparison):
        self.comparison, self.draw = comparison, comparison.distribution
        self.power, self.shift = 1.0, 0.0
        if is_a(self.draw, ps.Add) and len(inputs := self.draw.owner.inputs) == 2:
            for draw, shift in (inputs, inputs[::-1]):
                if (value := number(shift)) is not None:
                    self.draw, self.shift = draw, value
        while not is_random(self.draw) and (raised := as_power(self.draw)):
            self.draw, self.power = raised[0], self.power * raised[1]
        self.family = families.family(self.draw)
        self.form = FORMS.get(self.family)
        known = self.family in families.NAMES
        self.written: dict[str, Variable] = families.parameters(self.draw) if known else {}
        joint = comparison.joint
        self._given = interpret(joint.values, joint.of_values([*self.written.values()]))

    def given(self, point: Point, index: Index) -> dict[str, np.ndarray]:
        shape = self.comparison.own_value(point).shape[: len(index)]
        rows = zip(
            self.written, self._given(*point.values()), self.draw.owner.op.ndims_params, strict=True
        )
        return {
            key: np.broadcast_to(x, shape + x.shape[x.ndim - core :])[index].astype(float)
            for key, x, core in rows
        }

    def is_small(self, given: dict[str, np.ndarray]) -> bool:
        return sum(x.size for x in given.values()) <= MOST_VALUES

    def implied(self, form: Form, point: Point, index: Index) -> Implied | None:
        """None if the model's density is not of this form."""
        comparison, own = self.comparison, self.comparison.own_value(point)
        start = comparison.factors(point, own)

        def changes(value: np.ndarray) -> list[np.ndarray]:
            (x := own.copy())[index] = self.shift + value**self.power
            now = comparison.factors(point, x)
            return [a - b for a, b in zip(now, start, strict=True)]

        values, rows = self._trials(form, point, index, changes)
        logs = np.array([[change.sum() for change in row] for row in rows]).T
        base = np.array([form.base(x) for x in values])
        if self.power != 1:  # the Jacobian
            base -= (self.power - 1) * np.log(values)
        sizes, count = [abs(x).sum() for x in start], len(comparison.rvs)
        terms = regress(form, values, logs.sum(0) - base, sum(sizes))
        if terms is None:
            return None
        prior = regress(form, values, logs[:count].sum(0) - base, sum(sizes[:count]))
        children = {}
        for k in range(count, len(logs)):
            if logs[k].any() and (share := regress(form, values, logs[k], sizes[k])):
                entries = max(int(np.count_nonzero(row[k])) for row in rows)
                children[comparison.owners[k].name] = Source(share, entries)
        return Implied(terms, prior, regress(form, values, -base, 0), children)

    def _trials(
        self, form: Form, point: Point, index: Index, changes: Callable[..., list[np.ndarray]]
    ) -> tuple[list[np.ndarray], list[list[np.ndarray]]]:
        """Enough values of the draw to fix the terms, and how each changes the model's factors."""
        given, rng = self.given(point, index), np.random.default_rng(0)
        if form.statistics is None:
            values = [*np.arange(given["p"].size if given["p"].ndim else 2)]
            return values, [*map(changes, values)]
        own = np.asarray((self.comparison.own_value(point)[index] - self.shift) ** (1 / self.power))
        # A mean may be far from where the variable starts, and then sets the scale.
        scale = np.fmax(abs(own), abs(given["mean"])) if "precision" in form.terms else own
        values, rows = [], []
        for _ in range(sum(map(np.size, form.statistics(own))) + 5):
            for shrink in range(40):  # the model may have bounds
                value = own + (form.near(scale, rng) - own) / 2 ** (shrink // 2)
                row = changes(value)
                if all(np.isfinite(change).all() for change in row):
                    break
            values.append(value)
            rows.append(row)
        return values, rows

    def bounds(self, point: Point, index: Index) -> dict[str, np.ndarray]:
        """The ends of the range that the model allows for this element, by bisection."""
        own = self.comparison.own_value(point)

        def allows(value: float) -> bool:
            (x := own.copy())[index] = value
            return all(np.isfinite(f).all() for f in self.comparison.factors(point, x))

        def end(outside: float) -> float:
            inside = np.arcsinh(own[index])
            if allows(outside):
                return outside * np.inf
            outside = np.arcsinh(outside)
            for _ in range(48):
                middle = (inside + outside) / 2
                inside, outside = (middle, outside) if allows(np.sinh(middle)) else (inside, middle)
            return np.round(np.sinh(inside), 11) + 0.0

        return {"lower": np.asarray(end(-FARTHEST)), "upper": np.asarray(end(FARTHEST))}
