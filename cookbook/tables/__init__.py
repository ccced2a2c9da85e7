"""Read a user's table into a tidy frame, or say in one line why not."""

import pandas as pd

from cookbook.errors import InputError
from cookbook.tables.columns import Request
from cookbook.tables.numbers import read_numbers
from cookbook.tables.roles import EVENTS, EXPOSURE, GROUP, TRIALS, VALUE, Role, Roles
from cookbook.tables.sources import Source, open_table
from cookbook.tables.tidy import COUNTS, tidy
from cookbook.tables.totals import drop_totals

__all__ = ["EVENTS", "EXPOSURE", "GROUP", "TRIALS", "VALUE", "Role", "Roles", "Source", "read"]


def read(
    source: Source,
    roles: Roles,
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    **columns: str | None,
) -> pd.DataFrame:
    """Read and check a table.

    Parameters
    ----------
    source : path, "-", file or DataFrame
        Delimited text or a workbook; "-" is standard input.
    roles : Roles
        The columns wanted, as in ``Roles((GROUP, TRIALS, EVENTS))``. A caller may add a `Role`.
    sheet : str, optional
        The sheet to read, if several could hold the data.
    decimal : {".", ","}, optional
        The decimal mark, if the numbers leave it in doubt.
    encoding : str, optional
        The encoding of text that is neither Unicode nor Windows-1252, such as "cp1251".
    **columns : str
        The column for a role, as in ``events="deaths"``, if the header leaves it in doubt.
        ``trials="1"`` or ``exposure="1"`` counts each row as one.

    Returns
    -------
    DataFrame
        One column per role. ``group`` is a Categorical of labels in file order; counts have one
        row per group. ``attrs["names"]`` maps roles to the user's column names, and
        ``attrs["notes"]`` lists what was done to the file.

    Raises
    ------
    InputError
        Naming the row, column and value. A DataFrame's rows go by their index.
    """
    if unknown := columns.keys() - roles.options:
        raise InputError(f"{min(unknown)!r} is not one of the column options {roles.options}")
    if decimal not in (None, ".", ","):
        raise InputError(f"the decimal mark must be '.' or ',', not {decimal!r}")
    chosen = {role: str(name).strip() for role, name in columns.items() if name is not None}
    earlier = _earlier_attrs(source, roles, chosen)
    if earlier:
        chosen = {role: role for role in roles.options}

    table = open_table(source, Request(roles, chosen), sheet, encoding)
    read_numbers(table, COUNTS, decimal)
    if not earlier:
        drop_totals(table)
    frame = tidy(table, roles, ones_asked=roles.options[1] in chosen)
    names = {role: table.names[role] for role in roles.options}
    frame.attrs = {"names": names} | earlier
    frame.attrs["notes"] = list(dict.fromkeys(earlier.get("notes", []) + table.notes))
    return frame


def _earlier_attrs(source: Source, roles: Roles, chosen: dict[str, str]) -> dict:
    """What a frame that `read` returned knows of its file; nothing, for any other source."""
    if not isinstance(source, pd.DataFrame) or tuple(source.columns) != roles.options:
        return {}
    names = source.attrs.get("names")
    if not isinstance(names, dict) or names.keys() != set(roles.options):
        return {}
    return source.attrs if all(name in (r, names[r]) for r, name in chosen.items()) else {}
