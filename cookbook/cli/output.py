"""Text for a terminal and JSON for a script. Control characters are escaped in both."""

import json
import math
import sys
import textwrap
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from rich.cells import cell_len

from cookbook.text import plain

WIDTH = 100


def say(message: str) -> None:
    """Write one line to standard error."""
    print(plain(message), file=sys.stderr)


def paragraph(text: str, indent: str = "") -> str:
    """Plain text wrapped to the screen, with a hanging indent."""
    return textwrap.fill(
        plain(text),
        WIDTH,
        initial_indent=indent,
        subsequent_indent=indent + "  ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def table(
    header: Sequence[str], rows: Iterable[Sequence[object]], left: Collection[int] = (0,)
) -> str:
    """Aligned columns of plain text: those in `left` to the left, the rest to the right."""
    lines = [[plain(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def pad(cell: str, column: int) -> str:
        gap = " " * (widths[column] - cell_len(cell))
        return cell + gap if column in left else gap + cell

    return "\n".join("  ".join(map(pad, line, range(len(line)))).rstrip() for line in lines)


def print_json(result: Mapping[str, Any]) -> None:
    """Print one object of strict JSON, with null for NaN and infinity."""
    print(json.dumps(_strict(result), allow_nan=False))


def _strict(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if hasattr(value, "iterrows"):  # A DataFrame, which must be known without importing pandas.
        return _strict(value.to_dict("index"))
    if hasattr(value, "tolist"):  # NumPy's arrays and scalars
        return _strict(value.tolist())
    return value
