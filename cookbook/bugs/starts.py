"""A user's initial values for a program's nodes, as those of the PyMC model's variables."""

from collections.abc import Mapping

import numpy as np
import pymc as pm
from pymc.initial_point import convert_str_to_rv_dict, make_initial_point_expression

from cookbook.bugs.language.code import described
from cookbook.bugs.translation import Translation
from cookbook.errors import InputError
from cookbook.gibbs.graphs.evaluation import simulate
from cookbook.gibbs.graphs.shapes import lengths_of


def initial_values(
    translation: Translation, model: pm.Model, inits: Mapping[str, np.ndarray]
) -> tuple[dict[str, np.ndarray], list[str]]:
    """The values by the model's own names, and the names in `inits` that were of no use."""
    found, used = {}, set()
    free = {rv.name for rv in model.free_RVs}
    for label, unknown in translation.writer.variables.unknowns.items():
        if unknown.array not in inits or label not in free:
            continue
        given, array = inits[unknown.array], translation.graph.arrays[unknown.array]
        if given.dtype != float or given.squeeze().shape != array.values.squeeze().shape:
            raise InputError(
                f"the initial value of {array.name} must be {described(array.shape)}, "
                f"but is {described(given.shape) if given.dtype == float else 'not numbers'}"
            )
        values = given.ravel()[unknown.nodes] - unknown.offset
        if "int" in model[label].dtype and (wrong := np.nan_to_num(values) % 1 != 0).any():
            node = array.label(unknown.nodes[wrong][0])
            raise InputError(f"the initial value of {node} must be a whole number")
        if not np.isnan(values).all():
            found[label] = values.reshape(lengths_of(model[label]))
            used.add(array.name)
    if gaps := [label for label, values in found.items() if np.isnan(values).any()]:
        usual = _usual(model, {label: x for label, x in found.items() if label not in gaps})
        found |= {x: np.where(np.isnan(found[x]), usual[x], found[x]) for x in gaps}
    typed = {label: x.astype(model[label].dtype) for label, x in found.items()}
    return typed, [name for name in inits if name not in used]


def _usual(model: pm.Model, given: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """PyMC's own initial point, given some of its values."""
    starts = make_initial_point_expression(
        free_rvs=model.free_RVs,
        rvs_to_transforms=model.rvs_to_transforms,
        initval_strategies=model.rvs_to_initial_values | convert_str_to_rv_dict(model, given),
    )
    with np.errstate(all="ignore"):
        values = simulate([], starts)(np.random.default_rng(0))
    return {rv.name: x for rv, x in zip(model.free_RVs, values, strict=True)}
