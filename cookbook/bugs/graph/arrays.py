"""The arrays of a program, and the turns of its loops."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from cookbook.bugs.language.syntax import Counter, Expr, Number, Relation, shifted
from cookbook.errors import InputError


class Slip(InputError):
    """An error in one turn of a statement's loops, at which the counters have these values."""

    def __init__(self, message: str, counters: Mapping[str, int] | None = None):
        super().__init__(message)
        self.counters = counters or {}


class Pending(Slip):
    """Something is needed that other statements may yet supply."""


class Array:
    """The nodes of one name.

    Attributes
    ----------
    values, known
        The nodes that the data fix, directly or through logical relations.
    sized, complete
        Whether the shape is final, and whether every statement that defines a node is unrolled.
    """

    def __init__(self, name: str, indices: int, given: np.ndarray | None):
        self.name, self.given, self.complete = name, given, False
        self.indices = indices  # as many as the program gives it, which may be none
        self.sized = given is not None
        self.values = np.empty(0) if given is None else given.copy()
        self.known = ~np.isnan(self.values)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def grow(self, shape: tuple[int, ...]) -> None:
        if not self.values.size:
            self.values, self.known = np.full(shape, np.nan), np.zeros(shape, bool)
        elif (more := np.maximum(np.subtract(shape, self.shape), 0)).any():
            widths = [(0, n) for n in more]
            self.values = np.pad(self.values, widths, constant_values=np.nan)
            self.known = np.pad(self.known, widths)

    def label(self, element: int) -> str:
        """A node's name, such as ``p[2,1]``, from its flat position."""
        place = ",".join(str(k + 1) for k in np.unravel_index(element, self.shape))
        return f"{self.name}[{place}]" if place else self.name


class Rows:
    """Turns of some loops, with each counter's value in each."""

    def __init__(self, counters: Mapping[str, np.ndarray] | None = None, size: int = 1):
        self.counters, self.size = dict(counters or {}), size
        self._distinct: dict[frozenset[str], tuple[Rows, np.ndarray]] = {}

    def take(self, which: np.ndarray) -> "Rows":
        return Rows({name: x[which] for name, x in self.counters.items()}, len(which))

    def at(self, row: int) -> dict[str, int]:
        return {name: int(x[row]) for name, x in self.counters.items()}

    def distinct(self, names: frozenset[str]) -> "tuple[Rows, np.ndarray]":
        """The different values of some counters, and which of them each turn has."""
        if names == self.counters.keys():
            return self, np.arange(self.size)
        if names not in self._distinct:
            first, which = np.zeros(1, int), np.zeros(self.size, int)
            for x in (self.counters[name] for name in self.counters if name in names):
                key = which * (np.ptp(x) + 1) + (x - x.min())
                _, first, which = np.unique(key, return_index=True, return_inverse=True)
            few = {name: x[first] for name, x in self.counters.items() if name in names}
            self._distinct[names] = Rows(few, len(first)), which
        return self._distinct[names]


def node_name(relation: Relation, counters: Mapping[str, int]) -> str:
    """The left side of a statement, with the numbers in place of those counters that are known."""

    def shown(index: Expr | None) -> str:
        if isinstance(index, Number):
            return f"{index.value:g}"
        if (simple := shifted(index)) and simple[0] in counters:
            return str(counters[simple[0]] + simple[1])
        return index.name if isinstance(index, Counter) else ""

    target = relation.target
    return target.name + f"[{','.join(map(shown, target.indices))}]" * bool(target.indices)


@contextmanager
def located(relation: Relation, rows: Rows | None = None) -> Iterator[None]:
    """Put the statement's line and node before the message of any error."""
    try:
        yield
    except InputError as error:
        if str(error).startswith("line "):
            raise
        counters = getattr(error, "counters", {})
        if rows and counters and counters.keys() <= rows.counters.keys():
            matches = np.all([rows.counters[name] == k for name, k in counters.items()], axis=0)
            counters = rows.at(int(matches.argmax()))
        kind = Pending if isinstance(error, Pending) else InputError
        raise kind(f"line {relation.line}, {node_name(relation, counters)}: {error}") from None
