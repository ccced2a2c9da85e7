"""Programs and data as text, and the parser that they share."""

import os
import re
from typing import Any

from lark import Lark, Token, UnexpectedInput
from lark.exceptions import UnexpectedCharacters, UnexpectedToken

from cookbook.bugs.limits import NESTING, at_most
from cookbook.errors import InputError

# What a word processor or a PDF makes of a minus, a tilde and quotes, and DOS's end of file.
TYPESET = str.maketrans("\u2212\u2013\u223c\u02dc\u201c\u201d\ufeff\x1a", '--~~""  ')
COMMENT = re.compile(r"""("[^"\n]*"|'[^'\n]*')|#[^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL)
NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
NAME = r"[A-Za-z][A-Za-z0-9._]*"


def read(path: str | os.PathLike[str], limit: int) -> str:
    """The text of a file."""
    from charset_normalizer import from_bytes

    try:
        with open(os.path.expanduser(path), "rb") as file:
            content = file.read(limit + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"cannot read {path!s:.200}: {reason}") from None
    at_most(limit, len(content), f"{path} has too many bytes")
    encodings = ["utf_8", "utf_16", "utf_32", "cp1252"]
    match = from_bytes(content, steps=1, chunk_size=0, cp_isolation=encodings).best()
    if match is None or "\0" in str(match):
        raise InputError(f"{path} is not plain text; in WinBUGS, save an .odc file as .txt")
    return str(match)


def tidied(text: str) -> str:
    """The text without its comments, and with every line where it was."""
    text = re.sub(r"\r\n?", "\n", text).translate(TYPESET)
    return COMMENT.sub(lambda match: match[1] or " " + "\n" * match[0].count("\n"), text)


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def parsed(parser: Lark, text: str, start: str = "start") -> Any:
    """What the parser's transformer makes of a tidied text. A slip is an `InputError`."""
    opened: list[int] = []
    for bracket in re.finditer(r"[][(){}]", text):
        if bracket[0] in ")]}":
            opened = opened[:-1]
        elif len(opened := [*opened, bracket.start()]) > NESTING:
            line = line_at(text, bracket.start())
            at_most(NESTING, len(opened), f"line {line}: brackets are nested too deeply")
    try:
        return parser.parse(text, start)
    except UnexpectedInput as error:
        token: Token | None = error.token if isinstance(error, UnexpectedToken) else None
        if token is not None and token.type == "$END":
            if not opened:
                raise InputError(f"line {error.line}: the text ends too soon") from None
            line = line_at(text, opened[-1])
            raise InputError(f"line {line}: this {text[opened[-1]]} is never closed") from None
        found = error.char if isinstance(error, UnexpectedCharacters) else str(token)
        before = " ".join(text[: error.pos_in_stream][-60:].split())[-30:]
        where = f"after '{before}'" if before else "at the start"
        raise InputError(f"line {error.line}: did not expect '{found:.30}' {where}") from None
