"""A fit with nothing in it about a single case, which is what a report's folder is made from."""

import json
import re

import numpy as np
import xarray as xr

from cookbook.errors import InputError
from cookbook.grouped import stored
from cookbook.grouped.fitted import Fitted

# Any other dimension may run over cases, as that of a pointwise log likelihood does.
SAFE_DIMS = {"chain", "draw", "group", "term", "direction", "feature"}


def without_cases(fit: Fitted) -> Fitted:
    """The fit without its rows, and without what would give a single case away.

    The result of a group of one is the result of its case, and so is the coefficient of a category
    with one case. Such a group is treated as having no data, and such a coefficient is left out.
    """
    nodes = {
        name: node.to_dataset().drop_dims(set(node.dims) - SAFE_DIMS)
        for name, node in fit.result.children.items()
    }
    if "terms" in nodes and nodes["terms"] and (rare := nodes["terms"]["cases"].values <= 1).any():
        for name, node in nodes.items():
            if "term" in node.dims:
                nodes[name] = node.drop_dims("term") if rare.all() else node.isel(term=~rare)
    # The reader shows how it read a column by quoting one cell.
    quoted = re.compile(r"(?<=, read numbers like ).*")
    notes = json.loads(fit.attrs["notes"])
    notes = [quoted.sub(lambda cell: re.sub(r"\d", "9", cell[0]), note) for note in notes]
    attrs = fit.attrs | {"notes": json.dumps(notes)}

    marked = nodes["group_totals"]["alone"]
    private = not fit.recipe.is_lectures(fit.totals)
    alone = (marked.values > 0) & (fit.totals.size > 0) & private
    # If no group has a second case, the rows are the very things that the user is comparing.
    alone &= (fit.totals.size[marked.values == 0] > 0).any()
    if alone.any():
        if (fit.totals.size[~alone] > 0).sum() < 2:
            raise InputError(
                "every group but one is a single case, so a report would be about those cases; "
                "to write it all the same, add --keep-rows"
            )
        names = {*fit.hyper, fit.family.effect, "coefficient"}
        nodes = {name: nodes[name] for name in stored.NEEDED if name in nodes}
        nodes["posterior"] = nodes["posterior"].drop_vars(nodes["posterior"].keys() - names)
        # Less the other groups' totals, the overall mean in a prior would be the missing values.
        attrs["priors_text"] = re.sub(r"-?\d+\.\d\d+(e.\d+)?", "withheld", attrs["priors_text"])
    if private:
        nodes["group_data"] = stored.as_dataset(fit.family.without_cases(alone))
        nodes["group_totals"] = stored.as_dataset(fit.totals.without_cases(alone))
        nodes["group_totals"]["alone"] = marked

    kept = {name: node for name, node in nodes.items() if node.data_vars}
    result = xr.DataTree.from_dict({"/": xr.Dataset(attrs=attrs), **kept})
    if not alone.any() and nodes["group_data"].equals(stored.as_dataset(fit.family)):
        return fit.holding(result)
    safe = Fitted(result, fit.use_quadrature)
    if alone.any():
        _redraw(safe, alone)
    return safe


def _redraw(fit: Fitted, alone: np.ndarray) -> None:
    """Give these groups the draws of a new group, since their own could be traced back."""
    effects, rng = (
        fit.result["posterior"].to_dataset()[fit.family.effect].copy(),
        np.random.default_rng(0),
    )
    populations = fit.posterior.populations(overlapping=True)
    count = effects.sizes["chain"] * effects.sizes["draw"]
    chosen = rng.choice(len(populations.weights), count, p=populations.weights)
    new = fit.family.distribution({name: x[chosen] for name, x in populations.params.items()})
    effects.values[..., alone] = new.rvs((count, alone.sum()), rng).reshape(*effects.shape[:2], -1)
    fit.result["posterior"][fit.family.effect] = effects
