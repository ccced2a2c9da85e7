"""The three files of a report."""

import csv
import re
from os import PathLike
from os.path import expanduser
from pathlib import Path

from cookbook.grouped.comparisons import groups, outliers
from cookbook.grouped.fitted import Fitted, Result
from cookbook.report import folder as folders

PAGE, TABLE, DRAWS = NAMES = ("report.html", "groups.csv", "posterior.nc")


def check_folder(folder: str | PathLike[str]) -> None:
    """Raise `InputError` if a report could not be written there, or would replace a user's file."""
    folders.check_folder(folder, NAMES)


def page_in(folder: str | PathLike[str]) -> Path:
    """Where the page of a report in this folder is, or would be."""
    return Path(expanduser(folder), PAGE)


def write(
    result: Result,
    folder: str | PathLike[str],
    threshold: float | None = None,
    command: str | None = None,
) -> Path:
    """Write ``report.html``, ``groups.csv`` and ``posterior.nc``, and return the page's path.

    An earlier report in the folder is replaced, and stays whole if this one fails.

    Parameters
    ----------
    result
        A recipe's fit.
    folder
        Made if need be.
    threshold
        A value that each group's chance of exceeding is wanted for.
    command
        What reproduces the fit. By default, the page shows the call to ``fit``.
    """
    from cookbook.report.page import page

    fit = Fitted.of(result)
    fit.family.check_threshold(threshold)
    with folders.staged(folder, NAMES) as scratch:
        html = page(fit, threshold, command)
        # A file name in the command can hold bytes that are not text.
        (scratch / PAGE).write_text(html, encoding="utf-8", errors="backslashreplace")
        table = groups(fit, threshold).join(outliers(fit).drop(columns="p_below"))
        # Excel reads UTF-8 only after a byte-order mark, which other programs are better without.
        encoding = "utf-8" if "".join(table.index).isascii() else "utf-8-sig"
        # Quoted, or a spreadsheet that splits at semicolons would find a formula in "A;=1+1".
        table = table.rename(index=as_text)
        table.to_csv(scratch / TABLE, encoding=encoding, quoting=csv.QUOTE_NONNUMERIC)
        fit.result.to_netcdf(scratch / DRAWS, engine="h5netcdf")
    return page_in(folder)


def as_text(label: str) -> str:
    """The label, after an apostrophe if a spreadsheet would take it for a formula."""
    formula = re.match(r"\s*[=+\-@]|[\t\r]", label) and not re.fullmatch(r"[+-]?[\d.]+", label)
    return f"'{label}" if formula else label
