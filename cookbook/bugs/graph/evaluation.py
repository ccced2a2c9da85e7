"""Expressions worked out with NumPy for all the turns of their loops at once."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, reduce
from importlib import import_module
from types import CodeType
from typing import Any

import numpy as np
from scipy import special

from cookbook import bugs
from cookbook.bugs import limits
from cookbook.bugs.graph.arrays import Array, Pending, Rows, Slip
from cookbook.bugs.language.code import Code, described
from cookbook.bugs.language.operations import applied
from cookbook.bugs.language.syntax import Call, Counter, Expr, Number, Ref, references
from cookbook.errors import InputError


@dataclass(frozen=True)
class Value:
    """Each array starts with an axis for the turns, which has length 1 if they are all alike.

    Vectors of different lengths are padded, and `mask` is then true of their real entries.
    """

    array: np.ndarray
    known: np.ndarray
    mask: np.ndarray | None = None

    @property
    def core(self) -> tuple[int, ...]:
        return self.array.shape[1:]

    def take(self, which: np.ndarray) -> "Value":
        if len(self.array) == 1:
            return self
        _check_size(len(which), self.core)
        mask = None if self.mask is None else self.mask[which]
        return Value(self.array[which], self.known[which], mask)


def _check_size(turns: int, core: tuple[float, ...]) -> None:
    limits.at_most(limits.READS, turns * np.prod(core, dtype=float), "it reads too many elements")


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
                return _known(np.array([number], float))
            case Counter(name):
                return _known(rows.counters[name].astype(float))
            case Ref():
                return self._reference(expr, rows)
            case Call(":", (lower, upper)):
                return self._range(lower, upper, rows)
            case Call("length" | "dim" as name, (x,)):
                core = self.value(x, rows).core
                return _known(
                    np.array([np.prod(core) if name == "length" else core or (1,)], float)
                )
            case Call("is missing", (x,)):
                assert isinstance(x, Ref)
                known = self.arrays[x.name].known.ravel()[self.elements(x, rows).array]
                return _known(1.0 - known)
        assert isinstance(expr, Call)
        return self._call(expr, rows)

    def fixed(self, expr: Expr, rows: Rows, purpose: str) -> Value:
        """The value of something that the data must fix, in whole numbers."""
        value = self.value(expr, rows)
        if not value.known.all():
            row = np.array([value.known.argmin()])
            raise Pending(self._why_unknown(expr, rows.take(row), purpose), rows.at(row[0]))
        return _whole(value, rows, purpose)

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
            value = self.value(index, rows) if index else _known(1 + np.arange(length)[None])
            found.append(_whole(value, rows, f"an index of {ref.name}"))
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
        _check_size(rows.size, (lengths.max(),))
        mask = np.arange(lengths.max()) < lengths[:, None]
        array = (first[:, None] + mask * np.arange(lengths.max())).astype(float)
        return replace(_known(array), mask=None if mask.all() else mask)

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
        _check_size(len(known), code.core)
        result = np.full((len(known), *code.core), np.nan)
        if len(turns):
            result[turns] = _run(f"{code}", scope, expr.name)
        return Value(result, known, masks[0] if code.mask else None)


def _known(array: np.ndarray) -> Value:
    return Value(array, np.ones(len(array), bool))


def _whole(value: Value, rows: Rows, purpose: str) -> Value:
    known = value.known.reshape(-1, *[1] * len(value.core))
    array = np.where(known, value.array, 1.0)
    with np.errstate(invalid="ignore"):
        wrong = np.argwhere(~(abs(array - np.rint(array)) < 1e-8) | (abs(array) > 1e12))
    if len(wrong):
        message = f"{purpose} is {array[*wrong[0]]:g}, which is not a whole number in range"
        raise Slip(message, rows.at(wrong[0][0]))
    return replace(value, array=np.rint(array).astype(int))


def positions(array: Array, indices: list[Value], rows: Rows) -> Value:
    """The flat positions that these indices pick, with an axis for each that is a vector."""
    core = tuple(n for index in indices for n in index.core)
    if any(len(index.core) > 1 for index in indices):
        raise InputError(f"an index of {array.name} is a matrix")
    turns = max((len(index.array) for index in indices), default=1)
    _check_size(turns, core)
    flat, known = np.zeros((turns, *core), int), np.ones(turns, bool)
    mask, axis = None, 0
    for k, (index, length) in enumerate(zip(indices, array.shape, strict=True)):
        outside = (index.array < 1) | (index.array > length)
        wrong = np.argwhere(outside if index.mask is None else outside & index.mask)
        if len(wrong) and (array.sized or array.complete):
            which = f"index {k + 1}" if len(indices) > 1 else "the index"
            message = f"{which} of {array.name} is {index.array[*wrong[0]]}"
            raise Slip(f"{message}, out of the range 1 to {length}", rows.at(wrong[0][0]))
        known &= index.known & ~np.isin(np.arange(len(index.array)), wrong[:, 0])
        shape = [-1, *[1] * len(core)]
        if index.core:
            shape[axis := axis + 1], shape[0] = index.core[0], len(index.array)
        flat = flat * length + np.where(outside, 0, index.array - 1).reshape(shape)
        mask = mask if index.mask is None else index.mask
    return Value(flat, known, mask)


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
