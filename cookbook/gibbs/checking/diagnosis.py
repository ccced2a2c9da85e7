"""Saying what is wrong with a conditional: which parameter, and the likely slip."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from cookbook.gibbs.checking.comparison import Comparison, Reading
from cookbook.gibbs.graphs import families
from cookbook.gibbs.graphs.density import Point
from cookbook.gibbs.graphs.evaluation import mentions

SPREAD = np.linspace(-1, 1, 7)


class Form(NamedTuple):
    """A log density that is linear in two parameters, to which prior and data each add a term."""

    names: tuple[str, str]
    statistics: Callable[[np.ndarray], list[np.ndarray]]
    offsets: tuple[float, float]


FORMS = {
    "Gamma": Form(("shape", "rate"), lambda x: [np.log(x), -x], (1, 0)),
    "InverseGamma": Form(("shape", "scale"), lambda x: [-np.log(x), -1 / x], (-1, 0)),
    "Beta": Form(("a", "b"), lambda x: [np.log(x), np.log1p(-x)], (1, 1)),
    "Normal": Form(("precision * mean", "precision"), lambda x: [x, -(x**2) / 2], (0, 0)),
}

# Each way to state a spread, as a power of the form's second parameter.
POWERS = {
    "Gamma": {"rate": 1.0, "scale": -1.0},
    "InverseGamma": {"scale": 1.0, "rate": -1.0},
    "Beta": {"b": 1.0},
    "Normal": {"precision": 1.0, "variance": -1.0, "sd": -0.5, "root of the precision": 0.5},
}


def scalars(comparison: Comparison, point: Point) -> dict[str, float]:
    """The other scalar variables that the comparison involves."""
    joint = comparison.joint
    terms = joint.involving(comparison.rvs, joint.natural_terms).values()
    rvs = [
        rv
        for rv, value in zip(joint.model.free_RVs, joint.values, strict=True)
        if rv.ndim == 0 and rv not in comparison.rvs and any(mentions(t, [value]) for t in terms)
    ]
    values = comparison.evaluate(point, [joint.of_values(rv) for rv in rvs])
    return {rv.name: float(value) for rv, value in zip(rvs, values, strict=True)}


def describe(comparison: Comparison, point: Point) -> str:
    shown = [f"{name} = {value:.4g}" for name, value in scalars(comparison, point).items()]
    return f" at {', '.join(shown[:6])}" if shown else ""


def diagnose(comparison: Comparison, point: Point, a: Reading, b: Reading) -> str:
    """`a` and `b` are readings whose gaps differ."""
    rv, name = comparison.rv, families.family(comparison.conditional)
    plain = f"Between two values its log density is out by {abs(a.gap - b.gap):.3g}."
    if name not in FORMS or len(comparison.rvs) > 1:
        return plain
    x, index = offending_element(comparison, point, a, b)
    label = f"{rv.name}{list(index)}" if index else rv.name
    expressions = families.parameters(comparison.conditional)
    written = {
        key: float(np.broadcast_to(value, x.shape)[index])
        for key, value in zip(
            expressions, comparison.evaluate(point, list(expressions.values())), strict=True
        )
    }
    (first, location), (second, spread) = written.items()
    power = POWERS[name][second]
    given = np.array([location, spread ** (1 / power)])
    if name == "Normal":
        given[0] *= given[1]

    own = comparison.own_value(point)
    values = trial_values(name, given, float(own[index]))
    implied, prior = fit(comparison, point, FORMS[name], x, index, values)
    if implied is None:
        return (
            f"In the model, {label} does not have a {name} conditional, whatever the "
            f"parameters. Try another family, or Metropolis({rv.name})."
        )
    again, _ = fit(comparison, point, FORMS[name], own, index, values)
    if again is None or not np.allclose(again, implied, rtol=1e-4, atol=1e-9):
        return (
            f"In the model, {label} depends on other elements of {rv.name}, so they cannot be "
            f"drawn independently. Draw them jointly, or use Metropolis({rv.name})."
        )

    wanted = {
        first: implied[0] / implied[1] if name == "Normal" else implied[0],
        second: implied[1] ** power,
    }
    sizes = {first: abs(wanted[first]) + (name == "Normal") * implied[1] ** -0.5}
    errors = {k: abs(written[k] - v) / sizes.get(k, abs(v)) for k, v in wanted.items()}
    lines = [
        f"{label}: the {key} is given as {written[key]:.{digits(error)}g}, but the model "
        f"implies {wanted[key]:.{digits(error)}g}."
        for key, error in errors.items()
        if not error < max(1e-4 * max(errors.values()), 1e-9)
    ]
    found = slips(name, second, given, implied, prior, scalars(comparison, point))
    slip = next(
        (text for text, value, expected, right in found if fits(value, expected, right)), ""
    )
    return "\n".join([*(lines or [plain]), *([f"Likely slip: {slip}."] if slip else [])])


def digits(relative_error: float) -> int:
    """Enough to tell the two numbers apart."""
    return int(np.clip(np.nan_to_num(3 - np.log10(relative_error)), 4, 12))


def offending_element(
    comparison: Comparison, point: Point, a: Reading, b: Reading
) -> tuple[np.ndarray, tuple[int, ...]]:
    """By bisection, an element that changes the gap, and a value of the rest at which it does."""
    suspects = np.arange(a.x.size)
    while len(suspects) > 1:
        front, back = np.array_split(suspects, 2)
        x = a.x.copy()
        x.flat[front] = b.x.flat[front]
        middle = comparison.read(point, x)
        if 3 * abs(middle.gap - a.gap) >= abs(b.gap - middle.gap):
            suspects, b = front, middle
        else:
            suspects, a = back, middle
    return a.x, tuple(map(int, np.unravel_index(suspects[0], a.x.shape)))


def trial_values(name: str, given: np.ndarray, own: float) -> np.ndarray:
    if name == "Normal":
        return own + SPREAD * max(given[1] ** -0.5, abs(own), 1)
    return 0.5 + 0.4 * SPREAD if name == "Beta" else own * np.exp(SPREAD)


def fit(
    comparison: Comparison,
    point: Point,
    form: Form,
    x: np.ndarray,
    index: tuple[int, ...],
    values: np.ndarray,
) -> list[np.ndarray | None]:
    """The parameters that the joint density, and the prior alone, imply for one element."""
    readings = []
    for value in values:
        (moved := np.array(x))[index] = value
        readings.append(comparison.read(point, moved))
    design = np.column_stack([np.ones(len(values)), *form.statistics(values)])
    lengths = np.linalg.norm(design, axis=0)

    def solve(logs: np.ndarray) -> np.ndarray | None:
        if not np.isfinite(logs).all():
            return None
        slopes = np.linalg.lstsq(design / lengths, logs - logs[0])[0] / lengths
        misfit = np.ptp(logs - design @ slopes)
        exact = misfit <= 1e-7 * np.ptp(logs) + 1e-11 * abs(logs).max()
        return slopes[1:] + form.offsets if exact else None

    return [solve(np.array([getattr(r, part) for r in readings])) for part in ("joint", "prior")]


def fits(given: Any, expected: Any, implied: Any) -> bool:
    """Whether `expected` accounts for a real error in `given`."""
    error = np.abs(given - implied)
    return bool(np.all((error > 1e-9 * np.abs(implied)) & (abs(given - expected) < 1e-3 * error)))


def slips(
    name: str,
    written_as: str,
    given: np.ndarray,
    implied: np.ndarray,
    prior: np.ndarray | None,
    others: dict[str, float],
) -> Iterator[tuple[str, Any, Any, Any]]:
    """Each slip, with a value as given, as the slip would make it, and as it should be."""
    powers, names = POWERS[name], FORMS[name].names
    for mistaken, power in powers.items():
        text = f"the {mistaken} was given where the {written_as} belongs"
        yield text, given[1], implied[1] ** (power / powers[written_as]), implied[1]
    if name != "Normal":
        yield "the two parameters are swapped", given, implied[::-1], implied
    if prior is None:
        return
    data = implied - prior
    for k in (1, 0):
        which = "mean" if (name, k) == ("Normal", 0) else names[k]
        for flat in (0, FORMS[name].offsets[k]):
            text = f"the prior term was left out of the {which}"
            yield text, given[k], data[k] + flat, implied[k]
        yield f"the data term was left out of the {which}", given[k], prior[k], implied[k]
        text = f"the data term of the {which} lacks its factor 1/2"
        yield text, given[k], prior[k] + 2 * data[k], implied[k]
    for mistaken, power in powers.items():
        text = f"the prior's {mistaken} was used where its {names[1]} belongs"
        yield text, given[1], data[1] + prior[1] ** power, implied[1]
    if name == "Normal":
        for other, value in others.items():
            text = f"the data term has a variance where a precision belongs (see {other})"
            for power in (2, -2):
                yield text, given[1], prior[1] + data[1] * np.float64(value) ** power, implied[1]
