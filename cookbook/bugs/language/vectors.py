"""The functions that build, reshape, multiply and reduce vectors."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cookbook.bugs import limits
from cookbook.bugs.language import code as c
from cookbook.bugs.language.code import Code, aligned, axes_of, library, numeric
from cookbook.bugs.language.functions import REDUCTIONS
from cookbook.errors import InputError


def reduced(name: str, x: Code) -> Code:
    if not x.core and name != "sd":
        return numeric(x)
    x = x if x.core else c.with_rank(x, 1, name)
    x = x if name == "sum" else numeric(x)
    axis = f"axis={c.listed(range(-len(x.core), 0))}" if x.axes else ""
    if x.text.endswith(".T") and x.binding == c.ATOM and x.axes and not (x.mask or x.offset):
        x, axis = x.like(x.text.removesuffix(".T")), "axis=0"
    kind = float if name in ("mean", "sd") or x.kind is float else int
    between = (0, np.inf) if name == "sum" and x.between[0] >= 0 else c.ANYTHING
    result = replace(x, core=(), mask=None, kind=kind, weak=False, between=between)
    if not x.mask:
        return result.like(
            f"{x:a}.std({axis}{', ' * bool(axis)}ddof=1)"
            if name == "sd"
            else f"{x:a}.{name}({axis})"
        )
    mask = aligned(x.mask, x.axes)
    if name in ("mean", "sd"):
        return result.like(f"bugs.{name}({x}, where={mask})")
    text = f"{library(x)}.where({mask}, {numeric(x)}, {REDUCTIONS[name]}).{name}(axis=-1)"
    return result.like(text, kind=kind if name in ("sum", "prod") else float)


def matrix_product(a: Code, b: Code) -> Code:
    """A vector is a row or a column, whichever fits."""
    a, b = (numeric(x if x.core else c.with_rank(x, 1, "%*%")) for x in (a, b))
    misfit = InputError(f"%*% cannot multiply {c.described(a.core)} by {c.described(b.core)}")
    if len(a.core) == 1 and len(b.core) == 2 and b.core[0] == 1 != a.core[0]:
        a = a.then("[..., None]", core=(*a.core, 1))
    if len(b.core) == 1 and len(a.core) == 2 and a.core[1] == 1 != b.core[0]:
        b = b.then("[..., None, :]", core=(1, *b.core))
    if a.core[-1] != b.core[0] or len(a.core) > 2 or len(b.core) > 2:
        raise misfit
    axes, random = axes_of(a, b), a.random or b.random
    result = Code("", axes=axes, core=a.core[:-1] + b.core[1:], random=random)
    a, b = aligned(a, axes), aligned(b, axes)
    if not b.axes or len(a.core) == len(b.core) == 2:
        return result.like(f"{a.within(c.PRODUCT)} @ {b.within(c.SIGN)}", c.PRODUCT)
    if len(b.core) == 2:
        return result.like(f"({a:a}[..., None] * {b:a}).sum(axis=-2)")
    row = "[..., None, :]" * (len(a.core) == 2)
    return result.like(f"({a:a} * {b:a}{row}).sum(axis=-1)")


def transposed(x: Code) -> Code:
    if len(x.core) == 1:
        return x.then("[..., None, :]", core=(1, *x.core))
    x = c.with_rank(x, 2, "the argument of t")
    return x.then(".mT", core=x.core[::-1])


def combined(*parts: Code) -> Code:
    axes, m = axes_of(*parts), library(*parts)
    kind = float if any(x.kind is float for x in parts) else int
    length = sum(int(np.prod(x.core)) for x in parts)
    result = Code("", axes=axes, core=(length,), kind=kind, random=m == "pt")
    if not axes and not any(x.core for x in parts):
        items = ", ".join(f"{c.strong(x) if m == 'pt' else numeric(x)}" for x in parts)
        return result.like(f"{'pt.stack' if m == 'pt' else 'np.array'}([{items}])")
    items = ", ".join(f"{aligned(_by_column(numeric(x)), axes)}" for x in parts)
    return result.like(f"bugs.joined({items})")


def _by_column(x: Code) -> Code:
    if len(x.core) < 2:
        return c.with_rank(x, 1, "c")
    return x.like(f"bugs.by_column({x}, {len(x.core)})", core=(int(np.prod(x.core)),))


def repeated(x: Code, times: Code) -> Code:
    """One count repeats the whole vector, and a vector of counts repeats each element."""
    single = x.literal
    x, times = c.with_rank(numeric(x), 1, "argument 1 of rep"), c.squeezed(times)
    if times.values is None or times.axes:
        raise InputError("the counts of rep must be data, and the same in every turn of a loop")
    counts = np.ravel(times.values())
    if not (counts >= 0).all() or (counts % 1).any() or times.core not in ((), x.core):
        raise InputError("rep needs one whole count, or one for each element")
    length = counts.sum() * (1 if times.core else x.core[0])
    limits.at_most(limits.NODES, length, "rep makes too many elements")
    how = (
        f"repeat({x}, {c.whole(times)}, axis=-1)" if times.core else f"tile({x}, {c.whole(times)})"
    )
    how = how if single is None else f"full({c.whole(times)}, {c.literal(single)})"
    return x.like(f"{library(x)}.{how}", core=(int(length),))


def chosen(x: Code, places: Code) -> Code:
    return x.then(f"[..., {c.whole(places).plus(-1)}]", core=places.core, values=None)


WRITERS: dict[str, Callable[..., Code]] = {
    "%*%": matrix_product,
    "t": transposed,
    "c": combined,
    "rep": repeated,
    "elements of": chosen,
}
