"""Each name in a parsed program looked up, and each synonym replaced by one spelling."""

import difflib
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import reduce

from cookbook.bugs.language import distributions, functions
from cookbook.bugs.language.distributions import DISTRIBUTIONS, OBSERVABLE
from cookbook.bugs.language.functions import ARITIES, FUNCTIONS, OF_DISTRIBUTIONS, REFUSED
from cookbook.bugs.language.syntax import (
    Bounds,
    Call,
    Counter,
    Expr,
    Loop,
    Number,
    Program,
    Ref,
    Relation,
    call,
    is_call,
    references,
    walk,
)
from cookbook.errors import InputError

ONLY_IN_JAGS = ("length", "dim", "ifelse", "dinterval", "dsum", "%*%", "^", "<", ">", "<=", ">=")
ONLY_IN_WINBUGS = ("dflat", "ranked", "car.normal", "dloglik")


def dialect_of(program: Program) -> str | None:
    """The dialect, if the program uses something that only one of them has."""
    used = list(walk(*(x for relation in program.model for x in relation.inputs + relation.layout)))
    if any(is_call(x, *ONLY_IN_WINBUGS) for x in used):
        return "WinBUGS"
    jags = program.data or program.declared or any(is_call(x, *ONLY_IN_JAGS) for x in used)
    return "JAGS" if jags else None


def resolved(program: Program, dialect: str | None) -> Program:
    blocks = (program.model, program.data, program.declared)
    return Program(*(tuple(_relation(x, dialect) for x in block) for block in blocks))


def _relation(relation: Relation, dialect: str | None) -> Relation:
    counters: dict[str, Counter] = {}

    def meaning(x: Expr) -> Expr:
        return _expression(x, counters, dialect)

    try:
        loops = []
        for loop in relation.loops:
            # An inner loop may reuse the name of an outer one.
            name = counters[loop.counter].name + "_" if loop.counter in counters else loop.counter
            loops.append(Loop(name, meaning(loop.over)))
            counters[loop.counter] = Counter(name)
        target, bounds = meaning(relation.target), relation.bounds
        if not isinstance(target, Ref):
            raise InputError("this is the counter of a loop, and cannot be defined inside it")
        if relation.stochastic:
            name, args = relation.distribution.name, relation.distribution.args
            value: Expr = _distribution(name, [meaning(x) for x in args], dialect)
        else:
            value = meaning(relation.value)
        if bounds:
            lower, upper = (side and meaning(side) for side in (bounds.lower, bounds.upper))
            bounds = Bounds(bounds.truncated, lower, upper)
    except InputError as error:
        raise InputError(f"line {relation.line}, {relation.target.name}: {error}") from None
    return replace(relation, target=target, value=value, bounds=bounds, loops=tuple(loops))


def _expression(x: Expr, counters: Mapping[str, Counter], dialect: str | None) -> Expr:
    if isinstance(x, Ref):
        if x.name in counters and not x.indices:
            return counters[x.name]
        return Ref(x.name, tuple(i and _expression(i, counters, dialect) for i in x.indices))
    if isinstance(x, Call):
        name = functions.ALIASES.get(x.name, x.name)
        return _function(name, [_expression(arg, counters, dialect) for arg in x.args], dialect)
    return x


def _function(name: str, args: list[Expr], dialect: str | None) -> Expr:
    match name, args:
        case "step", [Call("-", (left, right))]:
            return call(">=", left, right)
        case "step", [x]:
            return call(">=", x, 0)
        case "trunc", [x] if dialect == "WinBUGS":
            return call("floor", x)
        case "rank", [vector, place]:
            return call("sum", call("<=", vector, call("element of", vector, place)))
        case "ranked", [vector, place]:
            return call("element of", call("sort", vector), place)
        case (("sum" | "max" | "min"), [_, _, *_]):
            pairwise = {"sum": "+", "max": "larger of", "min": "smaller of"}[name]
            return reduce(lambda a, b: call(pairwise, a, b), [call(name, x) for x in args])
        case "c", [_, *_]:
            return call(name, *args)
    arities = ARITIES | {key: f.arity for key, f in FUNCTIONS.items()} | {"step": 1, "ranked": 2}
    if name in arities:
        _count(name, args, arities[name])
        return call(name, *args)
    for prefix, what in OF_DISTRIBUTIONS.items():
        family = "d" + name.removeprefix(prefix)
        if name.startswith(prefix) and distributions.ALIASES.get(family, family) in DISTRIBUTIONS:
            if not args or family in ("dloglik", "dflat"):
                break
            found = _distribution(family, args[1:], dialect, f"{name}, after its first,")
            return call(f"{what} of {found.name}", args[0], *found.args)
    raise _unknown("function", name, [*arities, *functions.ALIASES])


def _distribution(name: str, args: list[Expr], dialect: str | None, caller: str = "") -> Call:
    name = distributions.ALIASES.get(name, name)
    match name, args:
        case "dbin", [p, Number(1)]:
            return call("dbern", p)
        case "df", [_, _]:
            return call(name, *args, 0, 1)
        case "dhyper", [white, drawn, balls, odds] if dialect == "WinBUGS":
            return call(name, white, call("-", balls, white), drawn, odds)
        case "car.normal", [adj, weights, num, tau]:
            return call(name, num, adj, weights, tau)
        case "dsum", [_, *_]:
            return call(name, _function("sum", args, dialect))
    if name not in DISTRIBUTIONS and name not in OBSERVABLE:
        raise _unknown("distribution", name, DISTRIBUTIONS)
    _count(caller or name, args, 2 if name in OBSERVABLE else len(DISTRIBUTIONS[name].names))
    return call(name, *args)


def _count(name: str, args: list[Expr], wanted: int) -> None:
    if len(args) != wanted:
        raise InputError(f"{name} takes {wanted} argument{'s' * (wanted != 1)}, not {len(args)}")


def _unknown(kind: str, name: str, known: Collection[str]) -> InputError:
    for reason, names in REFUSED.items():
        if any(name == x or (x.endswith(".") and name.startswith(x)) for x in names):
            return InputError(f"{name} is not supported: {reason}")
    near = difflib.get_close_matches(name, [x for x in known if " " not in x], 1, 0.75)
    hint = f"did you mean {near[0]}?" if near else "add-on modules are not supported"
    return InputError(f"there is no {kind} called {name:.40}; {hint}")


def resolved_node(node: Ref) -> Ref:
    """A name such as ``p[1:3, 2]`` from outside a program. Its indices hold numbers alone."""
    if references(*node.parts):
        raise InputError("its indices must be numbers")
    return Ref(node.name, tuple(x and _expression(x, {}, None) for x in node.indices))
