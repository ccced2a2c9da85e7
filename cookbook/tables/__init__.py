"""Read a user's table into a tidy frame, or say in one line why not and what to do."""

from typing import Any

import pandas as pd

from cookbook.tables import meaning, selection, totals
from cookbook.tables.assignment import assign
from cookbook.tables.numbers import read_numbers
from cookbook.tables.request import Request
from cookbook.tables.roles import EVENTS, EXPOSURE, GROUP, TRIALS, VALUE, Role, Roles
from cookbook.tables.sources import Source, open_table
from cookbook.tables.table import listed
from cookbook.tables.tidy import tidy

__all__ = ["EVENTS", "EXPOSURE", "GROUP", "TRIALS", "VALUE", "Role", "Roles", "Source", "read"]


def read(source: Source, roles: Roles, **options: Any) -> pd.DataFrame:
    """Read delimited text, a workbook, a pandas or polars frame, or "-" for standard input.

    `roles` are the columns wanted, as in ``Roles((GROUP, TRIALS, EVENTS))``, and `options` are
    the command's, as in ``events="deaths"`` or ``drop_missing=True``.

    The result has one column for each role. ``group`` is a Categorical of labels in file order,
    and events have one row for each group. ``attrs["names"]`` maps roles to the user's column
    names, and ``attrs["notes"]`` lists what was done to the table. Any doubt is an `InputError`.
    """
    request = Request.of(roles, options)
    if earlier := _earlier_attrs(source, request):
        request.chosen, request.separate_rows = {role: [role] for role in roles.options}, True
    table = open_table(source, request)
    selection.keep_where(table)
    selection.stack_values(table)
    assign(table)
    read_numbers(table)
    totals.drop_totals(table)
    meaning.settle_trials(table)
    meaning.check_unused(table)
    selection.drop_incomplete(table)
    meaning.check_addition(table)
    frame = tidy(table)

    if unused := table.unused:
        table.notes.append(f"Did not use the column{'s' * (len(unused) > 1)} {listed(unused)}.")
    names = {role: " + ".join(table.columns[role]) or "rows" for role in roles.options}
    notes = list(dict.fromkeys(earlier.get("notes", []) + table.notes))
    frame.attrs = {"names": names} | earlier | {"notes": notes}
    return frame


def _earlier_attrs(source: Source, request: Request) -> dict:
    """What a frame that `read` returned knows of its file; nothing, for any other source."""
    attrs = source.attrs if isinstance(source, pd.DataFrame) else {}
    names = attrs["names"] if isinstance(attrs.get("names"), dict) else {}
    same = all(given in ([role], [names.get(role)]) for role, given in request.chosen.items())
    whole = names and tuple(names) == request.roles.options == tuple(pd.DataFrame(source))
    return attrs if same and whole else {}
