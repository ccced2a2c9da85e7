"""The lines of a script, and its names. Nothing of a program reaches it but names and numbers."""

import keyword
import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from cookbook.bugs.script.wrapping import INDENT, wrapped

RESERVED = {
    *keyword.kwlist,
    *["np", "pm", "pt", "bugs", "special", "data", "model", "rows", "draws", "simulate"],
    *["range", "len", "int", "float", "abs", "sorted", "reversed", "dict", "zip"],
}


class Names:
    """Gives each key a name of its own, as near as can be to the one that it asks for."""

    def __init__(self, reserved: set[str]):
        self.reserved, self.taken, self.given = reserved, set(reserved), dict[Hashable, str]()

    def __call__(self, key: Hashable, wish: str) -> str:
        if key not in self.given:
            name, number = wish + "_" * (wish in self.reserved), 1
            while name in self.taken:
                name = f"{wish}_{(number := number + 1)}"
            self.taken.add(name)
            self.given[key] = name
        return self.given[key]


class Page:
    """Lines of Python, each with the line of the program that it comes from."""

    def __init__(self) -> None:
        self.lines: list[tuple[str, int]] = []
        self.depth, self.origin = 1, 0
        self.bound: dict[str, str] = {}  # each counter's name, and the line that last set it
        self._names = Names(RESERVED)

    def name(self, key: Hashable, wish: str) -> str:
        return self._names(key, re.sub(r"\W", "_", wish))

    def write(self, statement: str) -> None:
        indent = INDENT * self.depth if statement else ""
        self.lines += [(line, self.origin) for line in wrapped(statement, indent)]

    def bind(self, names: list[str], value: str) -> None:
        """Set these names, unless that is how they stand."""
        statement = f"{', '.join(names)} = {value}"
        if any(self.bound.get(name) != statement for name in names):
            self.write(statement)
            self.bound |= dict.fromkeys(names, statement)

    @contextmanager
    def block(self, heading: str) -> Iterator[None]:
        self.lines.append((INDENT * self.depth + heading, self.origin))
        self.depth, self.bound = self.depth + 1, {}
        yield
        self.depth, self.bound = self.depth - 1, {}
