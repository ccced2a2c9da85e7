"""Rows that sum up other rows, which must not be fitted as data.

A row is left out only if its label and its numbers agree that it is a total. Where just one of
them says so, and says it clearly, the file is refused.
"""

import re

import numpy as np

from cookbook.tables.marks import AVERAGE, SUM, TOTAL, marked_summaries, rounding
from cookbook.tables.roles import GROUP, VALUE
from cookbook.tables.table import Table

SUMMARY = f"{SUM}|{AVERAGE}"
NOUNS = rf"(?:{'|'.join(f'{GROUP.words} {GROUP.hints} {VALUE.words}'.split())})(?:e?s)?"
IS_TOTAL = re.compile(rf"\W*(?:{TOTAL})\W*")
IS_SUMMARY = re.compile(
    rf"\W*(?:{SUMMARY})(?:\W+(?:{SUMMARY}|{NOUNS}|of|for|n\W+\d+|\d{{4}}(?:\W\d\d)?))*\W*"
)
HAS_TOTAL = re.compile(rf"\b(?:{TOTAL})\b")
ENDS_AS_SUMMARY = re.compile(rf"\b(?:{TOTAL}|{AVERAGE})\W*$")
MAY_BE_SUMMARY = re.compile(rf"\b(?:{SUMMARY})\b|^$")
IS_STATISTIC = re.compile(r"(?:s\.?d|st\w*[. ]*dev\w*|std|variance|min|max|count|n)\W*")
TRIES = 20  # each try reads every row


def drop_totals(table: Table) -> None:
    """Leave out the totals, and refuse the rows that may be totals."""
    if "group" in table.names:
        table.drop(_labelled(table), "totals or averages of other rows")
    table.drop(marked_summaries(table), "totals or averages of the same group's other rows")
    if "group" in table.names:
        _check_unlabelled(table, len(table.rows) - 1)
        _check_unlabelled(table, 0)


def _labelled(table: Table) -> np.ndarray:
    """Rows labelled like "Total", "All schools" or "North subtotal", or not at all."""
    labels, codes = [label.casefold() for label in table.labels.categories], table.labels.codes
    suspects = [code for code, label in enumerate(labels) if MAY_BE_SUMMARY.search(label)]
    if not suspects:
        return np.zeros(len(codes), bool)
    headers = set(" ".join(table.names.values()).casefold().split())
    summaries = [code for code in suspects if _is_summary(labels[code], headers)]
    totals = _subtotals(table, labels, suspects)
    ordinary = ~totals & ~np.isin(codes, summaries)
    for code in (suspects + summaries)[-TRIES:]:
        own = codes == code
        whole, parts = _at(table, own), _at(table, ordinary & ~own)
        # Counts may have a total for each year, but many scores are a group.
        if parts.shape[1] > 1 and (whole.shape[1] == 1 or "events" in table.numbers):
            # A whole number with no label is likelier a score that lost it than a rounded mean.
            averages = code in summaries or (not labels[code] and own[-1] and (whole % 1).any())
            totals |= own & _sums_up(whole.sum(axis=1), parts, averages)

    doubtful = np.isin(codes, [code for code in summaries if IS_TOTAL.fullmatch(labels[code])])
    sizes, end = np.bincount(codes), len(codes)
    closing = summaries + [code for code in suspects if ENDS_AS_SUMMARY.search(labels[code])]
    while end and sizes[code := codes[end - 1]] == 1:
        if code not in closing and not IS_STATISTIC.fullmatch(labels[code]):
            break
        end -= 1
    totals[end:] = np.logical_or.accumulate(totals[end:])  # such as the "SD" under the mean
    doubtful[end:] |= np.isin(codes[end:], closing)
    for i in (0, -1):
        if sizes[codes[i]] == 1 and HAS_TOTAL.search(labels[codes[i]]):
            row, rest = _at(table, i), _at(table, ~totals & (codes != codes[i]))
            doubtful[i] |= rest.shape[1] > 1 and (row >= np.nansum(abs(rest), axis=1)).all()
    table.refuse(
        doubtful & ~totals,
        "group",
        "looks like a totals row, but the other rows do not add up to it; "
        "delete the row, or rename it if it is a group",
    )
    return totals


def _is_summary(label: str, headers: set[str]) -> bool:
    """Whether it is "Total" or the like, perhaps with words of the header: "Average height"."""
    first, _, rest = label.partition(" ")
    others = [word for word in rest.split() if word not in headers]
    return bool(IS_SUMMARY.fullmatch(label) or IS_SUMMARY.fullmatch(" ".join([first, *others])))


def _subtotals(table: Table, labels: list[str], suspects: list[int]) -> np.ndarray:
    """Rows that sum up the rows since the last such row, as all rows with their label do."""
    codes = table.labels.codes
    totals, start = np.zeros(len(codes), bool), 0
    groups: set[int] = set()
    for i in map(int, np.flatnonzero(np.isin(codes, suspects))):
        if codes[i] not in groups and len(groups) < TRIES:
            label = labels[codes[i]]
            enough = i - start >= (1 if "total" in label else 2)
            averages = label.endswith(("total", "mean", "average"))
            if enough and _sums_up(_at(table, i), _at(table, slice(start, i)), averages):
                totals[i], start = True, i + 1
            else:
                groups.add(codes[i])
    return totals & ~np.isin(codes, list(groups))


def _check_unlabelled(table: Table, i: int) -> None:
    """Refuse a first or last row that has an ordinary label, such as "England", but is the sum."""
    codes = table.labels.codes
    if len(codes) < 3 or np.count_nonzero(codes == codes[i]) > 1:
        return
    row, rest = _at(table, i), _at(table, slice(1, None) if i == 0 else slice(i))
    stands_out = (row > rest.max(axis=1)).any() or (row < rest.min(axis=1)).any()
    if not (stands_out and np.allclose(row, rest.sum(axis=1), rtol=1e-9, atol=0)):
        return
    # With very few rows, or one number to go by, a group is the sum of the others by chance.
    if rest.shape[1] >= (4 if np.count_nonzero(row) > 1 else 10):
        raise table.fault(
            i,
            "group",
            "is the sum of all the other rows; delete it if it is a total, "
            "or move it between two other rows if it is a group",
        )
    table.notes.append(f"Kept row {table.rows[i]} as a group, though it is the sum of the others.")


def _at(table: Table, rows: int | slice | np.ndarray) -> np.ndarray:
    return np.array([column[rows] for column in table.numbers.values()])


def _sums_up(row: np.ndarray, parts: np.ndarray, averages: bool) -> bool:
    """Whether the row's numbers are their columns' sums or, if allowed, means or medians."""
    given = np.isfinite(row)
    row, parts = row[given], np.nan_to_num(parts[given])
    if not len(row):
        return False
    # Parts that were rounded after they were added miss their sum by a little more.
    slack = 1e-3 * abs(row) * (parts % 1 != 0).any(axis=1)
    if (abs(parts.sum(axis=1) - row) <= rounding(row) + slack).all():
        return averages or bool(row.any())
    centres = (np.mean(parts, axis=1), np.median(parts, axis=1)) if averages else ()
    return any((abs(centre - row) <= rounding(row)).all() for centre in centres)
