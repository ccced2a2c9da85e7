"""Operations left to PyTensor's Numba back end, each as a function that the kernel calls."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import pytensor
from pytensor.graph import FunctionGraph
from pytensor.graph.basic import Apply, Constant, Variable
from pytensor.graph.op import Op
from pytensor.graph.type import Type
from pytensor.tensor.random.type import RandomType


class Function(NamedTuple):
    jitted: Callable[..., Any]
    cache_key: str | None
    overhead: int  # the work of one call, beside that on its arrays


def compiled(node: Apply) -> tuple[Function, list[Variable]]:
    """The function that does the node's operation, and the inputs to give it."""

    def is_literal(x: Variable) -> bool:
        return isinstance(x, Constant) and not getattr(x.type, "dtype", "").startswith("float")

    inputs = [x for x in dict.fromkeys(node.inputs) if not is_literal(x)]
    form = [Literal(x.signature(), x) if is_literal(x) else inputs.index(x) for x in node.inputs]
    return _compiled(node.op, tuple(x.type for x in inputs), tuple(form)), inputs


@dataclass(frozen=True)
class Literal:
    """A constant that is compiled in, compared by its value."""

    signature: Any
    constant: Variable = field(compare=False)


@lru_cache(maxsize=256)
def _compiled(op: Op, types: tuple[Type, ...], form: tuple[Literal | int, ...]) -> Function:
    # Slow to import, and the common models never get here.
    from pytensor.link.numba.dispatch.basic import numba_funcify_ensure_cache

    fresh = [kind() for kind in types]
    node = op.make_node(*(x.constant if isinstance(x, Literal) else fresh[x] for x in form))
    inputs = [pytensor.In(x, mutable=isinstance(x.type, RandomType)) for x in fresh]
    function = pytensor.function(inputs, node.outputs, mode="NUMBA", on_unused_input="ignore")
    graph: FunctionGraph = function.maker.fgraph
    # A draw from a copy of the generator would be repeated in the next sweep.
    if any(isinstance(x.type, RandomType) and not graph.destroyers(x) for x in graph.inputs):
        raise NotImplementedError(f"{op} cannot be drawn from in compiled code")
    jitted, cache_key = numba_funcify_ensure_cache(graph)
    runs_in_python = cache_key is None and pytensor.config.numba__cache
    return Function(jitted, cache_key, 100_000 if runs_in_python else 500)
