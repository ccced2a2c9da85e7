"""Expressions as PyMC would compile them: after PyTensor's stabilising rewrites.

Written out, log(1 / (1 + exp(-x))) is infinite in the tails, and PyMC relies on PyTensor to mend
that. Every expression of a model goes through the same rewrites here, before it is checked or
compiled. Two rewrites are added, because a variable that is kept on the log scale can lie far
beyond the range of a double.
"""

from collections.abc import Container
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor import config
from pytensor import scalar as ps
from pytensor.compile import SharedVariable, optdb
from pytensor.graph import FunctionGraph, node_rewriter
from pytensor.graph.basic import Apply, Constant, Variable
from pytensor.graph.rewriting.basic import GraphRewriter, SequentialGraphRewriter, dfs_rewriter
from pytensor.graph.rewriting.db import RewriteDatabaseQuery
from pytensor.graph.traversal import graph_inputs, toposort
from pytensor.tensor.basic import Alloc
from pytensor.tensor.elemwise import DimShuffle, Elemwise
from pytensor.tensor.subtensor import Subtensor

from cookbook.gibbs.graphs.algebra import as_power, number
from cookbook.gibbs.graphs.evaluation import fixed_parts, parents
from cookbook.gibbs.graphs.operations import GATHERS, is_a, is_random
from cookbook.gibbs.graphs.precision import widened
from cookbook.gibbs.graphs.rebuilding import substituted

# The numbers that PyTensor's patterns look for. All other data are hidden from it.
SEEN = {0, 1, 2, 0.5, np.inf}
PICKING = (*GATHERS, DimShuffle, Alloc)

# A graph with its data taken out. Each entry is a leaf's type, or a constant's type and bytes, or
# an operation with the positions of its inputs and the types of its outputs.
Pattern = tuple[tuple[Any, ...], ...]


def stabilised(expressions: Any, data: Container[Variable] = ()) -> Any:
    """One expression or a list, in 64 bits and rewritten. The constants in `data` are hidden."""
    if isinstance(expressions, Variable):
        return stabilised([expressions], data)[0]
    return _with_draws(widened(expressions), data, {})


def _with_draws(
    outputs: list[Variable], data: Container[Variable], draws: dict[Apply, Apply]
) -> list[Variable]:
    """A draw is a leaf of the expression that uses it, and its parameters are rewritten in turn."""

    def drawn(x: Variable) -> Variable:
        if x.owner not in draws:
            inputs = [
                _with_draws([i], data, draws)[0] if _is_real(i) else i for i in x.owner.inputs
            ]
            draws[x.owner] = x.owner.clone_with_new_inputs(inputs)
        return draws[x.owner].outputs[x.index]

    if all(map(is_random, outputs)):
        return [*map(drawn, outputs)]
    pattern, leaves = _pattern(outputs, data)
    inputs, outputs = _rewritten(pattern)
    leaves = [drawn(leaf) if is_random(leaf) else leaf for leaf in leaves]
    return substituted(outputs, dict(zip(inputs, leaves, strict=True)))


def _is_real(x: Variable) -> bool:
    return x.owner is not None and getattr(x, "dtype", "").startswith("float")


def _pattern(outputs: list[Variable], data: Container[Variable]) -> tuple[Pattern, list[Variable]]:
    """The form of the expressions, which many terms of a model may share, and their leaves."""
    roots = {x for x in graph_inputs(outputs) if not isinstance(x, Constant | SharedVariable)}
    fixed, draws = set(fixed_parts(outputs, roots)), parents(outputs)
    entries: list[tuple[Any, ...]] = []
    leaves: list[Variable] = []
    positions: dict[Variable, int] = {}

    def position(x: Variable, reader: Apply | None) -> int:
        if x not in positions:
            positions[x] = len(positions)
            if not hasattr(x, "dtype") and isinstance(x, Constant):
                entries.append(("constant", x.type, x.data))
            elif x in fixed and (value := _visible(x, reader, data)) is not None:
                entries.append(("constant", x.type, value))
            else:
                entries.append(("leaf", x.type))
                leaves.append(x)
        return positions[x]

    for node in toposort(outputs, blockers=[*fixed, *draws]):
        inputs = tuple(position(x, node) for x in node.inputs)
        entries.append(("node", node.op, inputs, tuple(x.type for x in node.outputs)))
        positions.update((x, k) for k, x in enumerate(node.outputs, len(positions)))
    entries.append(("outputs", *(position(x, None) for x in outputs)))
    return tuple(entries), leaves


def _visible(x: Variable, reader: Apply | None, data: Container[Variable]) -> float | None:
    """The value of `x`, if it is a number that the rewrites need: one in `SEEN`, or a length."""
    value = None if x in data else number(x)
    if value is None or reader is None or abs(value) in SEEN:
        return value
    picks_one = isinstance(reader.op, Subtensor) and reader.outputs[0].ndim == 0
    return None if isinstance(reader.op, Elemwise) or picks_one or "int" not in x.dtype else value


@lru_cache(maxsize=1024)
def _rewritten(pattern: Pattern) -> tuple[list[Variable], list[Variable]]:
    variables, inputs = [], []
    for kind, *entry in pattern[:-1]:
        if kind == "leaf":
            variables.append(entry[0]())
            inputs.append(variables[-1])
        elif kind == "constant":
            variables.append(_constant(*entry))
        else:
            op, positions, types = entry
            variables += Apply(op, [variables[k] for k in positions], [t() for t in types]).outputs
    graph = FunctionGraph(inputs, [variables[k] for k in pattern[-1][1:]], clone=False)
    with config.change_flags(cxx=""):  # or constants would be folded by the C compiler
        _rewrites().rewrite(graph)
    return inputs, graph.outputs


def _constant(kind: Any, value: Any) -> Variable:
    if not hasattr(kind, "dtype"):
        return kind.make_constant(value)
    array = np.full(getattr(kind, "shape", ()), value, kind.dtype)
    return kind.make_constant(array if isinstance(kind, pt.TensorType) else array[()])


@cache
def _rewrites() -> GraphRewriter:
    query = RewriteDatabaseQuery(
        include=["fast_run", "local_check_parameter_to_ninf_switch"],
        exclude=["cxx_only", "BlasOpt", "ShapeOpt", "inplace", "local_pow_to_nested_squaring"],
        position_cutoff=2.5,  # to the end of "specialize"; later stages serve PyTensor's back ends
    )
    return SequentialGraphRewriter(
        dfs_rewriter(picking_first, ignore_newtrees=False),
        optdb.query(query),
        dfs_rewriter(log_of_product, ignore_newtrees=False),
    )


@node_rewriter(list(PICKING))
def picking_first(_: FunctionGraph, node: Apply) -> list[Variable] | None:
    """exp(x)[group] as exp(x[group]), so that log(theta[group]) meets PyTensor's rules."""
    x, *rest = node.inputs
    return [x.owner.op(node.op(*x.owner.inputs, *rest))] if is_a(x, (ps.Exp, ps.Sigmoid)) else None


@node_rewriter([pt.log])
def log_of_product(_: FunctionGraph, node: Apply) -> list[Variable] | None:
    """log(c * exp(x)) as log(c) + x, and likewise for quotients and powers."""
    (x,), out = node.inputs, node.outputs[0]
    positive, rest = _logarithm(x)
    if positive is None:
        return None
    return [(positive if rest is None else positive + pt.log(rest)).astype(out.dtype)]


def _logarithm(x: Variable) -> tuple[Variable | None, Variable | None]:
    """`x` as exp(first) * second. None stands for a part that is not there."""
    inputs = x.owner.inputs if x.owner else []
    if is_a(x, ps.Exp):
        return inputs[0], None
    if is_a(x, ps.Sigmoid):
        return -pt.softplus(-inputs[0]), None
    if is_a(x, ps.Mul):
        factors = [(factor, 1.0) for factor in inputs]
    elif raised := as_power(x):
        factors = [raised]
    elif is_a(x, ps.TrueDiv):
        factors = [(inputs[0], 1.0), (inputs[1], -1.0)]
    else:
        return None, x
    parts = [(*_logarithm(factor), power) for factor, power in factors]
    logs = [log if power == 1 else power * log for log, _, power in parts if log is not None]
    rest = [y if power == 1 else y**power for _, y, power in parts if y is not None]
    return (pt.add(*logs), pt.mul(*rest) if rest else None) if logs else (None, x)
