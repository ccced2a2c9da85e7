"""A program as pieces. A piece is those nodes of one statement that are all of one kind."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property

import numpy as np

from cookbook.bugs.graph.arrays import Array, Rows, Slip, located
from cookbook.bugs.graph.evaluation import Evaluator
from cookbook.bugs.language.syntax import Expr, Ref, Relation, call, is_call


class Role(Enum):
    LOGICAL = auto()
    UNKNOWN = auto()  # stochastic, with no data
    OBSERVED = auto()
    IMPUTED = auto()  # multivariate, with data for some elements
    CONSTRAINT = auto()  # a condition that must hold, as for the data of a dinterval


@dataclass(eq=False)
class Piece:
    relation: Relation
    rows: Rows
    role: Role
    evaluator: Evaluator
    reads: "dict[Ref, Read]" = field(default_factory=dict)
    random: bool = True

    @property
    def array(self) -> Array:
        return self.evaluator.arrays[self.relation.target.name]

    @cached_property
    def elements(self) -> np.ndarray:
        """The flat positions of its nodes, with a row for each turn."""
        with located(self.relation, self.rows):
            found = self.evaluator.elements(self.relation.target, self.rows).array
        return np.broadcast_to(found, (self.rows.size, *found.shape[1:]))

    @property
    def known(self) -> np.ndarray:
        return self.array.known.ravel()[self.elements]

    @cached_property
    def parents(self) -> "list[Piece]":
        return list(dict.fromkeys(piece for read in self.reads.values() for piece in read.owners))

    @property
    def is_stochastic(self) -> bool:
        return self.role in (Role.UNKNOWN, Role.IMPUTED)

    def changed(self, role: Role | None = None, **changes: object) -> "Piece":
        relation = replace(self.relation, **changes)  # type: ignore[arg-type]
        return Piece(relation, self.rows, role or self.role, self.evaluator)

    def split(self, condition: Expr) -> "tuple[list[Piece], list[Piece]]":
        """The part for which a condition on the data holds, and the rest. Either may be empty."""
        with located(self.relation, self.rows):
            holds = self.evaluator.numbers(condition, self.rows, "a condition") != 0
        if holds.all() or not holds.any():
            return ([self], []) if holds.all() else ([], [self])
        yes, no = (
            Piece(
                self.relation.only(x),
                self.rows.take(np.flatnonzero(which)),
                self.role,
                self.evaluator,
            )
            for x, which in [(condition, holds), (_opposite(condition), ~holds)]
        )
        return [yes], [no]


def _opposite(condition: Expr) -> Expr:
    return call("!=", *condition.parts) if is_call(condition, "==") else call("is not", condition)


@dataclass(frozen=True)
class Read:
    """The nodes that a reference may read. An index that is not fixed may read any.

    Attributes
    ----------
    elements
        Flat positions, with a row for each different set that it reads. Padding is -1.
    which
        The row of `elements` for each turn.
    owners, has_data
        The pieces that define those nodes, and whether the data give some of them.
    """

    elements: np.ndarray
    which: np.ndarray
    owners: list[Piece]
    has_data: bool
    fixed: bool

    @property
    def random(self) -> bool:
        return any(piece.random for piece in self.owners)


class Owners:
    """The piece that defines each node of an array, and in which of its turns."""

    def __init__(self, array: Array, pieces: Iterable[Piece]):
        self.array, self.pieces = array, list(pieces)
        # One more entry stands for padding.
        self.piece, self.turn = np.full((2, array.values.size + 1), -1, "int32")
        for k, piece in enumerate(self.pieces):
            turns = np.indices(piece.elements.shape)[0]
            own = ~piece.known if piece.role is Role.IMPUTED else np.ones(turns.shape, bool)
            self.piece[piece.elements[own]], self.turn[piece.elements[own]] = k, turns[own]

    @cached_property
    def defined(self) -> np.ndarray:
        return self.array.known.ravel() | (self.piece[:-1] >= 0)

    def read(self, ref: Ref, rows: Rows, evaluator: Evaluator) -> Read:
        indices = [x if x and evaluator.value(x, rows).known.all() else None for x in ref.indices]
        fixed = indices == list(ref.indices)
        if not fixed:  # Check the other indices, which will now be taken for all values.
            evaluator.value(ref, rows)
        ref = Ref(ref.name, tuple(indices))
        few, which = rows.distinct(ref.counters)
        found = evaluator.elements(ref, few)
        elements = np.broadcast_to(found.array, (few.size, *found.core))
        if found.mask is not None:
            elements = np.where(found.mask if fixed else _spread(found.mask, indices), elements, -1)
        undefined = ~np.append(self.defined, True)[elements]
        if undefined.any() and (fixed or undefined.all()):
            first = np.argwhere(undefined)[0]
            where = "is NA in the data, and is not" if self.array.given is not None else "is not"
            message = f"{self.array.label(elements[*first])} is never defined: it {where}"
            raise Slip(f"{message} on the left of any statement", few.at(first[0]))
        owners = self.piece[elements]
        pieces = [self.pieces[k] for k in np.flatnonzero(np.bincount(owners.ravel() + 1)[1:])]
        has_data = bool(((owners < 0) & (elements >= 0) & ~undefined).any())
        return Read(elements.reshape(few.size, -1), which, pieces, has_data, fixed)


def _spread(mask: np.ndarray, indices: list[Expr | None]) -> np.ndarray:
    """The mask of the one range among these indices, with an axis for each empty one."""
    vectors = [x for x in indices if x is None or is_call(x, ":")]
    return mask.reshape(len(mask), *(-1 if x else 1 for x in vectors))
