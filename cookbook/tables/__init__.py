"""Read a user's table into a tidy frame, or say in one line why not and what to do."""

from typing import Any

import pandas as pd

from cookbook.tables import covariates, meaning, selection, summaries, totals
from cookbook.tables.assignment import assign
from cookbook.tables.cells import texts
from cookbook.tables.numbers import read_numbers
from cookbook.tables.request import Request
from cookbook.tables.roles import EVENTS, EXPOSURE, GROUP, TRIALS, VALUE, Role, Roles
from cookbook.tables.sources import Source, open_table
from cookbook.tables.table import listed
from cookbook.tables.tidy import Varies, tidy

__all__ = ["EVENTS", "EXPOSURE", "GROUP", "TRIALS", "VALUE", "Role", "Roles", "Source", "read"]


def read(
    source: Source, roles: Roles, varies: Varies | None = None, /, **options: Any
) -> pd.DataFrame:
    """Read delimited text, a workbook, a pandas or polars frame, or "-" for standard input.

    `roles` are the columns wanted, as in ``Roles((GROUP, TRIALS, EVENTS))``, and `options` are
    the command's, as in ``events="deaths"`` or ``drop_missing=True``. Any doubt is an `InputError`.

    The result has one column for each role, and then one for each covariate. ``group`` is a
    Categorical of labels in file order. Events have one row for each group, unless there are
    covariates or `varies` says that the rows must be kept.

    In ``attrs``, ``names`` maps roles to the user's column names, and ``notes`` lists what was done
    to the table. Where they apply, ``adjust`` lists the covariates, ``varied`` is what `varies`
    said, and ``alone`` lists the groups whose events are those of a single case.
    """
    request = Request.of(roles, options)
    if earlier := _earlier_attrs(source, request):
        request.chosen = {role: [role] for role in earlier["names"]}
        request.adjust, request.separate_rows = earlier.get("adjust"), True
        varies = varies and (lambda *_: earlier.get("varied", False))
    table = open_table(source, request)
    selection.keep_where(table)
    selection.stack_values(table)
    covariates.claim_covariates(table)
    assign(table)
    read_numbers(table)
    totals.drop_totals(table)
    summaries.settle_summaries(table)
    meaning.settle_trials(table)
    meaning.check_unused(table)
    covariates.read_covariates(table)
    selection.drop_incomplete(table)
    frame = tidy(table, meaning.check_addition(table), varies)

    if unused := table.unused:
        table.notes.append(f"Did not use the column{'s' * (len(unused) > 1)} {listed(unused)}.")
    filled = list(frame)[: frame.shape[1] - len(table.covariates)]
    names = {role: " + ".join(table.columns[role]) or "rows" for role in filled}
    # A frame that is read again has been described, unless this reading left out more of it.
    notes = [note for note in table.notes if not (earlier and note.startswith("Read "))]
    frame.attrs = dict(earlier or frame.attrs | {"names": names})
    frame.attrs["notes"] = list(dict.fromkeys(earlier.get("notes", []) + notes))
    if table.covariates:
        frame.attrs["adjust"] = list(frame)[len(filled) :]
    return frame


def _earlier_attrs(source: Source, request: Request) -> dict:
    """What a frame that `read` returned knows of its file; nothing, for any other source."""
    attrs = source.attrs if isinstance(source, pd.DataFrame) else {}
    names = attrs["names"] if isinstance(attrs.get("names"), dict) else {}
    adjust, wanted = attrs.get("adjust", []), request.roles.options
    same = all(given in ([role], [names.get(role)]) for role, given in request.chosen.items())
    same &= request.adjust is None or texts(request.adjust) == adjust
    whole = names and tuple(names)[: len(wanted)] == wanted
    return attrs if same and whole and [*names, *adjust] == list(pd.DataFrame(source)) else {}
