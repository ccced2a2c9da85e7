"""The chosen columns as the user wrote them, with the row numbers that the user sees."""

import unicodedata
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
import pandas as pd

from cookbook.errors import InputError

MAX_GROUPS = 100_000
MAX_ROWS = 10_000_000
SPARE = 1_000  # titles and totals are not counted, so an early refusal leaves room for them


@dataclass
class Table:
    """Cells by role, on their way to a tidy frame."""

    rows: pd.Index
    header: list[str]
    names: dict[str, str]
    labels: pd.Categorical  # one nameless group, if groups are not asked for
    cells: dict[str, np.ndarray]
    marked: np.ndarray  # rows with a word like "Total" in a column that is not used
    delimiter: str = ""
    notes: list[str] = field(default_factory=list)
    numbers: dict[str, np.ndarray] = field(default_factory=dict)

    def fault(self, i: int, role: str, complaint: str) -> InputError:
        """The error for one cell, with its row, column and value."""
        return InputError(f"{self.cell(i, role)} {complaint}")

    def cell(self, i: int, role: str) -> str:
        """Where a cell is, and what it holds."""
        value = text(self.labels[i] if role == "group" else self.cells[role][i])
        shown = repr(value if len(value) <= 40 else value[:37] + "...") if value else "the value"
        return f"row {self.rows[i]}, column {self.names[role]!r}: {shown}"

    def refuse(self, bad: np.ndarray, role: str, complaint: str) -> None:
        """Raise the error for the first of the bad cells, if there are any."""
        if count := np.count_nonzero(bad):
            others = f" ({count:,} rows have this fault)" if count > 1 else ""
            raise self.fault(int(bad.argmax()), role, complaint + others)

    def drop(self, unwanted: np.ndarray, reason: str) -> None:
        """Leave rows out, and say so."""
        if not unwanted.any():
            return
        self.notes.append(left_out(self.rows[unwanted], reason))
        keep = ~unwanted
        self.rows, self.marked = self.rows[keep], self.marked[keep]
        codes, order = pd.factorize(self.labels.codes[keep])
        self.labels = pd.Categorical.from_codes(codes, self.labels.categories[order])
        for columns in (self.cells, self.numbers):
            columns.update({role: column[keep] for role, column in columns.items()})


def left_out(rows: pd.Index | list[int], reason: str) -> str:
    """The note on rows that were not used."""
    more = f" and {len(rows) - 3:,} more" if len(rows) > 3 else ""
    return f"Left out row{'s' * (len(rows) > 1)} {', '.join(map(str, rows[:3]))}{more}: {reason}."


def text(cell: object) -> str:
    """A cell as a spreadsheet shows it, without stray spaces."""
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell).strip().strip("\u200b\ufeff")
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, float | np.floating | datetime):
        return str(cell).removesuffix(".0").removesuffix(" 00:00:00")
    return str(cell)


def as_labels(codes: np.ndarray, distinct: list[object]) -> pd.Categorical:
    """Labels as text in file order, from each row's position among the distinct cells.

    Spellings that differ only by stray spaces go by the first.
    """
    first: dict[str, str] = {}
    spellings = [text(cell).replace("\u00a0", " ") for cell in distinct]
    spellings = [first.setdefault(" ".join(s.split()), s) for s in spellings]
    merged, labels = pd.factorize(np.array(spellings, dtype=object))
    return pd.Categorical.from_codes(merged.astype("int32")[codes], pd.Index(labels, dtype=str))


def check_size(rows: int, groups: int = 0, spare: int = 0) -> None:
    """Refuse a table beyond the limits."""
    if rows > MAX_ROWS + spare:
        raise InputError(f"there are more than {MAX_ROWS:,} rows, which is the limit")
    if groups > MAX_GROUPS + spare:
        raise InputError(f"there are more than {MAX_GROUPS:,} groups, which is the limit")
