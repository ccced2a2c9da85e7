"""A piece of Python, with what a writer must know to combine it with others."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cookbook.errors import InputError

# How tightly an expression binds.
COMPARISON, OR, AND, SUM, PRODUCT, SIGN, POWER, ATOM = range(8)
ANYTHING = (-math.inf, math.inf)


@dataclass(frozen=True)
class Code:
    """An expression whose value has an axis for each of `axes`, and then those of `core`.

    Attributes
    ----------
    axes
        The loops along which it varies, in order.
    core
        Its shape for one turn of those loops, such as ``(3,)`` for ``x[i, 1:3]``.
    random
        Whether it is a tensor. Otherwise it depends on the data alone, and is NumPy's.
    weak
        Whether it is one of Python's own numbers, which PyTensor would store in too few bits.
    offset
        A whole number still to be added to `text`. It lets ``i + 1 - 1`` come out as ``i``.
    mask
        Where vectors differ in length they are padded, and this is true of the real entries.
    between
        Limits that its values cannot pass.
    logarithmic
        Whether it holds a logarithm, and so may be infinite.
    values
        Works out its values, if it is not random.
    """

    text: str
    binding: int = ATOM
    axes: tuple[int, ...] = ()
    core: tuple[int, ...] = ()
    kind: type = float
    random: bool = False
    weak: bool = False
    offset: int = 0
    literal: float | None = None
    mask: "Code | None" = None
    between: tuple[float, float] = ANYTHING
    logarithmic: bool = False
    values: Callable[[], np.ndarray] | None = None

    def within(self, binding: int) -> str:
        """The text, in brackets unless it binds this tightly."""
        text, own = self.text, self.binding
        if self.offset:
            text = text if own >= SUM else f"({text})"
            text, own = f"{text} {'+' if self.offset > 0 else '-'} {abs(self.offset)}", SUM
        return text if own >= binding else f"({text})"

    def __format__(self, spec: str) -> str:
        """``{x:a}`` is safe before a dot or beside any operator."""
        return self.within(ATOM if spec == "a" else COMPARISON)

    def like(self, text: str, binding: int = ATOM, **changes: object) -> "Code":
        """Other text for a value with the same layout."""
        plain = {"offset": 0, "literal": None, "values": None}
        return replace(self, text=text, binding=binding, **(plain | changes))  # type: ignore[arg-type]

    def then(self, suffix: str, **changes: object) -> "Code":
        """The same values, indexed or rearranged."""
        text = f"{replace(self, offset=0):a}{suffix}"
        return replace(self, text=text, binding=ATOM, **changes)  # type: ignore[arg-type]

    def plus(self, number: int) -> "Code":
        if self.literal is not None:
            return literal(self.literal + number)
        between = (self.between[0] + number, self.between[1] + number)
        return replace(self, offset=self.offset + number, between=between, values=None)

    @property
    def limits(self) -> tuple[float, float]:
        if self.values is None:
            return self.between
        return np.min(self.values(), initial=np.inf), np.max(self.values(), initial=-np.inf)


def literal(value: float) -> Code:
    whole = float(value).is_integer() and abs(value) < 1e9
    text = repr(int(value) if whole else float(value)).replace("inf", "np.inf")
    binding, kind = SIGN if value < 0 else ATOM, int if whole else float
    return Code(
        text, binding, kind=kind, weak=True, literal=value, values=lambda: np.array(value, float)
    )


def library(*codes: Code) -> str:
    return "pt" if any(x.random for x in codes) else "np"


def axes_of(*codes: Code) -> tuple[int, ...]:
    return tuple(sorted({axis for x in codes for axis in x.axes}))


def listed(items: Sequence[object]) -> str:
    """A shape: one number, or a tuple of them."""
    return f"{items[0]}" if len(items) == 1 else f"({', '.join(f'{x}' for x in items)})"


def spread(x: Code, present: Sequence[bool]) -> Code:
    """`x` with a new axis wherever `present` is false, but for those that NumPy adds itself."""
    marks = "".join(":" if there else "N" for there in present).lstrip("N").rstrip(":")
    if not marks:
        return x
    entries = ", ".join(marks).replace("N", "None")
    if present[-1] is False and marks.startswith("::") and "N:" not in marks:
        entries = ", ".join(["...", *["None"] * marks.count("N")])
    return x.then(f"[{entries}]")


def aligned(x: Code, axes: Sequence[int], rank: int | None = None) -> Code:
    """`x` ready to broadcast against a value with these axes, and a core of this rank."""
    rank = len(x.core) if rank is None else rank
    present = [axis in x.axes for axis in axes] + [bool(x.core)] * rank
    return replace(spread(x, present), mask=x.mask and aligned(x.mask, axes, rank))


def squeezed(x: Code) -> Code:
    """`x` without the axes of length one in its core, which BUGS ignores."""
    if 1 not in x.core or x.mask:
        return x
    entries = ["..."] * bool(x.axes) + ["0" if length == 1 else ":" for length in x.core]
    return x.then(f"[{', '.join(entries)}]", core=tuple(n for n in x.core if n != 1))


def with_rank(x: Code, rank: int, what: str) -> Code:
    """`x` as a number, a vector or a matrix."""
    if len(x.core) == rank:
        return x
    x = squeezed(x)
    if len(x.core) > rank or 0 < len(x.core) < rank:
        wanted = ["a single number", "a vector", "a matrix"][rank]
        raise InputError(f"{what} must be {wanted}, but is {described(x.core)}")
    if len(x.core) < rank:
        x = x if x.random or x.axes else x.like(f"np.array({x})", weak=False, values=x.values)
        x = x.then(f"[...{', None' * rank}]", core=(1,) * rank)
    return x


def described(core: Sequence[int]) -> str:
    if len(core) < 2:
        return f"a vector of {core[0]:,}" if core else "a single number"
    return f"a {' by '.join(map(str, core))} array"


def numeric(x: Code) -> Code:
    """`x`, with true and false as 1 and 0."""
    if x.kind is not bool:
        return x
    if x.random:
        return x.like(f'{x:a}.astype("int64")', kind=int)
    return x.like(f"1 * {x:a}", PRODUCT, kind=int, values=x.values)


def whole(x: Code) -> Code:
    """`x` as integers, fit to be an index."""
    if x.kind is not float:
        return numeric(x)
    text = f'pt.round({x}).astype("int64")' if x.random else f"np.rint({x}).astype(int)"
    between = tuple(np.round(x.between))
    return x.like(text, kind=int, weak=False, values=x.values, between=between)


def strong(x: Code) -> Code:
    """`x` in 64 bits."""
    x = numeric(x)
    if not x.weak:
        return x
    return x.like(f"np.{x.kind.__name__}64({x})", weak=False, values=x.values)
