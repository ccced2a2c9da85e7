"""From rows of cells to a table: the header under any title, then the data above any footnote."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched, chain, count, islice, takewhile

import numpy as np
import pandas as pd

from cookbook.errors import InputError
from cookbook.tables.columns import Request
from cookbook.tables.marks import marked_rows
from cookbook.tables.numbers import MISSING, looks_numeric
from cookbook.tables.table import SPARE, Table, as_labels, check_size, left_out, text

type Row = Sequence[object]

HEAD = 200  # rows that are looked at to find the header and to tell text from numbers
BATCH = 500  # so few that the garbage collector sleeps through ten million rows
# No label starts like a credit, so one may end in a number, as "Source: audit, 2020" does.
CREDIT = re.compile(
    r"[#*† ]*(?:(?:sources?|notes?|quelle|generated|exported)\b ?\d?:"
    r"|(?:generated|exported) (?:on )?[a-z]+\.? \d\d? 20\d\d$)",
    re.IGNORECASE,
)
FOOTNOTE = re.compile(rf"{CREDIT.pattern}|[#*†`]+ ?\D|(?:generated|exported) ", re.IGNORECASE)
UNIT = re.compile(r"-?|[(\[].*[)\]]")


def find_header(head: Sequence[Row], request: Request) -> tuple[int, int] | None:
    """The position of the header among the first rows, and how well its words fit the roles."""
    rows = [[cell for cell in map(text, row) if cell] for row in head]

    def holds_data(row: list[str]) -> bool:
        return len(row) > 1 and any(map(_is_datum, row))

    def names(i: int) -> list[str]:
        """The row's cells, less any Y or N that is an answer, like one above or below it."""
        near = [*head[max(i - 1, 0) : i], *head[i + 1 : i + 2]]
        answers = {j for row in near for j, cell in enumerate(row) if _is_y_or_n(cell)}
        kept = (c for j, c in enumerate(head[i]) if not (j in answers and _is_y_or_n(c)))
        return list(filter(None, map(text, kept)))

    # Unfamiliar words are a header only above all numbers; familiar ones may follow "Year, 2020".
    above = len(list(takewhile(lambda row: not holds_data(row), rows)))
    candidates = []
    for i, row in enumerate(rows[: above + 10]):
        fit = request.recognised(names(i)) if len(row) > 1 else 0
        unnamed_labels = len(row) == 1 and len(head[i]) == 2 and not text(head[i][0])
        if fit > 1 or (i < above and len(row) + unnamed_labels > 1):
            touches_next = i + 1 < len(rows) and bool(rows[i + 1])
            candidates.append((fit * (fit > 1), i <= above, len(row), touches_next, -i))
    if not candidates:
        return None
    fit, *_, position = max(candidates)
    return -position, fit


def choose(header: list[str], sample: Sequence[Row], request: Request) -> dict[str, int]:
    """Each role's position, among the columns that have a name or hold something."""
    columns = [[text(row[i]) for row in sample if i < len(row)] for i in range(len(header))]
    used = [i for i, column in enumerate(columns) if header[i] or any(column)]
    numeric = [
        2 * sum(map(looks_numeric, cells)) >= len(cells) > 0
        for cells in ([c for c in columns[i] if c and c.casefold() not in MISSING] for i in used)
    ]
    header[:] = [name or f"unnamed {i + 1}" for i, name in enumerate(header)]
    found = request.columns([header[i] for i in used], numeric)
    return {role: used[i] for role, i in found.items()}


def from_rows(rows: Iterator[Row], request: Request, delimiter: str = "") -> Table:
    """The table in the rows of a delimited file or, with no delimiter, of a sheet."""
    head = list(islice(rows, HEAD))
    if not any(map(_filled, head)):
        raise InputError("the file is empty")
    if (found := find_header(head, request)) is None:
        needed = ", ".join(request.roles.options)
        raise InputError(f"found no header: a row above the data must name columns for {needed}")
    top = found[0]
    header, sample = list(map(text, head[top])), head[top + 1 :]
    if not any(map(_filled, sample)):
        raise InputError(f"there is no data below the header in row {top + 1}")
    named = max(i for i, name in enumerate(header) if name) + 1
    positions = choose(header, sample, request)

    body = Body(len(header), named, positions, object if not delimiter else np.dtypes.StringDType())
    for i, batch in enumerate(batched(chain(sample, rows), BATCH)):
        body.add(batch, first=top + 2 + i * BATCH)
    table = body.table(header, delimiter)
    if titles := [i + 1 for i in range(top) if _filled(head[i])]:
        table.notes.append(left_out(titles, "above the header"))
    if blanks := [row for row in body.blanks if row < table.rows[-1]]:
        table.notes.append(left_out(blanks, "blank"))
    table.drop(_footnotes(table, set(body.blanks)), "notes below the data")
    table.drop(_units(table), "units below the header")
    return table


class Body:
    """Collects the chosen columns compactly, a batch of rows at a time."""

    def __init__(self, width: int, named: int, positions: dict[str, int], dtype: object) -> None:
        self.width, self.named, self.positions, self.dtype = width, named, positions, dtype
        self.unused = [i for i in range(width) if i not in positions.values()]
        self.codes: defaultdict[object, int] = defaultdict(count().__next__)
        self.parts: defaultdict[str, list[np.ndarray]] = defaultdict(list)
        self.blanks: list[int] = []
        self.usual_width = 0
        self.size = 0

    def add(self, batch: Sequence[Row], first: int) -> None:
        """Take in rows, of which the first has the number `first`."""
        numbers = np.arange(first, first + len(batch), dtype="int32")
        columns = list(zip(*batch, strict=False))
        even = set(map(len, batch)) == {self.width}
        if not even or not all(map(str.strip, map(str, columns[min(self.positions.values())]))):
            filled = np.array([_filled(row) for row in batch])
            self.blanks += numbers[~filled].tolist()
            numbers = numbers[filled]
            columns = list(zip(*(self._even(batch[n - first], n) for n in numbers), strict=True))
            if not columns:
                return
        marked = np.zeros(len(numbers), bool)
        for i in self.unused:
            marked |= marked_rows(columns[i], averages="events" not in self.positions)
        self.parts["rows"].append(numbers)
        self.parts["marked"].append(marked)
        for role, i in self.positions.items():
            if role == "group":
                self.parts[role].append(np.fromiter(map(self.codes.__getitem__, columns[i]), "i4"))
            else:
                self.parts[role].append(np.array(columns[i], self.dtype))  # type: ignore[call-overload]
        self.size += len(numbers)
        check_size(self.size, len(self.codes) // 2, SPARE)  # stray spaces can double the labels

    def _even(self, row: Row, number: int) -> Row:
        """The row at the header's width, unless a stray separator may have shifted its cells."""
        self.usual_width = self.usual_width or len(row)
        harmless = len(row) == self.usual_width or self.named - 1 in self.positions.values()
        if len(row) > self.width and (_filled(row[self.named :]) or not harmless):
            if FOOTNOTE.match(text(row[0])) and not _is_data(list(map(text, row))):
                return [row[0], *[""] * (self.width - 1)]
            raise InputError(
                f"row {number} has {len(row)} cells but the header has {self.width}: "
                f"{list(row[:8])!r:.120}; put quotes around any cell that holds the separator"
            )
        return [*row[: self.width], *[""] * (self.width - len(row))]

    def table(self, header: list[str], delimiter: str) -> Table:
        """All the rows taken in."""
        cells = {name: np.concatenate(self.parts.pop(name)) for name in list(self.parts)}
        codes = cells.pop("group", np.zeros(self.size, "int8"))
        return Table(
            rows=pd.Index(cells.pop("rows")),
            header=header,
            names={role: header[i] for role, i in self.positions.items()},
            labels=as_labels(codes, list(self.codes) or [""]),
            marked=cells.pop("marked"),
            cells=cells,
            delimiter=delimiter,
        )


def _footnotes(table: Table, blanks: set[int]) -> np.ndarray:
    """The last rows, if they are prose. A label that merely lacks its numbers is not."""
    notes = np.zeros(len(table.rows), bool)
    for i in range(len(notes) - 1, max(len(notes) - HEAD, 0), -1):
        cells = [text(table.labels[i]), *(text(column[i]) for column in table.cells.values())]
        line = " ".join(filter(None, cells))
        prose = FOOTNOTE.match(line.lstrip("#*†")) or not any(map(looks_numeric, cells[1:]))
        if _is_data(cells) or not prose:
            break
        apart = table.rows[i] - 1 in blanks
        if FOOTNOTE.match(line) or (apart and (": " in line or not 0 < len(line.split()) < 3)):
            notes[i:] = True
    return notes


def _units(table: Table) -> np.ndarray:
    """The first row, if it has neither a label nor numbers."""
    units = np.zeros(len(table.rows), bool)
    if len(units) > 1 and "group" in table.names and UNIT.fullmatch(table.labels[0]):
        units[0] = not any(looks_numeric(column[0]) for column in table.cells.values())
    return units


def _filled(row: Row) -> bool:
    return any(map(text, row))


def _is_data(cells: list[str]) -> bool:
    """Whether a label is followed by numbers or missing values, and by nothing else."""
    given = list(filter(None, cells[1:]))
    line = " ".join([cells[0], *given])
    return bool(given) and all(map(_is_datum, given)) and not CREDIT.match(line)


def _is_datum(cell: str) -> bool:
    return looks_numeric(cell) or cell.casefold() in MISSING


def _is_y_or_n(cell: object) -> bool:
    return text(cell).casefold() in ("y", "n")
