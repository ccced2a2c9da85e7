"""Marking sections of a long function, each to be compiled as a function of its own.

LLVM's time grows with the square of the number of loops in one function.
"""

import ast
import re
from collections.abc import Sequence

LONG, SECTION = 150, 25  # loops in a function that is cut up, and in each of its sections
# Arrays are made and freed by the whole function, so these calls stay in it.
MAKES_AN_ARRAY = re.compile(r"\w+_\d+d|f\d+")


def with_sections(statements: Sequence[ast.stmt]) -> Sequence[ast.stmt]:
    """The statements, with each section in a `with` block if they are long."""
    return _sectioned(statements) if _loops(statements) > LONG else statements


def _sectioned(statements: Sequence[ast.stmt]) -> list[ast.stmt]:
    sections: list[list[ast.stmt]] = [[]]
    for x in statements:
        names = (y.id for y in ast.walk(x) if isinstance(y, ast.Name))
        if any(map(MAKES_AN_ARRAY.fullmatch, names)) or _loops([x]) > SECTION:
            if isinstance(x, ast.For | ast.While):
                x.body = _sectioned(x.body)
            sections += [[x], []]
        elif _loops(sections[-1]) < SECTION:
            sections[-1].append(x)
        else:
            sections.append([x])
    return [x for s in sections for x in ([ast.With([], s)] if s[1:] and _loops(s) else s)]


def _loops(statements: Sequence[ast.stmt]) -> int:
    return sum(isinstance(y, ast.For) for x in statements for y in ast.walk(x))
