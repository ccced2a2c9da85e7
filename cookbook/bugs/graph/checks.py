"""Slips that the data show before anything is sampled."""

import numpy as np

from cookbook.bugs.graph.arrays import Slip, located
from cookbook.bugs.graph.pieces import Piece, Role
from cookbook.bugs.graph.unrolling import in_data_too
from cookbook.bugs.graph.values import Value
from cookbook.bugs.language.distributions import DISTRIBUTIONS, NOT_NEGATIVE, PARAMETERS, REAL
from cookbook.bugs.language.syntax import Expr, is_call
from cookbook.errors import InputError

# WinBUGS lets the data of these be fractions.
FRACTIONAL = ("dpois", "dbin")


def check_definitions(statements: list[Piece]) -> None:
    """No node is defined twice, except that data may be transformed and then given a density."""
    lines: dict[tuple[str, bool], np.ndarray] = {}
    for piece in sorted(statements, key=lambda x: x.relation.stochastic):
        relation, array, elements = piece.relation, piece.array, piece.elements.ravel()
        mine = lines.setdefault((array.name, relation.stochastic), np.zeros(array.values.size, int))
        earlier = np.where(np.bincount(elements)[elements] > 1, relation.line, mine[elements])
        unknown = ~array.known.ravel()[elements]
        if relation.stochastic and (logical := lines.get((array.name, False))) is not None:
            earlier = np.maximum(earlier, logical[elements] * unknown)
        if earlier.any():
            k = int(earlier.astype(bool).argmax())
            where = f"here and on line {earlier[k]}"
            if earlier[k] == relation.line and (elements == elements[k]).sum() > 1:
                where = "in two turns of the loop; each turn needs an index of its own on the left"
            label = array.label(elements[k])
            raise InputError(f"line {relation.line}, {label}: it is defined twice, {where}")
        mine[elements] = relation.line


def check_logical_data(piece: Piece, open_turns: np.ndarray) -> None:
    """The data give no value to a logical node that depends on an unknown."""
    if piece.array.given is not None:
        elements = piece.elements[open_turns].ravel()
        if len(clash := elements[~np.isnan(piece.array.given.ravel()[elements])]):
            with located(piece.relation):
                raise InputError(in_data_too(piece.array, clash[0]))


def check_values(piece: Piece) -> None:
    """Parameters, bounds and data are possible, as far as the data fix them."""
    relation = piece.relation
    with located(relation, piece.rows):
        if piece.role is Role.CONSTRAINT:
            holds = _value(piece, relation.value)
            _require(piece, holds, holds.array != 0, "the data contradict its arguments")
        if not relation.stochastic:
            return
        name, args = relation.distribution.name, relation.distribution.args
        family = DISTRIBUTIONS[name]
        if name == "dloglik":
            if piece.role is Role.UNKNOWN:
                raise InputError("a node with dloglik needs a value, such as 0")
            return
        for what, arg in zip(family.names, args, strict=True):
            value, domain = _value(piece, arg), PARAMETERS.get(what, REAL)
            message = f"the {what} of {name} is {{}}, but must be {domain.words}"
            _require(piece, value, domain.holds(value.array), message)
        lower, upper = (
            (relation.bounds.lower, relation.bounds.upper) if relation.bounds else (None, None)
        )
        for low, high in [(lower, upper), *([args] if name == "dunif" else [])]:
            _require_order(piece, low, high, "its lower limit, {}, is above its upper one")
        if piece.role is Role.OBSERVED:
            data, target = _value(piece, relation.target), relation.target
            support = NOT_NEGATIVE if name in FRACTIONAL else family.support
            message = f"the data give {{}}, but a node with {name} must be {support.words}"
            _require(piece, data, support.holds(data.array), message)
            if name == "dcat":
                classes = int(np.prod(_value(piece, args[0]).core))
                message = f"the data give class {{}}, but there are only {classes}"
                _require(piece, data, data.array <= classes, message)
            if is_call(relation.value, "dbin", "dunif"):
                lower, upper = args[0] if name == "dunif" else lower, args[1]
            _require_order(piece, target, upper, "the data give {}, which is above its upper limit")
            _require_order(piece, lower, target, "the data are below its lower limit, {}")


def _value(piece: Piece, expr: Expr) -> Value:
    return piece.evaluator.value(expr, piece.rows)


def _require_order(piece: Piece, low: Expr | None, high: Expr | None, message: str) -> None:
    if low and high and not (a := _value(piece, low)).core and not (b := _value(piece, high)).core:
        _require(piece, a, (a.array <= b.array) | ~b.known, message)


def _require(piece: Piece, value: Value, fine: np.ndarray, message: str) -> None:
    fine = fine | ~value.known.reshape(-1, *[1] * len(value.core))
    wrong = np.argwhere(~fine if value.mask is None else ~fine & value.mask)
    if len(wrong):
        found = np.broadcast_to(value.array, fine.shape)[*wrong[0]]
        raise Slip(message.replace("{}", f"{found:g}"), piece.rows.at(wrong[0][0]))
