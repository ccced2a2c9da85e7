"""Log densities in which an invalid parameter rules out its own entry alone."""

import pytensor.tensor as pt
from pymc.logprob.utils import CheckParameterValue
from pytensor.graph import FunctionGraph, node_rewriter
from pytensor.graph.basic import Apply, Variable
from pytensor.graph.rewriting.basic import NodeRewriter, dfs_rewriter
from pytensor.tensor.basic import MakeVector, ScalarFromTensor
from pytensor.tensor.math import All

from cookbook.gibbs.graphs.operations import is_a


def by_entry(owner: Variable, term: Variable) -> Variable:
    scalar_parameters = not any(getattr(owner.owner.op, "ndims_params", None) or [1])
    return rewritten(term, check_by_entry) if scalar_parameters else term


def rewritten(expr: Variable, rewrite: NodeRewriter) -> Variable:
    graph = FunctionGraph(outputs=[expr], copy_inputs=False, copy_orphans=False)
    dfs_rewriter(rewrite).rewrite(graph)
    return graph.outputs[0]


@node_rewriter([CheckParameterValue])
def check_by_entry(_: FunctionGraph, node: Apply) -> list[Variable]:
    """PyMC rules out every entry if the parameters of one are invalid. Rule out that one alone."""
    result, valid = node.inputs
    for condition in _conditions(valid):
        extra = tuple(range(result.ndim, condition.ndim))
        result = pt.switch(condition.all(extra) if extra else condition, result, -pt.inf)
    return [result.astype(node.outputs[0].dtype)]


def _conditions(valid: Variable) -> list[Variable]:
    if is_a(valid, (ScalarFromTensor, MakeVector)) or (is_a(valid, All) and valid.ndim == 0):
        return [condition for x in valid.owner.inputs for condition in _conditions(x)]
    return [valid]
