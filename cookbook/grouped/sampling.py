"""Running a recipe's steps under either driver, for a length that suits them."""

from typing import Any, cast

import pymc as pm
from xarray import DataTree

from cookbook import gibbs
from cookbook.grouped.arrays import require_room
from cookbook.grouped.multilevel import is_multilevel
from cookbook.grouped.pymc_driver import sample_with_pymc

DRAWS = 2000
FEW_ROWS = 10_000
USUAL_VALUES = 240_000_000  # The default draws of all the groups' effects stay within this.


def draw(model: pm.Model, steps: list[Any], driver: str, usual: int, **options: Any) -> DataTree:
    """Sample with these steps, or with NUTS if there are none. Nothing is judged or raised.

    `options` hold `draws` and `tune`, which may be None. `usual` is the default number of draws.
    """
    width = len(model.coords["group"]) * (2 if is_multilevel(model) else 1)
    room = max(USUAL_VALUES // (max(options["chains"], 1) * width), 1)
    compiled = bool(steps) and driver == "compiled"
    rows = len(model["member"].get_value(borrow=True)) if is_multilevel(model) else 0
    kinds = set(map(type, steps))
    # How long a gradient step needs depends on the data, so `cookbook.sample` is left to find out.
    if compiled and gibbs.Hamiltonian in kinds and room >= 1000:
        usual = 1000
        if options["draws"] is None and options["tune"] is None:
            # Where sweeps are cheap, skipping every other one makes the draws nearly independent.
            options.setdefault("thin", 2 if rows <= FEW_ROWS else 1)
            try:
                return gibbs.sample(steps, model=model, **options)
            except gibbs.ConvergenceError as error:
                return cast(DataTree, error.result)
    if options["draws"] is None:
        options["draws"] = min(usual, room)
    if options["tune"] is None:
        options["tune"] = 200 if gibbs.Collapsed in kinds else 1000
    require_room(options["chains"], options["draws"], width)
    options |= {"model": model, "compute_convergence_checks": False}
    if compiled:
        return gibbs.sample(steps, **options)
    how = {"step": steps} if steps else {"nuts_sampler": "pymc", "target_accept": 0.9}
    return sample_with_pymc(how | options)
