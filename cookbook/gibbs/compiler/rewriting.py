"""One pass over a graph that merges equal parts and applies the rewrites."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import Apply, Constant, Variable
from pytensor.graph.traversal import toposort

from cookbook.gibbs.compiler.lowering import lowered
from cookbook.gibbs.graphs.evaluation import changes_with, fixed_parts, interpret, mentions
from cookbook.gibbs.graphs.shapes import shape_of


class Rewriter:
    def __init__(self, state: Iterable[Variable], example: Mapping[Variable, np.ndarray]):
        self.moving, self.example = set(state), example
        self.unknown = self.moving - {*example}
        self.done: dict[Variable, Variable] = {}
        self.results: dict[Any, Any] = {}

    def all(self, expressions: Sequence[Variable]) -> list[Variable]:
        for node in toposort(expressions, blockers=self.done):
            self.done.update(zip(node.outputs, self.rewritten(node), strict=True))
        return [self.merged(x) for x in expressions]

    def merged(self, x: Variable) -> Variable:
        if isinstance(x, Constant) and getattr(x.data, "size", None) == 1:
            return self.results.setdefault((x.type, x.data.tobytes()), x)
        return self.done.get(x, x)

    def lengths(self, x: Variable) -> Sequence[float]:
        """The shape of `x`, by which to choose between forms. It is infinite if it is not known."""
        if None not in x.type.shape:
            return x.type.shape
        shape = pt.as_tensor(shape_of(x))
        if shape not in fixed_parts([shape], self.moving) or mentions(shape, self.unknown):
            return [math.inf] * x.ndim
        return interpret(list(self.example), shape)(*self.example.values())

    def rewritten(self, node: Apply) -> list[Variable]:
        inputs = [self.merged(x) for x in node.inputs]
        key = (node.op, *inputs)
        if key not in self.results:
            if inputs != node.inputs:
                node = node.clone_with_new_inputs(inputs, strict=False)
            # Noted first, so that a rule may give back the node itself.
            self.results[key] = node.outputs
            self.done.update({x: x for x in node.outputs})
            if changes_with(node, self.moving):
                self.moving.update(node.outputs)
                new = lowered(node, self.moving, self.lengths)
                if new is not None:
                    new = [new] if isinstance(new, Variable) else new
                    self.results[key] = self.all([*map(like, node.outputs, new)])
        return self.results[key]


def like(old: Variable, new: Variable) -> Variable:
    if not isinstance(old.type, pt.TensorType):
        return new
    new = pt.atleast_Nd(pt.cast(new, old.dtype), n=old.ndim)
    flat = [1 if flat else None for flat in old.broadcastable]
    return pt.specify_shape(new, flat) if new.broadcastable != old.broadcastable else new
