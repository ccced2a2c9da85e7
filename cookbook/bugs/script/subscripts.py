"""Indices as NumPy's: slices where they will do, and arrays that broadcast where they will not."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from cookbook.bugs.language.code import Code, axes_of, spread
from cookbook.bugs.language.syntax import Ref, is_call, walk

# An axis of a value: that of a loop, or the nth of its core.
type Label = tuple[int, int]
LOOP, CORE = 0, 1


@dataclass(frozen=True)
class View:
    """A box of an array's nodes, from a `corner`. It has only the axes that are `kept`."""

    code: Code
    shape: tuple[int, ...]
    corner: tuple[int, ...]
    kept: tuple[bool, ...]

    def takes(self, ref: Ref) -> bool:
        """Whether each index for an axis that it lacks is a single number."""
        indices = zip(ref.indices or [None] * len(self.shape), self.kept, strict=True)
        dropped = [x for x, kept in indices if not kept]
        return all(x and not any(is_call(y, ":", "c") for y in walk(x)) for x in dropped)


@dataclass(frozen=True)
class Slice:
    """A slice along a loop's `axis`, or else for a vector of this `length`."""

    text: str
    as_array: Callable[[], Code]
    axis: int | None = None
    length: int = 0


@dataclass(frozen=True)
class Subscript:
    """`layout` has the axes of the result in the order in which NumPy gives them."""

    text: str
    layout: tuple[Label, ...]
    core: tuple[int, ...]
    sliced: bool
    random: bool
    mask: Code | None

    @property
    def axes(self) -> tuple[int, ...]:
        return tuple(sorted(axis for kind, axis in self.layout if kind == LOOP))

    @property
    def in_order(self) -> bool:
        return list(self.layout) == sorted(self.layout)

    def read(self, array: Code) -> Code:
        """The selection from `array`, with the loops' axes first."""
        if self.random and not array.random:
            array = array.like(f"pt.as_tensor({array})", random=True, between=array.limits)
        found = array.then(self.text, axes=self.axes, core=self.core, mask=self.mask)
        order = [self.layout.index(label) for label in sorted(self.layout)]
        return found if self.in_order else _transposed(found, order)

    def fitted(self, value: Code) -> Code:
        """`value`, laid out to be assigned to the selection."""
        if lone := [axis for axis in value.axes if axis not in self.axes]:  # a loop of one turn
            value = value.then(f"[{', '.join(['0'] * len(lone))}]", axes=())
        labels = sorted(self.layout)
        present = [
            axis in value.axes if kind == LOOP else bool(value.core) for kind, axis in labels
        ]
        if self.in_order or not any(present):
            return spread(value, present)
        if not all(present):
            value = value.then(f"[{', '.join(':' if there else 'None' for there in present)}]")
        return _transposed(value, [labels.index(label) for label in self.layout])


def _transposed(x: Code, order: list[int]) -> Code:
    return x.then(".T" if order == [1, 0] else f".transpose({', '.join(map(str, order))})")


def subscript(entries: Sequence[Slice | Code]) -> Subscript:
    """The entries count from 0. Those that vary along one loop pick their elements together."""
    entries = _compatible(entries)
    arrays = [x for x in entries if isinstance(x, Code)]
    vectors = [x for x in entries if (x.core if isinstance(x, Code) else x.axis is None)]
    core = tuple(x.core[0] if isinstance(x, Code) else x.length for x in vectors)
    picked = [(LOOP, axis) for axis in axes_of(*arrays)]
    picked += [(CORE, k) for k, x in enumerate(vectors) if isinstance(x, Code)]

    texts, count = [], 0
    layout = [] if _adjacent(entries) else list(picked)
    for x in entries:
        vector = bool(x.core if isinstance(x, Code) else x.axis is None)
        if isinstance(x, Slice):
            texts.append(x.text)
            layout.append((CORE, count) if x.axis is None else (LOOP, x.axis))
        else:
            own = [(LOOP, axis) for axis in x.axes] + [(CORE, count)] * vector
            texts.append(f"{spread(x, [label in own for label in picked])}")
            layout += [label for label in picked if label not in layout]
        count += vector
    while texts and texts[-1] == ":":
        texts.pop()
    text = f"[{', '.join(texts)}]" if texts else ""
    mask = next((x.mask for x in arrays if x.mask), None)
    random = any(x.random for x in arrays)
    return Subscript(text, tuple(layout), core, not picked, random, mask)


def _adjacent(entries: Sequence[Slice | Code]) -> bool:
    places = [k for k, x in enumerate(entries) if isinstance(x, Code)]
    return not places or places[-1] - places[0] + 1 == len(places)


def _compatible(entries: Sequence[Slice | Code]) -> list[Slice | Code]:
    """The entries, with an array in place of each slice that would clash with the others."""
    arrays = [x for x in entries if isinstance(x, Code)]
    slices = [x for x in entries if isinstance(x, Slice)]
    used = [*axes_of(*arrays), *(x.axis for x in slices if x.axis is not None)]
    # The compiled loop follows an unknown index quickly only if any slices beside it are whole.
    awkward = any(x.random for x in arrays) and not (
        _adjacent(entries) and all(x.text == ":" for x in slices)
    )
    vectors = any(x.core for x in arrays)

    def clashes(x: Slice) -> bool:
        return awkward or (vectors if x.axis is None else used.count(x.axis) > 1)

    return [x.as_array() if isinstance(x, Slice) and clashes(x) else x for x in entries]
