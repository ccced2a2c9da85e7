"""Files, standard input and DataFrames, each turned into a table."""

import os
import sys
from typing import IO, Any

import pandas as pd

from cookbook.errors import InputError
from cookbook.tables.cells import text
from cookbook.tables.delimited import from_text
from cookbook.tables.layout import as_table
from cookbook.tables.request import Request
from cookbook.tables.table import SPARE, Table, check_size
from cookbook.tables.workbooks import from_workbook

type Source = str | os.PathLike[str] | IO[Any] | pd.DataFrame

MAX_BYTES = 10**9
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_table(source: Any, request: Request) -> Table:
    """All the columns of any source."""
    if hasattr(source, "get_columns"):  # polars, whose own conversion needs pyarrow
        columns = {c.name: c.to_list() if c.dtype.is_nested() else c.to_numpy() for c in source}
        source = pd.DataFrame(columns)
    if isinstance(source, pd.DataFrame | pd.Series):
        return _from_frame(pd.DataFrame(source), request)
    if isinstance(source, str) and source == "-":
        source = getattr(sys.stdin, "buffer", sys.stdin)
    if not (isinstance(source, str | os.PathLike) or hasattr(source, "read")):
        raise InputError(f"expected a path, a file or a DataFrame, not {type(source).__name__}")
    try:
        if hasattr(source, "read"):
            content = source.read(MAX_BYTES + 1)
        else:
            with open(os.path.expanduser(source), "rb") as file:
                content = file.read(MAX_BYTES + 1)
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"cannot read {source!s:.200}: {error}") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"the file is larger than {MAX_BYTES / 1e9:g} GB, which is the limit")
    content = content.encode() if isinstance(content, str) else content
    return (from_workbook if content.startswith(WORKBOOKS) else from_text)(content, request)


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
    table = as_table(cells, header, [], request)
    kinds = zip(header, cells.dtypes, strict=True)
    table.categorical = [name for name, kind in kinds if isinstance(kind, pd.CategoricalDtype)]
    return table
