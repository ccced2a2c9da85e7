"""Symbolic changes to the state."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import Variable

from cookbook.gibbs.graphs.rebuilding import substituted


@dataclass(frozen=True)
class Update:
    """New values for state variables, all computed from the old ones.

    Attributes
    ----------
    times
        If given, the update is made that many times over.
    until
        If given, the update is made again and again until it leaves this condition true.
    """

    changes: dict[Variable, Variable]
    times: Variable | None = None
    until: Variable | None = None


def fitted(variable: Variable, value: Variable) -> Variable:
    return variable.type.filter_variable(pt.cast(value, variable.dtype))


def normalised(update: Update) -> list[Update]:
    """The update with values of the right types. One that repeats runs until it sets a flag."""
    changes = {old: fitted(old, new) for old, new in update.changes.items()}
    finished = pt.scalar(dtype="bool")
    if update.times is not None:
        left = pt.lscalar()
        changes |= {left: left - 1, finished: left <= 1}
        before = {left: fitted(left, update.times), finished: update.times <= 0}
    elif update.until is not None:
        changes |= {finished: fitted(finished, *substituted([update.until], changes))}
        before = {finished: pt.as_tensor(np.False_)}
    else:
        return [Update(changes)]
    return [Update(before), Update(changes, until=finished)]


def joined(updates: Sequence[Update]) -> list[Update]:
    """Neighbouring updates as one, so that they share work. One that repeats stays by itself."""
    result = [Update({})]
    for update in updates:
        if update.until is None:
            later = substituted(update.changes.values(), result[-1].changes)
            result[-1] = Update(result[-1].changes | dict(zip(update.changes, later, strict=True)))
        else:
            result += [update, Update({})]
    return result
