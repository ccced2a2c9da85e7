"""A function or an operator applied to pieces of Python.

The same text is evaluated while a program is unrolled, and written into its script.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from cookbook.bugs.language import code as c
from cookbook.bugs.language import vectors
from cookbook.bugs.language.code import Code, aligned, axes_of, library, numeric
from cookbook.bugs.language.distributions import DISTRIBUTIONS, parameters
from cookbook.bugs.language.functions import FUNCTIONS, LOGARITHMS, OPERATORS, REDUCTIONS
from cookbook.errors import InputError

ARITHMETIC = {"+": c.SUM, "-": c.SUM, "*": c.PRODUCT, "/": c.PRODUCT}
LOGIC = {"&&": ("&", c.AND), "||": ("|", c.OR)}


def is_elementwise(name: str) -> bool:
    if name in FUNCTIONS:
        return not FUNCTIONS[name].ranks
    if name.rpartition(" of ")[2] in DISTRIBUTIONS:
        return not any(DISTRIBUTIONS[name.rpartition(" of ")[2]].ranks)
    return name in (*OPERATORS, "neg", "ifelse", "is not")


def applied(name: str, args: Sequence[Code]) -> Code:
    if name in REDUCTIONS:
        return vectors.reduced(name, args[0])
    if name in vectors.WRITERS:
        return vectors.WRITERS[name](*args)
    if name == "dinterval" and not (args[0].core or args[1].core):
        return applied(">", args)
    if name == "inprod":
        a, b = (numeric(c.squeezed(x)) for x in args)
        if a.core != b.core:
            raise InputError(f"inprod is given {c.described(a.core)} and {c.described(b.core)}")
        if len(a.core) == 1 and not (a.mask or b.mask or (a.axes and b.axes)):
            return vectors.matrix_product(*((b, a) if b.axes else (a, b)))
        return vectors.reduced("sum", applied("*", [a, b]))

    core, args = _conforming(name, args) if is_elementwise(name) else ((), args)
    mask = next((x.mask for x in args if x.mask), None)
    blank = Code("", axes=axes_of(*args), core=core, random=library(*args) == "pt", mask=mask)
    if is_elementwise(name):
        args = [aligned(x, blank.axes, len(core)) for x in args]
    if name in FUNCTIONS:
        return _templated(name, args, blank)
    if " of " in name:
        return _of_distribution(name, args, blank)
    if name in ARITHMETIC:
        return _arithmetic(name, args[0], args[1], blank)
    if name in LOGIC:
        (symbol, binding), (a, b) = LOGIC[name], map(_truth, args)
        text = f"{a.within(binding)} {symbol} {b.within(binding)}"
        return blank.like(text, binding, kind=bool, between=(0, 1))
    if name == "is not":
        x = _truth(args[0])
        return x.like(f"~{x:a}", c.SIGN)
    if name == "neg":
        x = numeric(args[0])
        between = (-x.between[1], -x.between[0])
        return x.like(f"-{x.within(c.POWER)}", c.SIGN, between=between)
    if name == "ifelse":
        return _choice(args[0], numeric(args[1]), numeric(args[2]), blank)
    if name == "^":
        return _power(numeric(args[0]), numeric(args[1]), blank)
    return _comparison(name, args, blank)


def _conforming(name: str, args: Sequence[Code]) -> tuple[tuple[int, ...], Sequence[Code]]:
    if len({x.core for x in args} - {()}) > 1:
        args = [c.squeezed(x) for x in args]
    cores = list(dict.fromkeys(x.core for x in args if x.core))
    if len(cores) > 1:
        raise InputError(f"{name} cannot combine {' with '.join(map(c.described, cores))}")
    return cores[0] if cores else (), args


def _templated(name: str, args: Sequence[Code], blank: Code) -> Code:
    f, args = FUNCTIONS[name], [numeric(x) for x in args]
    if f.ranks:
        what = [f"argument {k + 1} of {name}" for k in range(len(args))]
        args = [c.with_rank(*each) for each in zip(args, f.ranks, what, strict=True)]
        if len({n for x in args for n in x.core}) > 1:
            shapes = " and ".join(c.described(x.core) for x in args if x.core)
            raise InputError(f"{name} cannot take {shapes}")
        args = [aligned(x if x.core else c.strong(x), blank.axes) for x in args]
        blank = replace(blank, core=args[0].core[: f.result])
    text = ((blank.random and f.tensor) or f.template).format(*args, m=library(blank))
    result = blank.like(text, f.binding, kind=f.kind, logarithmic=name in LOGARITHMS)
    if name in ("larger of", "smaller of") and blank.random:
        ends = (np.maximum if name == "larger of" else np.minimum)(args[0].limits, args[1].limits)
        kind = int if all(x.kind is int for x in args) else float
        return replace(result, kind=kind, between=tuple(ends))
    return result


def _of_distribution(name: str, args: Sequence[Code], blank: Code) -> Code:
    what, _, family = name.partition(" of ")
    d, x, given = DISTRIBUTIONS[family], numeric(args[0]), args[1:]
    if is_elementwise(name):  # These are aligned already, and a vector is one of numbers.
        found = parameters(family, [replace(p, axes=(), core=(), mask=None) for p in given], ())
    else:
        x = c.with_rank(x, d.ranks[0] * d.multivariate, f"argument 1 of the {what} of {family}")
        x, found = aligned(x, blank.axes), parameters(family, given, blank.axes)
    value = x.plus(-d.offset) if what != "quantile" else x
    text = f"bugs.{what}({d.head}.dist({d.written(found)}), {value})"
    result = blank.like(text if blank.random else f"bugs.value({text})", logarithmic=what == "logp")
    return result.plus(d.offset) if what == "quantile" else result


def _arithmetic(name: str, a: Code, b: Code, blank: Code) -> Code:
    # True and false count as 1 and 0 only beside an array of numbers.
    if a.kind is bool and (b.kind is bool or b.weak):
        a = numeric(a)
    if b.kind is bool and a.weak:
        b = numeric(b)
    kind = float if name == "/" or float in (a.kind, b.kind) else int
    weak, infinite = a.weak and b.weak, [_may_be_infinite(x) for x in (a, b)]
    result = replace(blank, kind=kind, weak=weak, logarithmic=any(infinite))
    if blank.random:
        result = replace(result, between=_range(name, a.limits, b.limits))
    if kind is int and name in "+-" and b.literal is not None:
        return a.plus(int(b.literal if name == "+" else -b.literal))
    if kind is int and name == "+" and a.literal is not None:
        return b.plus(int(a.literal))
    if name == "*" and ((infinite[1] and _may_be_zero(a)) or (infinite[0] and _may_be_zero(b))):
        return result.like(f"bugs.times({a}, {b})", weak=False)
    binding = ARITHMETIC[name]
    return result.like(f"{a.within(binding)} {name} {b.within(binding + 1)}", binding)


def _may_be_infinite(x: Code) -> bool:
    return x.logarithmic if x.values is None else not np.isfinite(x.values()).all()


def _may_be_zero(x: Code) -> bool:
    return x.kind is not float if x.values is None else bool((x.values() == 0).any())


def _range(name: str, a: tuple[float, float], b: tuple[float, float]) -> tuple[float, float]:
    """Limits of a result, from those of its two operands."""
    operation = {"+": np.add, "-": np.subtract, "*": np.multiply}.get(name)
    with np.errstate(all="ignore"):
        ends = [operation(x, y) for x, y in product(a, b)] if operation else [np.nan]
    return c.ANYTHING if np.isnan(ends).all() else (np.nanmin(ends), np.nanmax(ends))


def _power(a: Code, b: Code, blank: Code) -> Code:
    if a.weak and b.weak:  # Python's own power can be complex, or take for ever.
        return blank.like(f"np.float_power({a}, {b})")
    if a.kind is int and b.kind is int:  # Integers overflow, and have no negative powers.
        a = a.like(repr(float(a.literal)), a.binding) if a.literal else a.like(f"(1.0 * {a:a})")
    return blank.like(f"{a:a} ** {b.within(c.SIGN)}", c.POWER)


def _comparison(name: str, args: Sequence[Code], blank: Code) -> Code:
    a, b = args
    if a.offset and a.offset == b.offset:
        a, b = replace(a, offset=0), replace(b, offset=0)
    result = replace(blank, kind=bool, between=(0, 1), weak=a.weak and b.weak)
    if blank.random and name in ("==", "!="):
        return result.like(f"pt.{'eq' if name == '==' else 'neq'}({a}, {b})")
    return result.like(f"{a.within(c.OR)} {name} {b.within(c.OR)}", c.COMPARISON)


def _truth(x: Code) -> Code:
    """`x` as true or false, of a type that both NumPy and PyTensor can negate and combine."""
    x = x if x.kind is bool else _comparison("!=", [x, c.literal(0)], x)
    return x.like(f"np.bool_({x})", weak=False) if x.weak else x


def _choice(test: Code, yes: Code, no: Code, blank: Code) -> Code:
    kind = int if yes.kind is int and no.kind is int else float
    if blank.random:
        ends = [*yes.limits, *no.limits]
        blank = replace(blank, between=(min(ends), max(ends)))
        yes = c.strong(yes) if no.weak else yes
    return blank.like(f"{library(blank)}.where({_truth(test)}, {yes}, {no})", kind=kind)
