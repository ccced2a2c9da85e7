"""Statements cut into pieces that PyMC can take whole: data apart from unknowns, and so on."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cookbook.bugs import limits
from cookbook.bugs.graph.arrays import located
from cookbook.bugs.graph.observables import with_observables
from cookbook.bugs.graph.pieces import Piece, Role
from cookbook.bugs.language.distributions import DISTRIBUTIONS, OBSERVABLE
from cookbook.bugs.language.syntax import Bounds, Expr, Ref, call, is_call
from cookbook.errors import InputError


def pieces_of(statements: list[Piece]) -> list[Piece]:
    pieces = [part for piece in statements for part in _by_data(piece)]
    pieces = [part for piece in pieces for part in _without_structural_zeros(piece)]
    return [part for piece in with_observables(pieces) for part in _by_censoring(piece)]


def _by_data(piece: Piece) -> Iterator[Piece]:
    relation = piece.relation
    if not relation.stochastic:
        yield piece
        return
    name, known = relation.distribution.name, piece.known.reshape(piece.rows.size, -1)
    family = DISTRIBUTIONS.get(name)
    with located(relation):
        if known.shape[1] != 1 and not (family and family.multivariate):
            raise InputError(f"{name} is for one node, not {known.shape[1]}; put it in a loop")
        if relation.bounds and (
            name in (*OBSERVABLE, "dloglik") or (family and family.multivariate)
        ):
            raise InputError(f"{name} cannot be truncated or censored")
        partial = (known.any(1) & ~known.all(1)).any()
        if partial and name not in ("dmnorm", "dmnorm.vcov", "dmt", "ddirch"):
            raise InputError(f"a node with {name} must have all of its data, or none")
    if partial:
        yield piece.changed(Role.UNKNOWN if name == "ddirch" else Role.IMPUTED)
        return
    missing: Expr = call("is missing", relation.target)
    unknown, observed = piece.split(call("max", missing) if piece.elements.ndim > 1 else missing)
    # Censoring says where a missing value lies, and nothing about one that is known.
    bounds = relation.bounds if relation.bounds and relation.bounds.truncated else None
    yield from (x.changed(Role.OBSERVED, bounds=bounds) for x in observed)
    yield from unknown


def _without_structural_zeros(piece: Piece) -> Iterator[Piece]:
    """A Dirichlet count of zero fixes that element at zero, and leaves a shorter Dirichlet."""
    relation = piece.relation
    if piece.role is not Role.UNKNOWN or not is_call(relation.value, "ddirch"):
        yield piece
        return
    (counts,) = relation.distribution.args
    with located(relation, piece.rows):
        value = piece.evaluator.value(counts, piece.rows)
        patterns = np.unique(value.array.reshape(len(value.array), -1) > 0, axis=0)
        limits.at_most(limits.SHAPES, len(patterns), "its counts have too many patterns of zeros")
        if not value.known.all() or patterns.all() or piece.elements.ndim != 2:
            if piece.known.any():
                raise InputError("a node with ddirch must have all of its data, or none")
            yield piece
            return
        if not patterns.any(1).all() or (value.array < 0).any():
            raise InputError("the counts of ddirch must be zero or more, and not all zero")
    for pattern in patterns:
        test = call("min", call("==", call(">", counts, 0), call("c", *pattern)))
        (part,), _ = piece.split(test)
        kept, zeros = np.flatnonzero(pattern) + 1, np.flatnonzero(~pattern) + 1
        fixed = [(zeros, 0)] * bool(len(zeros)) + [(kept, 1)] * (len(kept) == 1)
        for places, number in fixed:
            target = _subset(relation.target, places)
            values = call("rep", number, len(places))
            logical = part.changed(Role.LOGICAL, target=target, value=values, stochastic=False)
            logical.array.values.put(logical.elements, number)
            logical.array.known.put(logical.elements, True)
            yield logical
        if len(kept) > 1:
            shorter = call("ddirch", _subset(counts, kept))
            yield part.changed(target=_subset(relation.target, kept), value=shorter)


def _subset(vector: Expr, places: np.ndarray) -> Expr:
    """Some elements of a vector."""
    adjacent = np.ptp(places) + 1 == len(places)
    chosen = call(":", places[0], places[-1]) if adjacent else call("c", *places)
    indices = list(vector.indices or [None]) if isinstance(vector, Ref) else []
    for axis, index in enumerate(indices):
        if isinstance(vector, Ref) and (index is None or is_call(index, ":", "c")):
            indices[axis] = call("elements of", index, chosen) if index else chosen
            return Ref(vector.name, tuple(indices))
    return call("elements of", vector, chosen)


def _by_censoring(piece: Piece) -> Iterator[Piece]:
    """A positive node that is censored at zero is merely missing."""
    bounds = piece.relation.bounds
    family = DISTRIBUTIONS.get(piece.relation.distribution.name) if bounds else None
    if not (bounds and bounds.lower and family):
        yield piece
        return
    with located(piece.relation, piece.rows):
        lower = piece.evaluator.value(bounds.lower, piece.rows)
    if not lower.known.all() or lower.array[0].size != 1:
        yield piece
        return
    least = family.support.between[0]
    idle, active = piece.split(call("<=", bounds.lower, least)) if least >= 0 else ([], [piece])
    rest: Bounds | None = replace(bounds, lower=None) if bounds.upper else None
    yield from active
    yield from (x.changed(bounds=rest) for x in idle)
