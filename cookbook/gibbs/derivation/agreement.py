"""Steps derived by hand beside those that the machine finds."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.basic import Variable

from cookbook.gibbs.derivation.blanket import Blanket
from cookbook.gibbs.derivation.exact import full_conditional, joint_conditional
from cookbook.gibbs.derivation.grouping import some_value
from cookbook.gibbs.graphs.evaluation import interpret, parents
from cookbook.gibbs.graphs.families import family, stored_parameters
from cookbook.gibbs.graphs.operations import is_random
from cookbook.gibbs.graphs.rebuilding import substituted
from cookbook.gibbs.step import flattened


def agrees(steps: Any, model: pm.Model | None = None) -> dict[str, bool]:
    """Whether `derive` finds the same update as `steps`, for each of their variables.

    Two conditionals agree if they are of one family and have equal parameters at a random point.
    Metropolis agrees if `derive` finds no conditional. Of a Collapsed step, only the conditional
    is compared.
    """
    found = {}
    for step in flattened(steps):
        step = getattr(step, "over", step)
        group = [Blanket(model or step.model, rv) for rv in step.rvs]
        given = getattr(step, "conditional", None)
        together = joint_conditional(group) if given is not None and group[1:] else None
        for x in group:
            proof = together or full_conditional(x)
            found[x.var.name] = _equal(x.model, given, proof.conditional)
    return found


def _equal(model: pm.Model, given: Variable | None, derived: Variable | None) -> bool:
    if given is None or derived is None:
        return given is derived
    if not is_random(given) or family(given) != family(derived):
        return False
    parameters = [*stored_parameters(given), *stored_parameters(derived)]
    rng = np.random.default_rng(0)
    # Parameters are compared as formulas, so any numbers serve that keep them finite.
    point = {rv: pt.constant(some_value(rv, rng)) for rv in parents(parameters)}
    point |= {rv: model.rvs_to_values[rv] for rv in model.observed_RVs}
    values = interpret([], substituted(parameters, point))()
    pairs = zip(values, values[len(values) // 2 :], strict=False)
    return all(np.allclose(a, b, rtol=1e-9, atol=0) for a, b in pairs)
