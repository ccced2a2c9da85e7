"""Operations that only move entries about, and so can be applied to labels for the entries."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import Apply, Variable
from pytensor.scalar import upcast
from pytensor.tensor.basic import Alloc, MakeVector
from pytensor.tensor.elemwise import DimShuffle
from pytensor.tensor.subtensor import (
    unflatten_index_variables,
)

from cookbook.gibbs.graphs.evaluation import same
from cookbook.gibbs.graphs.operations import GATHERS
from cookbook.gibbs.graphs.shapes import folded, spread


def move(node: Apply, labels: Sequence[Variable]) -> Variable:
    """Do to `labels` what a node of the kind `MOVE` does to the entries of its inputs.

    A label says something about each entry, such as the element that it came from. It broadcasts
    against its input, and stays as small as it can.
    """
    if all(label.ndim == 0 and same(label, labels[0]) for label in labels):
        return labels[0]
    op, (first, *_) = node.op, labels
    if isinstance(op, DimShuffle):
        return folded(op(pt.atleast_Nd(first, n=node.inputs[0].ndim)))
    if isinstance(op, Alloc):
        return folded(pt.atleast_Nd(first, n=node.outputs[0].ndim))
    if isinstance(op, GATHERS):
        keys = unflatten_index_variables(node.inputs[1:], op.idx_list)
        if not any(getattr(key, "dtype", None) == "bool" for key in keys):
            return _indexed(pt.atleast_Nd(first, n=node.inputs[0].ndim), keys, node.outputs[0].ndim)
    dtype = upcast(*(x.dtype for x in labels))
    full = [spread(x.astype(dtype), like) for x, like in zip(labels, node.inputs, strict=False)]
    return pt.stack(full) if isinstance(op, MakeVector) else op(*full, *node.inputs[len(full) :])


def _indexed(label: Variable, keys: Sequence[Any], ndim: int) -> Variable:
    """`label[keys]`, with no indexing of its last axes if they have length one."""
    if not keys:
        return label
    flat = label.broadcastable
    keys = [_first(key) if flat[axis] else key for axis, key in enumerate(keys)]
    kept = max((axis + 1 for axis in range(label.ndim) if not flat[axis]), default=0)
    # NumPy may move an array's axes to the front, unless they are there already.
    if any(isinstance(key, np.ndarray) for key in keys[kept:]) or isinstance(keys[0], slice):
        return folded(label[tuple(keys)])
    picked = folded(label.dimshuffle([*range(kept)]))[tuple(keys[:kept])]
    return pt.shape_padright(picked, ndim - picked.ndim)


def _first(key: Any) -> Any:
    """What `key` comes to on an axis of length one."""
    if isinstance(key, slice):
        return slice(None)
    return np.zeros((1,) * key.ndim, int) if key.ndim else 0
