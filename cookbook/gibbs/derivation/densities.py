"""A child's log density at every value of a discrete variable."""

import pymc as pm
import pytensor.tensor as pt
from pytensor.compile.ops import ViewOp
from pytensor.graph import FunctionGraph, node_rewriter
from pytensor.graph.basic import Apply, Variable
from pytensor.graph.replace import graph_replace, vectorize_graph
from pytensor.graph.traversal import ancestors
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.random.basic import CategoricalRV
from pytensor.tensor.subtensor import AdvancedSubtensor, unflatten_index_variables

from cookbook.gibbs.conjugacy.factors import Declined
from cookbook.gibbs.graphs.dependence import dependents, involves, resized
from cookbook.gibbs.graphs.entries import check_by_entry, rewritten
from cookbook.gibbs.graphs.evaluation import parents
from cookbook.gibbs.graphs.operations import GATHERS, is_a
from cookbook.gibbs.graphs.rebuilding import substituted
from cookbook.gibbs.graphs.shapes import folded, shape_of


def log_densities(model: pm.Model, child: Variable, var: Variable, values: Variable) -> Variable:
    """The child's elementwise log density with all of `var` at each value, along a last axis."""
    density, stand_ins = _log_density(model, child)
    source = [stand_ins.pop(var)]
    if any(resized(x, source, []) for x in dependents([density], source)):
        raise Declined(f"it sets the length of an array in {child.name}")
    trials = pt.tensor(dtype=var.dtype, shape=(values.type.shape[0], *var.type.shape))
    density = vectorize_graph(rewritten(density, check_by_entry), {source[0]: trials})
    actual = {
        x: model.rvs_to_values[rv] if rv in model.observed_RVs else rv
        for rv, x in stand_ins.items()
    }
    each = pt.shape_padright(values.astype(var.dtype), var.ndim)
    everywhere = pt.broadcast_to(each, [*shape_of(values), *shape_of(var)])
    actual[trials] = trials.type.filter_variable(everywhere)
    return pt.moveaxis(substituted(rewritten(density, _plain_lookup), actual), 0, -1)


def _log_density(model: pm.Model, child: Variable) -> tuple[Variable, dict[Variable, Variable]]:
    """The density in stand-ins, so that PyMC takes no other variable for a part of this one."""
    if sum(x in model.rvs_to_values for x in child.owner.outputs) > 1:
        raise Declined(f"{child.name} is only a part of its distribution")
    others = [rv for rv in model.basic_RVs if rv is not child]
    used = set(ancestors([child], blockers=others))
    stand_ins = {rv: rv.type() for rv in others if rv in used}
    density = graph_replace(child, stand_ins)
    if child not in model.potentials:
        stand_ins[child] = child.type()
        density = _logp(density, stand_ins[child])
    # A mixture's components, say, may be left in the density for their shape.
    inner = parents([density])
    if any(involves(density, x) for x in inner):
        raise Declined(f"the density of {child.name} is itself random")
    return substituted(density, {x: pt.zeros(shape_of(x), x.dtype) for x in inner}), stand_ins


def _logp(dist: Variable, y: Variable) -> Variable:
    if is_a(dist, CategoricalRV) and is_a(p := dist.owner.inputs[-1], AdvancedSubtensor):
        # Categorical(table[z]) needs one cell for each entry. PyMC would read the whole row.
        table, *keys = p.owner.inputs
        by_rows = p.owner.op.idx_list == tuple(range(table.ndim - 1))
        if by_rows and all(key.dtype != "bool" for key in keys):
            return pt.log(table[(*keys, y)])
    return pm.logp(dist, y, warn_rvs=False)


@node_rewriter([Blockwise])
def _plain_lookup(_: FunctionGraph, node: Apply) -> list[Variable] | None:
    """`mu[z]` for every trial of z as one lookup, which compiles to less than a loop of them."""
    op, (table, *indices) = node.op.core_op, node.inputs
    if isinstance(op, ViewOp):
        return [table]
    if not isinstance(op, GATHERS) or node.op.batch_ndim(node) != 1:
        return None
    arrays = [key for key in op.idx_list if key != slice(None)]
    if any(isinstance(key, slice) for key in [*op.idx_list[: len(arrays)], *arrays]):
        return None
    if not indices or any(x.dtype == "bool" for x in indices):
        return None
    ndim = max(x.ndim for x in indices)
    keys = [pt.expand_dims(x, tuple(range(1, 1 + ndim - x.ndim))) for x in indices]
    keys = unflatten_index_variables(keys, op.idx_list)
    if table.broadcastable[0]:
        return [folded(table[0])[tuple(keys)]]
    return [table[(pt.shape_padright(pt.arange(table.shape[0]), ndim - 1), *keys)]]
