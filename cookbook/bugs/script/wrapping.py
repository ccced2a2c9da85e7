"""Long statements broken over lines, from their outermost brackets inwards."""

import re
from itertools import accumulate, pairwise

WIDTH, INDENT = 100, "    "
# The spaces at which a line may end, from the best.
BREAKS = [
    r"(?<=,) ",
    r" (?=for |if )",
    r" (?=[&|] )",
    r" (?=[<>=!]=? )",
    r" (?=[-+] )",
    r" (?=[*/@] )",
]


def wrapped(statement: str, indent: str) -> list[str]:
    if len(indent + statement) <= WIDTH:
        return [indent + statement]
    left, equals, right = statement.partition(" = ")
    if equals and len(_split(right)) > 1:
        return [f"{indent}{left} = (", *_inside(right, indent + INDENT), f"{indent})"]
    return _opened(statement, indent)


def _inside(text: str, indent: str) -> list[str]:
    """The lines of a text that is within brackets already."""
    if len(indent + text) <= WIDTH:
        return [indent + text]
    if len(parts := _split(text)) == 1:
        return _opened(text, indent)
    lines = parts[:1]
    for part in parts[1:]:
        fits = len(f"{indent}{lines[-1]} {part}") <= WIDTH
        lines[-1:] = [f"{lines[-1]} {part}"] if fits else [lines[-1], part]
    return [x for line in lines for x in _inside(line, indent)]


def _opened(text: str, indent: str) -> list[str]:
    """The text with the contents of its longest pair of brackets on lines of their own."""
    depths = _depths(text)
    edges = [k for k, pair in enumerate(pairwise(depths)) if set(pair) == {0, 1}]
    pairs = list(zip(edges[::2], edges[1::2], strict=True))
    start, end = max(pairs, key=lambda pair: pair[1] - pair[0], default=(0, 0))
    if end - start < 10:
        return [indent + text]
    inner = _inside(text[start + 1 : end], indent + INDENT)
    return [indent + text[: start + 1], *inner, indent + text[end:]]


def _split(text: str) -> list[str]:
    """The text cut at the best kind of space that it has outside all brackets."""
    depths, bare = _depths(text), _masked(text)
    for pattern in BREAKS:
        if cuts := [x.start() for x in re.finditer(pattern, bare) if not depths[x.start()]]:
            return [text[a + 1 : b] for a, b in pairwise([-1, *cuts, len(text)])]
    return [text]


def _depths(text: str) -> list[int]:
    """How many brackets are open before each character."""
    return [0, *accumulate((mark in "([{") - (mark in ")]}") for mark in _masked(text))]


def _masked(text: str) -> str:
    """The text with nothing in its strings at which to break."""
    return re.sub(r'"[^"]*"', lambda string: "_" * len(string[0]), text)
