"""Columns as numbers, with no silent choice between 1.234 and 1,234. Other cells become NaN."""

import numpy as np
import pandas as pd

from cookbook.errors import InputError
from cookbook.tables.cells import GAPS, MINUS, MISSING, OTHER, QUANTITY, WITH_MARK, texts
from cookbook.tables.roles import COVARIATE, EVENTS, GROUP, WEIGHTS, Role, noun
from cookbook.tables.table import Table, listed, option, rows

YES, NO = ["yes", "y", "true", "1"], ["no", "n", "false", "0"]
REMEDY = "give the decimal mark, --decimal . or --decimal ,"


def numeric_roles(table: Table) -> dict[str, Role]:
    """The role of each column that holds numbers."""
    wanted = table.request.roles
    roles = [r for r in (*wanted.members, *wanted.optional, WEIGHTS, COVARIATE) if r is not GROUP]
    return {column: role for role in roles for column in table.columns.get(role.name, [])}


def is_coded(table: Table, column: str) -> bool:
    """Whether it gives each row's outcome in words, or as 1 and 2."""
    cells, request = set(table.sample(column)), table.request
    codes = cells - {"0"} == {"1", "2"} and noun(column) in ("outcome", "event", "status")
    words = bool(cells) and not any(map(QUANTITY.fullmatch, cells))
    return words or request.event_value is not None or (codes and "events" not in request.chosen)


def read_numbers(table: Table) -> None:
    """Add to `table.numbers` each column that has a numeric role."""
    written, roles = {}, numeric_roles(table)
    for column in [column for column in roles if column not in table.numbers]:
        if roles[column] is EVENTS and is_coded(table, column):
            table.numbers[column] = _outcomes(table, column)
        elif table.cells[column].dtype.kind in "biuf":
            table.numbers[column] = table.cells[column].to_numpy(float)
        else:
            written[column] = _readings(table, column, roles[column])

    # The decimal mark is the one that alone can read some cell, in the column or else in another.
    proven = {m for both in written.values() for m in OTHER if _only_with(m, both).any()}
    for column, both in written.items():
        marks = {mark for mark in OTHER if _only_with(mark, both).any()} or proven
        mark = table.request.decimal or (min(marks) if len(marks) == 1 else None)
        mark = mark or _customary(table, column, both, roles[column])
        table.numbers[column] = values = both[mark]
        if (unusual := ~np.isnan(values) & table.holds(column, f".*[,{OTHER[mark]}].*")).any():
            example = f"{table.cells[column][unusual].iloc[0]} as {values[unusual][0]:.15g}"
            table.notes.append(f"In {column!r}, read numbers like {example}.")


def _readings(table: Table, column: str, role: Role) -> dict[str, np.ndarray]:
    """Each row's number under either decimal mark."""
    codes, cells = pd.factorize(table.cells[column])
    cells = pd.Series(cells.tolist(), dtype=object)
    typed = cells.map(type).ne(str)  # a spreadsheet's true numbers, among those written as text
    written = cells[~typed].str.strip()
    units = {match.groups("") for match in map(QUANTITY.fullmatch, table.sample(column)) if match}
    if not role.count and len(units) == 1 and any(unit := units.pop()):
        written = written.str.removeprefix(unit[0]).str.removesuffix(unit[1]).str.strip()
        table.notes.append(f"Read {column!r} in {''.join(unit)}, as written.")
    both = {}
    for mark, pattern in WITH_MARK.items():
        plain = str.maketrans(MINUS + mark, "--.", GAPS + OTHER[mark])
        values = written[written.str.fullmatch(pattern)].str.translate(plain).astype(float)
        both[mark] = cells.where(typed, values).to_numpy(float)[codes]
    return both


def _only_with(mark: str, both: dict[str, np.ndarray]) -> np.ndarray:
    return ~np.isnan(both[mark]) & np.isnan(both[OTHER[mark]])


def _customary(table: Table, column: str, both: dict[str, np.ndarray], role: Role) -> str:
    """The decimal mark that goes with the separator, unless the numbers give cause to doubt it."""
    mark = "," if table.separator == ";" else "."
    table.refuse(_only_with(OTHER[mark], both), column, "has an unusual decimal mark", REMEDY)
    if role.count or table.separator != ",":
        size, other = abs(both[mark]), abs(both[OTHER[mark]])
        # 1.234 has decimals unless it stands beside the likes of 987, and a count has none.
        plain = ((size == other) & (size > 0) & (size < 1000)).any()
        whole = role.count and (table.separator == "," or (size % 1000 > 0).any())  # unlike 12,000
        doubtful = ((size < other) & plain) | ((size > other) & (not whole))
        table.refuse(doubtful, column, "could have decimals or thousands", REMEDY)
    return mark


def _outcomes(table: Table, column: str) -> np.ndarray:
    """1 for an event and 0 for any other outcome, from yes and no or from the user's word."""
    labels, wanted = table.labels(column), texts(table.request.event_value)
    words = labels.categories
    happened = words.str.casefold().isin([value.casefold() for value in wanted] or YES)
    known = happened | ~(words.str.fullmatch(MISSING) | words.str.fullmatch("(?i)total|all"))
    if happened.sum() < len(wanted) or not (wanted or all(words[known].str.lower().isin(YES + NO))):
        example = option("event-value", max(words[known], key=EVENTS.evidence, default="TEXT"))
        raise InputError(
            f"column {column!r} holds {listed(words, 12)} ({rows(len(labels))}); say which is the "
            f"event, as in {example}, or choose a column of counts with --events NAME"
        )
    yes, no = (listed(words[which], 12) or "nothing" for which in (happened, known & ~happened))
    table.notes.append(f"In {column!r}, counted {yes} as an event, and {no} as none.")
    return np.where(known, happened, np.nan)[labels.codes]
