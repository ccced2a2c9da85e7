"""A group's own total or average, marked as one in a column that is not used, such as the year."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from cookbook.tables.table import Table

TOTAL = (
    r"(?:grand |sub-? ?)?(?:totals?|totale|totaal|totalt|gesamt|gesamtsumme|insgesamt|合計|合计)"
)
SUM = rf"{TOTAL}|sum|summe|summa|suma|somme|all|alle|overall|combined|pooled|\u03c3|\u2211"
AVERAGE = "mean|average|avg|median|mittelwert|moyenne"
# "Total:", "All years", "Sum of 2019-20" and "Ward total"; "Class average", "Mean score" and "SD".
AS_SUM = rf"(?:{SUM})(?: of| for| all)*(?: \w+s| time| \d[\d/-]*)?|\w++ (?:{TOTAL})"
AS_AVERAGE = rf"(?:\w++ )?(?:{AVERAGE})(?: \w+)?|s\.?d|st\w*[. ]*dev\w*"
# Cells are searched together, one to a line: several times quicker than one by one.
MARK = {
    averages: re.compile(rf"\n[^\w\n]*(?:{words})[^\w\n]*\n")
    for averages, words in [(False, AS_SUM), (True, f"{AS_SUM}|{AS_AVERAGE}")]
}


def marked_rows(cells: Sequence[object], averages: bool) -> np.ndarray:
    """Which cells say that their row is a total or, if those count, an average."""

    def holds_mark(*some: object) -> bool:
        return bool(MARK[averages].search("\n".join(["", *map(str, some), ""]).casefold()))

    distinct = set(cells)
    if not holds_mark(*distinct):
        return np.zeros(len(cells), bool)
    marks = set(filter(holds_mark, distinct))
    return np.array([cell in marks for cell in cells])


def marked_summaries(table: Table) -> np.ndarray:
    """The marked rows whose numbers agree, as "St. Mary's, Total" does with the years above it."""
    marked, codes = table.marked, table.labels.codes
    if not marked.any():
        return marked
    whole, parts = (
        np.array([np.bincount(codes, column * rows) for column in table.numbers.values()])
        for rows in (marked, ~marked)
    )
    marked = marked & (np.bincount(codes, ~marked) > 0)[codes]
    adds_up = np.isclose(whole, parts, rtol=1e-3, atol=0).all(axis=0)[codes]
    if "group" not in table.names or len(table.numbers) == 1:
        return _among_observations(table, marked, adds_up)
    table.refuse(
        marked & ~adds_up & (whole >= parts).all(axis=0)[codes],
        "group",
        "has a row marked as a total, to which its other rows do not add up; "
        "keep either the total or its parts",
    )
    return marked & adds_up


def rounding(values: np.ndarray) -> np.ndarray:
    """How far each number may be from what it was before rounding to the decimals that it has."""
    places = sum(values.round(k) != values for k in range(15))
    return 0.5 * 10.0**-places + 1e-9 * abs(values)


def _among_observations(table: Table, marked: np.ndarray, adds_up: np.ndarray) -> np.ndarray:
    """One observation can be the sum or the mean by chance, but not every marked one."""
    codes, numbers = table.labels.codes, pd.DataFrame(table.numbers)
    own, others = numbers[marked].to_numpy(), numbers[~marked].groupby(codes[~marked])
    agrees = adds_up[marked]
    for summary in ["sum"] if "events" in numbers else ["sum", "mean", "median"]:
        gap = abs(others.agg(summary).loc[codes[marked]].to_numpy() - own)
        agrees |= ~(gap > rounding(own)).any(axis=1)
    if agrees.all():
        return marked
    # Among the other rows "Average" may be a grade, but below them all it is hardly one.
    last = np.zeros(len(table.labels.categories), int)
    last[codes[~marked]] = np.flatnonzero(~marked)
    if (np.flatnonzero(marked) > last[codes[marked]]).all():
        raise table.fault(
            int(np.flatnonzero(marked)[agrees.argmin()]),
            numbers.columns[-1],
            "is in a row marked as a summary, but is not the sum or average of the rows above; "
            "delete the row, or its mark if it is an observation",
        )
    return np.zeros_like(marked)
