"""The columns to adjust for, each as numbers or as categories."""

import re

import numpy as np
import pandas as pd

from cookbook.errors import InputError
from cookbook.tables.cells import texts
from cookbook.tables.numbers import read_numbers
from cookbook.tables.table import Table, listed, option

BLANK = r"|#?n/?a|nan|null|#.*[!?]"  # "unknown" and "none" may well be categories
BAND = re.compile(r"\d+ ?(\+|(-|\u2013|to) ?\d+|(or|and) \w+)")
FEW_LEVELS, MOST_LEVELS = 12, 200
MISSING_CODES = (99, 999, 9999, 99999, -9, -99, -999, -9999)
WILD_RATIO = 20  # Of observed to expected events over the whole file, either way round.
RESERVED = ("group", "value", "trials", "exposure", "events", "weights", "n", "sd", "se")


def claim_covariates(table: Table) -> None:
    """Set the covariates aside, so that they are given no other role."""
    request = table.request
    columns = list(dict.fromkeys(table.find(texts(request.adjust), "adjust")))
    forced = table.find(texts(request.categorical), "categorical")
    if stray := [column for column in forced if column not in columns]:
        raise InputError(f"--categorical: {stray[0]!r} is not among the columns of --adjust")
    table.covariates = columns
    table.categorical = [
        c for c in columns if c in forced or c in table.categorical or _is_labels(table, c)
    ]


def _is_labels(table: Table, column: str) -> bool:
    """Whether it is mostly text, or a few numbers and bands, as in 0, 1, 2, 3+."""
    if not table.is_numeric(column):
        return True
    if table.cells[column].dtype != "category" or table.distinct(column) > FEW_LEVELS:
        return False
    cells = table.labels(column).categories
    return any(map(BAND.fullmatch, cells))


def read_covariates(table: Table) -> None:
    """Read the numeric ones. That waits until totals are gone, since an age has no total."""
    if numeric := [column for column in table.covariates if column not in table.categorical]:
        table.columns["adjust"] = numeric
        read_numbers(table)
    for column in numeric:
        coded = _missing_codes(table.numbers[column].to_numpy())
        if not table.request.drop_missing:
            complaint = "is far from all the other values, like a code for a missing one"
            table.refuse(coded, column, complaint, "leave such rows out with --drop-missing")
        if coded.any():
            table.numbers[column] = table.numbers[column].mask(coded)


def _missing_codes(values: np.ndarray) -> np.ndarray:
    """Which values are the likes of 999, and further from the rest than the rest's whole range.

    A few of them would flatten the covariate's slope, and so undo the adjustment.
    """
    coded = np.isin(values, MISSING_CODES)
    rest = values[~coded & ~np.isnan(values)] if coded.any() else values[:0]
    if len(rest) < 20 or not (width := np.ptp(rest)):
        return np.full(len(values), False)
    return coded & ((values > rest.max() + width) | (values < rest.min() - width))


def check_expected(data: pd.DataFrame) -> None:
    """Refuse expected numbers that cannot be counts of these events, such as percentages."""
    observed, expected = data["events"].sum(), data["exposure"].sum()
    if not 1 / WILD_RATIO < (observed + 1) / (expected + 1) < WILD_RATIO:
        name = data.attrs["names"]["exposure"]
        raise InputError(
            f"column {name!r} adds up to {expected:,.6g} expected events, against {observed:,} "
            "observed; give each row's expected number of events, and not a percentage or a rate. "
            f"If the figures are right, use pumps with {option('exposure', name)}"
        )


def tidy_name(column: str) -> str:
    """A covariate's name in the tidy frame, where some names belong to the roles."""
    return f"{column} (covariate)" if column in RESERVED else column


def covariates(table: Table) -> dict[str, np.ndarray | pd.Categorical]:
    """The tidy frame's columns."""
    return {
        tidy_name(c): _levels(table, c) if c in table.categorical else table.numbers[c].to_numpy()
        for c in table.covariates
    }


def _levels(table: Table, column: str) -> pd.Categorical:
    """A column's categories, in which letter case makes no difference."""
    if (count := table.distinct(column)) > MOST_LEVELS:
        raise InputError(
            f"column {column!r} has {count:,} categories, and the limit is {MOST_LEVELS}; "
            "merge some, or leave it out of --adjust"
        )
    table.refuse(table.holds(column, ".*\0.*"), column, "holds a NUL", "remove it")
    labels = table.labels(column)
    codes, _ = labels.categories.str.casefold().factorize()
    repeats = pd.Index(codes).duplicated()
    if repeats.any():
        spellings = listed(labels.categories[repeats], 6)
        table.notes.append(f"In {column!r}, took no notice of the letter case of {spellings}.")
    return pd.Categorical.from_codes(codes[labels.codes], labels.categories[~repeats])
