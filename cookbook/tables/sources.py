"""Files, standard input, workbooks and DataFrames, each turned into a table."""

import io
import os
import sys
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from cookbook.errors import InputError
from cookbook.tables.columns import Request
from cookbook.tables.delimited import from_text
from cookbook.tables.layout import HEAD, choose, find_header, from_rows
from cookbook.tables.marks import marked_rows
from cookbook.tables.numbers import looks_numeric
from cookbook.tables.table import SPARE, Table, as_labels, check_size, text

type Source = str | os.PathLike[str] | IO[Any] | pd.DataFrame

MAX_BYTES = 10**9
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_table(source: Source, request: Request, sheet: str | None, encoding: str | None) -> Table:
    """The columns that the request asks for, from any source."""
    if isinstance(source, pd.DataFrame | pd.Series):
        return _from_frame(pd.DataFrame(source), request)
    content = _content(source)
    if content.startswith(WORKBOOKS):
        return _from_workbook(content, request, sheet)
    if sheet is not None:
        raise InputError("--sheet is for workbooks, and this is a text file")
    return from_text(content, request, encoding)


def _content(source: Any) -> bytes:
    too_large = InputError(f"the file is larger than {MAX_BYTES / 1e9:g} GB, which is the limit")
    if not isinstance(source, str | os.PathLike) and not hasattr(source, "read"):
        raise InputError(f"expected a path, a file or a DataFrame, not {type(source).__name__}")
    try:
        if source == "-" or hasattr(source, "read"):
            file = getattr(sys.stdin, "buffer", sys.stdin) if source == "-" else source
            content = file.read(MAX_BYTES + 1)
        else:
            path = Path(os.path.expanduser(source))
            if path.stat().st_size > MAX_BYTES:
                raise too_large
            with path.open("rb") as file:
                content = file.read(MAX_BYTES + 1)
    except UnicodeDecodeError as error:
        raise InputError(f"the file is not {error.encoding} text; pass its path instead") from None
    except OSError as error:
        raise InputError(f"cannot read {str(source)!r}: {error.strerror or error}") from None
    if len(content) > MAX_BYTES:
        raise too_large
    return content.encode() if isinstance(content, str) else content


def _from_workbook(content: bytes, request: Request, sheet: str | None) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    tables, errors, rivals = {}, [], []
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"--sheet: there is no sheet {sheet!r} among {book.sheet_names}")
        for name in names if sheet is None else [sheet]:
            rows = _sheet_rows(book, name, merges=b"opendocument" not in content[:100])
            try:
                tables[name] = from_rows(iter(rows), request)
                rivals.append(name)
            except InputError as error:
                _, fit = find_header(rows[:HEAD], request) or (0, 0)
                rivals += [name] * (fit >= len(request.roles.options))  # faulty, but meant as data
                errors.append((len(rows), f"sheet {name!r}: {error}"))
    except CalamineError as error:
        raise InputError(f"the file is not a workbook that can be read: {error}") from None
    if len(rivals) > 1:
        raise InputError(f"the data could be on any of the sheets {rivals}; use --sheet NAME")
    if not tables:
        raise InputError(max(errors, default=(0, "the workbook has no visible sheet"))[1])
    [(name, table)] = tables.items()
    if len(book.sheet_names) > 1:
        table.notes.insert(0, f"Read the sheet {name!r}.")
    return table


def _sheet_rows(book: Any, name: str, merges: bool) -> list[list[object]]:
    """A sheet's cells, with a label that is merged over several rows standing in each."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1]:
            # A merged number would be counted several times; a merged title has nothing beside it.
            if left == right < len(row) and any(map(looks_numeric, row)):
                row[left] = "" if looks_numeric(rows[top][left]) else rows[top][left]
    return rows


def _from_frame(frame: pd.DataFrame, request: Request) -> Table:
    check_size(len(frame), spare=SPARE)
    if frame.empty:
        raise InputError("the DataFrame is empty")
    header = [" ".join(map(text, n)).strip() if isinstance(n, tuple) else text(n) for n in frame]
    columns = [frame.iloc[:, i] for i in range(len(header))]
    for i, name in enumerate(frame.index.names):
        level = frame.index.get_level_values(i)
        if (name or level.dtype.kind not in "iu") and text(name or "index") not in header:
            header.append(text(name or "index"))
            columns.append(level.to_series())
    sample = list(zip(*(column.iloc[:HEAD] for column in columns), strict=True))
    positions = choose(header, sample, request)

    codes, labels = np.zeros(len(frame), "int8"), [""]
    if "group" in positions:
        codes, labels = pd.factorize(columns[positions["group"]], use_na_sentinel=False)
    check_size(0, len(labels) // 2, SPARE)
    marked, blank = np.zeros(len(frame), bool), np.ones(len(frame), bool)
    for column in columns[: frame.shape[1]]:
        blank &= column.isna().to_numpy()
    for i, column in enumerate(columns):
        if i not in positions.values() and column.dtype.kind == "O":
            which, distinct = pd.factorize(column.astype(str), use_na_sentinel=False)
            marked |= marked_rows(distinct.tolist(), averages="events" not in positions)[which]
    table = Table(
        rows=frame.index,
        header=header,
        names={role: header[i] for role, i in positions.items()},
        labels=as_labels(codes, list(labels)),
        cells={role: _cells(columns[i]) for role, i in positions.items() if role != "group"},
        marked=marked,
    )
    if positions.get("group", 0) < frame.shape[1] and not blank.all():
        table.drop(blank, "blank")
    return table


def _cells(column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "biuf":
        return column.to_numpy(float, na_value=np.nan)
    return column.to_numpy(object)
