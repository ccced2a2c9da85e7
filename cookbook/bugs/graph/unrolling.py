"""Finding each statement's nodes, each array's shape, and the values that the data fix.

Any of the three may need the others, so statements are tried again as the arrays they read change.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cookbook.bugs import limits
from cookbook.bugs.graph.arrays import Array, Pending, Rows, Slip, located
from cookbook.bugs.graph.evaluation import Evaluator
from cookbook.bugs.graph.loops import by_shape, turns_of
from cookbook.bugs.graph.values import Value, positions
from cookbook.bugs.language.code import described
from cookbook.bugs.language.distributions import DISTRIBUTIONS
from cookbook.bugs.language.syntax import Number, Program, Relation, references
from cookbook.errors import InputError


@dataclass(eq=False)
class Statement:
    """A relation with its turns and its left side's indices. Its `open` turns have no value yet."""

    relation: Relation
    rows: Rows
    indices: list[Value]
    open: np.ndarray
    passes: int = 0


class Unrolling:
    def __init__(self, program: Program, arrays: dict[str, Array]):
        self.arrays, self.evaluator = arrays, Evaluator(arrays)
        self.declared = {x.target.name: x for x in program.declared if x.target.indices}
        self.relations = program.data + program.model
        self.done: dict[int, list[Statement]] = {}
        self.left: dict[str, int] = defaultdict(int)
        self.nodes = 0
        for relation in self.relations:
            self.left[relation.target.name] += 1

    def statements(self) -> list[Statement]:
        readers = defaultdict(list)
        for k, relation in enumerate(self.relations):
            declared = self.declared.get(relation.target.name)
            sizes = declared.target.parts if declared else ()
            for ref in references(*relation.layout, *relation.inputs, *sizes):
                readers[ref.name].append(k)
        queue = dict.fromkeys(range(len(self.relations)))
        waiting: dict[int, Pending] = {}
        while queue:
            del queue[k := next(iter(queue))]
            waiting.pop(k, None)
            try:
                for _ in self._advance(k):
                    queue |= dict.fromkeys(readers[self.relations[k].target.name])
            except Pending as pending:
                waiting[k] = pending
        if stuck := [waiting[k] for k in sorted(waiting) if k not in self.done]:
            # Most wait only for another that is stuck.
            raise InputError(str(min(stuck, key=lambda error: "cycle" in str(error))))
        return [statement for k in sorted(self.done) for statement in self.done[k]]

    def _advance(self, k: int) -> Iterator[None]:
        """Do what can now be done for one relation, and yield whenever its array changes."""
        relation = self.relations[k]
        array = self.arrays[relation.target.name]
        if k not in self.done:
            self._declare(array)
            self.done[k] = [
                self._unrolled(part, rows, array)
                for part, rows in by_shape(
                    relation, turns_of(relation, self.evaluator), self.evaluator
                )
            ]
            self.nodes += sum(statement.rows.size for statement in self.done[k])
            with located(relation):
                limits.at_most(limits.NODES, self.nodes, "the model has too many nodes")
            self.left[array.name] -= 1
            array.complete = not self.left[array.name]
            yield
        for statement in self.done[k]:
            if len(statement.open) and self._settle(statement, array):
                yield

    def _declare(self, array: Array) -> None:
        if not (declaration := self.declared.get(array.name)):
            return
        with located(declaration):
            sizes = declaration.target.parts
            shape = tuple(int(self.evaluator.numbers(x, Rows(), "its size")[0]) for x in sizes)
            if array.indices not in (0, len(shape)):
                raise InputError(
                    f"var gives it {len(shape)} indices, and the program {array.indices}"
                )
            if not array.sized:
                self._grow(array, tuple(max(n, 0) for n in shape))
            if _essential(shape) != _essential(array.shape):
                raise InputError(f"var makes it {described(shape)}, not {described(array.shape)}")
        array.sized = True

    def _grow(self, array: Array, shape: tuple[int, ...]) -> None:
        if array.values.size and len(shape) != len(array.shape):
            raise InputError(f"it is {described(shape)} here, but not where else it is defined")
        largest = np.maximum(shape, array.shape) if array.values.size else shape
        others = sum(x.values.size for x in self.arrays.values() if x is not array and not x.sized)
        size = np.prod(largest, dtype=float) + others
        limits.at_most(limits.NODES, size, "the model has too many nodes")
        array.grow(shape)

    def _unrolled(self, relation: Relation, rows: Rows, array: Array) -> Statement:
        target = relation.target
        with located(relation, rows):
            fixed = self.evaluator.fixed
            given = [fixed(x, rows, "its index") if x else None for x in target.indices]
            if given and all(given):
                indices = [x for x in given if x]
            else:
                shape = array.shape if array.sized else self._shape(relation, rows, given)
                if given and len(given) != len(shape):
                    raise InputError(f"it has {len(given)} indices, but is {described(shape)}")
                indices = [
                    index or Value(1 + np.arange(n)[None], np.ones(1, bool))
                    for index, n in zip(given or [None] * len(shape), shape, strict=True)
                ]
            for index in indices:
                if len(low := np.argwhere(index.array < 1)):
                    message = (
                        f"its index is {index.array[*low[0]]}, out of range; BUGS counts from 1"
                    )
                    raise Slip(message, rows.at(low[0][0]))
            if not array.sized:
                self._grow(array, tuple(int(index.array.max(initial=0)) for index in indices))
            elif len(indices) != len(array.shape):
                raise InputError(f"it has {len(indices)} indices, but is {described(array.shape)}")
            positions(array, indices, rows)
        return Statement(relation, rows, indices, np.arange(rows.size * (not relation.stochastic)))

    def _shape(self, relation: Relation, rows: Rows, given: list[Value | None]) -> tuple[int, ...]:
        """The lengths of the empty indices on the left, from the shape of the right side."""
        source = relation.value
        if relation.stochastic:
            family = DISTRIBUTIONS.get(relation.distribution.name)
            source = relation.distribution.args[0] if family and family.multivariate else Number(0)
        core = self.evaluator.value(source, rows).core
        given = given or [None] * self.arrays[relation.target.name].indices
        if not given:
            return _essential(core)
        vectors = [k for k, index in enumerate(given) if not index or index.core]
        core = core if len(core) == len(vectors) else _essential(core) or (1,) * len(vectors)
        if len(core) != len(vectors):
            raise InputError(f"its indices do not fit the right side, which is {described(core)}")
        return tuple(dict(zip(vectors, core, strict=True)).get(k, 0) for k in range(len(given)))

    def _settle(self, statement: Statement, array: Array) -> bool:
        """Give values to the nodes that the data now fix, and say whether there were any."""
        whole = len(statement.open) == statement.rows.size
        rows = statement.rows if whole else statement.rows.take(statement.open)
        with located(statement.relation, rows):
            value = self.evaluator.value(statement.relation.value, rows)
            core = tuple(n for index in statement.indices for n in index.core)
            if _essential(core) != _essential(value.core):
                sides = f"{described(core)}, but the right is {described(value.core)}"
                raise InputError(f"the left side is {sides}")
            known = np.broadcast_to(value.known, rows.size)
            if not known.any():
                return False
            statement.passes += 1
            # After some passes, the pace shows how many more there would be.
            steps = statement.passes + (statement.passes > 30) * (~known).sum() / known.sum()
            limits.at_most(limits.STEPS, steps, "its recurrence has too many steps")
            turns = statement.open[known]
            found = positions(array, [x.take(turns) for x in statement.indices], rows).array
            new = value.take(np.flatnonzero(known)).array
            new = np.broadcast_to(new.reshape(len(new), *core), (len(turns), *core))
            found = np.broadcast_to(found, new.shape)
            if array.given is not None:
                old = array.given.ravel()[found]
                if (clash := ~np.isnan(old) & ~np.isclose(old, new)).any():
                    raise InputError(in_data_too(array, found[clash][0]))
        array.values.put(found, new)
        array.known.put(found, True)
        statement.open = statement.open[~known]
        return True


def in_data_too(array: Array, element: int) -> str:
    return f"{array.label(element)} is defined twice: here with <-, and in the data"


def _essential(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(n for n in shape if n != 1)
