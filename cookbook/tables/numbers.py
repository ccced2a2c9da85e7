"""Numbers as people write them, with no silent choice between 1.234 and 1,234."""

import re
from collections.abc import Collection, Iterator
from decimal import Decimal
from numbers import Real

import numpy as np

from cookbook.tables.table import Table, text

OTHER = {".": ",", ",": "."}
GAPS = " \u00a0\u2009\u202f'\u2019"  # these separate thousands whatever the decimal mark
MINUS = "\u2212\u2013"
YES_NO = {"true": 1, "yes": 1, "y": 1, "false": 0, "no": 0, "n": 0, "1": 1, "0": 0, "": np.nan}
MISSING = {"na", "n/a", "nan", "null", "none", "#n/a", "-", ".", "?"}
BLOCK = 100_000


def _number(mark: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{OTHER[mark]}{GAPS}]\d{{3}})+"
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == "." else ""
    return rf"[-+{MINUS}]?(?:(?:\d+|{grouped}{lakhs})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"


NUMBER = re.compile(f"{_number('.')}|{_number(',')}")
# Cells are searched a block at a time, one to a line: several times quicker than one by one.
NOT_A_NUMBER = re.compile(rf"\n(?!(?:{NUMBER.pattern})?\n|\Z)")
RULES_OUT = {m: re.compile(rf"\n(?!-?+\d++[{m}]?+\d*+\n|(?:{_number(m)})?\n|\Z)") for m in OTHER}
HOLDS = {mark: re.compile(f"[{mark}]") for mark in OTHER}
BELOW_A_THOUSAND = re.compile(r"\n-?[1-9]\d{0,2}\n")
NOT_THREE_ZEROS = re.compile(r"(?<![.,]000)(?<=\d)\n")


def looks_numeric(cell: object) -> bool:
    """Whether a cell could stand in a column of numbers, percentages or prices."""
    written = text(cell).casefold().strip("%$£€¥").strip()
    return bool(NUMBER.fullmatch(written)) or written in ("true", "false", "yes", "no")


def read_numbers(table: Table, counts: Collection[str], decimal: str | None) -> None:
    """Fill in `table.numbers`, with NaN for empty cells."""
    written: dict[str, Written] = {}
    for role, cells in table.cells.items():
        if cells.dtype.kind in "biuf":
            table.numbers[role] = cells.astype(float)
        elif role == "events" and (outcomes := _outcomes(cells)) is not None:
            table.numbers[role] = outcomes
            table.notes.append(f"Counted yes or true in {table.names[role]!r} as an event.")
        else:
            written[role] = Written(cells)
            if role not in counts and written[role].strip_percent():
                table.notes.append(f"Read {table.names[role]!r} in per cent, as written.")

    marks = {role: _possible_marks(table, role, cells, decimal) for role, cells in written.items()}
    proven = {possible for possible in marks.values() if len(possible) == 1}
    for role, column in written.items():
        mark = marks[role]
        if len(mark) == 2:
            mark = min(proven) if len(proven) == 1 else _customary(table, role, column, counts)
        table.numbers[role] = column.values(mark)
        if (i := column.find(HOLDS[","], HOLDS[OTHER[mark]])) is not None:
            example = f"{text(column.cells[i])} as {table.numbers[role][i]:.15g}"
            table.notes.append(f"In {table.names[role]!r}, read numbers like {example}.")


class Written:
    """A column with numbers written as text, perhaps among true numbers as in a spreadsheet."""

    def __init__(self, cells: np.ndarray) -> None:
        self.cells = cells
        self.typed = np.zeros(len(cells), bool)
        if cells.dtype == object:
            self.typed[:] = [isinstance(cell, Real | Decimal) for cell in cells]
        self.blocks = list(self._blocks())

    def _blocks(self) -> Iterator[str]:
        for start in range(0, len(self.cells), BLOCK):
            part = slice(start, start + BLOCK)
            cells = self.cells[part].tolist()
            if self.cells.dtype == object:
                cells = ["" if t else text(c) for c, t in zip(cells, self.typed[part], strict=True)]
            block = "\n".join(map(str.strip, cells))
            if block.count("\n") >= len(cells):
                block = "\n".join(cell.strip().replace("\n", "?") for cell in cells)
            yield f"\n{block}\n"

    def strip_percent(self) -> bool:
        """Take off the per cent signs, if every cell has one."""
        if sum(block.count("%\n") for block in self.blocks) < len(self.cells):
            return False
        self.blocks = [re.sub(r"[^\S\n]?%\n", "\n", block) for block in self.blocks]
        return True

    def find(self, *patterns: re.Pattern[str]) -> int | None:
        """The position of a cell that matches: the first, for one pattern."""
        for i, block in enumerate(self.blocks):
            for pattern in patterns:
                if match := pattern.search(block):
                    return i * BLOCK + block.count("\n", 1, match.start() + 1)
        return None

    def values(self, mark: str) -> np.ndarray:
        """The numbers, given the decimal mark."""
        plain = str.maketrans(MINUS + mark, "--.", GAPS + OTHER[mark])
        values = np.empty(len(self.cells))
        for i, block in enumerate(self.blocks):
            cells = block.translate(plain)[1:-1].split("\n")
            values[i * BLOCK : (i + 1) * BLOCK] = [float(cell or "nan") for cell in cells]
        values[self.typed] = self.cells[self.typed].astype(float)
        return values


def _outcomes(cells: np.ndarray) -> np.ndarray | None:
    """Yes and no as 1 and 0, if the column starts with one of them and holds nothing else."""
    if NUMBER.fullmatch(text(cells[0])):
        return None
    meaning = {cell: YES_NO.get(text(cell).casefold()) for cell in set(cells)}
    if None in meaning.values() or cells[0] is True or cells[0] is False:
        return None
    return np.fromiter(map(meaning.get, cells), float, len(cells))


def _possible_marks(table: Table, role: str, column: Written, decimal: str | None) -> str:
    """The decimal marks under which every cell is a number."""
    against = {mark: column.find(RULES_OUT[mark]) for mark in decimal or OTHER}
    rows = sorted(i for i in against.values() if i is not None)
    if len(rows) < len(against):
        return "".join(mark for mark, i in against.items() if i is None)
    if (i := column.find(NOT_A_NUMBER)) is not None:
        missing = text(column.cells[i]).casefold() in MISSING
        raise table.fault(i, role, "is a missing value" if missing else "is not a number")
    if decimal:
        raise table.fault(rows[0], role, f"is not a number with the decimal mark {decimal!r}")
    first = f"{text(column.cells[rows[0]])!r} in row {table.rows[rows[0]]}"
    raise table.fault(rows[1], role, f"has another decimal mark than {first}")


def _customary(table: Table, role: str, column: Written, counts: Collection[str]) -> str:
    """The decimal mark of a column in which every point or comma could separate thousands."""
    custom = "," if table.delimiter == ";" else "."
    as_decimal, as_thousands = column.find(HOLDS[custom]), column.find(HOLDS[OTHER[custom]])
    if as_decimal is None and as_thousands is None:
        return custom
    if table.delimiter == "," and role not in counts:
        return custom
    # 1.234 has decimals, unless it stands beside the likes of 987.
    if as_thousands is None and column.find(BELOW_A_THOUSAND) is None and not column.typed.any():
        return custom
    # A count has none, unless all are written like 12,000 where that may mean 12.
    whole = table.delimiter == "," or column.find(NOT_THREE_ZEROS) is not None
    if as_decimal is None and role in counts and whole:
        return custom
    i = min(i for i in (as_decimal, as_thousands) if i is not None)
    raise table.fault(
        i, role, "could have decimals or thousands; give the decimal mark, --decimal . or ,"
    )
