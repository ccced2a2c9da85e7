"""From rows of cells to a table: the header under any title, then the data above any footnote."""

import re
from collections import Counter
from itertools import zip_longest
from statistics import median_high
from typing import Any

import numpy as np
import pandas as pd

from cookbook.errors import InputError
from cookbook.tables.cells import MISSING, NUMBER, is_datum, text
from cookbook.tables.request import Request
from cookbook.tables.table import HEAD, MAX_GROUPS, Table, left_out

# No label starts like a credit, so one may end in a number, as "Source: audit, 2020" does.
CREDIT = re.compile(r"\W*(?:(?:source|note|quelle)s? ?\d?:|(?:generated|exported)(?::| on ))", re.I)
PROSE = re.compile(r"[#*†`]|--|(?:\S+ ){8}|(?:\S+ ){2}.*\.$")


def find_header(cells: list[list], request: Request) -> tuple[list[str], int, list[str]]:
    """The columns' names, the number of rows above the data, and notes, from the first rows."""
    head = [list(map(text, row)) for row in cells]
    if not any(map(any, head)):
        raise InputError("the file is empty")
    start = _header_row(head, request) + 1 if request.header is None else request.header
    if start < 0 or not (body := [row for row in head[start:] if any(row)]):
        raise InputError(f"there is no data below the header in row {start}")
    header = head[start - 1] if start else [""] * len(body[0])
    titles = [i + 1 for i in range(start - 1) if any(head[i])]
    notes = [left_out(titles, "above the header")] if titles else []
    if start and len(body) > 1 and _continues(header, head[start], body[1]):
        spread = pd.Series(header).replace("", None).ffill().fillna("")
        pairs = zip_longest(spread, [part.strip("-()[]") for part in head[start]], fillvalue="")
        header = [f"{upper} ({lower})" if lower else upper for upper, lower in pairs]
        return header, start + 1, [*notes, f"Read rows {start} and {start + 1} as one header."]
    return header, start, notes


def as_table(cells: pd.DataFrame, header: list[str], notes: list[str], request: Request) -> Table:
    """The cells under these names, without blank rows, empty columns and footnotes."""
    columns, blank = {}, np.ones(len(cells), bool)
    cells = cells.set_axis(cells.index.to_flat_index().rename(None))
    for i, name in enumerate(header):
        column = _compact(cells[i])
        empty = np.asarray(pd.isna(column) | (column == "") | (column == "-"), bool)
        if name or not empty.all():
            own = f"{name} (column {i + 1})" if header.count(name) > 1 else name
            columns[own if name else f"column {i + 1}"] = column
        blank &= empty
    end = len(blank) - blank[::-1].argmin()
    frame = pd.DataFrame(columns, cells.index, copy=False)
    table = Table(frame.iloc[:end], request, notes)
    table.drop(blank[:end], "blank")
    table.drop(_footnotes(table), "notes below the data")
    return table


def _compact(column: pd.Series) -> Any:
    """Numbers as they are, and anything else as text without stray spaces."""
    kind = pd.api.types.infer_dtype(column)
    if column.dtype.kind in "biu" and not column.hasnans:
        return column.to_numpy()
    if kind in ("floating", "decimal"):
        return column.to_numpy(float, na_value=np.nan)
    if kind.startswith(("mixed", "unknown")):
        column = column.map(lambda cell: cell if isinstance(cell, float) else text(cell))
    if column.iloc[: 20 * MAX_GROUPS].nunique() > 10 * MAX_GROUPS:  # too many to be labels
        return column.astype(object).fillna("")
    codes, cells = pd.factorize(column, use_na_sentinel=False)
    kept = [c if isinstance(c, float) and not np.isnan(c) else text(c) for c in cells.tolist()]
    merged, distinct = pd.factorize(pd.Index(kept, dtype=object))
    return pd.Categorical.from_codes(merged[codes], distinct)


def _header_row(head: list[list[str]], request: Request) -> int:
    """The first row that names several roles, or else the first full row if it has no number."""
    reach = [max((i for i, cell in enumerate(row, 1) if cell), default=0) for row in head]
    width = median_high([cells for cells in reach if cells > 1] or [2])
    uses = Counter(cell for row in head for cell in set(row))  # unlike "N" and "Y", names are rare
    named = [request.roles_named([c for c in row if uses[c] == 1]) > 1 for row in head[:50]]
    if headers := [i for i in np.flatnonzero(named) if reach[i] >= width - 1]:
        return int(max(headers, key=lambda i: reach[i] >= width))
    first = next((i for i, cells in enumerate(reach) if cells >= width), None)
    if first is None or any(map(NUMBER.fullmatch, head[first])):
        raise InputError(
            f"found no header that names columns for {', '.join(request.roles.options)}; give its "
            "row with --header ROW, or --header 0 if there is none, or the --separator"
        )
    return first


def _continues(header: list[str], row: list[str], below: list[str]) -> bool:
    """Whether the row under the header holds units or subheadings: it has two of three signs."""
    label, *rest = row or [""]
    words, names = [cell for cell in rest if not MISSING.fullmatch(cell)], header[1 : len(row)]
    unlabelled = bool(re.fullmatch(r"-?|[(\[].*", label) and below[0])
    worded = not any(map(is_datum, words)) and sum(map(is_datum, below[1:])) >= len(words)
    spanning = ("" in names or len(set(names)) < len(names)) and all(rest)
    return bool(words) and unlabelled + worded + spanning >= 2


def _footnotes(table: Table) -> np.ndarray:
    """The last rows, from one that is prose. A label that merely lacks its numbers is not."""
    notes = np.zeros(len(table.cells), bool)
    for i in range(len(notes) - 1, max(len(notes) - HEAD, 0), -1):
        first, *rest = filter(None, map(text, table.cells.iloc[i]))
        if sum(map(is_datum, rest)) < 2 if CREDIT.match(first) else PROSE.match(first) and not rest:
            notes[i:] = True
        elif any(map(is_datum, [first, *rest])) or 1 + len(rest) == table.cells.shape[1]:
            break
    return notes
