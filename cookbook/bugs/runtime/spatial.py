"""The intrinsic conditional autoregression of GeoBUGS."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from cookbook.bugs import limits
from cookbook.errors import InputError


def IntrinsicCAR(name: str, adj: Any, weights: Any, num: Any, tau: Any, shape: Any = None) -> Any:
    """GeoBUGS's car.normal: area effects with the density exp(-tau / 2 sum w (b[i] - b[j]) ** 2).

    They sum to zero over each set of connected areas. The variable that is sampled holds their
    coordinates along the eigenvectors of the precision matrix, which are independent Normals.
    """
    if any(hasattr(x, "owner") or np.ndim(x) != 1 for x in (adj, weights, num)):
        raise InputError("the neighbours and weights of car.normal must be vectors of data")
    count = len(num)
    limits.at_most(limits.AREAS, count, "car.normal has too many areas")
    if not (sum(num) == len(adj) == len(weights) and np.isin(adj, 1 + np.arange(count)).all()):
        raise InputError("car.normal needs sum(num) neighbours and weights, each of an area")
    pairs = np.repeat(np.arange(count), np.asarray(num, int)), np.asarray(adj, int) - 1
    w = sparse.coo_array((weights, pairs), (count, count)).toarray()
    if not np.allclose(w, w.T):
        raise InputError("the neighbours and weights of car.normal are not symmetric")
    sets, labels = connected_components(w != 0, directed=False)
    together = (labels[:, None] == labels) / np.bincount(labels)[labels]
    roughness, basis = np.linalg.eigh(np.diag(w.sum(axis=1)) - w - together)
    # The sums come first, at -1. What else has no roughness, as a trend may, gets a vague prior.
    roughness, basis = np.maximum(roughness[sets:], 1e-12), basis[:, sets:]
    size = shape and (*np.ravel(shape)[:-1].tolist(), count - sets)
    modes = pm.Normal(
        f"{name}_modes", 0, tau=pt.shape_padright(tau + np.float64(0)) * roughness, shape=size
    )
    return pm.Deterministic(name, modes @ basis.T)
