"""The grammar of both dialects."""

import math
from dataclasses import replace
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, v_args

from cookbook.bugs import limits
from cookbook.bugs.language.syntax import (
    Bounds,
    Call,
    Expr,
    Loop,
    Number,
    Program,
    Ref,
    Relation,
    call,
)
from cookbook.bugs.texts import NAME, NUMBER, parsed, tidied
from cookbook.errors import InputError

GRAMMAR = rf"""
start: [declarations] ["data" block] "model" block
declarations: "var" declaration ("," declaration)* ";"?
declaration: NAME ["[" indices "]"]
block: "{{" (statement | ";")* "}}"
?statement: "for" "(" NAME "in" expr ")" body -> loop
    | target "~" NAME ["(" [arguments] ")"] [bounds] -> stochastic
    | target _ARROW expr -> logical
    | NAME "(" arguments ")" _ARROW expr -> link
?body: block | statement
target: NAME ["[" indices "]"]
bounds: BOUND index "," index ")"
indices: index ("," index)*
index: [expr]
arguments: expr ("," expr)*

?expr: both | expr OR both -> binary
?both: negation | both AND negation -> binary
?negation: test | "!" negation -> opposite
?test: loose | loose COMPARISON loose -> binary
?sum: product | sum (PLUS | MINUS) product -> binary
?product: matrix | product (TIMES | OVER) matrix -> binary
?matrix: tight | matrix SPECIAL tight -> binary
?signed: power | MINUS signed -> negative | PLUS signed -> positive
?power: atom | atom POWER signed -> binary
?atom: NUMBER -> number
    | NAME ["[" indices "]"] -> reference
    | NAME "(" [arguments] ")" -> function
    | "(" expr ")"

BOUND.2: /[TIC]\s*\(/
_ARROW: /<\s*-|=/
COMPARISON: /[<>=!]=|[<>]/
OR: /\|\|?/
AND: /&&?/
SPECIAL: /%[^%\s]{{0,10}}%/
POWER: /\^|\*\*/
PLUS: "+"
MINUS: "-"
TIMES: "*"
OVER: "/"
COLON: ":"
NAME: /{NAME}/
NUMBER: /{NUMBER}/
%ignore /\s+/
"""
# WinBUGS reads 1:n + 1 as 1:(n + 1), and JAGS as (1:n) + 1.
RANGES = {
    "WinBUGS": "?loose: sum | sum COLON sum -> binary\n?tight: signed",
    "JAGS": "?loose: sum\n?tight: signed | signed COLON signed -> binary",
}
INVERSE_LINKS = {"log": "exp", "logit": "ilogit", "probit": "phi", "cloglog": "icloglog"}
SPELLINGS = {"**": "^", "&": "&&", "|": "||"}


@v_args(inline=True)
class Builder(Transformer):
    """Turns each rule into syntax. A statement or a block becomes a tuple of relations."""

    def start(self, declared: Any, data: Any, model: Any) -> Program:
        return Program(model, data or (), declared or ())

    def declaration(self, name: Token, sizes: Any) -> Relation:
        return Relation(self.reference(name, sizes), Number(0), name.line or 0)

    def block(self, *statements: tuple[Relation, ...]) -> tuple[Relation, ...]:
        return tuple(relation for statement in statements for relation in statement)

    def loop(self, name: Token, over: Expr, body: tuple[Relation, ...]) -> tuple[Relation, ...]:
        depth = max((len(x.loops) + 1 for x in body), default=0)
        limits.at_most(limits.NESTING, depth, f"line {name.line}: loops are nested too deeply")
        return tuple(replace(x, loops=(Loop(str(name), over), *x.loops)) for x in body)

    def stochastic(self, target: Relation, name: Token, args: Any, bounds: Any) -> tuple[Relation]:
        return (replace(target, value=self.function(name, args), stochastic=True, bounds=bounds),)

    def logical(self, target: Relation, value: Expr) -> tuple[Relation]:
        return (replace(target, value=value),)

    def link(self, name: Token, args: tuple[Expr, ...], value: Expr) -> tuple[Relation]:
        if name == "D":
            raise InputError(f"line {name.line}: differential equations, D(,), are not supported")
        if name not in INVERSE_LINKS or len(args) > 1 or not isinstance(args[0], Ref):
            raise InputError(
                f"line {name.line}: {name}() cannot stand on the left; "
                f"only a node can, alone or inside one of {', '.join(INVERSE_LINKS)}"
            )
        return (Relation(args[0], call(INVERSE_LINKS[name], value), name.line or 0),)

    def bounds(self, kind: Token, lower: Expr | None, upper: Expr | None) -> Bounds | None:
        return Bounds(kind[0] == "T", lower, upper) if lower or upper else None

    def number(self, text: Token) -> Number:
        if math.isinf(float(text)):
            raise InputError(f"line {text.line}: the number {text:.30} is too large")
        return Number(float(text))

    def reference(self, name: Token, indices: Any) -> Ref:
        count = len(indices or ())
        limits.at_most(limits.DIMENSIONS, count, f"line {name.line}: {name} has too many indices")
        return Ref(str(name), indices or ())

    def function(self, name: Token, args: Any) -> Call:
        count = len(args or ())
        what = f"line {name.line}: too many operations in one expression"
        result = Call(SPELLINGS.get(name, str(name)), args or ())
        limits.at_most(limits.OPERATIONS, max(result.depth, count * (name != "c")), what)
        return result

    def binary(self, left: Expr, operator: Token, right: Expr) -> Call:
        return self.function(operator, (left, right))

    def negative(self, sign: Token, x: Expr) -> Expr:
        if isinstance(x, Number):
            return Number(-x.value)
        return self.function(sign.update(value="neg"), (x,))

    def positive(self, _: Token, x: Expr) -> Expr:
        return x

    def opposite(self, x: Expr) -> Call:
        limits.at_most(limits.OPERATIONS, x.depth, "too many operations in one expression")
        return call("==", x, 0)

    def index(self, x: Expr | None) -> Expr | None:
        return x

    def arguments(self, *args: Any) -> tuple[Any, ...]:
        return args

    target = declaration
    declarations = indices = arguments


@cache
def parser(dialect: str) -> Lark:
    grammar = GRAMMAR + RANGES[dialect]
    return Lark(grammar, parser="lalr", transformer=Builder(), start=["start", "target"])


def parse(text: str, dialect: str) -> Program:
    """The program as this dialect reads it, with its names not yet looked up."""
    limits.at_most(limits.PROGRAM_BYTES, len(text), "the program has too many characters")
    if not (text := tidied(text)).strip():
        raise InputError("the program is empty")
    program = parsed(parser(dialect), text)
    count = len(program.model + program.data + program.declared)
    limits.at_most(limits.STATEMENTS, count, "the program has too many statements")
    return program


def parse_node(text: str) -> Ref:
    """A name such as ``p[2, 1:3]``."""
    return parsed(parser("WinBUGS"), tidied(text), "target").target
