"""A statement's loops as axes: a grid if they make one, and otherwise a list of their turns."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

import numpy as np

from cookbook.bugs.graph.pieces import Piece
from cookbook.bugs.language import code as c
from cookbook.bugs.language.code import Code
from cookbook.bugs.language.operations import applied
from cookbook.bugs.language.syntax import Loop, is_call
from cookbook.bugs.script.expressions import Expressions, Frame
from cookbook.bugs.script.storage import Storage


class Turns:
    """The turns of a piece. Inside a Python loop, its `stepped` counter has the loop's name."""

    def __init__(self, piece: Piece, storage: Storage, stepped: dict[str, str] | None = None):
        self.piece, self.storage, self.page = piece, storage, storage.page
        self.loops, self.stepped = piece.relation.loops, stepped or {}
        self.names = {x: self.page.name(("counter", x), x) for x in piece.rows.counters}
        self.names |= self.stepped
        self.free = [loop for loop in self.loops if loop.counter not in self.stepped]
        numbers = {
            x: _always(Code(name, kind=int, weak=True, offset=1)) for x, name in self.names.items()
        }
        self.one_turn = Expressions(piece, Frame(numbers), storage)
        self.rectangular = all(is_call(x.over, ":") and not x.over.counters for x in self.loops)
        self.order = [
            loop.counter for loop in self.free
        ]  # of the counters, from slowest to fastest

    @contextmanager
    def frame(self, steps: int = 1) -> Iterator[Frame]:
        """Inside a Python loop of so many steps, what is written is skipped if it has no turns."""
        counters = self.piece.rows.counters
        sometimes = any(len(np.unique(counters[x])) < steps for x in self.stepped)
        listed = bool(self.free) and not (self.rectangular and not self.piece.relation.where)
        outer = [x for x in self.loops[: 1 if listed else None] if x.counter in self.stepped]
        with ExitStack() as guards:
            if sometimes and outer:
                tests = [*map(self._test, outer), *([] if listed else self._where())]
                guards.enter_context(self.page.block(f"if {' and '.join(tests)}:"))
            frame = self._listed(sometimes) if listed else self._grid(self._as_on_the_left())
            if sometimes and listed:
                guards.enter_context(self.page.block("if rows:"))
            yield frame

    def _as_on_the_left(self) -> list[Loop]:
        """The loops in the order of their indices. One with no index has a single turn."""
        indices = [x.counters for x in self.piece.relation.target.parts]
        places = {x: [k for k, used in enumerate(indices) if x.counter in used] for x in self.free}
        loops = sorted((x for x in self.free if places[x]), key=lambda x: places[x][0])
        self.order = [loop.counter for loop in loops]
        return loops

    def _grid(self, loops: Sequence[Loop]) -> Frame:
        frame = Frame(dict(self.one_turn.frame.counters), varying=_counters(loops))
        for loop in self.free:
            frame.counters[loop.counter] = _always(self.one_turn.fixed(loop.over.parts[0]))
            if loop in loops:
                axis, limits = loops.index(loop), self._limits(loop)
                frame.spans[loop.counter] = axis, loop
                frame.counters[loop.counter] = self._set_by(
                    [loop], f"np.arange({limits})", loop, axis
                )
        for loop in loops:
            first, last = map(self.one_turn.fixed, loop.over.parts)
            frame.lengths.append(_always(applied("-", [last, first.plus(-1)])))
        return frame

    def _listed(self, sometimes: bool) -> Frame:
        names = ", ".join(self.names[loop.counter] for loop in self.free)
        text = self.comprehension(f"({names})" if self.free[1:] else names)
        if sometimes:
            self.page.write(f"rows = [{text}]")
        rows = "rows" if sometimes else f"[{text}]"
        value = self._selection() or f"np.{'transpose' if self.free[1:] else 'array'}({rows})"
        frame = Frame(dict(self.one_turn.frame.counters), varying=_counters(self.free), listed=True)
        frame.counters |= {x.counter: self._set_by(self.free, value, x, 0) for x in self.free}
        some = frame.counters[self.free[0].counter]
        frame.lengths = [lambda: Code(f"len({some().text})", kind=int, weak=True)]
        return frame

    def _selection(self) -> str | None:
        """Part of a grid, chosen by one condition on whole arrays."""
        where = self.piece.relation.where
        if self.stepped or not self.rectangular or len(where) != 1:
            return None
        if any(self.one_turn.values(loop.over.parts[0]).item() != 1 for loop in self.loops):
            return None
        grid = self._grid(self.loops)
        if where[0].counters != self.names.keys():
            return None
        test = Expressions(self.piece, grid, self.storage).constant(where[0])
        return f"np.{'nonzero' if self.free[1:] else 'flatnonzero'}({test})"

    def comprehension(self, item: str) -> str:
        clauses = [
            f"if {self._test(loop)}"
            if loop.counter in self.stepped
            else f"for {self.names[loop.counter]} in {self.values(loop)}"
            for loop in self.loops[self.loops[0].counter in self.stepped :]
        ]
        return " ".join([item, *clauses, *(f"if {test}" for test in self._where())])

    def values(self, loop: Loop) -> str:
        """A counter's values, from 0."""
        if is_call(loop.over, ":"):
            return f"range({self._limits(loop)})"
        return f"np.ravel({c.whole(self.one_turn.constant(loop.over)).plus(-1)}).tolist()"

    def _limits(self, loop: Loop) -> str:
        first, last = map(self.one_turn.fixed, loop.over.parts)
        return f"{last}" if first.literal == 1 else f"{first.plus(-1)}, {last}"

    def _test(self, loop: Loop) -> str:
        return f"{self.names[loop.counter]} in {self.values(loop)}"

    def _where(self) -> list[str]:
        return [f"{self.one_turn.constant(x)}" for x in self.piece.relation.where]

    def _set_by(
        self, loops: Sequence[Loop], value: str, loop: Loop, axis: int
    ) -> Callable[[], Code]:
        def counter() -> Code:
            self.page.bind([self.names[x.counter] for x in loops], value)
            return Code(self.names[loop.counter], axes=(axis,), kind=int, offset=1)

        return counter

    def nodes(self, time: int | None = None) -> np.ndarray:
        """The flat positions of the nodes, or of those of one step, in the order of the frame."""
        counters, turns = self.piece.rows.counters, np.arange(self.piece.rows.size)
        if self.rectangular and self.order:
            turns = np.lexsort([counters[x] for x in reversed(self.order)])
        for name in self.stepped:
            turns = turns[counters[name][turns] == time]
        return self.piece.elements[turns].ravel()


def _counters(loops: Sequence[Loop]) -> frozenset[str]:
    return frozenset(loop.counter for loop in loops)


def _always(code: Code) -> Callable[[], Code]:
    return lambda: code
