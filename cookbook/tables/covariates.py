"""The columns to adjust for, each as numbers or as categories."""

import re

import numpy as np
import pandas as pd

from cookbook.errors import InputError
from cookbook.tables.cells import texts
from cookbook.tables.numbers import read_numbers
from cookbook.tables.table import Table, listed

BLANK = r"|#?n/?a|nan|null|#.*[!?]"  # "unknown" and "none" may well be categories
BAND = re.compile(r"\d+ ?(\+|(-|\u2013|to) ?\d+|(or|and) \w+)")
FEW_LEVELS, MOST_LEVELS = 12, 200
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
