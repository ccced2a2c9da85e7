"""The one sheet of a workbook that holds the data."""

import io
import re
from contextlib import suppress
from typing import Any
from zipfile import BadZipFile, ZipFile

import pandas as pd

from cookbook.errors import InputError
from cookbook.tables.cells import is_datum, text
from cookbook.tables.layout import as_table, find_header
from cookbook.tables.request import Request
from cookbook.tables.table import HEAD, Table, listed


def from_workbook(content: bytes, request: Request) -> Table:
    """The table on the sheet that the user named, or on the only one that has the columns."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    except CalamineError as error:
        raise InputError(f"the file is not a workbook that can be read: {error}") from None
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if request.sheet not in [None, *book.sheet_names]:
        raise InputError(f"--sheet: there is no sheet {request.sheet!r} among {book.sheet_names}")
    tables, faults = {}, {}
    for name in [request.sheet] if request.sheet else visible:
        try:
            if not request.sheet and (corner := _stray_cell(content, book.sheet_names.index(name))):
                remedy = "clear that cell, or try to read it all with --sheet NAME"
                raise InputError(f"a stray cell stretches it to {corner}; {remedy}")
            rows = _rows(book, name, merges=b"opendocument" not in content[:100])
            header, start, notes = find_header(rows[:HEAD], request)
            cells = pd.DataFrame(rows[start:], range(start + 1, len(rows) + 1), dtype=object)
            tables[name] = as_table(cells, header, notes, request)
        except (InputError, CalamineError) as error:
            faults[name] = str(error)
    if not tables:
        raise InputError("; ".join(f"sheet {name!r}: {fault}" for name, fault in faults.items()))
    named = {name: request.roles_named(list(table.cells)) for name, table in tables.items()}
    rivals = [name for name in tables if named[name] >= max(named.values()) - 1]
    name, *others = [name for name in rivals if named[name]] or rivals
    if others:
        raise InputError(f"the data could be on any of the sheets {rivals}; use --sheet NAME")
    if others := [other for other in book.sheet_names if other != name]:
        tables[name].notes.insert(0, f"Read the sheet {name!r}, and not {listed(others)}.")
    return tables[name]


def _rows(book: Any, name: str, merges: bool) -> list[list[object]]:
    """A sheet's cells, with a label that is merged over several rows standing in each."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1]:
            # A merged number would be counted several times; a merged title has nothing beside it.
            if left == right < len(row) and any(map(is_datum, map(text, row))):
                row[left] = "" if is_datum(text(rows[top][left])) else rows[top][left]
    return rows


def _stray_cell(content: bytes, sheet: int) -> str:
    """The far corner of a vast and nearly empty sheet, for which calamine would take gigabytes."""
    with suppress(BadZipFile, KeyError), ZipFile(io.BytesIO(content)) as book:  # only in xlsx
        part = book.getinfo(f"xl/worksheets/sheet{sheet + 1}.xml")
        if corner := re.search(rb'dimension ref="\w+:(([A-Z]+)(\d+))"', book.open(part).read(2000)):
            width = sum(26**i * (letter - 64) for i, letter in enumerate(reversed(corner[2])))
            if width * int(corner[3]) > max(2_000_000, part.file_size):
                return corner[1].decode()
    return ""
