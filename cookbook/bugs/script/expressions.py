"""Expressions as Python, for all the turns of a statement's loops at once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from cookbook.bugs.graph.pieces import Piece, Read, Role
from cookbook.bugs.language import code as c
from cookbook.bugs.language.code import Code, aligned, literal
from cookbook.bugs.language.operations import applied
from cookbook.bugs.language.syntax import Call, Counter, Expr, Loop, Number, Ref, is_call, shifted
from cookbook.bugs.script.storage import Storage
from cookbook.bugs.script.subscripts import Slice, Subscript, View, subscript
from cookbook.errors import InputError


@dataclass
class Frame:
    """How the turns of a statement's loops are laid out.

    In a grid each loop has an axis, which is in `spans`. Otherwise the turns are listed
    along one axis. `counters` give each counter's values, and first set its name if need be.
    """

    counters: dict[str, Callable[[], Code]] = field(default_factory=dict)
    spans: dict[str, tuple[int, Loop]] = field(default_factory=dict)
    varying: frozenset[str] = frozenset()
    lengths: list[Callable[[], Code]] = field(default_factory=list)
    listed: bool = False

    @property
    def axes(self) -> tuple[int, ...]:
        return tuple(range(len(self.lengths)))

    def shape(self, core: tuple[int, ...] = ()) -> str:
        lengths = [length() for length in self.lengths]
        return c.listed([*(f"{n}" if n.weak else f"int({n})" for n in lengths), *core])


class Expressions:
    def __init__(
        self, piece: Piece, frame: Frame, storage: Storage, reads: Mapping[Ref, Read] = {}
    ):
        self.piece, self.frame, self.storage = piece, frame, storage
        self.reads = piece.reads | dict(reads)
        self._padded: dict[str, Code] = {}

    def values(self, expr: Expr) -> np.ndarray:
        return self.piece.evaluator.value(expr, self.piece.rows).array

    def __call__(self, expr: Expr) -> Code:
        found = self._code(expr)
        return found if found.random else replace(found, values=cache(lambda: self.values(expr)))

    def fixed(self, expr: Expr) -> Code:
        """A whole number that a loop, a range or the left side needs."""
        return c.whole(c.squeezed(self.constant(expr)))

    def constant(self, expr: Expr) -> Code:
        if (found := self(expr)).random:
            raise InputError(
                "it needs constants from a statement that also defines unknown nodes; "
                "give those constants a statement of their own"
            )
        return found

    def _code(self, expr: Expr) -> Code:
        match expr:
            case Number(number):
                return literal(number)
            case Counter(name):
                return self.frame.counters[name]()
            case Ref():
                return self._reference(expr)
            case Call(":", (lower, upper)):
                return self._range(lower, upper)
            case Call("is missing", (Ref() as ref,)):
                view = self.storage.constants(ref.name)
                x = self.subscript(ref, view).read(view.code)
                return x.like(f"np.isnan({x})", kind=bool, weak=False)
            case Call("length" | "dim" as name, (x,)):
                return self._size(name, x)
            case Call("sum", (Ref() as ref,)) if running := self._running_sum(ref):
                return running
        assert isinstance(expr, Call)
        return applied(expr.name, [self(x) for x in expr.args])

    def _reference(self, ref: Ref) -> Code:
        read = self.reads[ref]
        if number := self.storage.number(read):
            return c.with_rank(number, self.values(ref).ndim - 1, ref.name)
        if self.frame.listed and (same := self.storage.same_rows(read)):
            return same
        view = self.storage.view(ref, read, self.piece)
        return self.subscript(ref, view).read(view.code)

    def _size(self, name: str, x: Expr) -> Code:
        sizes = self.values(Call(name, (x,)))[0]
        array = self.storage.graph.arrays[x.name] if isinstance(x, Ref) and not x.parts else None
        if array and array.given is not None and array.shape:
            data = self.storage.constants(array.name).code
            text = f"np.array({data}.shape)" if name == "dim" else f"{data}.size"
        else:
            text = f"np.array({sizes.astype(int).tolist()})" if name == "dim" else f"{sizes:.0f}"
        return Code(text, core=np.shape(sizes), kind=int, weak=name == "length")

    def _running_sum(self, ref: Ref) -> Code | None:
        """sum(x[1:i]) is an element of a cumulative sum."""
        ranges = [(k, x.parts) for k, x in enumerate(ref.indices) if x and is_call(x, ":")]
        if len(ranges) != 1 or not self.reads[ref].fixed or self.reads[ref].elements.shape[1] < 2:
            return None
        ((axis, (lower, upper)),) = ranges
        last = Ref(ref.name, (*ref.indices[:axis], upper, *ref.indices[axis + 1 :]))
        if (
            lower.counters
            or not self._lengths(lower, upper).all()
            or not upper.counters & self.frame.varying
        ):
            return None
        if self.values(last).ndim > 1:
            return None
        view = self.storage.view(ref, self.reads[ref], self.piece)
        if not view.kept[axis]:
            return None
        corner, shape, before = list(view.corner), list(view.shape), sum(view.kept[:axis])
        start = int(self.values(lower).item()) - 1 - corner[axis]
        corner[axis], shape[axis] = corner[axis] + start, shape[axis] - start
        x = view.code.then(f"[{':, ' * before}{start}:]" * bool(start))
        total = x.like(f"{c.library(x)}.cumsum({x}, axis={before})", between=c.ANYTHING)
        return self.subscript(last, View(total, tuple(shape), tuple(corner), view.kept)).read(total)

    def _lengths(self, lower: Expr, upper: Expr) -> np.ndarray:
        return np.maximum(self.values(upper).ravel() - self.values(lower).ravel() + 1, 0).astype(
            int
        )

    def _range(self, lower: Expr, upper: Expr) -> Code:
        first, last, lengths = self.fixed(lower), self.fixed(upper), self._lengths(lower, upper)
        axes, longest = c.axes_of(first, last), int(lengths.max())
        if not axes:
            start = "" if first.literal == 1 else f"{first.plus(-1)}, "
            return Code(f"np.arange({start}{last})", core=(longest,), kind=int, offset=1)
        if lengths.min() == longest:
            steps = Code(f"np.arange({longest})", core=(longest,), kind=int)
            return applied("+", [first.plus(-1), steps]).plus(1)
        text = f"bugs.spans({aligned(first, axes).plus(-1)}, {aligned(last, axes)})"
        if text not in self._padded:
            page, count = self.storage.page, len(self._padded)
            span, inside = (page.name((word, count), word) for word in ("span", "inside"))
            page.write(f"{span}, {inside} = {text}")
            mask = Code(inside, axes=axes, core=(longest,), kind=bool)
            self._padded[text] = replace(mask, text=span, kind=int, offset=1, mask=mask)
        return self._padded[text]

    def subscript(self, ref: Ref, view: View) -> Subscript:
        indices = ref.indices or [None] * len(view.shape)
        each = zip(indices, view.shape, view.corner, view.kept, strict=True)
        return subscript([self._entry(ref, x, n, skip) for x, n, skip, kept in each if kept])

    def _entry(self, ref: Ref, index: Expr | None, length: int, skip: int) -> Slice | Code:
        """One index, into an axis of this length that lacks the array's first `skip` elements."""
        if index is None:
            return Slice(
                ":", lambda: Code(f"np.arange({length})", core=(length,), kind=int), None, length
            )

        def as_array() -> Code:
            return self._index(ref, index).plus(-1 - skip)

        def sliced(first: Code, last: Code, from_start: bool, to_end: bool) -> str:
            start, stop = first.plus(-1 - skip), last.plus(-skip)
            return f"{'' if from_start else start}:{'' if to_end else stop}"

        if (simple := shifted(index)) and simple[0] in self.frame.spans:
            axis, loop = self.frame.spans[simple[0]]
            first, last = (self.fixed(x).plus(simple[1]) for x in loop.over.parts)
            low, high = (self.values(x).item() + simple[1] - skip for x in loop.over.parts)
            return Slice(sliced(first, last, low == 1, high == length), as_array, axis)
        if is_call(index, ":"):
            (lower, upper), lengths = index.parts, self._lengths(*index.parts)
            first, last = self.fixed(lower), self.fixed(upper)
            if last.axes and not first.axes and lengths.min() == lengths.max():
                last = first.plus(int(lengths[0]) - 1)
            if not (first.axes or last.axes):
                from_start = not lower.counters and self.values(lower).item() - skip == 1
                to_end = not upper.counters and self.values(upper).item() - skip == length
                return Slice(
                    sliced(first, last, from_start, to_end), as_array, None, int(lengths.max())
                )
        return as_array()

    def _index(self, ref: Ref, index: Expr) -> Code:
        found = c.whole(self(index))
        if not found.random or found.between[0] >= 1:
            return found
        owners = self.reads[index].owners if isinstance(index, Ref) else []
        if owners and all(x.role is Role.UNKNOWN for x in owners) and found.between[0] == 0:
            raise InputError(
                f"{owners[0].array.name} can be 0, which is out of range as an index of "
                f"{ref.name}; BUGS counts from 1"
            )
        return found.like(f"bugs.index({found.plus(-1)})").plus(1)
