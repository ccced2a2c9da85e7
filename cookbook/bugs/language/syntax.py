"""A program as a list of relations, each with the loops around it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property


class Expr:
    """An expression. Equal ones are interchangeable."""

    @property
    def parts(self) -> "tuple[Expr, ...]":
        return ()

    @cached_property
    def counters(self) -> frozenset[str]:
        """The loop counters that it mentions."""
        own = [self.name] if isinstance(self, Counter) else []
        return frozenset(own).union(*(part.counters for part in self.parts))

    @cached_property
    def depth(self) -> int:
        return 1 + max((part.depth for part in self.parts), default=0)


@dataclass(frozen=True)
class Number(Expr):
    value: float


@dataclass(frozen=True)
class Counter(Expr):
    name: str


@dataclass(frozen=True)
class Ref(Expr):
    """``x``, or ``x[i, ]`` with None for the empty index."""

    name: str
    indices: tuple[Expr | None, ...] = ()

    @property
    def parts(self) -> tuple[Expr, ...]:
        return tuple(index for index in self.indices if index)


@dataclass(frozen=True)
class Call(Expr):
    """A function, a distribution or an operator. The range ``a:b`` is one too."""

    name: str
    args: tuple[Expr, ...]

    @property
    def parts(self) -> tuple[Expr, ...]:
        return self.args


@dataclass(frozen=True)
class Loop:
    counter: str
    over: Expr


@dataclass(frozen=True)
class Bounds:
    """Truncation, ``T(,)``, which rescales the density, or censoring, which does not."""

    truncated: bool
    lower: Expr | None
    upper: Expr | None

    @property
    def given(self) -> list[Expr]:
        return [side for side in (self.lower, self.upper) if side]


@dataclass(frozen=True)
class Relation:
    """One statement, for the turns of its loops at which every condition in `where` holds."""

    target: Ref
    value: Expr
    line: int
    stochastic: bool = False
    bounds: Bounds | None = None
    loops: tuple[Loop, ...] = ()
    where: tuple[Expr, ...] = ()

    @property
    def distribution(self) -> Call:
        assert isinstance(self.value, Call)
        return self.value

    @property
    def layout(self) -> list[Expr]:
        """The expressions that say which nodes it defines."""
        return [*(loop.over for loop in self.loops), *self.where, *self.target.parts]

    @property
    def inputs(self) -> list[Expr]:
        """The expressions that say what those nodes are."""
        return [self.value, *(self.bounds.given if self.bounds else [])]

    def only(self, *conditions: Expr) -> "Relation":
        return replace(self, where=self.where + conditions)


@dataclass(frozen=True)
class Program:
    """The relations of the two blocks, and the sizes that `var` declares."""

    model: tuple[Relation, ...]
    data: tuple[Relation, ...] = ()
    declared: tuple[Relation, ...] = ()


def call(name: str, *args: Expr | float) -> Call:
    return Call(name, tuple(x if isinstance(x, Expr) else Number(float(x)) for x in args))


def is_call(expr: Expr | None, *names: str) -> bool:
    return isinstance(expr, Call) and expr.name in names


def walk(*expressions: Expr) -> Iterator[Expr]:
    """The expressions and all their parts, from left to right."""
    stack = list(reversed(expressions))
    while stack:
        yield (expr := stack.pop())
        stack += reversed(expr.parts)


def references(*expressions: Expr) -> list[Ref]:
    return list(dict.fromkeys(x for x in walk(*expressions) if isinstance(x, Ref)))


def substituted(expr: Expr, changes: Mapping[Expr, Expr]) -> Expr:
    if expr in changes:
        return changes[expr]
    if isinstance(expr, Ref):
        return Ref(expr.name, tuple(x and substituted(x, changes) for x in expr.indices))
    if isinstance(expr, Call):
        return Call(expr.name, tuple(substituted(x, changes) for x in expr.args))
    return expr


def shifted(index: Expr | None) -> tuple[str, int] | None:
    """The counter and the whole number that make up an index such as ``t - 1``, if they do."""
    match index:
        case Counter(name):
            return name, 0
        case Call("+", (x, Number(by))) | Call("+", (Number(by), x)) if by.is_integer():
            inner = shifted(x)
            return inner and (inner[0], inner[1] + int(by))
        case Call("-", (x, Number(by))):
            return shifted(call("+", x, -by))
    return None
