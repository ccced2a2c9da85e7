"""The checks that the numbers must pass, and the tidy frame that they then become."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from cookbook.errors import InputError
from cookbook.tables.covariates import covariates
from cookbook.tables.numbers import numeric_roles
from cookbook.tables.roles import EXPOSURE
from cookbook.tables.summaries import check_summaries
from cookbook.tables.table import Table, check_size, listed, rows

MAX_COUNT = 1e11  # beyond this, rounding in the likelihood spoils the quadrature
MAX_NUMBER = 1e100  # sums of squares stay finite

# Whether rows of counts vary by more than chance, given the labels that tell them apart.
type Varies = Callable[[pd.DataFrame, pd.DataFrame], bool]


def _check_numbers(table: Table) -> None:
    """Refuse numbers that their role cannot take."""
    for column, role in numeric_roles(table).items():
        values, limit = table.numbers[column].to_numpy(), MAX_COUNT if role.count else MAX_NUMBER
        # A count worked out in a spreadsheet can be off in its last digit.
        table.numbers[column] = rounded = np.rint(values) if role.count else values
        faults = {
            f"is beyond {limit:g}, which is the limit": abs(values) > limit,
            "is negative": (values < 0) & (role.count or role is EXPOSURE),
            "is not a whole number": ~np.isclose(values, rounded, rtol=1e-13, atol=0),
        }
        for complaint, bad in faults.items():
            remedy = f"use {table.without(column, bad)}, or another --{role.name} NAME"
            table.refuse(bad, column, complaint, remedy)


def tidy(table: Table, apart: list[str], varies: Varies | None) -> pd.DataFrame:
    """One column for each role and covariate. `apart` tells apart a group's rows of counts."""
    _check_numbers(table)
    check_summaries(table)
    found, group, roles = table.columns, table.group, table.request.roles
    frame = pd.DataFrame(index=range(len(table.cells)))
    for role, columns in found.items():
        if role not in ("group", "adjust"):
            frame[role] = table.numbers[columns].to_numpy().sum(axis=1) if columns else 1.0
    weights = frame.pop("weights") if "weights" in found else 1
    if "weights" in found:
        table.notes.append(f"Counted each row as many times as {listed(found['weights'])} says.")
    elif [] in found.values():
        table.notes.append(f"Counted each row as one {'trial' if 'trials' in found else 'unit'}.")
    for size in found.keys() & {"trials", "exposure"} if "events" in found else ():
        bad = ((frame.events > frame[size]) & (size == "trials" or frame[size] == 0)).to_numpy()
        events, most = found["events"][0], frame[size][bad.argmax()]
        remedy = f"use {table.without([*group, events][0], bad)}, or another --{size} NAME"
        table.refuse(bad, events, f"is more than the {size}, {most:.0f}", remedy)
        if not frame[size].any():
            raise InputError(f"{listed(found[size])} is 0 in every row; use --{size} NAME")

    frame["group"] = table.labels(*group)
    summary = [role.name for role in roles.optional if role.name in found]
    frame = frame[[*roles.options, *summary]]
    frame = pd.concat([frame, pd.DataFrame(covariates(table), frame.index, copy=False)], axis=1)
    if group and "events" in found:
        frame = _counts(table, frame, weights, apart, varies)
    elif "weights" in found:
        check_size(int(np.sum(weights)))
        frame = frame.loc[frame.index.repeat(weights)].reset_index(drop=True)
    for name in [r.name for r in (*roles.members, *roles.optional) if r.count and r.name in found]:
        if frame[name].sum() > MAX_COUNT:
            raise InputError(f"{listed(found[name])} adds up to more than {MAX_COUNT:g}, the limit")
        frame[name] = frame[name].astype("int64")
    if group:
        _check_groups(table, frame)
    return frame


def _counts(
    table: Table, frame: pd.DataFrame, weights: Any, apart: list[str], varies: Varies | None
) -> pd.DataFrame:
    """Add up each group's rows, unless that would lose their covariates or their variation."""
    counts = [name for name in table.request.roles.options if name != "group"]
    frame[counts] = frame[counts].mul(weights, axis=0)
    labels = frame["group"].cat.categories
    attrs: dict[str, Any] = {}
    if table.cases:
        cases = np.bincount(frame["group"].cat.codes, np.broadcast_to(weights, len(frame)))
        attrs["alone"] = list(labels[cases == 1])
    # One yes or no cannot vary more than it should, and a frequency table hides its rows.
    if varies and len(frame) > len(labels) and frame["events"].max() > 1 and np.ndim(weights) == 0:
        parts = pd.DataFrame({column: table.labels(column) for column in apart}, frame.index)
        attrs["varied"] = varies(frame, parts)
    if attrs.get("varied"):
        table.notes.append(
            f"Kept all {len(frame):,} rows, since within a group they vary by more than chance."
        )
    elif not table.covariates:
        how = (
            f"told apart by {listed(apart) or 'no column'}"
            if apart or not table.cases
            else "as separate cases"
        )
        if len(frame) > len(labels):
            table.notes.append(f"Added up {len(frame):,} rows into {len(labels):,} groups, {how}.")
        frame = frame.groupby("group").sum().reset_index()
    frame.attrs = {name: value for name, value in attrs.items() if value}
    return frame


def _check_groups(table: Table, frame: pd.DataFrame) -> None:
    labels = frame["group"].cat.categories
    check_size(len(table.cells), len(labels))
    [column, *_], alone = table.group, np.full(len(table.cells), len(labels) < 2)
    table.refuse(alone, column, "is the only group", "use another --group NAME")
    table.refuse(table.holds(column, ".*\0.*"), column, "holds a NUL", "remove it")
    folded = labels.str.normalize("NFKC").str.casefold().str.findall(r"\w+").str.join(" ")
    if (twins := labels[folded.duplicated(keep=False)]).size:
        table.notes.append(f"Kept {listed(twins, 6)} as different groups.")
    # Without variation the posterior of a variance piles up at zero.
    if "value" in frame and "se" not in frame and not np.any(frame.get("sd", 0)):
        several = len(frame) > len(labels) or np.any(frame.get("n", 1) > 1)
        values = frame["value"].groupby(frame["group"] if several else lambda _: 0)
        if (values.min() == values.max()).all():
            raise InputError(
                f"column {listed(table.columns['value'])} has no variation within any group "
                f"({rows(len(frame))}); use another --value NAME or --group NAME"
            )
