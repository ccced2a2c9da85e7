"""R's dump format and WinBUGS's ``list(...)``, read as data and never run.

R fills an array column by column. WinBUGS, which marks its arrays with ``.Data =`` inside a
``list``, fills it row by row.
"""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from lark import Lark, Token, Transformer, v_args

from cookbook.bugs import limits
from cookbook.bugs.texts import NUMBER, parsed
from cookbook.errors import InputError

VALUE = rf"[-+]?[ \t]*(?:{NUMBER}L?|Inf\b)|(?:NA_real_|NA_integer_|NA|NaN|TRUE|FALSE)\b"
GRAMMAR = rf"""
start: (statement | ";")*
?statement: (NAME | STRING) ("<-" | "=") value -> named | call
?value: VALUES -> numbers | VALUE -> numbers | VALUE ":" VALUE -> sequence
    | STRING -> other | NAME -> word | call
call: NAME "(" [argument ("," argument)*] ")"
?argument: value | (NAME | STRING) "=" value -> named

// A whole vector of plain numbers is one token, which is a hundred times as quick.
VALUES.3: /c\s*\(\s*(?:{VALUE})\s*+(?:,\s*(?:{VALUE})\s*+)*+\)/
VALUE.2: /(?:{VALUE})(?![\w.])/
NAME: /(?:\.\s*)?[A-Za-z][A-Za-z0-9._]*/
STRING: /"[^"\n]*"|'[^'\n]*'|`[^`\n]*`/
%ignore /\s+/
"""
WORDS = {"NA_real_": "nan", "NA_integer_": "nan", "NA": "nan", "TRUE": "1", "FALSE": "0", "L": ""}
CASTS = ("as.integer", "as.numeric", "as.double", "as.vector")


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray
    from_r: bool = False  # spelled as only R does, with 2L or 2:3


@dataclass(frozen=True)
class Call:
    name: str
    line: int
    args: list[tuple[str, Any]]  # each with its name, or ""


def as_numbers(text: str, line: int) -> np.ndarray:
    """The numbers in a text that starts at this line, with spaces between them."""
    if slip := re.search(rf"(?<!\S)(?!(?:{VALUE})(?!\S))\S+", text):
        line += text.count("\n", 0, slip.start())
        raise InputError(f"line {line}: '{slip[0]:.30}' is not a number; write a missing one as NA")
    return _floats(text, None)


def _floats(text: str, separator: str | None) -> np.ndarray:
    for word, number in WORDS.items():
        text = text.replace(word, number)
    return np.array(re.sub(r"(?<=[-+])[ \t]+", "", text).split(separator), float)


@v_args(inline=True)
class Builder(Transformer):
    def start(self, *statements: Any) -> tuple[Any, ...]:
        return statements

    def named(self, name: Token, value: Any) -> tuple[str, Any]:
        return re.sub(r"^\.\s+", ".", name.strip("\"'`")), value

    def numbers(self, text: Token) -> Numbers:
        if text.type == "VALUE":
            return Numbers(_floats(text, ",").reshape(()), "L" in text)
        return Numbers(_floats(text[text.index("(") + 1 : -1], ","), "L" in text)

    def sequence(self, first: Token, last: Token) -> Numbers:
        a, b = _floats(f"{first},{last}", ",")
        length = np.nan_to_num(abs(b - a), nan=np.inf)
        limits.at_most(limits.NODES, length, f"line {first.line}: the range is too long")
        return Numbers(a + np.sign(b - a) * np.arange(int(length) + 1), True)

    def word(self, name: Token) -> Any:
        return Numbers(np.array(float(name == "T"))) if name in ("T", "F") else name

    def other(self, text: Token) -> Token:
        return text

    def call(self, name: Token, *args: Any) -> Call:
        given = [x if isinstance(x, tuple) else ("", x) for x in args if x is not None]
        return Call(str(name), name.line or 0, given)


@cache
def parser() -> Lark:
    return Lark(GRAMMAR, parser="lalr", transformer=Builder())


def r_values(text: str) -> list[tuple[dict[str, np.ndarray], str | None]]:
    """The arrays of each ``list(...)``, then those that are assigned, each with its dialect."""
    found: list[tuple[dict[str, np.ndarray], str | None]] = []
    assigned = []
    for statement in parsed(parser(), text):
        name, value = ("", statement) if isinstance(statement, Call) else statement
        inner = value.args[0][1] if _is(value, "structure") and value.args else value
        if _is(inner, "list"):  # such as a data frame
            place = "named list" if name or inner is not value else "list"
            found.append((_arrays(inner.args, place), "WinBUGS" if place == "list" else None))
        elif name:
            assigned.append((name, value))
        else:
            raise InputError(f"line {value.line}: expected list(...) or an assignment")
    return [*found, (_arrays(assigned, "dump"), "JAGS")] if assigned else found


def _is(value: Any, name: str) -> bool:
    return isinstance(value, Call) and value.name == name


def _arrays(items: list[tuple[str, Any]], place: str) -> dict[str, np.ndarray]:
    found: dict[str, np.ndarray] = {}
    for name, value in items:
        if not name:
            raise InputError("each value in a list needs a name, as in list(N = 5)")
        if name.startswith(".") or value == "NULL":
            continue
        try:
            array = _array(value, place)
        except InputError as error:
            raise InputError(f"line {value.line}, {name:.40}: {error}") from None
        if not np.array_equal(found.setdefault(name, array), array, equal_nan=True):
            raise InputError(f"{name:.40} is given twice, with different values")
        total = sum(x.size for x in found.values()) if array.size > 1000 else 0
        limits.at_most(4 * limits.NODES, total, "the data have too many numbers")
    return found


def _array(value: Any, place: str) -> np.ndarray:
    if isinstance(value, Numbers):
        return value.values
    if not isinstance(value, Call):
        raise InputError(f"{value:.30} is not a number; number the categories from 1")
    if value.name == "c":
        parts = [_array(x, place).ravel("F") for _, x in value.args]
        limits.at_most(limits.NODES, sum(map(len, parts)), "it has too many elements")
        return np.concatenate([[], *parts])
    order = {"structure": [".Data"], "matrix": ["data", "nrow", "ncol", "byrow"]}
    order |= {"array": ["data", "dim"], "rep": ["x", "times"]} | {x: ["x"] for x in CASTS}
    if value.name in ("numeric", "integer", "logical") and len(value.args) == 1:
        value = Call("rep", value.line, [("", Numbers(np.zeros(()))), value.args[0]])
    if value.name not in order or not value.args:
        raise InputError(f"{value.name:.30}() cannot be read; write the data with R's dump()")
    args = {name: x for name, x in value.args if name}
    free = [name for name in order[value.name] if name not in args]
    args |= dict(zip(free, (x for name, x in value.args if not name), strict=False))
    unknown = args.keys() - order[value.name] - {"dimnames"} if value.name != "structure" else ()
    if unknown or order[value.name][0] not in args:
        raise InputError(f"this use of {value.name}() cannot be read")
    x = _array(args[order[value.name][0]], place)
    if value.name in CASTS:
        return np.trunc(x) if value.name == "as.integer" else x
    if value.name == "rep":
        (times,) = _sizes(args.get("times"), 1, x.size)
        return np.tile(x.ravel("F"), times)
    if value.name == "matrix":
        shape = [_sizes(args[key], 1)[0] if key in args else -1 for key in ("nrow", "ncol")]
        by_row = "byrow" in args and bool(_array(args["byrow"], place).all())
        return _filled(x, shape if max(shape) >= 0 else [-1, 1], by_row, recycle=True)
    sizes = args.get(".Dim", args.get("dim"))
    if sizes is None:
        return x
    shape = _sizes(sizes)
    by_row = value.name == "structure" and _is_by_row(value, sizes, shape, place)
    return _filled(x, shape, by_row, recycle=value.name == "array")


def _is_by_row(structure: Call, sizes: Any, shape: list[int], place: str) -> bool:
    names = [name for name, _ in structure.args]
    if place == "dump" or sum(n > 1 for n in shape) < 2:
        return False
    if ".Data" in names and place == "list":
        return True
    from_r = "dim" in names or _is(sizes, "as.integer") or getattr(sizes, "from_r", False)
    if ".Data" not in names and (from_r or place == "named list"):
        return False
    raise InputError(
        "WinBUGS would fill this array by row and R by column. For rows, write "
        "list(x = structure(.Data = ...)); for columns, write x <- structure(...) outside a list"
    )


def _sizes(value: Any, count: int | None = None, each: int = 1) -> list[int]:
    sizes = np.ravel(_array(value, "dump")) if value else np.array([np.nan])
    if (
        not (sizes >= 0).all()
        or not np.isfinite(sizes).all()
        or (sizes % 1).any()
        or len(sizes) != (count or len(sizes) or 1)
    ):
        raise InputError("its sizes are not whole numbers")
    limits.at_most(limits.DIMENSIONS, len(sizes), "it has too many dimensions")
    limits.at_most(limits.NODES, np.maximum(sizes, 1).prod() * each, "it has too many elements")
    return [int(n) for n in sizes]


def _filled(x: np.ndarray, shape: list[int], by_row: bool, recycle: bool) -> np.ndarray:
    if recycle and x.size == 1 and min(shape) >= 0:
        limits.at_most(limits.NODES, np.prod(shape, dtype=float), "it has too many elements")
        return np.full(shape, x.item())
    try:
        return x.ravel("F").reshape(shape, order="C" if by_row else "F")
    except ValueError:
        sizes = " by ".join(str(n) for n in shape if n >= 0)
        raise InputError(f"its {x.size:,} values do not fill an array of {sizes}") from None
