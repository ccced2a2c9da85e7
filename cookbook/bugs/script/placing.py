"""Putting the value of a piece in its array."""

from collections import Counter
from dataclasses import replace

import numpy as np

from cookbook.bugs.graph.arrays import Array
from cookbook.bugs.graph.pieces import Piece, Role
from cookbook.bugs.language import code as c
from cookbook.bugs.language.code import Code
from cookbook.bugs.language.syntax import Number, is_call, walk
from cookbook.bugs.script.expressions import Expressions
from cookbook.bugs.script.latest import Latest
from cookbook.bugs.script.page import Names
from cookbook.bugs.script.storage import Storage
from cookbook.bugs.script.subscripts import Subscript, View


class Placing:
    def __init__(self, storage: Storage):
        self.storage, self.page, self.graph = storage, storage.page, storage.graph
        self.left = Counter(x.array.name for o in self.graph.owners.values() for x in o.pieces)
        self.looping = False
        # The names in the PyMC model. ArviZ has axes with the reserved ones.
        self.labels = Names({"chain", "draw"})
        for name in self.graph.arrays:
            self.labels(name, name)
        self._tiles: dict[Piece, str] = {}

    def target(self, write: Expressions) -> Subscript:
        view = self.storage.whole_view(write.piece.array, Code(""))
        return write.subscript(write.piece.relation.target, view)

    def is_whole(self, write: Expressions) -> bool:
        """Whether the piece is its array, element for element."""
        piece = write.piece
        if self.looping or write.frame.listed or piece.elements.size != piece.array.values.size:
            return False
        target = self.target(write)
        return not target.text and target.in_order

    def part_name(self, piece: Piece) -> str:
        relation = piece.relation
        places = [f"{x.value:g}" for x in relation.target.indices if isinstance(x, Number)]
        word = "missing" if _has_gaps(piece) else "_".join(places) or "part"
        return self.page.name(piece, f"{piece.array.name}_{word}")

    def label(self, piece: Piece, word: str = "") -> str:
        """A name for part of an array in the PyMC model, such as ``beta[2:4]`` or ``y_missing``."""
        array = piece.array
        if not word and _has_gaps(piece):
            word = "observed" if piece.role is Role.OBSERVED else "missing"
        ends = [(x.min() + 1, x.max() + 1) for x in _coordinates(piece)]
        box = ",".join(f"{a}" if a == b else f"{a}:{b}" for a, b in ends)
        is_box = not self.looping and piece.elements.size == np.prod([b - a + 1 for a, b in ends])
        wish = (
            f"{array.name}[{box}]"
            if is_box and box and not word
            else f"{array.name}_{word or 'part'}"
        )
        return self.labels((piece, word), wish)

    def place(self, write: Expressions, value: Code, named: bool = False) -> None:
        """A value that is `named` has a variable already. If the piece is whole, that is final."""
        piece, array, target = write.piece, write.piece.array, self.target(write)
        whole, value = self.is_whole(write), _shaped(c.numeric(value), target.core)
        if latest := self.storage.latest.get(array.name):
            value = self._place_latest(write, value, latest)
        own, complete = self.storage.name(array.name), value.axes == target.axes
        if not piece.random and self.storage.has_constants(array):
            self._place_constant(write, target, value)
        elif whole:
            if not (named and value.text == own):
                value = self._filled(array, target, value)
                self._declare(
                    array, f"{value}" if value.random else f"pt.as_tensor({c.strong(value)})"
                )
            self.storage.tensors[array.name] = value.like(own, random=True, weak=False)
            self.left[array.name] = 0
            return
        else:
            boxed = target.sliced and not self.looping
            tiled = boxed and len(array.shape) == 1 and complete and array.given is None
            wanted = piece in self.storage.read_alone and complete and not self.looping
            if not named and value.literal is None and (wanted or tiled):
                self.page.write(f"{self.part_name(piece)} = {value}")
                value, named = value.like(self.part_name(piece)), True
            if named and complete and value.random and not self.looping:
                self._offer(write, target, value)
            if tiled:
                self._tiles[piece] = f"{value}" if target.layout else f"[{value}]"
            if value.literal != 0:  # A tensor starts as zeros.
                self.storage.waiting[array.name].append((target.text, target.fitted(value)))
            if not (boxed and (named or value.literal is not None)) and (
                self.looping or self.left[array.name] > 1
            ):
                self.storage.tensor(array.name)
        if not self.looping:
            self.finish(piece)

    def finish(self, piece: Piece) -> None:
        """Note that a piece is written. After the last, its array becomes a Deterministic."""
        array, storage = piece.array, self.storage
        self.left[array.name] -= 1
        if self.left[array.name] or not storage.is_random(array):
            return
        pieces = sorted(self.graph.owners[array.name].pieces, key=lambda x: x.elements.min())
        covered = sum(x.elements.size for x in pieces) == array.values.size
        if covered and array.name not in storage.tensors and all(x in self._tiles for x in pieces):
            parts = [self._tiles[x] for x in pieces]
            text = f"pt.concatenate([{', '.join(parts)}])"
            if all(x.startswith("[") for x in parts):
                text = f"pt.stack([{', '.join(x[1:-1] for x in parts)}])"
            storage.tensors[array.name] = storage.tensor_code(array)
            storage.waiting[array.name].clear()
        else:
            text = storage.assembled(array)
        self._declare(array, text)

    def _declare(self, array: Array, text: str) -> None:
        own, label = self.storage.name(array.name), self.labels(array.name, array.name)
        self.page.write(f'{own} = pm.Deterministic("{label}", {text})')

    def _offer(self, write: Expressions, target: Subscript, value: Code) -> None:
        """Let references to these nodes alone read the piece's own variable."""
        piece = write.piece
        if write.frame.listed and value.axes and not value.core:
            self.storage.lists[piece] = value
        elif target.sliced and target.in_order:
            self.storage.boxes[piece] = box_of(write, value)

    def _place_latest(self, write: Expressions, value: Code, latest: Latest) -> Code:
        if value.axes != write.frame.axes:
            full = f"pt.full({write.frame.shape(value.core)}, {c.aligned(value, write.frame.axes)})"
            value = value.like(full, axes=write.frame.axes)
        self.page.write(f"{latest.view.code} = {value}")
        latest.lead += latest.direction
        return value.like(latest.view.code.text)

    def _place_constant(self, write: Expressions, target: Subscript, value: Code) -> None:
        array, storage = write.piece.array, self.storage
        if not self.is_whole(write):
            name = storage.constants(array.name).code.text
            self.page.write(f"{name}{target.text or '[...]'} = {target.fitted(value)}")
            return
        value = self._filled(array, target, value)
        value = c.whole(value) if storage.is_integer(array) else value
        self.page.write(f"{storage.name(array.name)} = {value}")
        storage.fixed[array.name] = Code(storage.name(array.name), kind=value.kind, weak=value.weak)

    def _filled(self, array: Array, target: Subscript, value: Code) -> Code:
        """The value with the whole shape of its array."""
        if value.axes == target.axes:
            return value
        text = f"{c.library(value)}.full({self.storage.shape(array)}, {target.fitted(value)})"
        return value.like(text, weak=False, axes=target.axes)


def box_of(write: Expressions, code: Code) -> View:
    """The view of a variable that holds the nodes of a piece whose left side is all slices."""
    piece, spans = write.piece, write.frame.spans.keys()
    indices = piece.relation.target.indices or [None] * len(piece.array.shape)
    kept = tuple(not x or is_call(x, ":") or bool(x.counters & spans) for x in indices)
    shape = tuple(int(np.ptp(x)) + 1 for x in _coordinates(piece))
    return View(code, shape, tuple(int(x.min()) for x in _coordinates(piece)), kept)


def _shaped(value: Code, core: tuple[int, ...]) -> Code:
    """The value with this core, from which its own differs only by axes of length one."""
    if value.core == core:
        return value
    value = c.squeezed(value)
    if value.core != core:
        value = (
            value if value.random or value.axes else value.like(f"np.array({value})", weak=False)
        )
        entries = ", ".join("None" if length == 1 else ":" for length in core)
        value = value.then(f"[..., {entries}]")
    return replace(value, core=core)


def _coordinates(piece: Piece) -> tuple[np.ndarray, ...]:
    return np.unravel_index(piece.elements, piece.array.shape) if piece.array.shape else ()


def _has_gaps(piece: Piece) -> bool:
    return any(is_call(x, "is missing") for x in walk(*piece.relation.where))
