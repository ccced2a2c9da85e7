"""A program with its data: its pieces, and which nodes each of them reads."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from cookbook.bugs.graph import checks
from cookbook.bugs.graph.arrays import located
from cookbook.bugs.graph.cycles import without_cycles
from cookbook.bugs.graph.evaluation import Evaluator
from cookbook.bugs.graph.given import arrays_of
from cookbook.bugs.graph.pieces import Owners, Piece, Role
from cookbook.bugs.graph.roles import pieces_of
from cookbook.bugs.graph.unrolling import Unrolling
from cookbook.bugs.language.syntax import Call, Expr, Program, Ref, is_call


class Graph:
    """Raises `InputError`, with the line and the node, unless the program is a sound model."""

    pieces: list[Piece]
    owners: dict[str, Owners]

    def __init__(self, program: Program, data: Mapping[str, np.ndarray]):
        self.arrays = arrays_of(program, data)
        self.evaluator = Evaluator(self.arrays)
        statements = []
        for found in Unrolling(program, self.arrays).statements():
            role = Role.UNKNOWN if found.relation.stochastic else Role.LOGICAL
            statements.append(Piece(found.relation, found.rows, role, self.evaluator))
            checks.check_logical_data(statements[-1], found.open)
        checks.check_definitions(statements)
        self._link(pieces_of([x for x in statements if x.elements.size]))
        if (pieces := without_cycles(self.pieces, self.owners)) != self.pieces:
            self._link(pieces)
        for piece in self.pieces:
            checks.check_values(piece)
        random = self.descendants(x for x in self.pieces if not x.known.all())
        for piece in self.pieces:
            piece.random = piece in random or piece.role is Role.OBSERVED
        self.pieces = [x for x in self.pieces if x.random or x.role is not Role.CONSTRAINT]

    def _link(self, pieces: list[Piece]) -> None:
        self.pieces, defining = pieces, defaultdict(list)
        for piece in pieces:
            if piece.is_stochastic or piece.role is Role.LOGICAL:
                defining[piece.array.name].append(piece)
        self.owners = {name: Owners(array, defining[name]) for name, array in self.arrays.items()}
        for piece in pieces:
            relation = piece.relation
            data = [relation.target] if piece.role is Role.OBSERVED else []
            piece.__dict__.pop("parents", None)
            with located(relation, piece.rows):
                piece.reads = {
                    ref: self.owners[ref.name].read(ref, piece.rows, self.evaluator)
                    for ref in read_in(*relation.layout, *relation.inputs, *data)
                }

    def descendants(self, pieces: Iterable[Piece]) -> set[Piece]:
        """These pieces, and all that depend on them."""
        children = defaultdict(list)
        for piece in self.pieces:
            for parent in piece.parents:
                children[parent].append(piece)
        return _reached(pieces, children)

    @cached_property
    def informed(self) -> set[Piece]:
        """The pieces that have data or a constraint among their descendants, or hold some."""
        evidence = [
            x
            for x in self.pieces
            if x.role not in (Role.LOGICAL, Role.UNKNOWN)
            or (x.relation.bounds and not x.relation.bounds.truncated)
        ]
        return _reached(evidence, {piece: piece.parents for piece in self.pieces})


def read_in(*expressions: Expr) -> list[Ref]:
    """The references whose values matter. Only the shape of x matters in length(x)."""
    found: dict[Ref, None] = {}
    stack = list(reversed(expressions))
    while stack:
        expr = stack.pop()
        if isinstance(expr, Ref):
            found[expr] = None
        if isinstance(expr, Call) and expr.name == "is missing":
            stack += expr.args[0].parts
        elif not is_call(expr, "length", "dim"):
            stack += reversed(expr.parts)
    return list(found)


def _reached(start: Iterable[Piece], links: Mapping[Piece, list[Piece]]) -> set[Piece]:
    found = set(stack := list(start))
    while stack:
        new = [x for x in links[stack.pop()] if x not in found]
        found.update(new)
        stack += new
    return found
