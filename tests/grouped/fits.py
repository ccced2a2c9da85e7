"""Results shaped like a recipe's fit, drawn from the quadrature so that nothing compiles."""

import json
from dataclasses import asdict

import numpy as np
import xarray as xr

from cookbook.grouped import stored
from tests.grouped.cases import RECIPES, family_of, quadrature


def undrawn(data, priors="weak", names=None):
    """A result with no draws, which is enough for all that quadrature answers."""
    family = family_of(data)
    attrs = {
        "recipe": RECIPES[family.name].__name__.removeprefix("cookbook."),
        "family": family.name,
        "names": json.dumps(names or {}),
        "notes": "[]",
        "priors": priors if isinstance(priors, str) else "custom",
        "constants": "{}" if isinstance(priors, str) else json.dumps(asdict(priors)),
        "priors_text": "",
        "steps_text": "drawn from the quadrature",
        "sampler": "collapsed",
        "driver": "compiled",
        "seed": 1,
        "tune": 0,
    }
    posterior = xr.Dataset(coords={"group": family.labels.to_numpy(object)})
    result = xr.DataTree.from_dict({"/": xr.Dataset(attrs=attrs), "posterior": posterior})
    stored.record(result, family, family, [], [])
    return result


def draw(data, priors="weak", draws=500, names=None):
    """Four chains of independent draws, whose hyperparameters are nodes of a fine grid."""
    family, grid = family_of(data), quadrature(data, priors).populations(30)
    rng = np.random.default_rng(1)
    nodes = rng.choice(len(grid.weights), 4 * draws, p=grid.weights)
    top = {name: values[nodes] for name, values in grid.params.items()}
    if family.effect == "mu":
        mu0 = rng.normal(top["mean"], top["mean_var"] ** 0.5)
        top = {"mu0": mu0, "sigma2": top["within"], "sigma0_2": top["between"]}
    elif family.name == "binomial":
        top = {"mu": top["a"] / (top["a"] + top["b"]), "phi": top["a"] + top["b"]}
    effects = family.distribution(family.update(family.population(top))).rvs(random_state=rng)
    posterior = {name: (("chain", "draw"), top[name].reshape(4, draws)) for name in family.hyper}
    posterior[family.effect] = ("chain", "draw", "group"), effects.reshape(4, draws, -1)
    coords = {"chain": range(4), "draw": range(draws), "group": family.labels.to_numpy(object)}
    result = undrawn(data, priors, names)
    result["posterior"] = xr.DataTree(xr.Dataset(posterior, coords))
    stored.record(result, family, family, family.row_checks(data), [])
    return result
