"""The node table."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from cookbook.gibbs.convergence import ess_and_r_hat
from cookbook.grouped import summary
from cookbook.grouped.arrays import DIAGNOSTICS


def nodes(result: Any) -> Iterator[tuple[str, np.ndarray]]:
    """Each monitored node's name, such as ``p[2,1]``, and its draws by chain."""
    for name, monitored in result["monitored"].data_vars.items():
        draws = result["posterior"][name].to_numpy()
        name = {"chain_": "chain", "draw_": "draw"}.get(name, name)
        for place in np.argwhere(monitored.to_numpy()):
            index = ",".join(str(k + 1) for k in place)
            yield f"{name}[{index}]" if index else name, draws[:, :, *place]


def summarize(result: Any) -> pd.DataFrame:
    """The mean, sd, Monte Carlo error, 95% interval, median, bulk ESS and R-hat of each node.

    `result` is that of `fit`, or a ``posterior.nc`` reopened. A constant has no ESS or R-hat.
    """
    from arviz_stats.base import array_stats  # slow to import

    draws = dict(nodes(result))
    if not draws:
        return pd.DataFrame()
    stacked = np.stack(list(draws.values()), axis=-1, dtype=float)
    table = summary.summarize({"all": stacked}).set_axis(list(draws))
    constant = stacked.min(axis=(0, 1)) == stacked.max(axis=(0, 1))
    errors = np.where(constant, 0.0, np.nan)
    for k in np.flatnonzero(~constant & np.isfinite(table.sd)):
        with np.errstate(all="ignore"):
            # A discrete node may rightly rest in some chains.
            if table.ess.iloc[k] == 0:
                table.loc[table.index[k], DIAGNOSTICS] = ess_and_r_hat(stacked[..., k], True)
            if table.ess.iloc[k] > 0:
                errors[k] = array_stats.mcse(stacked[..., k], method="mean")
    table.loc[constant, ["sd", *DIAGNOSTICS]] = 0.0, np.nan, np.nan
    table.insert(2, "mcse", errors)
    return table
