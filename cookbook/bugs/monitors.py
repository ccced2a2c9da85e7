"""The nodes to report."""

import difflib
from collections.abc import Sequence

import numpy as np

from cookbook.bugs.graph.arrays import Rows
from cookbook.bugs.graph.graph import Graph
from cookbook.bugs.language.grammar import parse_node
from cookbook.bugs.language.meaning import resolved_node
from cookbook.bugs.language.syntax import Ref
from cookbook.errors import InputError

LARGEST = 100  # the unknown nodes of an array that is monitored unasked
DEVIANCE = "deviance"

# For each array, which of its nodes are reported.
type Monitors = dict[str, np.ndarray]


def usual_monitors(graph: Graph) -> tuple[Monitors, list[str]]:
    """Every unknown node, and the names of the arrays that are left out for their size."""
    unknown = {
        name: graph.owners[name].defined.reshape(array.shape) & ~array.known
        for name, array in sorted(graph.arrays.items(), key=lambda item: item[0].lower())
    }
    if not any(nodes.any() for nodes in unknown.values()):
        unknown = {name: _reportable(graph, name) for name in unknown}
    unknown = {name: nodes for name, nodes in unknown.items() if nodes.any()}
    most = max(LARGEST, min((nodes.sum() for nodes in unknown.values()), default=0))
    small = {name: nodes for name, nodes in unknown.items() if nodes.sum() <= most}
    return small, [name for name in unknown if name not in small]


def chosen_monitors(graph: Graph, names: Sequence[str]) -> Monitors:
    """The nodes of names such as ``beta``, ``p[2,1]`` and ``p[1:3,]``."""
    found: Monitors = {}
    for text in names:
        if text == DEVIANCE and text not in graph.arrays:
            continue
        try:
            node = resolved_node(parse_node(text))
            nodes = _nodes(graph, node)
        except InputError as error:
            reason = str(error).removeprefix("line 1: ")
            raise InputError(f"cannot monitor {text:.40}: {reason}") from None
        found[node.name] = found.get(node.name, False) | nodes
    return found


def _nodes(graph: Graph, node: Ref) -> np.ndarray:
    if node.name not in graph.arrays:
        near = difflib.get_close_matches(node.name, graph.arrays, 1)
        raise InputError("the program has no such node" + "".join(f"; is it {x}?" for x in near))
    array = graph.arrays[node.name]
    if not any(node.indices):
        node = Ref(node.name)
    elif len(node.indices) != len(array.shape):
        raise InputError(f"{node.name} has {len(array.shape)} indices")
    nodes = np.zeros(array.shape, bool)
    nodes.put(graph.evaluator.elements(node, Rows()).array, True)
    if not (nodes := nodes & _reportable(graph, node.name)).any():
        raise InputError("it is data, or no statement defines it")
    return nodes


def _reportable(graph: Graph, name: str) -> np.ndarray:
    """The nodes that a statement defines, and that are not given as data."""
    return (graph.owners[name].piece[:-1] >= 0).reshape(graph.arrays[name].shape)
