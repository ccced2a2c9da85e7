"""The rows that are fitted: those that the user chose, and that have all their cells."""

import re

import numpy as np
import pandas as pd

from cookbook.errors import InputError
from cookbook.tables.cells import texts
from cookbook.tables.covariates import BLANK
from cookbook.tables.table import Table, check_size, listed, option


def keep_where(table: Table) -> None:
    """Keep the rows that have one of the values wanted of each column, and none unwanted."""
    where = table.request.where
    if isinstance(where, dict):
        where = [f"{name}={value}" for name, values in where.items() for value in texts(values)]
    conditions: dict[str, list[str]] = {}
    for name, equals, value in (condition.partition("=") for condition in texts(where)):
        if not equals:
            raise InputError(f"--where takes COLUMN=VALUE or COLUMN!=VALUE, not {name!r}")
        conditions.setdefault(name.strip(), []).append(value.strip())
    for name, values in conditions.items():
        [column], wanted = table.find([name.removesuffix("!")], "where"), not name.endswith("!")
        matches = [table.holds(column, re.escape(value)) for value in values]
        if wanted and (absent := [v for v, m in zip(values, matches, strict=True) if not m.any()]):
            held = listed(table.labels(column).categories, 12)
            raise InputError(f"--where: {column!r} is never {absent[0]!r}; it holds {held}")
        reason = f"{column!r} is {'not ' * wanted}{' or '.join(map(repr, values))}"
        table.drop(np.any(matches, axis=0) != wanted, reason)


def stack_values(table: Table) -> None:
    """Put columns that are each a group below one another, as "column" and "value"."""
    chosen = table.request.chosen
    columns = table.find(chosen.get("value", []), "value")
    if len(columns) < 2:
        return
    chosen |= {"value": ["value"], "group": [*chosen.get("group", []), "column"]}
    check_size(len(table.cells) * len(columns))
    rest = table.cells.drop(columns=columns)
    parts = [rest.assign(column=name, value=table.cells[name].astype(object)) for name in columns]
    table.cells = pd.concat(parts).fillna({"value": ""})
    table.notes.append(f"Read each of {listed(columns)} as a group.")
    table.drop(table.holds("value", ""), "blank in a group's column")


def drop_incomplete(table: Table) -> None:
    """Refuse rows that lack a label or a number, or drop them and say what each group lost."""
    group = table.group
    gaps = {column: table.holds(column, "") for column in group}
    gaps |= {column: table.holds(column, BLANK) for column in table.categorical}
    gaps |= {column: table.numbers[column].isna().to_numpy() for column in table.numbers}
    for column, gap in () if table.request.drop_missing else gaps.items():
        complaint = "is missing or not a number" if column in table.numbers else "is missing"
        role = next((role for role, used in table.columns.items() if column in used), "adjust")
        remedy = f"use another --{role} NAME" if gap.all() else "leave them out with --drop-missing"
        if role == "adjust" and column in table.numbers:
            remedy += f", or read the column as labels with {option('categorical', column)}"
        table.refuse(gap, column, complaint, remedy)
    incomplete = np.any(list(gaps.values()), axis=0)
    if group and incomplete.any():
        tally = pd.Series(incomplete).groupby(table.labels(*group)).agg(["sum", "size"])
        lost = [f"{label!r} {k:,} of {n:,}" for label, k, n in tally.itertuples() if k]
        more = f", and some in {len(lost) - 200:,} more" * (len(lost) > 200)
        table.notes.append(f"Rows lost by each group: {', '.join(lost[:200])}{more}.")
    table.drop(incomplete, "a value is missing or not a number")
