"""A sweep as cached Numba code that updates the state in place."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import count
from threading import Lock
from typing import NamedTuple

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import Variable
from pytensor.graph.traversal import toposort

from cookbook.gibbs.compiler import runtime
from cookbook.gibbs.compiler.caching import address_of, compiled, jitted
from cookbook.gibbs.compiler.parts import Part
from cookbook.gibbs.compiler.rewriting import Rewriter
from cookbook.gibbs.compiler.splitting import cut_up
from cookbook.gibbs.compiler.storage import rank
from cookbook.gibbs.compiler.updates import Update, joined, normalised
from cookbook.gibbs.graphs.evaluation import changes_with, interpret
from cookbook.gibbs.graphs.precision import widened
from cookbook.gibbs.graphs.rebuilding import substituted

State = dict[Variable, np.ndarray]
# run(done, thin, sweeps) makes `sweeps` more sweeps, and returns a count of their operations.
# Sweep i is recorded in row (done + i) // thin of the traces, or in row 0 if `thin` is 0.
Sweeper = Callable[[int, int, int], int]

LONGEST = 1500  # operations in one function. Beyond that, compile time grows faster than length.


class Data(NamedTuple):
    """The results of the data alone, which chains can share, and the scratch arrays' shapes."""

    fixed: State
    shapes: list[np.ndarray]


class Kernel:
    """Applies `updates` in order, sweep after sweep, and writes `recorded` to traces.

    A sweep is one function, unless it is very long. Then each update is a part with a function of
    its own, and parts that are alike share one. What depends on the data alone is left out of the
    code, and worked out by `bind`. If `state` gives each variable a value, their shapes help to
    choose the fastest code.
    """

    def __init__(
        self,
        state: Collection[Variable] | State,
        updates: Sequence[Update],
        recorded: Sequence[Variable] = (),
    ):
        given = set(state)
        updates = [each for update in updates for each in normalised(update)]
        written = dict.fromkeys(old for update in updates for old in update.changes)
        self.written = [x for x in written if x in given]
        self._state = given | set(written)
        self._rewriter = Rewriter(self._state, state if isinstance(state, dict) else {})
        self._traces = [pt.tensor(dtype=x.dtype, shape=[None] * (1 + x.ndim)) for x in recorded]
        # The kernel's own variables, each with its lengths.
        self._scratch: dict[Variable, Sequence[Variable]] = dict.fromkeys(
            written.keys() - given, ()
        )
        self._parts: list[Part] = []
        self._repeats: dict[int, tuple[int, Variable]] = {}  # by first part: the last, and the flag

        if self._length([x for u in updates for x in u.changes.values()] + [*recorded]) <= LONGEST:
            self._add_whole(joined(updates), recorded)
        else:
            for update in updates:
                self._add_apart(update)
            for trace, x in zip(self._traces, recorded, strict=True):
                self._add_apart(Update({}), {trace: x})

        arguments = dict.fromkeys(x for part in self._parts for x in part.arguments)
        self.variables = [x for x in arguments if x in given]
        self.text = "\n".join(dict.fromkeys(part.text for part in self._parts))
        self._fixed = list(dict.fromkeys(x for part in self._parts for x in part.fixed))
        lengths = [pt.as_tensor(shape, dtype="int64", ndim=1) for shape in self._scratch.values()]
        self._inputs = list(given)
        self._data = interpret(self._inputs, self._fixed + lengths)
        self._lock = Lock()

    def _length(self, outputs: Sequence[Variable]) -> int:
        moving: set[Variable] = set()
        for node in toposort(outputs):
            if changes_with(node, moving, self._state):
                moving.update(node.outputs)
        return len(moving)

    def _simplified(self, expressions: dict[Variable, Variable]) -> dict[Variable, Variable]:
        values = self._rewriter.all(widened(list(expressions.values())))
        return dict(zip(expressions, values, strict=True))

    def _add_whole(self, updates: Sequence[Update], recorded: Sequence[Variable]) -> None:
        rows = dict(zip(self._traces, substituted(recorded, updates[-1].changes), strict=True))
        *earlier, last = updates
        updates = [Update(self._simplified(u.changes), until=u.until) for u in earlier]
        both = self._simplified(last.changes | rows)  # together, so that they share their draws
        updates.append(Update({x: both[x] for x in last.changes}))
        self._parts.append(Part(self._state, updates, {x: both[x] for x in rows}, True))

    def _add_apart(self, update: Update, rows: dict[Variable, Variable] | None = None) -> None:
        first, new = len(self._parts), self._simplified(rows or update.changes)
        if self._length(list(new.values())) > LONGEST:
            pieces, values = cut_up(list(new.values()), self._state)
            new = dict(zip(new, values, strict=True))
            for holder, value, shape in pieces:
                self._state.add(holder)
                self._scratch[holder] = shape
                self._parts.append(Part(self._state, [Update({holder: value})], {}, False))
        changes, rows = ({}, new) if rows else (new, {})
        self._parts.append(Part(self._state, [Update(changes)], rows, False))
        if update.until is not None:
            self._repeats[first] = len(self._parts) - 1, update.until

    def bind(
        self,
        state: State,
        rng: np.random.Generator,
        traces: Sequence[np.ndarray] = (),
        data: Data | None = None,
    ) -> Sweeper:
        """The function that sweeps this state. Its arrays must not be replaced afterwards."""
        fixed, shapes = data or self.data(state)
        arrays = state | fixed
        arrays |= {x: np.zeros(n, x.dtype) for x, n in zip(self._scratch, shapes, strict=True)}
        arrays |= dict(zip(self._traces, traces, strict=True))
        handle = runtime.handle(rng)
        tables = [table(handle, part.arguments, arrays) for part in self._parts]
        functions = [jitted(part.text, part.source) for part in self._parts]
        if len(functions) == 1:
            run = partial(functions[0], tables[0])
        else:
            rows = zip(map(address_of, functions), tables, count(1), strict=False)
            plan = np.array([[f, own.ctypes.data, len(own), then, 0, 0] for f, own, then in rows])
            for first, (last, flag) in self._repeats.items():
                plan[last, 3], plan[first, 4:] = first, (arrays[flag].ctypes.data, last + 1)
            run = partial(compiled(runtime.run_parts, runtime.PLAN), plan)
        vars(run)["alive"] = rng, arrays, tables, functions  # addresses are good while these live
        return run

    def data(self, state: State) -> Data:
        """What the code needs of the data as they now are, for states with these shapes."""
        with self._lock, np.errstate(all="ignore"):
            values = self._data(*(state[x] for x in self._inputs))
        fixed = {x: np.asarray(v, x.dtype, "C") for x, v in zip(self._fixed, values, strict=False)}
        return Data(fixed, values[len(fixed) :])


def table(handle: list[int], arguments: Sequence[Variable], arrays: State) -> np.ndarray:
    """The generator's handle, then each argument's address and, for an array, its lengths."""
    entries = list(handle)
    for x in arguments:
        array = arrays[x]
        if not (array.dtype == x.dtype and array.ndim == x.ndim and array.flags.c_contiguous):
            raise TypeError(f"The array of {x} is not a contiguous one of type {x.type}.")
        entries += [array.ctypes.data, *(array.shape if rank(x) else ())]
    return np.array(entries, np.int64)
