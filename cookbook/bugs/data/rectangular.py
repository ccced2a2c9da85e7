"""WinBUGS's tables, whose columns have names such as ``x[]`` and ``Y[,2]``."""

import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from cookbook.bugs import limits
from cookbook.bugs.data.r_format import as_numbers
from cookbook.bugs.texts import NAME, line_at
from cookbook.errors import InputError

COLUMN = re.compile(rf"({NAME})[ \t]*\[[ \t]*((?:,[ \t]*[0-9]{{1,9}}[ \t]*)*)\]")
TABLE = re.compile(
    rf"^[^\S\n]*(?P<head>(?:{COLUMN.pattern}\s*)++)(?P<body>.*?)(?:\bEND\b|\Z)",
    re.MULTILINE | re.DOTALL,
)


def tables_in(text: str) -> tuple[list[dict[str, np.ndarray]], str]:
    """The arrays of each table, and the text with blank lines in place of the tables."""
    tables = [_table(text, match) for match in TABLE.finditer(text)]
    return tables, TABLE.sub(lambda match: "\n" * match[0].count("\n"), text)


def _table(text: str, match: re.Match[str]) -> dict[str, np.ndarray]:
    names = [column[0] for column in COLUMN.finditer(match["head"])]
    first, filled = line_at(text, match.start("body")), 0
    # A long row may go on in the next line, but no line holds parts of two rows.
    for line, cells in enumerate(match["body"].split("\n"), first):
        start = first if filled else line
        first, filled = start, filled + len(cells.split())
        if filled > len(names):
            break
        filled %= len(names)
    if filled:
        raise InputError(
            f"line {first}: this row does not have one value for each of the {len(names)} columns"
        )
    values = as_numbers(match["body"], line_at(text, match.start("body"))).reshape(-1, len(names))
    return columns_as_arrays(zip(names, values.T, strict=True))


def columns_as_arrays(columns: Iterable[tuple[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Put together the columns of each array. Any other name keeps its value."""
    parts: dict[str, dict[tuple[int, ...], np.ndarray]] = defaultdict(dict)
    for heading, values in columns:
        match = COLUMN.fullmatch(heading.strip())
        name = match[1] if match else heading
        place = tuple(int(k) - 1 for k in re.findall("[0-9]+", match[2])) if match else ()
        if place in parts[name] or -1 in place or any(len(x) != len(place) for x in parts[name]):
            raise InputError(f"the column {heading:.40} is given twice, or has wrong indices")
        parts[name][place] = values
    return {
        name: found[()] if () in found else _array(name, found) for name, found in parts.items()
    }


def _array(name: str, columns: dict[tuple[int, ...], np.ndarray]) -> np.ndarray:
    first = next(iter(columns.values()))
    if any(x.ndim != 1 or x.shape != first.shape or x.dtype != float for x in columns.values()):
        raise InputError(f"the columns of {name} must be numbers, and of one length")
    shape = (len(first), *np.max(list(columns), axis=0) + 1)
    limits.at_most(limits.NODES, np.prod(shape, dtype=float), f"{name} has too many elements")
    array = np.full(shape, np.nan)
    for place, values in columns.items():
        np.moveaxis(array, 0, -1)[place] = values
    return array
