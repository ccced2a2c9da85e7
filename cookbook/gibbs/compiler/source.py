"""The text of a function, as it is being written."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

from cookbook.gibbs.compiler import runtime
from cookbook.gibbs.compiler.foreign import Function

Index = Sequence[str]


def element(array: str, index: Index) -> str:
    return f"{array}[{', '.join(index) or '()'}]"


def converted(value: str, dtype: str) -> str:
    if dtype == "bool":
        return f"({value}) != 0"
    wide = "np.float64" if dtype.startswith("float") else "np.int64"
    return f"{wide}({value})" if wide == f"np.{dtype}" else f"{wide}(np.{dtype}({value}))"


class Source:
    """What runs once, what runs every sweep, and the functions that they call.

    The code adds up its own `work`: the lines that its loops run, whatever the machine's speed.
    """

    def __init__(self) -> None:
        self.functions: dict[str, Function] = {}
        self.readers: dict[str, Any] = {}
        self.unchanging: set[str] = set()  # names that a length known in advance may use
        self.data: set[str] = set()  # names of the arrays that no sweep changes
        self._setup: list[str] = []
        self._body: list[str] = []
        self._lines = [0]  # written so far at each level of the open loops
        self._numbers = count()
        self._agreed: set[frozenset[str]] = set()

    def text(self) -> str:
        return "\n".join([*self._setup, *self._body])

    def name(self, prefix: str = "v") -> str:
        return f"{prefix}{next(self._numbers)}"

    def write(self, line: str) -> None:
        self._body.append("    " * len(self._lines) + line)
        self._lines[-1] += 1

    def let(self, value: str) -> str:
        self.write(f"{(name := self.name())} = {value}")
        return name

    def once(self, value: str, prefix: str = "v") -> str:
        self._setup.append(f"    {(name := self.name(prefix))} = {value}")
        return name

    def argument(self, dtype: str, ndim: int, position: int) -> str:
        """The array at this position of the function's table."""
        self.readers[reader := f"{dtype}_{ndim}d"] = runtime.array_reader(dtype, ndim)
        return self.once(f"{reader}(table, {position})", "a")

    def _known(self, *lengths: str) -> bool:
        """Whether these lengths are known before the first sweep."""
        return self.unchanging.issuperset(re.findall(r"[a-z]\d+", " ".join(lengths)))

    def array(self, shape: Index, dtype: str) -> str:
        """An empty array, made once if its shape allows."""
        self.readers[maker := f"empty_{dtype}_{len(shape)}d"] = runtime.array_maker(
            dtype, len(shape)
        )
        value = f"{maker}(({''.join(n + ', ' for n in shape)}))"
        return self.once(value) if self._known(*shape) else self.let(value)

    def checked(self, indices: str, shape: Index, length: str) -> bool:
        """Check a whole array of indices before the first sweep, and say if that was possible."""
        if indices not in self.data or not self._known(length):
            return False
        if (key := frozenset([indices, length])) not in self._agreed:
            self._agreed.add(key)
            index = [self.name("i") for _ in shape]
            lines = [f"for {i} in range({n}):" for i, n in zip(index, shape, strict=True)]
            lines.append(f"within({element(indices, index)}, {length})")
            self._setup += ["    " * depth + line for depth, line in enumerate(lines, 1)]
        return True

    def agreed(self, shape: Index, other: Index) -> Index:
        """`shape`, after code that raises unless `other` is the same. Numba checks no index."""
        for pair in zip(shape, other, strict=True):
            if pair[0] != pair[1] and frozenset(pair) not in self._agreed:
                if self._known(*pair):
                    self._setup.append("    require_equal({}, {})".format(*pair))
                    self._agreed.add(frozenset(pair))
                else:
                    self.write("require_equal({}, {})".format(*pair))
        return shape

    def stretched(self, first: str, second: str) -> str:
        """The length of two axes together, where one of length 1 stretches to fit the other."""
        return first if first == second else self.length(f"stretched({first}, {second})")

    def length(self, value: str) -> str:
        """A name for a length, which is worked out before the first sweep if it can be."""
        if not self._known(value):
            return self.let(value)
        self.unchanging.add(name := self.once(value))
        return name

    @contextmanager
    def loop(self, shape: Index) -> Iterator[list[str]]:
        index = ["0" if length == "1" else self.name("i") for length in shape]
        lengths = [length for length in shape if length != "1"]
        for i, length in zip([i for i in index if i != "0"], lengths, strict=True):
            self.write(f"for {i} in range({length}):")
            self._lines.append(0)
        yield index
        if lengths:
            lines = self._lines[-1]
            del self._lines[-len(lengths) :]
            self.write(f"work += {' * '.join([str(lines), *lengths])}")

    @contextmanager
    def repeat(self, until: str | None) -> Iterator[None]:
        """Lines that run while `until` is false, or once if it is None."""
        if until is None:
            yield
            return
        self.write(f"while not {until}:")
        self._lines.append(0)
        yield
        self.write(f"work += {self._lines[-1]}")
        self._lines.pop()
