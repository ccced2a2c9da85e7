"""The checks that the numbers must pass, and the tidy frame that they then become."""

import numpy as np
import pandas as pd

from cookbook.errors import InputError
from cookbook.tables.numbers import numeric_roles
from cookbook.tables.roles import EXPOSURE
from cookbook.tables.table import Table, check_size, listed, rows

MAX_COUNT = 1e11  # beyond this, rounding in the likelihood spoils the quadrature
MAX_NUMBER = 1e100  # sums of squares stay finite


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


def tidy(table: Table) -> pd.DataFrame:
    """One column for each role, with one row for each group if there are events."""
    _check_numbers(table)
    found, group, roles = table.columns, table.group, table.request.roles
    frame = pd.DataFrame(index=range(len(table.cells)))
    for role, columns in found.items():
        if role != "group":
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
    if group and "events" in found:
        counted = frame.drop(columns="group").mul(weights, axis=0)
        frame = counted.groupby(frame["group"]).sum().reset_index()
    elif "weights" in found:
        check_size(int(np.sum(weights)))
        frame = frame.loc[frame.index.repeat(weights)].reset_index(drop=True)
    for name in [role.name for role in roles.members if role.count]:
        if frame[name].sum() > MAX_COUNT:
            raise InputError(f"{listed(found[name])} adds up to more than {MAX_COUNT:g}, the limit")
        frame[name] = frame[name].astype("int64")
    if group:
        _check_groups(table, frame)
    return frame[list(roles.options)]


def _check_groups(table: Table, frame: pd.DataFrame) -> None:
    labels = frame["group"].cat.categories
    check_size(len(table.cells), len(labels))
    [column, *_], alone = table.group, np.full(len(table.cells), len(labels) < 2)
    table.refuse(alone, column, "is the only group", "use another --group NAME")
    table.refuse(table.holds(column, ".*\0.*"), column, "holds a NUL", "remove it")
    folded = labels.str.normalize("NFKC").str.casefold().str.findall(r"\w+").str.join(" ")
    if (twins := labels[folded.duplicated(keep=False)]).size:
        table.notes.append(f"Kept {listed(twins, 6)} as different groups.")
    if "value" in frame:  # without variation the posterior of a variance piles up at zero
        values = frame["value"].groupby(frame["group"] if len(frame) > len(labels) else lambda _: 0)
        if (values.min() == values.max()).all():
            raise InputError(
                f"column {listed(table.columns['value'])} has no variation within any group "
                f"({rows(len(frame))}); use another --value NAME or --group NAME"
            )
