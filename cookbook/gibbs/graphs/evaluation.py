"""Evaluating PyTensor graphs with NumPy, so that nothing waits for a compiler."""

from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any

import numpy as np
import pytensor
from pymc.logprob.utils import ParameterValueError
from pytensor.compile.mode import Mode
from pytensor.graph.basic import Apply, Constant, Variable, equal_computations
from pytensor.graph.traversal import ancestors, graph_inputs, toposort, walk
from pytensor.tensor.random.type import RandomType
from pytensor.tensor.shape import Shape, Shape_i

from cookbook.gibbs.graphs.operations import is_random
from cookbook.gibbs.graphs.rebuilding import in_pairs, rebuilt, substituted
from cookbook.gibbs.graphs.spelling import spelled_out

# How PyMC and NumPy refuse a value outside a distribution's domain.
UNDEFINED = (ParameterValueError, ValueError, IndexError)
# NumPy's ufuncs take no more operands.
MOST_OPERANDS = 31


def interpret(inputs: Sequence[Variable], outputs: Any) -> Callable[..., Any]:
    """A function from the values of `inputs` to those of `outputs`, which may be a list."""
    several = not isinstance(outputs, Variable)
    graphs = rebuilt(outputs if several else [outputs], spelled_out, leaves=inputs)
    graphs = in_pairs(graphs, MOST_OPERANDS)
    # A model may have hundreds of variables, and PyTensor's function would check them all.
    needed = set(ancestors(graphs))
    used = [k for k, x in enumerate(inputs) if x in needed]
    with pytensor.config.change_flags(cxx=""):  # or inner graphs would go to the C compiler
        function = pytensor.function(
            [inputs[k] for k in used],
            graphs if several else graphs[0],
            mode=Mode(linker="py", optimizer=None),
            on_unused_input="ignore",
            allow_input_downcast=True,
        )
    return lambda *values: function(*(values[k] for k in used))


def simulate(inputs: Sequence[Variable], outputs: Sequence[Variable]) -> Callable[..., Any]:
    """As `interpret`, for a graph that draws: the function takes a generator first."""
    streams = {x: x.type() for x in graph_inputs(outputs) if isinstance(x.type, RandomType)}
    function = interpret([*streams.values(), *inputs], substituted(outputs, streams))

    def draw(rng: np.random.Generator, *values: np.ndarray) -> Any:
        return function(*rng.spawn(len(streams)), *values)

    return draw


def same(x: Variable | None, y: Variable | None) -> bool:
    return x is y or (x is not None and y is not None and equal_computations([x], [y]))


def parents(expressions: Sequence[Variable]) -> list[Variable]:
    """The random variables that the expressions are written in."""
    seen = walk(expressions, lambda x: x.owner.inputs if x.owner and not is_random(x) else ())
    return [x for x in seen if is_random(x)]


def is_data(x: Variable) -> bool:
    return not parents([x])


def is_fixed(x: Variable) -> bool:
    """Whether `x` is made of constants, which `pm.set_data` cannot change."""
    return all(isinstance(leaf, Constant) for leaf in graph_inputs([x]))


def mentions(expression: Variable, variables: Iterable[Variable]) -> bool:
    """Whether any of `variables` appears in the graph, if only for its shape."""
    return not set(ancestors([expression])).isdisjoint(variables)


def changes_with(node: Apply, *moving: Container[Variable]) -> bool:
    """Whether the node's result depends on chance or on `moving`, whose roots keep their shape."""
    if isinstance(node.op, Shape | Shape_i) and node.inputs[0].owner is None:
        return False
    return any(isinstance(x.type, RandomType) or any(x in m for m in moving) for x in node.inputs)


def fixed_parts(outputs: Sequence[Variable], inputs: Container[Variable]) -> list[Variable]:
    """The largest subgraphs that depend neither on chance nor on the values of `inputs`."""
    moving: set[Variable] = set()
    read = []
    for node in toposort(outputs):
        if changes_with(node, moving, inputs):
            moving.update(node.outputs)
            read += node.inputs
    parts = dict.fromkeys([*read, *outputs])
    return [x for x in parts if x not in moving and x not in inputs and hasattr(x, "dtype")]


def with_data_evaluated(outputs: Sequence[Variable], inputs: Sequence[Variable]) -> list[Variable]:
    """The same graph, with all that depends on the data alone worked out once."""
    moving = set(inputs)
    parts = [x for x in fixed_parts(outputs, moving) if x.owner and not mentions(x, moving)]
    with np.errstate(all="ignore"):
        values = interpret([], parts)()
    constants = {x: x.type.make_constant(value) for x, value in zip(parts, values, strict=True)}
    return substituted(outputs, constants)
