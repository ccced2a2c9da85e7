"""A whole beside its parts, which must not be fitted as more data.

A row is left out only if its label and its numbers agree that it is a total. Where just one of
them says so, the table is refused.
"""

import numpy as np

from cookbook.tables.roles import GROUP, VALUE
from cookbook.tables.table import Table

TOTAL = "(?:sub-?)?totals?|totale|totaal|totalt|gesamt|insgesamt|合計|mean|average|avg|median"
WHOLE = f"{TOTAL}|sum|summe|summa|somme|all|alle|overall|combined|pooled|both|statewide"
NOUNS = "|".join(f"{GROUP.words} {GROUP.hints} {VALUE.words} of for n".split())
MAY_BE_WHOLE = rf".*\b(?:{WHOLE})\b.*"
# "All wards", "Total (n=3)" and "National average", but not "All Saints" or "Total Care Clinic".
IS_WHOLE = rf"\W*(?:{WHOLE})(?:\W+(?:{WHOLE}|(?:{NOUNS})s?|\d+))*\W*|.* (?:{TOTAL})\W*"
STATISTIC = r"s\.?d\.?|st\w*[. ]*dev\w*|std|variance|min|max|count|n"
SEPARATE = "--separate-rows if every row is a case of its own"


@np.errstate(all="ignore")  # a number too large to add up is refused later
def drop_totals(table: Table) -> None:
    """Leave out the rows that are certainly totals, and refuse those that may be."""
    others = table.spare + table.covariates
    labels = [column for column in others if table.cells[column].dtype == "category"]
    for column in labels + table.group:
        doubtful = _drop_labelled(table, column)
        if not table.request.separate_rows:
            keep = "" if column in table.group else f"{table.only(column, doubtful)} to keep it, "
            remedy = f"use {keep}{table.without(column, doubtful)} to leave it out, or {SEPARATE}"
            table.refuse(doubtful, column, "looks like a total, but is not the sum", remedy)
    if table.group and not table.request.separate_rows:
        labels = [c for c in labels if c in table.categorical or c not in table.covariates]
        for column in table.group + (labels if table.numbers.shape[1] > 1 else []):
            sums = _unlabelled(table, column)
            remedy = f"use {table.without(column, sums)} to leave out such totals, or {SEPARATE}"
            table.refuse(sums, column, "is the sum of other rows", remedy)


def _drop_labelled(table: Table, column: str) -> np.ndarray:
    """Drop rows that are labelled as a whole and equal their parts. Return those left in doubt."""
    blank = table.holds(column, "") & (column in table.group)
    marked = table.holds(column, MAY_BE_WHOLE)
    if not (marked | blank).any():
        return marked
    statistics = table.holds(column, STATISTIC) & table.holds(column, "mean|average|avg").any()
    clear, others = table.holds(column, IS_WHOLE) | statistics, set(table.group) - {column}
    if "events" not in table.columns:  # many observations with one label are a group, or a grade
        marked = clear = clear & ~table.cells.duplicated({column, *others}, keep=False).to_numpy()
    elif table.numbers.shape[1] == 1:  # one patient's outcome is no total, though "both" eyes bled
        marked = clear = clear & (table.numbers.iloc[:, 0] > 1).to_numpy()
    own, parts, key = table.numbers.to_numpy(), ~(marked | clear | blank), table.strata(*others)

    def summary(how: str, key: np.ndarray) -> np.ndarray:
        return table.numbers[parts].groupby(key[parts]).agg(how).reindex(key).to_numpy()

    equal = np.isclose(own, summary("mean", key), rtol=0.02) & (clear[:, None] | (own % 1 > 0))
    for run in (key, np.cumsum(~parts) - ~parts):  # its parts are all the others, or just above it
        equal |= np.isclose(own, summary("sum", run), rtol=0.002)
    # A part that is missing leaves the total above the sum.
    equal |= clear[:, None] & np.isnan(own[parts]).any(axis=0) & (own > summary("sum", key))
    totals = ~parts & (equal | np.isnan(own)).all(axis=1) & (equal & (own != 0)).any(axis=1)
    # Groups add up to their whole, but other parts may overlap.
    large = ~(own < summary("sum" if column in table.group else "max", key)).any(axis=1)
    table.drop(totals, "totals or averages of other rows")
    return ((clear | (marked & large)) & np.isin(key, key[parts]))[~totals]


def _unlabelled(table: Table, column: str) -> np.ndarray:
    """The rows of an ordinary label, such as "England", that is the sum of other labels."""
    key, counts = table.strata(column), table.numbers.shape[1] > 1
    sizes, sums = np.bincount(key), table.numbers.groupby(key).sum().to_numpy()
    # With many parts, or some suppressed, even a near miss is no chance.
    rough = counts and (len(sizes) > 10 or table.numbers.isna().any(axis=None))
    wholes = np.isclose(sums, sums.sum(axis=0) - sums, 0.1 if rough else 1e-9, 0).all(axis=1)
    wholes &= 2 * sizes < len(key) if counts else sizes == 1
    if wholes.any() and sizes[~wholes].sum() >= (3 if counts else 10):  # fewer add up by chance
        return wholes[key]
    # Subtotals may stand together at either end, or each before or after its parts.
    for end in np.flatnonzero((2 * sums.cumsum(axis=0) == sums.sum(axis=0)).all(axis=1)) + 1:
        if counts and len(sizes) > 4 and 3 * min(end, len(sizes) - end) <= len(sizes):
            return (key < end) == (2 * end < len(sizes))
    for lengths in (_runs(sums), _runs(sums[::-1])[::-1]) if counts else ():
        if lengths.sum() >= max(3, len(sizes) / 3):
            return lengths[key] > 0
    return np.zeros(len(key), bool)


def _runs(numbers: np.ndarray) -> np.ndarray:
    """How many of the rows just after each add up to it: two or more, or else 0."""
    running, largest = numbers.cumsum(axis=0), numbers.sum(axis=0).argmax()
    target = running + numbers
    end = running[:-1, largest].searchsorted(target[:, largest] * (1 - 1e-12))
    lengths = end - np.arange(len(numbers))
    agrees = np.isclose(running[end], target, rtol=1e-12, atol=0) & (numbers[:, [largest]] > 0)
    return np.where(agrees.all(axis=1) & (lengths > 1), lengths, 0)
