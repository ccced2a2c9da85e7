"""JAGS's dinterval, dround and dsum: functions for which data can be given.

The data are a constraint on the arguments. Where an argument is simply an unknown node, the same
posterior is written in a form that samples better: the node is censored, or is worked out.
"""

from collections.abc import Iterator

import numpy as np

from cookbook.bugs.graph.arrays import located
from cookbook.bugs.graph.pieces import Piece, Role
from cookbook.bugs.language.distributions import DISTRIBUTIONS, OBSERVABLE
from cookbook.bugs.language.syntax import (
    Bounds,
    Call,
    Counter,
    Expr,
    Ref,
    call,
    is_call,
    substituted,
)


def with_observables(pieces: list[Piece]) -> list[Piece]:
    found = list(pieces)
    for piece in pieces:
        if not (piece.relation.stochastic and is_call(piece.relation.value, *OBSERVABLE)):
            continue
        function = piece.relation.distribution
        value = function.args[0] if function.name == "dsum" else function
        if piece.role is Role.UNKNOWN:
            changes = {piece: [piece.changed(Role.LOGICAL, value=value, stochastic=False)]}
        else:
            holds = call(
                "==" if function.name == "dinterval" else "is near", piece.relation.target, value
            )
            constraint = piece.changed(Role.CONSTRAINT, value=holds, stochastic=False)
            rewrite = _solved if function.name == "dsum" else _censored
            with located(piece.relation, piece.rows):
                changes = {piece: [constraint]} | rewrite(piece, constraint, found)
        found = [new for old in found for new in changes.get(old, [old])]
    return found


def _partners(piece: Piece, ref: Expr, pieces: list[Piece]) -> dict[Piece, dict[Expr, Expr]]:
    """The pieces whose nodes are just the unknown ones of `ref`, one for each turn of `piece`.

    Each comes with the counters of `piece` in terms of its own.
    """
    if not isinstance(ref, Ref) or piece.rows.counters.keys() != ref.counters:
        return {}
    if any(not x or (x.counters and not isinstance(x, Counter)) for x in ref.indices):
        return {}
    read = piece.evaluator.elements(ref, piece.rows)
    if read.core or not read.known.all():
        return {}
    unknown = read.array[~piece.evaluator.arrays[ref.name].known.ravel()[read.array]]
    found: dict[Piece, dict[Expr, Expr]] = {}
    for other in pieces:
        relation = other.relation
        if relation.target.name != ref.name or not np.isin(other.elements, unknown).any():
            continue
        family = DISTRIBUTIONS.get(relation.distribution.name) if relation.stochastic else None
        if not family or family.multivariate or any(family.ranks) or other.elements.ndim > 1:
            return {}
        if relation.bounds or not np.isin(other.elements, unknown).all():
            return {}
        pairs = zip(ref.indices, relation.target.indices, strict=True)
        found[other] = {x: own for x, own in pairs if isinstance(x, Counter) and own}
    return found if sum(x.rows.size for x in found) == len(unknown) else {}


def _censored(piece: Piece, constraint: Piece, pieces: list[Piece]) -> dict[Piece, list[Piece]]:
    function, changes = piece.relation.distribution, {}
    for other, counters in _partners(piece, function.args[0], pieces).items():
        data, second = (substituted(x, counters) for x in (piece.relation.target, function.args[1]))
        discrete = DISTRIBUTIONS[other.relation.distribution.name].support.discrete
        if function.name == "dround":
            half = call("/", call("^", 10, call("neg", second)), 2)
            bounds = Bounds(False, call("-", data, half), call("+", data, half))
            changes[other] = [other.changed(bounds=bounds)]
            if discrete:
                return {}
        else:
            changes[other] = list(_between_cuts(other, data, second, discrete))
    if changes:
        changes[piece] = constraint.split(call("is missing", function.args[0]))[1]
    return changes


def _between_cuts(piece: Piece, data: Expr, cuts: Expr, discrete: bool) -> Iterator[Piece]:
    """The value k says that the node is above cut k, and not above cut k + 1."""
    count = int(np.prod(piece.evaluator.value(cuts, piece.rows).core))

    def cut(place: Expr) -> Expr:
        return (
            call("element of", cuts, place)
            if piece.evaluator.value(cuts, piece.rows).core
            else cuts
        )

    lower = call("+", call("floor", cut(data)), 1) if discrete else cut(data)
    upper = cut(call("+", data, 1))
    below, rest = piece.split(call("==", data, 0))
    yield from (x.changed(bounds=Bounds(False, None, upper)) for x in below)
    for part in rest:
        above, between = part.split(call("==", data, count))
        yield from (x.changed(bounds=Bounds(False, lower, None)) for x in above)
        yield from (x.changed(bounds=Bounds(False, lower, upper)) for x in between)


def _solved(piece: Piece, _: Piece, pieces: list[Piece]) -> dict[Piece, list[Piece]]:
    """One term of a known sum is the total less the others. It keeps its density."""
    (total,) = piece.relation.distribution.args
    terms = list(_terms(total))
    for term in reversed(terms):
        partners = _partners(piece, term, pieces)
        if terms.count(term) > 1 or sum(x.rows.size for x in partners) != piece.rows.size:
            continue
        rest: Expr = piece.relation.target
        for other in (x for x in terms if x != term):
            rest = call("-", rest, call("sum", other))
        changes: dict[Piece, list[Piece]] = {piece: []}
        for part, counters in partners.items():
            name, args = part.relation.distribution.name, part.relation.distribution.args
            density = call("dloglik", call(f"logp of {name}", part.relation.target, *args))
            changes[part] = [
                part.changed(Role.LOGICAL, value=substituted(rest, counters), stochastic=False),
                part.changed(Role.OBSERVED, value=density),
            ]
        return changes
    return {}


def _terms(total: Expr) -> Iterator[Expr]:
    if isinstance(total, Call) and total.name == "+":
        for part in total.args:
            yield from _terms(part)
    else:
        yield total.parts[0] if is_call(total, "sum") else total
