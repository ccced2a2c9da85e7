"""The three files of a report."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import Any

import pandas as pd

from cookbook.grouped.comparisons import groups, moves, outliers
from cookbook.grouped.fitted import Fitted, Result
from cookbook.grouped.privacy import without_cases
from cookbook.report import folder as folders
from cookbook.report.view import View
from cookbook.text import plain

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
    keep_rows: bool = False,
    **options: Any,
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
        If given, the report has each group's chance of exceeding this value.
    command
        The command that reproduces the fit. By default, the page shows the call to ``fit``.
    keep_rows
        Keep the whole result, with its rows. By default no file says anything of a single case.
    **options
        The other `Options`: ``reference``, ``better``, ``per`` and ``title``.
    """
    from cookbook.report.page import page

    fit = Fitted.of(result) if keep_rows else without_cases(Fitted.of(result))
    view = View(fit, threshold=threshold, **options)
    check_folder(folder)
    html, table = page(view, command), _table(view)
    # Excel reads UTF-8 only after a byte-order mark, which other programs are better without.
    encoding = "utf-8" if "".join(table.index).isascii() else "utf-8-sig"
    with folders.staged(folder, NAMES) as scratch:
        # A file name in the command can hold bytes that are not text.
        (scratch / PAGE).write_text(html, encoding="utf-8", errors="backslashreplace")
        # Quoted, or a spreadsheet that splits at semicolons would find a formula in "A;=1+1".
        table.to_csv(scratch / TABLE, encoding=encoding, quoting=csv.QUOTE_NONNUMERIC)
        with HdfFile(scratch / DRAWS, "w+") as file:
            fit.result.to_netcdf(file, engine="h5netcdf")
    return page_in(folder)


def _table(view: View) -> pd.DataFrame:
    """What ``groups.csv`` holds, in the order and on the scale of the data."""
    fit, options = view.fit, view.options
    table = groups(fit, options.threshold).join(outliers(fit).drop(columns="p_below"))
    if fit.adjust:
        table = table.join(moves(fit)[["unadjusted", "moved"]])
    if options.reference is not None:
        names = {"median": "difference", "lower": "difference_lower", "upper": "difference_upper"}
        table = table.join(view.differences.drop(columns="chance").rename(columns=names))
    return table.rename(index=as_text)


def as_text(label: str) -> str:
    """The label as a cell that neither a spreadsheet nor a terminal will obey.

    A formula gets a leading apostrophe. Control characters are spelled out as on the page, except
    for tabs and line breaks, which a spreadsheet's own cells can hold.
    """
    label = re.sub(r"[^\t\n]+", lambda part: plain(part[0]), label)
    formula = re.match(r"\s*[=+\-@]|\t", label) and not re.fullmatch(r"[+-]?[\d.]+", label)
    return f"'{label}" if formula else label


class HdfFile(io.FileIO):
    """A file that hides a failed write from HDF5, which would crash, and raises it on closing."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        whole = rest = memoryview(data).cast("B")
        with self._held_back():
            while rest:
                rest = rest[super().write(rest) :]
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        with self._held_back():
            super().truncate(size)
        return size or 0

    @contextmanager
    def _held_back(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = error

    def __exit__(self, *_: object) -> None:
        self.close()
        if self.failure:
            raise self.failure
