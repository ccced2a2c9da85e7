"""The checks that a table must pass, and the tidy frame that it then becomes."""

import numpy as np
import pandas as pd

from cookbook.errors import InputError
from cookbook.tables.columns import undecided
from cookbook.tables.roles import Roles
from cookbook.tables.table import Table, check_size

COUNTS = ("trials", "events", "non_events")
MAX_COUNT = 1e11  # beyond this, rounding in the likelihood spoils the quadrature
MAX_NUMBER = 1e100  # sums of squares stay finite
STRAIGHT = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")


def tidy(table: Table, roles: Roles, *, ones_asked: bool) -> pd.DataFrame:
    """Check the table and name its columns by role, with one row per group for counts."""
    _check_cells(table)
    columns = dict(table.numbers)
    if "events" in columns:
        columns |= _counts(table, roles.options[1], ones_asked)
    if "group" not in table.names:
        return pd.DataFrame({role: columns[role] for role in roles.options}, copy=False)

    labels = table.labels.categories
    check_size(len(table.rows), len(labels))
    if len(labels) < 2:
        raise table.fault(0, "group", "is the only group; a comparison needs two or more")
    folded = labels.str.casefold().str.translate(STRAIGHT)
    if folded.has_duplicates:
        twins = labels[folded == folded[folded.duplicated()][0]]
        others = folded.duplicated().sum() - 1
        more = f", and likewise {others:,} more" if others else ""
        table.notes.append(f"Kept {twins[0]!r} and {twins[1]!r} as different groups{more}.")
    if "value" in columns:
        _check_variation(table)
    groups = pd.Categorical(labels, categories=labels) if "events" in columns else table.labels
    numbers = {role: columns[role] for role in roles.options[1:]}
    return pd.DataFrame({"group": groups, **numbers}, copy=False)


def _check_cells(table: Table) -> None:
    if "group" in table.names:
        table.refuse(np.asarray(table.labels == ""), "group", "is missing")
    for role, column in table.numbers.items():
        table.refuse(np.isnan(column), role, "is missing")
        limit = MAX_COUNT if role in COUNTS else MAX_NUMBER
        table.refuse(abs(column) > limit, role, f"is beyond {limit:g}, which is the limit")
        if role in (*COUNTS, "exposure"):
            table.refuse(column < 0, role, "is negative")
        if role in COUNTS:
            # A count worked out in a spreadsheet can be off in its last digit.
            whole = np.rint(column)
            slack = np.minimum(1e-13 * whole, 1e-6)
            table.refuse(abs(column - whole) > slack, role, "is not a whole number")
            table.numbers[role] = whole


def _counts(table: Table, size: str, ones_asked: bool) -> dict[str, np.ndarray]:
    """Events and their `size`, which is trials or exposure, added up by group."""
    events, codes, names = table.numbers["events"], table.labels.codes, table.names
    groups = len(table.labels.categories)
    if size in table.numbers:
        sizes = table.numbers[size]
    elif "non_events" in table.numbers:
        sizes = events + table.numbers["non_events"]
        names[size] = f"{names['events']} + {names.pop('non_events')}"
    elif ones_asked or (events.max() <= 1 and len(events) > groups):
        sizes, names[size] = np.ones(len(events)), "rows"
        table.notes.append(f"Counted each row as one {'trial' if size == 'trials' else 'unit'}.")
    else:
        raise undecided(size, table.header)

    if size == "trials" and (over := events > sizes).any():
        table.refuse(over, "events", f"is more than the trials, {sizes[over.argmax()]:.0f}")
    table.refuse((events > 0) & (sizes == 0), "events", "counts events where the exposure is 0")
    if not sizes.any():
        raise InputError(f"column {names[size]!r} is 0 in every row, so there is nothing to fit")
    if len(events) > groups:
        table.notes.append(f"Added up {len(events):,} rows into {groups:,} groups.")
    sums = {size: np.bincount(codes, sizes), "events": np.bincount(codes, events)}
    for role in sums.keys() & COUNTS:
        if sums[role].sum() > MAX_COUNT:
            raise InputError(
                f"column {names[role]!r} adds up to more than {MAX_COUNT:g}, the limit"
            )
        sums[role] = sums[role].astype("int64")
    return sums


def _check_variation(table: Table) -> None:
    """Without variation the posterior of a variance piles up at zero."""
    values, codes = table.numbers["value"], table.labels.codes
    example = np.empty(len(table.labels.categories))
    example[codes] = values
    if values.min() == values.max():
        raise table.fault(0, "value", "is the value in every row, so there is no variation")
    if len(values) > len(example) and (values == example[codes]).all():
        i = int((np.bincount(codes) > 1)[codes].argmax())
        raise table.fault(
            i, "value", "is every value of its group, and there is no variation within any group"
        )
