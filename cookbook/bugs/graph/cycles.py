"""Pieces that depend on one another, and the nodes among them that depend on themselves."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components

from cookbook.bugs.graph.pieces import Owners, Piece, Role
from cookbook.bugs.language.syntax import Bounds, Expr, Ref, call, is_call, references
from cookbook.errors import InputError

MOST_SHOWN = 6


def groups_of(
    pieces: Sequence[Piece], parents: Callable[[Piece], Iterable[Piece]] = lambda x: x.parents
) -> list[list[Piece]]:
    """The sets of pieces in which each depends on all the others, down to single ones."""
    place = {piece: k for k, piece in enumerate(pieces)}
    edges = [(place[x], place[y]) for x in pieces for y in parents(x) if y in place]
    labels = _components(_matrix(np.reshape(edges, (-1, 2)).T, len(pieces)))
    groups = defaultdict(list)
    for piece, label in zip(pieces, labels, strict=True):
        groups[label].append(piece)
    return list(groups.values())


def without_cycles(pieces: list[Piece], owners: Mapping[str, Owners]) -> list[Piece]:
    """Refuse a node that depends on itself, unless it does so only through limits.

    WinBUGS orders nodes by making each a limit of the next. Those limits become constraints.
    """
    changes: dict[Piece, list[Piece]] = {}
    for group in groups_of(pieces):
        if len(group) == 1 and group[0] not in group[0].parents:
            continue
        nodes = Nodes(group, owners, lambda piece: list(piece.reads))
        tied = [x for x in group if x.relation.stochastic and _limits(x) and nodes.cyclic(x).any()]
        # A uniform or truncated node that is in no cycle must keep its normalising constant.
        tied = [x for x in tied if nodes.cyclic(x).all() or _is_censored(x)]
        if tied:
            nodes = Nodes(group, owners, lambda piece, tied=tied: _apart_from_limits(piece, tied))
        if cycle := nodes.cycle():
            names = [piece.array.label(piece.elements[turn].flat[0]) for piece, turn in cycle]
            shown = [*names[:MOST_SHOWN], *["..."] * (len(names) > MOST_SHOWN), names[0]]
            path = f"{shown[0]} depends on {', which depends on '.join(shown[1:])}"
            raise InputError(
                f"line {cycle[0][0].relation.line}, {names[0]}: there is a cycle: {path}"
            )
        changes |= {piece: _with_constraints(piece) for piece in tied}
    return [new for old in pieces for new in changes.get(old, [old])]


def _is_censored(piece: Piece) -> bool:
    bounds = piece.relation.bounds
    return bool(bounds and not bounds.truncated) and not is_call(piece.relation.value, "dunif")


def _limits(piece: Piece) -> list[Bounds]:
    relation = piece.relation
    uniform = (
        [Bounds(True, *relation.distribution.args)] if is_call(relation.value, "dunif") else []
    )
    return uniform + ([relation.bounds] if relation.bounds else [])


def _unbounded(piece: Piece) -> Expr:
    return call("dflat") if is_call(piece.relation.value, "dunif") else piece.relation.value


def _apart_from_limits(piece: Piece, tied: list[Piece]) -> list[Ref]:
    kept = references(_unbounded(piece)) if piece in tied else piece.reads
    return [ref for ref in piece.reads if ref in kept]


def _with_constraints(piece: Piece) -> list[Piece]:
    target = piece.relation.target
    tests = [call(">=", target, x.lower) for x in _limits(piece) if x.lower]
    tests += [call("<=", target, x.upper) for x in _limits(piece) if x.upper]
    holds = tests[0]
    for test in tests[1:]:
        holds = call("&&", holds, test)
    return [
        piece.changed(value=_unbounded(piece), bounds=None),
        piece.changed(Role.CONSTRAINT, value=holds, bounds=None, stochastic=False),
    ]


class Nodes:
    """The nodes of some pieces, as a sparse graph with edges from each to what it reads.

    A set of nodes that many read, as in mean(x[]), is a vertex too, so that the edges stay few.
    """

    def __init__(
        self, group: list[Piece], owners: Mapping[str, Owners], refs: Callable[..., list[Ref]]
    ):
        self.group = group
        self.ends = np.cumsum([piece.rows.size for piece in group])
        self.starts = {x: end - x.rows.size for x, end in zip(group, self.ends, strict=True)}
        edges, count = [np.zeros((2, 0), int)], self.ends[-1]
        for piece in group:
            for ref in refs(piece):
                read, owner = piece.reads[ref], owners[ref.name]
                if not self.starts.keys() & set(read.owners):
                    continue
                starts = np.array([*(self.starts.get(x, -1) for x in owner.pieces), -1])
                first = starts[owner.piece[read.elements]]
                sets, places = np.nonzero(first >= 0)
                parents = first[sets, places] + owner.turn[read.elements[sets, places]]
                edges += [
                    np.stack([self.starts[piece] + np.arange(piece.rows.size), count + read.which])
                ]
                edges += [np.stack([count + sets, parents])]
                count += len(read.elements)
        self.matrix = _matrix(np.hstack(edges), count)
        labels = _components(self.matrix)
        self.in_cycle = (np.bincount(labels)[labels] > 1)[: self.ends[-1]]

    def cyclic(self, piece: Piece) -> np.ndarray:
        return self.in_cycle[self.starts[piece] :][: piece.rows.size]

    def cycle(self) -> list[tuple[Piece, int]]:
        """The pieces and turns of one cycle, if there is any."""
        if not self.in_cycle.any():
            return []
        first = int(self.in_cycle.argmax())
        order, before = breadth_first_order(self.matrix, first)
        path = [order[np.isin(order, self.matrix[:, [first]].nonzero()[0])][0]]
        while path[-1] != first:
            path.append(before[path[-1]])
        nodes = [k for k in reversed(path) if k < self.ends[-1]]
        pieces = [self.group[np.searchsorted(self.ends, k, "right")] for k in nodes]
        return [(piece, k - self.starts[piece]) for piece, k in zip(pieces, nodes, strict=True)]

    def depth(self, most: int) -> int:
        """The number of nodes in the longest chain, or `most` + 1 if that is less."""
        alive = np.ones(self.matrix.shape[0])
        for depth in range(1, most + 1):
            if not (alive := np.sign(self.matrix @ (self.matrix @ alive)))[: self.ends[-1]].any():
                return depth
        return most + 1


def _matrix(edges: np.ndarray, size: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(edges.shape[1]), edges.astype("int32")), (size, size))


def _components(matrix: sparse.csr_array) -> np.ndarray:
    return (
        connected_components(matrix, connection="strong")[1]
        if matrix.shape[0]
        else np.zeros(0, int)
    )
