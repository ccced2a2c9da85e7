"""Tables from draws: their summary, and their distance from an exact answer."""

from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from cookbook.gibbs.convergence import SHORTEST, blocks, convergence_problems, ess_and_r_hat
from cookbook.grouped.arrays import DIAGNOSTICS, ESTIMATES, QUANTILES, sorted_quantiles

__all__ = ["convergence_problems", "errors_in_mcse", "summarize"]


def summarize(
    posterior: Any,
    variables: Iterable[str] | None = None,
    *,
    diagnose: Iterable[int] | None = None,
    known: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Summarise draws: moments, median, 95% equal-tailed interval, bulk ESS and R-hat.

    Parameters
    ----------
    posterior : DataTree, Dataset or dict
        A fit, its posterior, or arrays shaped (chain, draw, ...) by name.
    variables : iterable of str, optional
        The variables to report, in order; by default all.
    diagnose : iterable of int, optional
        Positions of the elements of each vector that get ESS and R-hat, which are slow. The other
        elements get NaN. Scalars are always diagnosed, and by default so is everything.
    known : DataFrame, optional
        The ``ess`` and ``r_hat`` of elements that have been diagnosed already.

    Returns
    -------
    DataFrame
        Indexed by names such as ``mu0`` and ``theta[A]``. Where any chain is constant, not finite
        or too short to judge, ESS is 0 and R-hat infinite.
    """
    if "posterior" in getattr(posterior, "children", ()):
        posterior = posterior["posterior"]
    if variables is None:
        variables = getattr(posterior, "data_vars", posterior)
    chosen = None if diagnose is None else set(diagnose)
    known = pd.DataFrame(columns=DIAGNOSTICS) if known is None else known[DIAGNOSTICS]
    return pd.concat([_summarize(name, posterior[name], chosen, known) for name in variables])


def errors_in_mcse(result: Any, exact: pd.DataFrame) -> pd.DataFrame:
    """How far draws lie from an exact answer, in Monte Carlo standard errors.

    Positive means that the draws are too high. A quantile is judged by the share of draws below it.
    For a right sampler with a few thousand effective draws, each entry is near a standard normal.

    Parameters
    ----------
    result : DataTree
        A fit, which holds every variable that `exact` names.
    exact : DataFrame
        As from a recipe's `exact`, with any of ``mean``, ``lower``, ``median`` and ``upper``.

    Returns
    -------
    DataFrame
        Those columns, for the rows of `exact`. A mean that does not exist stays NaN.
    """
    from arviz_stats.base import array_stats

    def error(chains: np.ndarray, column: str, value: float) -> float:
        if column == "mean":
            difference, variance = chains.mean() - value, chains.var()
        else:
            p, chains = QUANTILES[column], 1.0 * (chains <= value)
            difference, variance = p - chains.mean(), p * (1 - p)
        with np.errstate(divide="ignore", invalid="ignore"):
            return difference / np.sqrt(variance / array_stats.ess(chains, method="mean"))

    draws = {
        label: np.asarray(variable).reshape(*variable.shape[:2], -1)[:, :, position]
        for name, variable in result["posterior"].data_vars.items()
        for position, label in enumerate(_names(name, variable))
    }
    if missing := [label for label in exact.index if label not in draws]:
        raise ValueError(f"The fit has no draws of {missing[0]}.")
    table = exact[[column for column in exact if column in ("mean", *QUANTILES)]]
    rows = [
        [error(draws[label], column, value) for column, value in row.items()]
        for label, row in table.iterrows()
    ]
    return pd.DataFrame(rows, index=table.index, columns=table.columns).where(table.notna())


def _summarize(
    name: str, variable: Any, chosen: set[int] | None, known: pd.DataFrame
) -> pd.DataFrame:
    draws, names, parts = np.asarray(variable), _names(name, variable), []
    diagnostics = np.array(known.reindex(names), float)
    for start, block in blocks(draws):
        pooled = np.sort(block.reshape(len(block), -1))
        with np.errstate(invalid="ignore", over="ignore"):
            sd = pooled.std(1, ddof=1) if pooled.shape[1] > 1 else np.full(len(block), np.nan)
            parts.append(np.column_stack([pooled.mean(1), sd, sorted_quantiles(pooled)]))
            spread = np.ptp(block, axis=2)
        moving = ((spread > 0) & np.isfinite(spread)).all(1) & (block.shape[2] >= SHORTEST)
        for i, chains in enumerate(block, start):
            wanted = chosen is None or draws.ndim == 2 or i in chosen or not moving[i - start]
            if wanted and np.isnan(diagnostics[i, 0]):
                diagnostics[i] = ess_and_r_hat(chains)
    rows = np.hstack([np.concatenate(parts), diagnostics])
    return pd.DataFrame(rows, index=names, columns=ESTIMATES + DIAGNOSTICS)


def _names(name: str, variable: Any) -> list[str]:
    if np.ndim(variable) == 2:
        return [name]
    if hasattr(variable, "dims"):
        labels = [variable[dim].to_numpy() for dim in variable.dims[2:]]
    else:
        labels = [range(size) for size in np.shape(variable)[2:]]
    return [f"{name}[{', '.join(map(str, cell))}]" for cell in product(*labels)]
