"""Names for the NumPy arrays in a formula, which have none of their own.

NumPy works out `X.T @ X` before PyMC sees it. So an array that has no name is looked for among
short expressions in the arrays that have one.
"""

import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice, product
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.basic import Constant, Variable
from pytensor.graph.traversal import ancestors

from cookbook.gibbs.graphs.operations import SCATTERS, is_a

Arrays = dict[str, np.ndarray]
# A part of a formula is written as a name, a number or another expression.
Names = dict[Variable, str | float | Variable]

# Every step makes this search when it is built, so it is kept to some hundredths of a second.
MOST_ARRAYS, MOST_TRIES, MOST_NUMBERS = 40, 500, 2_000_000

# Each form takes its library first, so that it serves for NumPy's values and PyTensor's graph.
# It comes with the shape of its result, or None where it does not apply.
Form = tuple[Callable[..., Any], Callable[..., Any]]
OF_ONE: list[Form] = [
    (lambda _, a: a.T, lambda a: a[::-1]),
    (lambda xp, a: xp.linalg.inv(a), lambda a: a == a[::-1] and len(a) == 2 and a[0] < 500 and a),
    (lambda _, a: a.mean(0), lambda a: a[1:]),
    (lambda _, a: a.sum(0), lambda a: a[1:]),
    (lambda xp, a: xp.diag(a), lambda a: a * 2 if len(a) == 1 else a == a[::-1] and a[:1]),
    (lambda _, a: a**2, lambda a: a),
    (lambda _, a: 1 / a, lambda a: a),
    (lambda _, a: 1 - a, lambda a: a),
    (lambda xp, a: xp.log(a), lambda a: a),
    (lambda _, a: (a**2).sum(0), lambda a: a[1:]),
]
OF_TWO: list[Form] = [
    (lambda _, a, b: a @ b, lambda a, b: a[1:] == b[:1] and a[:1] + b[1:]),
    (lambda _, a, b: a.T @ b, lambda a, b: a[1:] and a[0] == b[0] and a[1:] + b[1:]),
    (lambda xp, a, b: xp.outer(a, b), lambda a, b: a + b),
    (lambda xp, a, b: xp.linalg.inv(a) @ b, lambda a, b: a == (b[0], b[0]) and a[0] < 500 and b),
    (lambda _, a, b: a + b, lambda a, b: a[-len(b) :] == b and a),
    (lambda _, a, b: a - b, lambda a, b: a[-len(b) :] == b and a),
    (lambda _, a, b: a * b, lambda a, b: a[-len(b) :] == b and a),
    (lambda _, a, b: a / b, lambda a, b: a[-len(b) :] == b and a),
]


def callers_scope() -> dict[str, Any]:
    """The names in use where the library was called."""
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith(
        ("cookbook.gibbs.", "contextlib")
    ):
        frame = frame.f_back
    return {**frame.f_globals, **frame.f_locals} if frame else {}


def scopes(model: pm.Model) -> list[Arrays]:
    """The caller's arrays, the observed variables and the columns of the caller's frames."""
    own = {name: x for name, x in callers_scope().items() if not name.startswith("_")}
    arrays = {k: x for k, x in own.items() if isinstance(x, np.ndarray | pd.Series | pd.DataFrame)}
    values = {rv.name: model.rvs_to_values[rv] for rv in model.observed_RVs}
    observed = {name: value.data for name, value in values.items() if isinstance(value, Constant)}
    for whole in model.deterministics:  # PyMC's join of the observed and the missing values
        if f"{whole.name}_unobserved" in model.named_vars:
            for x in ancestors([whole], model.basic_RVs):
                if is_a(x, SCATTERS) and isinstance(mask := x.owner.inputs[-1], Constant):
                    seen = x.owner.inputs[1] in model.observed_RVs
                    observed["observed" if seen else "missing"] = mask.data
    frames = [x for x in arrays.values() if isinstance(x, pd.DataFrame)]
    columns = {str(name): x for frame in frames for name, x in islice(frame.items(), 200)}
    return [
        {name: np.asarray(x) for name, x in scope.items() if _is_numeric(x)}
        for scope in (arrays, observed, columns)
    ]


def _is_numeric(x: Any) -> bool:
    dtypes = x.dtypes if isinstance(x, pd.DataFrame) else [x.dtype]
    return x.ndim > 0 and all(isinstance(d, np.dtype) and d.kind in "biuf" for d in dtypes)


def merged(each: list[Arrays]) -> Arrays:
    known: Arrays = {}
    for scope in each:
        known |= {name: x for name, x in scope.items() if name not in known}
    return known


def array_names(x: Variable, model: pm.Model) -> Names:
    """For each array in `x`, its name, or else an expression in arrays that have names."""
    parts = [c for c in ancestors([x], set(model.basic_RVs) - {x}) if isinstance(c, Constant)]
    arrays = [c for c in parts if isinstance(c.data, np.ndarray) and c.data.size > 1 and not c.name]
    if not arrays:
        return {}
    each = scopes(model)
    known, names = merged(each), Names()
    for c in arrays:
        data = c.data.squeeze()  # y[:, None] is still y
        if name := _name_of(c.data, each) or _name_of(data, each):
            names[c] = name
        elif not is_plain(data) and (found := _expression(data, known)) is not None:
            names[c] = found
    return names


def is_plain(data: np.ndarray) -> bool:
    """Whether it is one number throughout, or a multiple of the identity, and so needs no name."""
    diagonal = data.shape == data.shape[:1] * 2 and np.count_nonzero(data) == len(data)
    return bool(np.all((np.diag(data) if diagonal else data) == data.flat[0]))


def _name_of(data: np.ndarray, each: list[Arrays]) -> str | None:
    """Of equal arrays, only the one that holds this very memory is known to be the one meant."""
    for scope in each:
        if equal := [name for name, array in scope.items() if np.array_equal(array, data)]:
            same = [name for name in equal if np.may_share_memory(scope[name], data)]
            alone = all(scope[name] is scope[equal[0]] for name in equal)
            return same[0] if same else equal[0] if alone or data.ndim > 1 else None
    return None


def _expression(data: np.ndarray, known: Arrays) -> Variable | None:
    """The first short expression that equals `data`, or else the first multiple of one."""
    multiple, work = None, 0
    for form, names in islice(_candidates(data.shape, known), MOST_TRIES):
        arrays = [known[name] for name in names]
        if (work := work + sum(x.size for x in arrays)) > MOST_NUMBERS:
            break
        with suppress(ValueError), np.errstate(all="ignore"):
            value = form(np, *(np.asarray(x, float) for x in arrays))
            top = abs(data.astype(float)).argmax()
            factor = data.flat[top] / value.flat[top]
            if not np.allclose(factor * value, data, rtol=1e-9, atol=1e-12 * abs(data.flat[top])):
                continue
            found = form(pt, *(pt.tensor(k, shape=[None] * known[k].ndim) for k in names))
            if abs(factor - 1) < 1e-9:
                return found
            multiple = factor * found if multiple is None else multiple
    return multiple


def _candidates(shape: tuple[int, ...], known: Arrays) -> Iterator[tuple[Any, tuple[str, ...]]]:
    """The forms and arguments whose result has this shape. A constant array would match by luck."""
    small = [k for k, x in known.items() if 1 < x.size < MOST_NUMBERS and x.ndim < 3]
    varied = [k for k in small if known[k].min() != known[k].max()][-MOST_ARRAYS:]
    for forms, count in [([(lambda _, a: a, lambda a: a)], 1), (OF_ONE, 1), (OF_TWO, 2)]:
        for (form, result), names in product(forms, product(varied, repeat=count)):
            if result(*(known[name].shape for name in names)) == shape:
                yield form, names
