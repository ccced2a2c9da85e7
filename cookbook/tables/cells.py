"""What one cell holds: text, a number, or a sign that the number is missing."""

import re
import unicodedata
from datetime import datetime

import numpy as np
import pandas as pd

OTHER = {".": ",", ",": "."}
GAPS = " '\u2019"  # these separate thousands whatever the decimal mark
MINUS = "\u2212\u2013"
WITH_MARK = {
    mark: rf"[-+{MINUS}]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}{GAPS}]\d{{3}})+"
    rf"|[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    for mark, other in OTHER.items()
}
NUMBER = re.compile("|".join(WITH_MARK.values()))
QUANTITY = re.compile(rf"([$£€¥])? ?(?:{NUMBER.pattern})\s?([%$£€¥]|(?<=\s)[^\W\d]+)?")
# Nothing, a symbol, a bound such as "<5", a spreadsheet's error, or words to that effect.
MISSING = re.compile(
    r"\W*|[<>≤≥]=? ?\d+|#.*[!?]|#?n/?a|nan|null|\[\w\]|missing|unknown"
    r"|(?:suppress|withh|redact|too few|not (?:avail|applic|report|record|known)).*",
    re.IGNORECASE,
)


def is_datum(cell: str) -> bool:
    """Whether it is a number, perhaps with a unit, or stands in for one."""
    return bool(cell and (QUANTITY.fullmatch(cell) or MISSING.fullmatch(cell)))


def text(cell: object) -> str:
    """A cell as a spreadsheet shows it, without stray spaces."""
    cell = cell.decode(errors="replace") if isinstance(cell, bytes) else cell
    if isinstance(cell, str):
        return " ".join(unicodedata.normalize("NFC", cell).split()).strip(" \u200b\ufeff")
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, float | np.floating | datetime):
        return str(cell).removesuffix(".0").removesuffix(" 00:00:00")
    return str(cell)


def loose(name: str) -> str:
    """A name without its letter case, and without what joins its words."""
    return re.sub(r"[\s_()-]+", "", name).casefold()


def texts(given: object) -> list[str]:
    """No name or value, one, or several, as a list."""
    several = given if isinstance(given, list | tuple | pd.Index | np.ndarray) else [given]
    return [text(one) for one in several if one is not None]
