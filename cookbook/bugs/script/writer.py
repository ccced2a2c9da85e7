"""The function that builds the model, statement by statement."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import takewhile

import numpy as np

from cookbook.bugs.graph.arrays import located
from cookbook.bugs.graph.graph import Graph
from cookbook.bugs.graph.linear import ONE, ZERO, Linear
from cookbook.bugs.graph.pieces import Piece, Role
from cookbook.bugs.graph.plan import Clock, Plan, Task
from cookbook.bugs.language import code as c
from cookbook.bugs.language.code import Code, aligned
from cookbook.bugs.language.syntax import shifted
from cookbook.bugs.script.expressions import Expressions
from cookbook.bugs.script.frames import Turns
from cookbook.bugs.script.latest import Latest
from cookbook.bugs.script.page import Page
from cookbook.bugs.script.placing import Placing, box_of
from cookbook.bugs.script.storage import Storage
from cookbook.bugs.script.variables import Variables
from cookbook.bugs.script.wrapping import INDENT, wrapped


class Writer:
    """`lines` are the body of a function of `data`, each with its line in the program."""

    def __init__(self, graph: Graph, data: Mapping[str, np.ndarray]):
        self.graph, self.page, plan = graph, Page(), Plan(graph)
        tasks = plan.tasks()
        reads = [read for x in graph.pieces for read in x.reads.values()]
        reads += [read for x in plan.solved.values() for read in x.reads.values()]
        self.storage = Storage(graph, data, self.page, reads)
        self.placing = Placing(self.storage)
        self.variables = Variables(self.placing)

        constant = list(takewhile(lambda task: not task.pieces[0].random, tasks))
        for task in constant:
            self._task(task)
        if self.page.lines:
            self.page.write("")
        with self.page.block("with pm.Model() as model:"):
            for task in tasks[len(constant) :]:
                self._task(task)
            for piece in plan.flat:
                with self._writing(piece) as (write, _):
                    self.variables.density(write)
            if len(constant) == len(tasks):
                self.page.write("pass  # The data fix every node.")
        loading = [x for line in self.storage.loading for x in wrapped(line, INDENT)]
        self.lines = [(line, 0) for line in [*loading, *[""] * bool(loading)]] + self.page.lines

    @contextmanager
    def _writing(
        self, piece: Piece, stepped: dict[str, str] | None = None, steps: int = 1
    ) -> Iterator[tuple[Expressions, Turns]]:
        self.page.origin = piece.relation.line
        with located(piece.relation, piece.rows):
            turns = Turns(piece, self.storage, stepped)
            with turns.frame(steps) as frame:
                yield Expressions(piece, frame, self.storage), turns

    def _task(self, task: Task) -> None:
        if not (task.clock or task.times):
            self._piece(task.pieces[0], task)
            return
        self.page.origin = task.pieces[0].relation.line
        for piece in task.pieces:  # Whatever the loop reads or fills must exist before it.
            for array in {piece.array: 0} | {x.array: 0 for x in piece.parents}:
                if self.storage.has_constants(array) and (array.known.any() or not piece.random):
                    self.storage.constants(array.name)
                if piece.random and self.storage.is_random(array):
                    self.storage.tensor(array.name)
        name, heading = "", f"for _ in range({task.times}):  # Each pass settles more of the nodes."
        if task.clock:
            first = task.clock.counters[task.pieces[0]]
            taken = any(
                first in x.rows.counters and task.clock.counters[x] != first for x in task.pieces
            )
            name = (
                self.page.name("step", "step")
                if taken
                else self.page.name(("counter", first), first)
            )
            heading = f"for {name} in {self._times(task.clock)}:"
            for piece in task.pieces:
                self._keep_latest(piece, task.clock, name)
        self.placing.looping = True
        with self.page.block(heading):
            for piece in task.pieces:
                self._piece(piece, task, name)
        self.placing.looping, self.storage.latest = False, {}
        for piece in task.pieces:
            self.placing.finish(piece)

    def _keep_latest(self, piece: Piece, clock: Clock, name: str) -> None:
        """Start a variable for the piece's latest step, if each step of it is the same box."""
        counter, array, target = clock.counters[piece], piece.array, piece.relation.target
        turns, direction = (
            Turns(piece, self.storage, {counter: name}),
            int(np.sign(clock.times[-1] - clock.times[0])),
        )
        axes = [k for k, x in enumerate(target.indices) if x and counter in x.counters]
        along = shifted(target.indices[axes[0]]) if len(axes) == 1 else None
        alone = sum(x.array is array for x in clock.counters) == 1
        always = len(np.unique(piece.rows.counters[counter])) == len(clock.times)
        if (
            not (piece.random and along and alone and always and turns.rectangular)
            or piece.relation.where
        ):
            return
        before = int(clock.times[0]) - direction
        if not 1 <= before + along[1] <= array.shape[axes[0]]:
            return
        with turns.frame() as frame:
            frame.counters[counter] = lambda: c.literal(before)
            write, whole = Expressions(piece, frame, self.storage), self.storage.tensor(array.name)
            place = write.subscript(target, whole)
        if place.sliced and place.in_order:
            own = whole.code.like(self.page.name(("latest", piece), f"{array.name}_latest"))
            self.page.write(f"{own} = {place.read(whole.code)}")
            view, lead = box_of(write, own), along[1] - direction
            self.storage.latest[array.name] = Latest(view, axes[0], lead, direction, clock.counters)

    def _times(self, clock: Clock) -> str:
        """The values of a loop's counter, in the program's own terms if one piece has them all."""
        times = np.sort(clock.times)
        text = f"range({times[0] - 1}, {times[-1]})"
        if len(times) <= np.ptp(times):
            text = f"{(times - 1).tolist()}"
        for piece, counter in clock.counters.items():
            turns = Turns(piece, self.storage)
            if len(np.unique(piece.rows.counters[counter])) == len(times):
                loop = next(x for x in turns.loops if x.counter == counter)
                simple = turns.rectangular and not piece.relation.where
                listed = turns.comprehension(turns.names[counter])
                text = turns.values(loop) if simple else f"sorted({{{listed}}})"
                break
        return text if clock.times[0] <= clock.times[-1] else f"reversed({text})"

    def _piece(self, piece: Piece, task: Task, name: str = "") -> None:
        stepped = {task.clock.counters[piece]: name} if task.clock else None
        steps = len(task.clock.times) if task.clock else 1
        with self._writing(piece, stepped, steps) as (write, turns):
            if piece.role is Role.CONSTRAINT:
                self.variables.constraint(write)
            elif piece.role is not Role.LOGICAL:
                self.variables.write(write, turns, task.flat)
            elif task.linear:
                self.placing.place(write, self._solved(write, task.linear))
            else:
                self.placing.place(write, write(piece.relation.value))

    def _solved(self, write: Expressions, linear: Linear) -> Code:
        frame = write.frame
        write = Expressions(write.piece, frame, self.storage, linear.reads)
        axis = frame.spans[linear.counter][0]
        start, slope, shift = (
            aligned(c.with_rank(c.numeric(write(x)), 0, "the right side"), frame.axes)
            for x in (linear.start, linear.slope, linear.shift)
        )
        result = Code("", axes=frame.axes, random=True)
        if linear.slope == ONE:
            steps = (
                f"{shift}"
                if shift.axes == frame.axes
                else f"pt.full({frame.shape()}, {c.strong(shift)})"
            )
            return result.like(f"{start.within(c.SUM)} + pt.cumsum({steps}, axis={axis})", c.SUM)
        terms = f"{start}, {slope}, {'None' if linear.shift == ZERO else shift}"
        return result.like(f"bugs.recurrence({terms}, shape={frame.shape()}, axis={axis})")
