"""The functions that a distribution has, given the result of its ``.dist()``."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.traversal import graph_inputs
from pytensor.tensor.random.type import RandomType

from cookbook.bugs.runtime.arrays import times
from cookbook.errors import InputError
from cookbook.gibbs.graphs.entries import by_entry
from cookbook.gibbs.graphs.evaluation import interpret, parents, simulate
from cookbook.gibbs.graphs.families import family, stored_parameters
from cookbook.gibbs.graphs.rebuilding import substituted
from cookbook.gibbs.graphs.shapes import lengths_of


def value(expression: Any) -> np.ndarray:
    """The value of a tensor that depends on the data alone."""
    return interpret([], expression)()[()]


def drawn(nodes: Mapping[str, Any], seed: int) -> dict[str, np.ndarray]:
    """One joint draw of these nodes from their priors."""
    tensors = [pt.as_tensor(x) for x in nodes.values()]
    draws = simulate([], tensors)(np.random.default_rng(seed))
    return {name: np.asarray(x, float) for name, x in zip(nodes, draws, strict=True)}


def _point(dist: Any, x: Any) -> Any:
    x = pt.as_tensor(x if hasattr(x, "owner") else np.asarray(x, float))
    return x.astype(dist.dtype)


def _by_entry(dist: Any, term: Any) -> Any:
    """A bad parameter rules out its own entry alone. The rewrite must not copy the parents."""
    stand_ins = {rv: rv.type() for rv in parents([term])}
    term = by_entry(dist, substituted(term, stand_ins))
    return substituted(term, {new: rv for rv, new in stand_ins.items()})


def logp(dist: Any, x: Any) -> Any:
    """The log density, in a form that shows which elements each of its entries involves."""
    x = _point(dist, x)
    if family(dist) == "Categorical":
        (p,) = stored_parameters(dist)
        found = pt.log(pt.where(pt.eq(pt.arange(p.shape[-1]), x[..., None]), p, 0).sum(axis=-1))
    else:
        found = _by_entry(dist, pm.logp(dist, x, warn_rvs=False))
    found.tag.density = dist, x
    return found


def density(dist: Any, x: Any) -> Any:
    return pt.exp(logp(dist, x))


def deviance(dist: Any, x: Any) -> Any:
    return -2 * logp(dist, x)


def cdf(dist: Any, x: Any) -> Any:
    if family(dist) == "Normal":  # PyMC's has branches, which would rule out a gradient step
        mean, sd = stored_parameters(dist)
        return pt.erfc((mean - _point(dist, x)) / (sd * np.sqrt(2))) / 2
    x = pt.floor(x) if "int" in dist.dtype else x
    return pt.exp(pm.logcdf(dist, _point(dist, x), warn_rvs=False))


def quantile(dist: Any, probability: Any) -> Any:
    """The least value at which the distribution function reaches this probability."""
    probability = pt.as_tensor(probability + np.float64(0))
    try:
        return pm.icdf(dist, probability, warn_rvs=False)
    except NotImplementedError:
        return _bisected(dist, probability)


def _bisected(dist: Any, probability: Any) -> Any:
    """The quantile of a distribution that PyMC has none for. Its arguments must be data."""
    x = pt.tensor(dtype="float64", shape=[None] * max(dist.ndim, probability.ndim))
    reached = cdf(dist, x) >= probability * (1 - 1e-14)
    if any(isinstance(leaf.type, RandomType) for leaf in graph_inputs([reached])):
        raise InputError(f"the quantile of a {family(dist)} needs arguments that are data")
    test = interpret([x], reached)
    shape = np.shape(value(probability + pt.zeros_like(dist)))
    low, high = np.full(shape, -50.0), np.full(shape, 50.0)  # on the scale of arcsinh
    for _ in range(60):
        middle = (low + high) / 2
        above = test(np.sinh(middle))
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    return pt.as_tensor(np.round(np.sinh(high)) if "int" in dist.dtype else np.sinh(high))


def log_between(dist: Any, lower: Any, upper: Any) -> Any:
    """The log probability of lying within these limits, ends included. One may be None."""
    if lower is not None and "int" in dist.dtype:
        lower = pt.ceil(lower) - 1
    if upper is None:
        found = pm.logccdf(dist, _point(dist, lower), warn_rvs=False)
    else:
        found = pm.logcdf(dist, _point(dist, upper), warn_rvs=False)
        if lower is not None:
            # Far in the upper tail, both values of the distribution function round to 1.
            below, above = pm.logcdf(dist, _point(dist, lower), warn_rvs=False), found
            tails = [pm.logccdf(dist, _point(dist, x), warn_rvs=False) for x in (lower, upper)]
            high = below > np.log(0.5)
            found = pm.math.logdiffexp(
                pt.where(high, tails[0], above), pt.where(high, tails[1], below)
            )
    found = _by_entry(dist, found) + pt.zeros(lengths_of(dist).tolist())
    found.tag.probability = dist, lower, upper
    return found


def fractional(dist: Any, y: Any) -> Any:
    """The log likelihood of Poisson or binomial data that are not whole, as WinBUGS allows."""
    if family(dist) == "Poisson":
        (rate,) = stored_parameters(dist)
        return times(y, pt.log(rate)) - rate - pt.gammaln(y + 1)
    n, p = stored_parameters(dist)
    ways = pt.gammaln(n + 1) - pt.gammaln(y + 1) - pt.gammaln(n - y + 1)
    return ways + times(y, pt.log(p)) + times(n - y, pt.log1p(-p))
