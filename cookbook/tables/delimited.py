"""Delimited text: its encoding, its separator and its rows."""

import csv
import io
from itertools import islice
from typing import Any

from cookbook.errors import InputError
from cookbook.tables.columns import Request
from cookbook.tables.layout import HEAD, find_header, from_rows
from cookbook.tables.table import SPARE, Table, check_size

# Among all encodings, a short Western file is often taken for Big5.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
DELIMITERS = ",;\t| "


def from_text(content: bytes, request: Request, encoding: str | None) -> Table:
    """The table in a CSV file or the like."""
    check_size(max(content.count(b"\n"), content.count(b"\r")), spare=SPARE)
    content, found = _as_utf8(content, encoding)

    def rows(delimiter: str, strict: bool = False) -> Any:
        file = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", newline="")
        return csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=strict)

    delimiter = max(DELIMITERS, key=lambda delimiter: _merit(rows(delimiter), request))
    reader = rows(delimiter)
    try:
        table = from_rows(reader, request, delimiter)
    except csv.Error as error:
        _check_quotes(rows(delimiter, strict=True))
        raise InputError(f"line {reader.line_num} cannot be read: {error}") from None
    if reader.line_num > table.rows[-1]:
        _check_quotes(rows(delimiter, strict=True))
    if found == "cp1252":
        table.notes.append("Read the text as Windows-1252; if labels look wrong, use --encoding.")
    return table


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


def _merit(reader: Any, request: Request) -> tuple[bool, int, int]:
    """How well a separator brings out a header, and rows as wide as it.

    `csv.Sniffer` goes by counts of characters, which titles and decimal commas upset.
    """
    try:
        head = list(islice(reader, HEAD))
    except csv.Error:
        return False, 0, 0
    if (found := find_header(head, request)) is None:
        return False, 0, 0
    top, fit = found
    spaces = reader.dialect.delimiter == " "
    if spaces and set("".join(head[top])) & set(",;\t"):
        return False, 0, 0
    return not spaces, fit, sum(len(row) == len(head[top]) for row in head)


def _check_quotes(strict_reader: Any) -> None:
    """A cell may span lines, but not by swallowing the rows after a stray quotation mark."""
    start = 0
    while start <= strict_reader.line_num:
        start = strict_reader.line_num + 1
        try:
            next(strict_reader, None)
        except csv.Error:
            if strict_reader.line_num > start:
                raise InputError(f"line {start} opens a quotation that is not closed") from None
