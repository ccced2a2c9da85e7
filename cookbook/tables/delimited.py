"""Delimited text, such as a CSV file, as a table."""

import csv
import io
import re
import warnings
from itertools import islice
from typing import IO, Any

import numpy as np
import pandas as pd

from cookbook.errors import InputError
from cookbook.tables.layout import as_table, find_header
from cookbook.tables.request import Request
from cookbook.tables.table import HEAD, SPARE, Table, check_size, rows

# Among all encodings, a short Western file is often taken for Big5.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?(e-?\d+)?")


def from_text(content: bytes, request: Request) -> Table:
    """The table in a text file. Libraries find its encoding and its separator."""
    from charset_normalizer import from_bytes
    from clevercsv import Detector

    if request.sheet is not None:
        raise InputError("--sheet is for workbooks, and this is a text file")
    check_size(max(content.count(b"\n"), content.count(b"\r")), spare=SPARE)
    if not (encoding := request.encoding):
        # A table is not prose, so no sample of it is scored for how much it looks like a language.
        match = from_bytes(content, steps=1, chunk_size=0, cp_isolation=ENCODINGS).best()
        encoding = match.encoding if match else "UTF-8"
        del match  # which holds a copy of the text
    try:
        content = content if encoding == "utf_8" else content.decode(encoding).encode()
    except (LookupError, UnicodeError):
        raise InputError(f"the file is not text in {encoding}; give its --encoding") from None
    if b"\0" in content:
        raise InputError("the file is not text, as it holds a NUL; remove that or give --encoding")
    dialect = Detector().detect("".join(_open(content).readlines(5000))[:50_000], list(",;\t| "))
    mark = (request.separator or (dialect and dialect.delimiter) or ",").replace("tab", "\t")
    if len(mark) != 1:
        raise InputError(f"--separator takes one character, or the word tab, not {mark!r}")
    try:
        table = _parse(content, mark, request)
    except (csv.Error, pd.errors.ParserError):
        odd = (i for i, line in enumerate(content.splitlines(), 1) if line.count(b'"') % 2)
        raise InputError(f"line {next(odd, 1)} opens a quotation that is not closed") from None
    if encoding == "cp1252":
        table.notes.append("Read the text as Windows-1252; if labels look wrong, use --encoding.")
    return table


def _open(content: bytes) -> IO[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig")


def _parse(content: bytes, mark: str, request: Request) -> Table:
    form: dict[str, Any] = {"delimiter": mark, "skipinitialspace": True}
    reader = csv.reader(_open(content), **form)
    widths = np.fromiter(map(len, reader), "int32")  # pandas would pad or cut rows without a word
    if reader.line_num > len(widths):  # a cell may span lines, but not by swallowing rows
        sum(map(len, csv.reader(_open(content), **form, strict=True)))
    head = list(islice(csv.reader(_open(content), **form), HEAD))
    header, start, notes = find_header(head, request)
    one_more = all(len(row) == len(header) + 1 and row[-1] for row in head[start:])
    if one_more and (mark.isspace() or b'\n"1"' in content[:5000]):
        header = ["", *header]  # R's write.table gives the row names no header

    if int(widths.max()) * len(widths) > 5 * widths.sum() + 10**7:
        raise InputError(f"row {widths.argmax() + 1} has {widths.max():,} cells; remove it")

    types: dict[int, Any] = dict.fromkeys(range(widths.max()), object)
    large = len(widths) > 10**6 or widths.sum() > 4 * 10**6
    if large and mark != ";":  # where text in every cell would take gigabytes
        for i, sample in enumerate(map(set, zip(*head[start:], strict=False))):
            if len(sample) < 0.8 * HEAD:
                types[i] = "category"
            elif all(map(PLAIN_NUMBER.fullmatch, sample - {"", "NA"})):
                del types[i]  # numbers that seldom recur are no labels
    with warnings.catch_warnings(action="ignore"):  # that a column holds both numbers and text
        cells = pd.read_csv(
            _open(content),
            names=range(max(widths.max(), len(header))),
            dtype=types,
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
