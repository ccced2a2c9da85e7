"""A table as the user wrote it, with what has been learnt about its columns."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cookbook.errors import InputError
from cookbook.tables.cells import MISSING, QUANTITY, loose, text, texts
from cookbook.tables.request import Request
from cookbook.tables.roles import about, noun

MAX_GROUPS = 100_000
MAX_ROWS = 10_000_000
SPARE = 1_000  # titles and totals are not counted, so an early refusal leaves room for them
HEAD = 200  # rows that are looked at to find the header and to tell text from numbers


@dataclass
class Table:
    """The user's `cells`, indexed by the row numbers that the user sees.

    `columns` has each role's columns, and none for a size if each row counts as one.
    `numbers` has those that were read as numbers. `covariates` are the columns to adjust for, and
    some of them are `categorical`. `cases` says that each row has been found to be one case.
    """

    cells: pd.DataFrame
    request: Request
    notes: list[str]
    separator: str = ""
    columns: dict[str, list[str]] = field(default_factory=dict)
    numbers: pd.DataFrame = field(default_factory=pd.DataFrame)
    covariates: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    cases: bool = False

    @property
    def group(self) -> list[str]:
        return self.columns.get("group", [])

    @property
    def unused(self) -> list[str]:
        taken = [self.covariates, *self.columns.values()]
        return [c for c in self.cells if not any(c in used for used in taken)]

    @property
    def spare(self) -> list[str]:
        """The unused columns that the user has not set aside, and that do more than number rows."""
        ignored = self.find(texts(self.request.ignore), "ignore")
        return [c for c in self.unused if c not in ignored and not self.numbers_rows(c)]

    def find(self, names: list[str], flag: str) -> list[str]:
        """The columns that the user named in an option."""
        known = {loose(c): c for c in self.cells} | {c: c for c in self.cells}
        if absent := [name for name in names if loose(name) not in known]:
            raise InputError(
                f"--{flag}: there is no column {absent[0]!r} among {listed(self.cells)}"
            )
        return [known.get(name) or known[loose(name)] for name in names]

    def numbers_rows(self, column: str) -> bool:
        """Whether it is a first column that merely numbers the rows, as R and pandas write one."""
        if column != self.cells.columns[0] or self.request.roles_named([column]):
            return False
        cells = self.sample(column)
        if not noun(column) or about(column, "row_numbers"):
            return self.is_numeric(column) and len(set(cells)) == len(cells)
        counting = any(cells == [str(i + first) for i in range(len(cells))] for first in (0, 1))
        return counting and len(self.cells.columns) > 2  # with just two, it is a dose or the like

    def sample(self, column: str) -> list[str]:
        """The text of the column's first rows, apart from those that are missing."""
        cells = map(text, self.cells[column].iloc[:HEAD])
        return [cell for cell in cells if not MISSING.fullmatch(cell)]

    def is_numeric(self, column: str) -> bool:
        """Whether most of the sample is numbers."""
        cells = self.sample(column)
        return 2 * sum(bool(QUANTITY.fullmatch(cell)) for cell in cells) >= len(cells)

    def holds(self, column: str, pattern: str) -> np.ndarray:
        """Which rows have a cell that the pattern matches in full, in any letter case."""
        codes, cells = pd.factorize(self.cells[column], use_na_sentinel=False)
        matches = re.compile(pattern, re.I | re.S).fullmatch
        return np.array([bool(matches(text(cell))) for cell in cells.tolist()])[codes]

    def strata(self, *columns: str) -> np.ndarray:
        """Numbers from 0 up in file order, equal in rows that agree in all these columns."""
        strata = np.zeros(len(self.cells), "int64")
        for column in columns:
            if strata.max() + 1 == len(strata):  # every row is already alone
                break
            codes, cells = pd.factorize(self.cells[column], use_na_sentinel=False)
            strata = pd.factorize(strata * len(cells) + codes)[0] if strata.any() else codes
        return strata

    def distinct(self, *columns: str) -> int:
        """How many different rows these columns have."""
        return int(self.strata(*columns).max()) + 1

    def labels(self, *columns: str) -> pd.Categorical:
        """Each row's cells as text, such as "St Mary's / Leeds", in categories in file order."""
        strata = self.strata(*columns)
        firsts = self.cells[list(columns)][~pd.Index(strata).duplicated()].to_numpy(object)
        codes, labels = pd.Index([" / ".join(map(text, row)) for row in firsts]).factorize()
        return pd.Categorical.from_codes(codes[strata], labels)

    def refuse(self, bad: np.ndarray, column: str, complaint: str, remedy: str) -> None:
        """If any row is bad, name the first, count them all, and say what to do."""
        if bad.any():
            cell = text(self.cells[column].iloc[bad.argmax()])
            raise InputError(
                f"row {self.cells.index[bad.argmax()]}, column {column!r}: "
                f"{repr(cell[:60]) if cell else 'the value'} {complaint} ({rows(bad.sum())}); "
                f"{remedy}"
            )

    def only(self, column: str, wanted: np.ndarray | None = None) -> str:
        """The option that keeps the rows with the cell of the first row, or the first wanted."""
        cell = self.cells[column].iloc[0 if wanted is None else wanted.argmax()]
        return option("where", f"{column}={text(cell)}")

    def without(self, column: str, unwanted: np.ndarray) -> str:
        """The options that leave out the rows with these rows' cells."""
        cells = self.cells[column][unwanted].unique()
        options = [option("where", f"{column}!={text(cell)}") for cell in cells[:30]]
        return " ".join(options) + " and so on" * (len(cells) > 30)

    def drop(self, unwanted: np.ndarray, reason: str) -> None:
        """Leave rows out, and say so."""
        if unwanted.all():
            raise InputError(f"no rows are left after leaving out these: {reason}")
        if unwanted.any():
            self.notes.append(left_out(self.cells.index[unwanted], reason))
            self.cells = self.cells[~unwanted]
            self.numbers = self.numbers[~unwanted] if self.numbers.size else self.numbers


def option(name: str, *values: str) -> str:
    """An option as it is typed in a shell."""
    return " ".join(shlex.join([f"--{name}", *values]).splitlines())


def listed(names: Iterable[str], most: int = 60) -> str:
    """Names or values, for a message."""
    shown = [repr(name[:120]) for name in names]
    return ", ".join(shown[:most]) + f" and {len(shown) - most:,} more" * (len(shown) > most)


def rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"


def left_out(rows: pd.Index | list[int], reason: str) -> str:
    """The note on rows that were not used."""
    more = f" and {len(rows) - 3:,} more" if len(rows) > 3 else ""
    return f"Left out row{'s' * (len(rows) > 1)} {', '.join(map(str, rows[:3]))}{more}: {reason}."


def check_size(rows: int, groups: int = 0, spare: int = 0) -> None:
    """Refuse a table beyond the limits."""
    if rows > MAX_ROWS + spare:
        raise InputError(f"there are more than {MAX_ROWS:,} rows, which is the limit")
    if groups > MAX_GROUPS + spare:
        raise InputError(f"there are more than {MAX_GROUPS:,} groups, which is the limit")
