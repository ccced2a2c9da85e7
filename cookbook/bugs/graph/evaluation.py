"""Expressions worked out with NumPy for all the turns of their loops at once."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, reduce
from importlib import import_module
from types import CodeType
from typing import Any

import numpy as np
from scipy import special

from cookbook import bugs
from cookbook.bugs.graph.arrays import Array, Pending, Rows
from cookbook.bugs.graph.values import Value, as_integers, certain, check_size, positions
from cookbook.bugs.language.code import Code, described
from cookbook.bugs.language.operations import applied
from cookbook.bugs.language.syntax import Call, Counter, Expr, Number, Ref, references
from cookbook.errors import InputError


class Evaluator:
    """Works out what the data fix. Anything that depends on an unknown node is not `known`."""

    def __init__(self, arrays: Mapping[str, Array]):
        self.arrays = arrays

    def value(self, expr: Expr, rows: Rows) -> Value:
        if expr.counters < rows.counters.keys():
            few, which = rows.distinct(expr.counters)
            return self.value(expr, few).take(which)
        match expr:
            case Number(number):
                return certain(np.array([number], float))
            case Counter(name):
                return certain(rows.counters[name].astype(float))
            case Ref():
                return self._reference(expr, rows)
            case Call(":", (lower, upper)):
                return self._range(lower, upper, rows)
            case Call("length" | "dim" as name, (x,)):
                core = self.value(x, rows).core
                return certain(
                    np.array([np.prod(core) if name == "length" else core or (1,)], float)
                )
            case Call("is missing", (x,)):
                assert isinstance(x, Ref)
                known = self.arrays[x.name].known.ravel()[self.elements(x, rows).array]
                return certain(1.0 - known)
        assert isinstance(expr, Call)
        return self._call(expr, rows)

    def fixed(self, expr: Expr, rows: Rows, purpose: str) -> Value:
        """The value of something that the data must fix, in whole numbers."""
        value = self.value(expr, rows)
        if not value.known.all():
            row = np.array([value.known.argmin()])
            raise Pending(self._why_unknown(expr, rows.take(row), purpose), rows.at(row[0]))
        return as_integers(value, rows, purpose)

    def numbers(self, expr: Expr, rows: Rows, purpose: str) -> np.ndarray:
        """As `fixed`, for one number in each turn."""
        value = self.fixed(expr, rows, purpose)
        if value.array[0].size != 1:
            raise InputError(f"{purpose} must be a single number, but is {described(value.core)}")
        return np.broadcast_to(value.array.ravel(), rows.size)

    def _why_unknown(self, expr: Expr, rows: Rows, purpose: str) -> str:
        for ref in reversed(references(expr)):
            array, found = self.arrays[ref.name], self.elements(ref, rows)
            unknown = found.array[~array.known.ravel()[found.array]]
            if unknown.size:
                return f"{purpose} needs {array.label(unknown[0])}, which the data do not fix"
        return f"{purpose} is not fixed by the data"

    def indices(self, ref: Ref, rows: Rows) -> list[Value]:
        """Each index of `ref`, counted from 1."""
        array = self.arrays[ref.name]
        if not (array.sized or array.values.size):
            kind = InputError if array.complete else Pending
            raise kind(never_defined(ref.name, self.arrays) if array.complete else _cyclic(ref))
        found = []
        for index, length in zip(
            ref.indices or [None] * len(array.shape), array.shape, strict=True
        ):
            if index is None and not (array.sized or array.complete):
                raise Pending(_cyclic(ref))
            value = self.value(index, rows) if index else certain(1 + np.arange(length)[None])
            found.append(as_integers(value, rows, f"an index of {ref.name}"))
        return found

    def elements(self, ref: Ref, rows: Rows) -> Value:
        """The flat position of each node of `ref`, which is `known` if its indices are."""
        array = self.arrays[ref.name]
        return positions(array, self.indices(ref, rows), rows)

    def _reference(self, ref: Ref, rows: Rows) -> Value:
        array, found = self.arrays[ref.name], self.elements(ref, rows)
        if not array.values.size:
            return replace(found, array=found.array.astype(float))
        known = array.known.ravel()[found.array]
        known = known if found.mask is None else known | ~found.mask
        known = found.known & known.all(axis=tuple(range(1, known.ndim)))
        return Value(array.values.ravel()[found.array], known, found.mask)

    def _range(self, lower: Expr, upper: Expr, rows: Rows) -> Value:
        first, last = (self.numbers(x, rows, "the end of a range") for x in (lower, upper))
        lengths = np.maximum(last - first + 1, 0)
        check_size(rows.size, (lengths.max(),))
        mask = np.arange(lengths.max()) < lengths[:, None]
        array = (first[:, None] + mask * np.arange(lengths.max())).astype(float)
        return replace(certain(array), mask=None if mask.all() else mask)

    def _call(self, expr: Call, rows: Rows) -> Value:
        args = [self.value(x, rows) for x in expr.args]
        known = reduce(np.logical_and, (x.known for x in args))
        masks = [x.mask for x in args if x.mask is not None]
        if any(not np.array_equal(masks[0], mask) for mask in masks[1:]):
            raise InputError(f"{expr.name} is given vectors of different lengths")
        (turns,) = np.nonzero(known)
        scope: dict[str, Any] = {"np": np, "special": special, "bugs": bugs}
        codes = [
            _bound(f"x{k}", x.take(turns) if 0 < len(turns) < len(known) else x, source, scope)
            for k, (x, source) in enumerate(zip(args, expr.args, strict=True))
        ]
        code = applied(expr.name, codes)
        check_size(len(known), code.core)
        result = np.full((len(known), *code.core), np.nan)
        if len(turns):
            result[turns] = _run(f"{code}", scope, expr.name)
        return Value(result, known, masks[0] if code.mask else None)


def spelling(name: str) -> str:
    """What two names share if one is a likely slip for the other."""
    return name.lower().replace("_", ".")


def never_defined(name: str, arrays: Mapping[str, Array]) -> str:
    alike = [x for x in arrays if spelling(x) == spelling(name) and x != name]
    hint = f"; there is one called {alike[0]}" if alike else ""
    return f"{name} is never defined: it is not in the data, or on the left of a statement{hint}"


def _cyclic(ref: Ref) -> str:
    return f"there is a cycle: it needs {ref.name}, which cannot be worked out first"


def _bound(name: str, value: Value, source: Expr, scope: dict[str, Any]) -> Code:
    """Code for a value, which is put in `scope` under this name."""
    varies = bool(source.counters) and len(value.array) > 1
    scope[name] = value.array if varies else value.array[0]
    code = Code(name, axes=(0,) * varies, core=value.core, values=lambda: value.array)
    if value.mask is None:
        return code
    scope[f"{name}_mask"] = value.mask if varies else value.mask[0]
    return replace(code, mask=code.like(f"{name}_mask", kind=bool))


@cache
def _compiled(text: str) -> CodeType:
    return compile(text, "<template>", "eval")


def _run(text: str, scope: dict[str, Any], name: str) -> np.ndarray:
    """`text` holds only the package's own templates and the names in `scope`."""
    if "pm." in text:
        scope |= {"pm": import_module("pymc"), "pt": import_module("pytensor.tensor")}
    try:
        with np.errstate(all="ignore"):
            return eval(_compiled(text), scope)
    except (ValueError, IndexError, NotImplementedError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"{name} cannot be worked out for these values: {reason}") from None
