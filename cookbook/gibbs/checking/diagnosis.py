"""Saying what is wrong with a conditional: which parameter, and the likely slip."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from cookbook.gibbs.checking.comparison import Comparison, Index, Reading
from cookbook.gibbs.checking.forms import Form
from cookbook.gibbs.checking.implied import Implied, Parameters
from cookbook.gibbs.checking.repairs import Repairs
from cookbook.gibbs.checking.slips import explaining, seen, the
from cookbook.gibbs.graphs.density import Point
from cookbook.gibbs.graphs.evaluation import UNDEFINED, mentions

Values = dict[str, np.ndarray]


def describe(comparison: Comparison, point: Point) -> str:
    """The values of the other scalar variables that the comparison involves."""
    joint = comparison.joint
    terms = joint.involving(comparison.rvs, joint.natural_terms).values()
    rvs = [
        rv
        for rv, value in zip(joint.model.free_RVs, joint.values, strict=True)
        if rv.ndim == 0 and rv not in comparison.rvs and any(mentions(t, [value]) for t in terms)
    ][:6]
    values = comparison.evaluate(point, joint.of_values(rvs))
    shown = [f"{rv.name} = {value:.4g}" for rv, value in zip(rvs, values, strict=True)]
    return f" at {', '.join(shown)}" if shown else ""


def diagnose(comparison: Comparison, point: Point, readings: list[Reading]) -> list[str]:
    """Lines that name the wrong parameters and the slip.

    `readings` are two whose gaps differ, or one that only one density allows, or none.
    """
    lines: list[str] = []
    # A conditional may be too broken to evaluate, and then the error has said so already.
    with suppress(*UNDEFINED, TypeError, AssertionError), np.errstate(all="ignore"):
        parameters = Parameters(comparison)
        if parameters.written:
            index = offending_element(comparison, point, readings)
            for line in Diagnosis(parameters, point, index, len(readings) == 2).lines():
                lines.append(line)
    if len(readings) == 2 and all(line.startswith("Likely") for line in lines):
        error = abs(readings[0].gap - readings[1].gap)
        lines.insert(0, f"Between two values its log density is out by {error:.3g}.")
    return lines


class Diagnosis:
    """Of one element. It `disagrees` if the densities differ where both are finite."""

    def __init__(self, parameters: Parameters, point: Point, index: Index, disagrees: bool):
        self.parameters, self.comparison = parameters, parameters.comparison
        self.point, self.index, self.disagrees = point, index, disagrees
        self.label = self.comparison.label(index)
        trials = self.comparison.joint.starts.trial_points
        self.elsewhere = [other for other in trials[:3] if other is not point][:2]
        self.given = parameters.given(point, index)

    def lines(self) -> Iterator[str]:
        form, name, rivals = self.parameters.form, self.comparison.rv.name, {}
        implied, wrong = None, {}
        if form and self.parameters.is_small(self.given):
            implied = self.parameters.implied(form, self.point, self.index)
            if implied is None:
                family = self.parameters.family
                article = "an" if family[0] in "AEIO" else "a"
                yield (
                    f"In the model, {self.label} does not have {article} {family} "
                    f"conditional, whatever the parameters. Try another family, or "
                    f"Metropolis({name})."
                )
                return
            wanted = form.stated(implied.terms, [*self.given])
            if self.depends_on_other_elements(form, wanted):
                yield (
                    f"In the model, {self.label} depends on other elements of {name}, so they "
                    "cannot be drawn independently. Draw them jointly, or write each one's "
                    "conditional in terms of the others, to draw one site at a time."
                )
                return
            if "upper" in self.given:
                wanted |= self.parameters.bounds(self.point, self.index)
            errors = discrepancies(self.given, wanted)
            least = max(
                1e-4 * max(x.max() for x in errors.values()), 1e-9 if self.disagrees else 1e-5
            )
            wrong = {key: error for key, error in errors.items() if error.max() > least}
            for key, error in wrong.items():
                yield f"{self.label}: {contrast(key, self.given[key], wanted[key], error)}"
            terms = [*self.given][: len(form.terms)]
            rivals = {key: self.slips_in(form, implied, key) for key in wrong if key in terms}

        repairs = Repairs(self.parameters, [self.point, *self.elsewhere], self.index)
        mistakes = repairs.of_parameters()
        explanations = [mistakes | found for found in rivals.values()] or [mistakes]
        if not any(explanations) and (edit := repairs.of_a_part()):
            explanations = [{edit}]
        hints = dict.fromkeys(min(found) for found in explanations if len(found) == 1)
        yield from (f"Likely slip: {hint}." for hint in hints)
        if form and implied and not hints:
            yield from shares(
                form, implied, [k for k, key in enumerate(self.given) if key in rivals]
            )

    def depends_on_other_elements(self, form: Form, wanted: Values) -> bool:
        comparison, own = self.comparison, self.comparison.own_value(self.point)
        for other in self.elsewhere if self.index and comparison.site is None else ():
            (x := comparison.own_value(other).copy())[self.index] = own[self.index]
            moved = self.point | comparison.placed(self.point, x)
            possible = np.isfinite(comparison.level(moved))
            if possible and (again := self.parameters.implied(form, moved, self.index)):
                errors = discrepancies(form.stated(again.terms, [*self.given]), wanted)
                if any(error.max() > 1e-4 for error in errors.values()):
                    return True
        return False

    def slips_in(self, form: Form, implied: Implied, key: str) -> set[str]:
        """The slips that give this parameter its value, here and at other points and elements."""
        found = explaining(form, implied, self.given, key)
        _, *others = self.comparison.elements(self.comparison.own_value(self.point), self.index, 9)
        cases = [(point, self.index) for point in self.elsewhere]
        for k, (point, index) in enumerate(cases + [(self.point, index) for index in others]):
            # Four cases confirm a slip, and more are tried only to tell rivals apart.
            if len(found) > (k > 3) and (there := self.parameters.implied(form, point, index)):
                given = self.parameters.given(point, index)
                if np.isfinite(given[key]).all():
                    kinds = {*map(_kind, explaining(form, there, given, key))}
                    found = {text for text in found if _kind(text) in kinds}
        return found


def _kind(text: str) -> str:
    """A slip without its count of observations, which differs between elements."""
    return text.rstrip("0123456789")


def discrepancies(given: Values, wanted: Values) -> Values:
    """The relative error in each entry of each parameter. A mean's is relative to its sd too."""
    errors = {}
    for key, value in wanted.items():
        a, b = seen(key, given[key]), seen(key, value)
        size = abs(b).max() + (key in ("p", "lower", "upper"))
        if key == "mean":
            name, spread = [*wanted.items()][1]
            size += abs(spread).max() ** {"precision": -0.5, "covariance": 0.5, "sd": 1}.get(
                name, 0
            )
        errors[key] = np.where(a == b, 0, np.nan_to_num(np.minimum(abs(a - b) / size, 1), nan=1))
    return errors


def contrast(key: str, given: np.ndarray, wanted: np.ndarray, errors: np.ndarray) -> str:
    """The two values of a parameter, or of its worst entry, in enough digits to tell them apart."""
    at = np.unravel_index(np.nan_to_num(abs(given - wanted), nan=np.inf).argmax(), errors.shape)
    what = f"{key} bound" if key in ("lower", "upper") else key
    what = f"entry {[*map(int, at)]} of {the(what)}" if at else the(what)
    a, b = float(given[at]) + 0.0, float(wanted[at])  # the sum turns -0 into 0
    digits = int(np.clip(np.nan_to_num(3 - np.log10(abs(a - b) / np.fmax(abs(a), abs(b)))), 4, 12))
    return f"{what} is given as {a:.{digits}g}, but the model implies {b:.{digits}g}."


def shares(form: Form, implied: Implied, wrong: list[int]) -> Iterator[str]:
    """Where no one slip stands out, what each factor adds to a number helps to find it."""
    for k in wrong if implied.prior and implied.children else ():
        sources = {"the prior": implied.prior} | {k: x.terms for k, x in implied.children.items()}
        if implied.terms[k].ndim == 0 and form.terms[k] != "mean":
            parts = [f"{terms[k]:.7g} from {name}" for name, terms in sources.items() if terms]
            yield f"In the model, {the(form.terms[k])} is {' plus '.join(parts)}."


def offending_element(comparison: Comparison, point: Point, readings: list[Reading]) -> Index:
    """An element at which the densities part, by bisection between two values."""
    own = comparison.own_value(point)
    shape = own.shape[: own.ndim - comparison.core]
    if comparison.site is not None and len(comparison.site) == len(shape):
        return comparison.site
    a, b = [comparison.read(point, own), comparison.read(point, own), *readings][-2:]
    if not (readings and np.isfinite(a.gap)):
        entries = np.zeros(shape)
        with suppress(*UNDEFINED):
            entries += comparison.claimed_entries(point, own)
        return tuple(map(int, np.unravel_index(np.isfinite(entries).argmin(), shape)))
    suspects = [*np.ndindex(shape)]
    while len(suspects) > 1:
        front, back = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
        x, rows = a.x.copy(), tuple(np.transpose(front))
        x[rows] = b.x[rows]
        middle = comparison.read(point, x)
        if not np.isfinite(middle.gap) or 3 * abs(middle.gap - a.gap) >= abs(b.gap - middle.gap):
            suspects, b = front, middle
        else:
            suspects, a = back, middle
    return suspects[0]
