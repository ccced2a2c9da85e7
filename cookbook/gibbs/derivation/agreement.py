"""Steps derived by hand beside those that the machine finds."""

from functools import cache
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.basic import Variable

from cookbook.gibbs.derivation.rules import derive
from cookbook.gibbs.graphs.evaluation import interpret, parents
from cookbook.gibbs.graphs.families import family, stored_parameters
from cookbook.gibbs.graphs.operations import is_random
from cookbook.gibbs.graphs.rebuilding import substituted
from cookbook.gibbs.graphs.shapes import lengths_of
from cookbook.gibbs.step import flattened


def agrees(steps: Any, model: pm.Model | None = None) -> dict[str, bool]:
    """Whether `derive` finds the same update as `steps`, for each of their variables.

    Two conditionals agree if they are of one family and have equal parameters at a random point.
    Metropolis agrees if `derive` finds no conditional. Of a Collapsed step, only the conditional
    is compared.
    """
    derived = cache(
        lambda model: {k: v for x in derive(model) for k, v in x.conditionals().items()}
    )
    return {
        var.name: _equal(model or step.model, given, derived(model or step.model)[var])
        for step in flattened(steps)
        for var, given in step.conditionals().items()
    }


def _equal(model: pm.Model, given: Variable | None, derived: Variable | None) -> bool:
    if given is None or derived is None:
        return given is derived
    if not is_random(given) or family(given) != family(derived):
        return False
    parameters = [*stored_parameters(given), *stored_parameters(derived)]
    rng = np.random.default_rng(0)
    point = {rv: _some_value(model, rv, rng) for rv in parents(parameters)}
    values = interpret([], substituted(parameters, point))()
    pairs = zip(values, values[len(values) // 2 :], strict=False)
    return all(np.allclose(a, b, rtol=1e-9, atol=0) for a, b in pairs)


def _some_value(model: pm.Model, rv: Variable, rng: np.random.Generator) -> Variable:
    """Parameters are compared as formulas, so any numbers serve that keep them finite."""
    if rv in model.observed_RVs:
        return model.rvs_to_values[rv]
    shape = lengths_of(rv)
    if not rv.dtype.startswith("float"):
        return pt.constant(rng.integers(2, size=shape), dtype=rv.dtype)
    return pt.constant(rng.uniform(0.1, 0.9, shape))
