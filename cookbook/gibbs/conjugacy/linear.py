"""Means that are linear in a whole vector, such as `X @ beta` or `b[0] + b[1] * x`."""

from typing import NamedTuple

import pytensor.tensor as pt
from pytensor import scalar as ps
from pytensor.graph.basic import Apply, Variable
from pytensor.graph.replace import vectorize_graph
from pytensor.tensor.basic import MakeVector
from pytensor.tensor.elemwise import DimShuffle, Elemwise

from cookbook.gibbs.graphs.algebra import minus, or_zero, plus
from cookbook.gibbs.graphs.dependence import dependents
from cookbook.gibbs.graphs.evaluation import parents, same
from cookbook.gibbs.graphs.operations import PRODUCTS, Kind, classify, is_a
from cookbook.gibbs.graphs.rebuilding import substituted
from cookbook.gibbs.graphs.shapes import folded, shape_of, spread


class Linear(NamedTuple):
    """An expression as `offset + (design * row).sum(-1)`, for a row of the variable."""

    offset: Variable | None
    design: Variable


def linear(expr: Variable, var: Variable) -> Linear | None:
    """Split `expr` into its value at `var = 0` and its response to each column of `var`."""
    unit = var.type()
    offsets: dict[Variable, Variable | None] = {var: None}
    responses: dict[Variable, Variable | None] = {var: unit}
    for x, positions in dependents([expr], [var]).items():
        if x is var:
            continue
        node = x.owner
        kind, operands = classify(node)
        terms = positions[:1] if kind in PRODUCTS else operands
        if not set(positions) <= set(terms):
            return None
        offsets[x] = _apply(node, {i: offsets.get(node.inputs[i], node.inputs[i]) for i in terms})
        responses[x] = _apply(node, {i: responses.get(node.inputs[i]) for i in terms})
    return Linear(offsets[expr], _design(spread(responses[expr], expr), unit, var))


def _apply(node: Apply, new: dict[int, Variable | None]) -> Variable | None:
    """The node's result with new values, or zero, for some of its inputs."""
    out, values = node.outputs[0], list(new.values())
    if all(x is None for x in values):
        return None
    if classify(node)[0] is Kind.COPY:
        return values[0]
    if is_a(out, ps.Add):
        return plus(*values)
    if is_a(out, ps.Sub):
        return minus(*values)
    inputs = list(node.inputs)
    for i, value in new.items():
        x = or_zero(value).astype("float64")
        inputs[i] = x if isinstance(node.op, Elemwise) else spread(x, inputs[i])
    return pt.stack(inputs) if isinstance(node.op, MakeVector) else node.op(*inputs)


def _design(response: Variable, unit: Variable, var: Variable) -> Variable:
    """The design matrix: the `response` to `unit` being each column of the identity in turn."""
    product = folded(response)
    if is_a(product, DimShuffle) and product.owner.op.new_order == (0,) and var.ndim == 1:
        node = product.owner.inputs[0].owner
        if (
            node
            and classify(node)[0] is Kind.MATRIX_PRODUCT
            and same(node.inputs[1], unit[:, None])
        ):
            return node.inputs[0]
    shape = shape_of(var)
    length = shape[-1] if shape else 1
    basis = pt.expand_dims(pt.eye(length), tuple(range(1, var.ndim))) if shape else pt.ones(1)
    basis = pt.specify_shape(pt.broadcast_to(basis, [length, *shape]), [None, *var.type.shape])
    # Vectorising may rebuild any part of a graph, and a rebuilt variable is not the model's.
    stand_ins = {rv: rv.type() for rv in parents([response])}
    columns = vectorize_graph(substituted(response, stand_ins), {unit: basis})
    design = substituted(columns, {x: rv for rv, x in stand_ins.items()})
    return pt.moveaxis(design, 0, -1).copy("design")
