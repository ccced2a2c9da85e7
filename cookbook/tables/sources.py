"""Files, standard input and DataFrames, each turned into a table."""

import csv
import io
import os
import re
import sys
import warnings
from itertools import islice
from typing import IO, Any

import numpy as np
import pandas as pd

from cookbook.errors import InputError
from cookbook.tables.cells import text
from cookbook.tables.layout import as_table, find_header
from cookbook.tables.request import Request
from cookbook.tables.table import HEAD, SPARE, Table, check_size, rows
from cookbook.tables.workbooks import from_workbook

type Source = str | os.PathLike[str] | IO[Any] | pd.DataFrame

MAX_BYTES = 10**9
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Among all encodings, a short Western file is often taken for Big5.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?(e-?\d+)?")


def open_table(source: Any, request: Request) -> Table:
    """All the columns of any source."""
    if hasattr(source, "get_columns"):  # polars, whose own conversion needs pyarrow
        source = pd.DataFrame({column.name: column.to_numpy() for column in source.get_columns()})
    if isinstance(source, pd.DataFrame | pd.Series):
        return _from_frame(pd.DataFrame(source), request)
    content = _content(source)
    if content.startswith(WORKBOOKS):
        return from_workbook(content, request)
    if request.sheet is not None:
        raise InputError("--sheet is for workbooks, and this is a text file")
    check_size(max(content.count(b"\n"), content.count(b"\r")), spare=SPARE)
    content, found = _as_utf8(content, request.encoding)
    if b"\0" in content:
        raise InputError("the file is not text, as it holds a NUL; remove that or give --encoding")
    try:
        table = _from_text(content, request)
    except (csv.Error, pd.errors.ParserError):
        odd = (i for i, line in enumerate(content.splitlines(), 1) if line.count(b'"') % 2)
        raise InputError(f"line {next(odd, 1)} opens a quotation that is not closed") from None
    if found == "cp1252":
        table.notes.append("Read the text as Windows-1252; if labels look wrong, use --encoding.")
    return table


def _content(source: Any) -> bytes:
    if not isinstance(source, str | os.PathLike) and not hasattr(source, "read"):
        raise InputError(f"expected a path, a file or a DataFrame, not {type(source).__name__}")
    try:
        if source == "-" or hasattr(source, "read"):
            file = getattr(sys.stdin, "buffer", sys.stdin) if source == "-" else source
            content = file.read(MAX_BYTES + 1)
        else:
            with open(os.path.expanduser(source), "rb") as file:
                content = file.read(MAX_BYTES + 1)
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"cannot read {source!s:.200}: {error}") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"the file is larger than {MAX_BYTES / 1e9:g} GB, which is the limit")
    return content.encode() if isinstance(content, str) else content


def _as_utf8(content: bytes, encoding: str | None) -> tuple[bytes, str | None]:
    """The text, in a quarter of a StringIO's memory, and its encoding if that had to be found."""
    if encoding:
        try:
            return content.decode(encoding).encode(), None
        except (LookupError, UnicodeError):
            raise InputError(f"--encoding: the file is not text in {encoding}") from None
    from charset_normalizer import from_bytes

    # A table is not prose, so no sample of it is scored for how much it looks like a language.
    match = from_bytes(content, steps=1, chunk_size=0, cp_isolation=ENCODINGS).best()
    if match is None:
        raise InputError("the file is not text in Unicode or Windows-1252; give its --encoding")
    return str(match).encode(), match.encoding


def _from_text(content: bytes, request: Request) -> Table:
    from clevercsv import Detector

    def file() -> IO[str]:
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", newline=None)

    dialect = Detector().detect("".join(file().readlines(5000))[:50_000], list(",;\t| "))
    mark = (request.separator or (dialect and dialect.delimiter) or ",").replace("tab", "\t")
    if len(mark) != 1:
        raise InputError(f"--separator takes one character, or the word tab, not {mark!r}")
    form: dict[str, Any] = {"delimiter": mark, "skipinitialspace": True}
    reader = csv.reader(file(), **form)
    widths = np.fromiter(map(len, reader), "int32")  # pandas would pad or cut rows without a word
    if reader.line_num > len(widths):  # a cell may span lines, but not by swallowing rows
        sum(map(len, csv.reader(file(), **form, strict=True)))
    head = list(islice(csv.reader(file(), **form), HEAD))
    header, start, notes = find_header(head, request)
    if mark.isspace() and all(len(row) == len(header) + 1 and row[-1] for row in head[start:]):
        header = ["", *header]  # R's write.table gives the row names no header

    if int(widths.max()) * len(widths) > 5 * widths.sum() + 10**7:
        raise InputError(f"row {widths.argmax() + 1} has {widths.max():,} cells; remove it")

    # In a long file, numbers that seldom recur are no labels, and would be slow to read as text.
    firsts = zip(*head[start:], strict=False) if len(widths) > 10**6 and mark != ";" else ()
    plain = [len(set(filter(PLAIN_NUMBER.fullmatch, cells))) > 0.8 * HEAD for cells in firsts]
    with warnings.catch_warnings(action="ignore"):  # that a column holds both numbers and text
        cells = pd.read_csv(
            file(),
            names=range(max(widths.max(), len(header))),
            dtype={i: object for i in range(widths.max()) if not any(plain[i : i + 1])},
            float_precision="round_trip",
            skiprows=start,
            skip_blank_lines=False,
            na_filter=False,
            **form,
        )
    cells.index += start + 1
    table = as_table(cells.iloc[:, : len(header)], header, notes, request)
    table.separator = mark

    # Some programs end every row with a separator, but a row with one more has shifted its cells.
    surplus = (cells.iloc[:, len(header) :] != "").any(axis=1)
    longer = widths[start:] > max(len(header), len(head[start]))
    shifted = (surplus | (longer & (cells[len(header) - 1] == "").any()))[table.cells.index]
    if shifted.any() and not request.drop_missing:
        raise InputError(
            f"row {shifted.idxmax()} has more cells than the header ({rows(shifted.sum())}); put "
            f"quotes around cells that hold {mark!r}, or leave such rows out with --drop-missing"
        )
    table.drop(shifted.to_numpy(), "more cells than the header")
    return table


def _from_frame(frame: pd.DataFrame, request: Request) -> Table:
    check_size(len(frame), spare=SPARE)
    if frame.empty:
        raise InputError("the DataFrame is empty")
    header = [" ".join(map(text, n)).strip() if isinstance(n, tuple) else text(n) for n in frame]
    cells = frame.set_axis(range(len(header)), axis=1)
    for i, name in enumerate(frame.index.names):
        level = frame.index.get_level_values(i)
        if (name or level.dtype.kind not in "iu") and text(name or "index") not in header:
            cells[len(header)] = level
            header.append(text(name or "index"))
    return as_table(cells, header, [], request)
