"""Copies of a graph with some of its parts changed."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import reduce
from typing import Any

import pytensor.tensor as pt
from pytensor.graph.basic import Apply, Variable
from pytensor.graph.traversal import toposort

# Given a node and its new inputs, a rule returns the new outputs, or None to keep the operation.
Rewrite = Callable[[Apply, list[Variable]], Sequence[Variable] | None]


def rebuilt(
    outputs: Iterable[Variable],
    rule: Rewrite = lambda *_: None,
    changes: Mapping[Variable, Variable] | None = None,
    leaves: Collection[Variable] = (),
) -> list[Variable]:
    """`outputs` after `changes`, with `rule` applied to each node above those and `leaves`."""
    outputs, changes = list(outputs), changes or {}
    new: dict[Variable, Variable] = {}

    def now(x: Variable) -> Variable:
        return x.type.filter_variable(changes[x]) if x in changes else new.get(x, x)

    for node in toposort(outputs, blockers=[*changes, *leaves] if leaves else changes):
        inputs = [*map(now, node.inputs)]
        results = rule(node, inputs)
        if results is None and inputs != node.inputs:
            results = node.clone_with_new_inputs(inputs, strict=False).outputs
        new.update(zip(node.outputs, results or node.outputs, strict=True))
    return [*map(now, outputs)]


def substituted(
    outputs: Any, changes: Mapping[Variable, Variable], leaves: Collection[Variable] = ()
) -> Any:
    """One expression or a list, with each key of `changes` replaced by its value, all at once.

    A random variable with new parameters is another variable. Give as `leaves` those to keep.
    """
    if isinstance(outputs, Variable):
        return rebuilt([outputs], changes=changes, leaves=leaves)[0]
    return rebuilt(outputs, changes=changes, leaves=leaves) if changes else list(outputs)


def retyped(
    output: Variable, changes: Mapping[Variable, Variable], leaves: Collection[Variable]
) -> Variable:
    """As `substituted`, where a new part may have another type or shape than the old one."""

    def rule(node: Apply, inputs: list[Variable]) -> list[Variable] | None:
        inputs = [changes.get(x, x) for x in inputs]
        return None if inputs == node.inputs else node.op.make_node(*inputs).outputs

    return rebuilt([output], rule, leaves=leaves)[0]


def in_pairs(outputs: Sequence[Variable], widest: int) -> list[Variable]:
    """The same graph, with each sum or product of more than `widest` operands taken in pairs."""

    def paired(node: Apply, inputs: list[Variable]) -> list[Variable] | None:
        if len(inputs) <= widest or node.op not in (pt.add, pt.mul):
            return None
        return [reduce(node.op, inputs[1:], inputs[0].astype(node.outputs[0].dtype))]

    return rebuilt(outputs, paired)
