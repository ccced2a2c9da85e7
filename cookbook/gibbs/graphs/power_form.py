"""Reducing an expression to `offset + slope * var[index] ** power`."""

from dataclasses import dataclass, replace
from functools import reduce

import pytensor.tensor as pt
from pymc.distributions.transforms import _default_transform
from pymc.logprob.transforms import LogTransform
from pytensor import scalar as ps
from pytensor.graph.basic import Apply, Variable

from cookbook.gibbs.graphs.algebra import ONE, as_power, minus, or_zero, plus, power, times
from cookbook.gibbs.graphs.dependence import dependents
from cookbook.gibbs.graphs.evaluation import same
from cookbook.gibbs.graphs.operations import Kind, classify, is_a
from cookbook.gibbs.graphs.rearranging import move
from cookbook.gibbs.graphs.shapes import positions_in

EVERYWHERE, NOWHERE = pt.constant(True), pt.constant(False)


@dataclass(frozen=True, eq=False)
class PowerForm:
    """The claim that an expression is `offset + slope * var.ravel()[index] ** power`.

    Each tensor broadcasts against the expression and does not involve the variable.

    Attributes
    ----------
    offset : tensor or None
        None where it is zero by construction.
    mask : tensor or None
        If given, the claim is about these entries, and the others do not involve the variable.
    """

    offset: Variable | None
    slope: Variable
    index: Variable
    power: float = 1.0
    mask: Variable | None = None


def power_form(expr: Variable, var: Variable, *, partial: bool = False) -> PowerForm | None:
    """`expr` as a `PowerForm` in `var`, or None if it has no such form or does not involve `var`.

    With `partial`, some entries may be free of `var`, as in `switch(t < k, var, other)`.
    """
    positive = isinstance(_default_transform(var.owner.op, var), LogTransform)
    found: dict[Variable, PowerForm | None] = {var: PowerForm(None, ONE, positions_in(var))}
    for x, positions in dependents([expr], [var]).items():
        if x is var:
            continue
        given = {i: part for i in positions if (part := found[x.owner.inputs[i]])}
        if positive and (raised := as_power(x)):
            found[x] = _raise(found.get(raised[0]), raised[1])
        else:
            found[x] = _apply(x.owner, given, positive) if len(given) == len(positions) else None
    result = found.get(expr)
    return result if result and (partial or result.mask is None) else None


def _apply(node: Apply, given: dict[int, PowerForm], positive: bool) -> PowerForm | None:
    """The form of a result, from those of the inputs that involve the variable, by position."""
    kind, operands = classify(node)
    others = [x for i, x in enumerate(node.inputs) if i not in given]
    if kind is Kind.QUOTIENT:
        if 1 not in given:
            return _scale(given[0], power(others[0], -1))
        inverse = _raise(given[1], -1) if positive else None
        parts = [given[0]] if 0 in given else []
        return inverse and _multiply([*parts, inverse], times(*others))
    if not set(given) <= set(operands):
        return None
    match kind:
        case Kind.COPY:
            return given[operands[0]]
        case Kind.MOVE:
            return _move(node, [given.get(i) for i in operands])
        case Kind.SWITCH:
            return _switch(node.inputs[0], given.get(1), given.get(2))
        case Kind.PRODUCT:
            return _multiply(list(given.values()), times(*others))
        case Kind.SUM if is_a(node.outputs[0], ps.Add):
            return _add(list(given.values()), plus(*others))
        case Kind.SUM:  # a - b or -b, so the last input is taken away
            last = operands[-1]
            parts = [_scale(part, -1) if i == last else part for i, part in given.items()]
            return _add(parts, plus(*others) if last in given else minus(None, *others))
    return None


def _scale(part: PowerForm, factor: Variable | float | None) -> PowerForm:
    slope = or_zero(times(factor, part.slope))
    return replace(part, offset=times(factor, part.offset), slope=slope)


def _raise(part: PowerForm | None, exponent: float) -> PowerForm | None:
    if part is None or part.offset is not None:
        return None
    return replace(part, slope=power(part.slope, exponent), power=part.power * exponent)


def _aligned(parts: list[PowerForm]) -> bool:
    return all(same(x.index, parts[0].index) and same(x.mask, parts[0].mask) for x in parts)


def _add(parts: list[PowerForm], constant: Variable | None) -> PowerForm | None:
    if not _aligned(parts) or len({x.power for x in parts}) > 1:
        return None
    slope = or_zero(plus(*(x.slope for x in parts)))
    return replace(parts[0], offset=plus(*(x.offset for x in parts), constant), slope=slope)


def _multiply(parts: list[PowerForm], factor: Variable | None) -> PowerForm | None:
    if len(parts) == 1:
        return _scale(parts[0], factor)
    if not _aligned(parts) or any(x.offset is not None for x in parts):
        return None
    slope = or_zero(times(factor, *(x.slope for x in parts)))
    return replace(parts[0], slope=slope, power=sum(x.power for x in parts))


def _move(node: Apply, given: list[PowerForm | None]) -> PowerForm | None:
    first = next(filter(None, given))
    if any(x and x.power != first.power for x in given):
        return None
    # Entries that are free of the variable are masked, so any finite filling serves for them.
    scalars = [x if x is not None and x.ndim == 0 else None for x in (first.offset, first.slope)]
    index = first.index if first.index.ndim == 0 else pt.constant(0, dtype="int64")
    filling = PowerForm(scalars[0], ONE if scalars[1] is None else scalars[1], index, mask=NOWHERE)
    parts = [x or filling for x in given]

    def moved(labels: list[Variable | None], default: Variable) -> Variable | None:
        if all(x is None for x in labels):
            return None
        return move(node, [default if x is None else x for x in labels])

    return PowerForm(
        moved([x.offset for x in parts], or_zero(None)),
        move(node, [x.slope for x in parts]),
        move(node, [x.index for x in parts]),
        first.power,
        moved([x.mask for x in parts], EVERYWHERE),
    )


def _switch(condition: Variable, yes: PowerForm | None, no: PowerForm | None) -> PowerForm | None:
    condition = condition if condition.dtype == "bool" else pt.neq(condition, 0)
    if yes is None or no is None:
        part = yes or no
        assert part is not None
        masks = [condition if yes else ~condition, *([] if part.mask is None else [part.mask])]
        return replace(part, mask=reduce(pt.and_, masks))
    if yes.power != no.power:
        return None

    def either(x: Variable | None, y: Variable | None, default: Variable) -> Variable | None:
        if same(x, y):
            return x
        return pt.switch(condition, default if x is None else x, default if y is None else y)

    return PowerForm(
        either(yes.offset, no.offset, or_zero(None)),
        either(yes.slope, no.slope, ONE),
        either(yes.index, no.index, ONE),
        yes.power,
        either(yes.mask, no.mask, EVERYWHERE),
    )
