"""From draws to a table of estimates, and from the table to a verdict on convergence."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from cookbook.grouped.arrays import DIAGNOSTICS, ESTIMATES, QUANTILES, sorted_quantiles

COLUMNS = ESTIMATES + DIAGNOSTICS
# The usual limits, from Vehtari et al. (2021).
MIN_ESS = 400
MAX_R_HAT = 1.01
# Among this many elements, a few miss those limits by chance even with independent draws.
MANY = 50
MIN_ESS_AMONG_MANY = 100
MAX_R_HAT_AMONG_MANY = 1.05
BLOCK = 500_000  # draws summarised at a time, so that a large trace is never copied whole


def summarize(
    posterior: Any, variables: Iterable[str] | None = None, *, diagnose: Iterable[int] | None = None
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
    return pd.concat([_summarize(name, posterior[name], chosen) for name in variables])


def convergence_problems(table: pd.DataFrame) -> list[str]:
    """Say what stands against convergence in a table from `summarize`; nothing if all is well."""
    table = table[table.ess.notna()]
    stuck, moving = table[table.ess == 0], table[table.ess > 0]
    among_many = moving.index.str.endswith("]") & (len(table) > MANY)
    max_r_hat = np.where(among_many, MAX_R_HAT_AMONG_MANY, MAX_R_HAT)
    min_ess = np.where(among_many, MIN_ESS_AMONG_MANY, MIN_ESS)
    apart = moving.r_hat[moving.r_hat > max_r_hat].sort_values(ascending=False)
    slow = moving.ess[moving.ess < min_ess].sort_values()

    def name(rows: pd.Series | pd.DataFrame) -> str:
        return rows.index[0] + (f" (and {len(rows) - 1:,} more)" if len(rows) > 1 else "")

    problems = []
    if len(stuck):
        problems.append(f"a chain is constant, not finite or too short for {name(stuck)}")
    if len(apart):
        problems.append(f"R-hat is too high, {apart.iloc[0]:.3f}, for {name(apart)}")
    if len(slow):
        problems.append(f"ESS is too low, {int(slow.iloc[0])}, for {name(slow)}")
    return problems


def verdict(posterior: Any, table: pd.DataFrame, exact: pd.DataFrame) -> list[str]:
    """The `convergence_problems` or, with none, the `misses` among the scalars in `exact`."""
    return convergence_problems(table) or misses(posterior, exact, table["ess"])


def blank_absent_moments(table: pd.DataFrame, exact: pd.DataFrame) -> None:
    """Set to NaN the means and sds that `exact` lacks. Draws have them, but they mean nothing."""
    for moment in ("mean", "sd"):
        table.loc[table.index.isin(exact.index[exact[moment].isna()]), moment] = np.nan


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


def misses(posterior: Any, exact: pd.DataFrame, ess: pd.Series) -> list[str]:
    """The scalars whose draws miss an exact quantile by more than six standard errors.

    R-hat cannot tell when all the chains have settled in one wrong mode.
    """
    problems = []
    for name in exact.index:
        draws = np.asarray(posterior[name])
        effective = np.clip(np.nan_to_num(ess[name]), 1, draws.size)
        for column, p in QUANTILES.items():
            limit, slack = exact[column][name], 6 * np.sqrt(p * (1 - p) / effective)
            if not (draws < limit).mean() - slack <= p <= (draws <= limit).mean() + slack:
                problems.append(f"the draws of {name} miss its exact {p:.1%} point")
                break
    return problems


def _summarize(name: str, variable: Any, chosen: set[int] | None) -> pd.DataFrame:
    draws = np.asarray(variable)
    rows = np.full((int(np.prod(draws.shape[2:])), len(COLUMNS)), np.nan)
    for start, block in _blocks(draws):
        part = rows[start : start + len(block)]
        pooled = np.sort(block.reshape(len(block), -1))
        with np.errstate(invalid="ignore", over="ignore"):
            part[:, 0], part[:, 1] = pooled.mean(axis=1), _sd(pooled)
            part[:, 2:5] = sorted_quantiles(pooled)
            spread = np.ptp(block, axis=2)
        moving = ((spread > 0) & np.isfinite(spread)).all(axis=1) & (block.shape[2] >= 8)
        part[~moving, 5:] = 0, np.inf
        for i in np.flatnonzero(moving):
            if chosen is None or draws.ndim == 2 or start + i in chosen:
                part[i, 5:] = _diagnostics(block[i])
    return pd.DataFrame(rows, index=_names(name, variable), columns=COLUMNS)


def _sd(pooled: np.ndarray) -> np.ndarray | float:
    return pooled.std(axis=1, ddof=1) if pooled.shape[1] > 1 else np.nan


def _blocks(draws: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Yield runs of elements, each shaped (element, chain, draw), with their first position."""
    chains, length = draws.shape[:2]
    elements = np.moveaxis(draws.reshape(chains, length, -1), 2, 0)
    step = max(1, BLOCK // (chains * length))
    for start in range(0, len(elements), step):
        yield start, np.ascontiguousarray(elements[start : start + step], dtype=float)


def _diagnostics(chains: np.ndarray) -> tuple[float, float]:
    from arviz_stats.base import array_stats

    ess = array_stats.ess(chains, method="bulk")
    if len(chains) == 1:  # ArviZ gives one chain no R-hat, but its halves can be compared
        chains = chains[0, chains.size % 2 :].reshape(2, -1)
    with np.errstate(invalid="ignore", divide="ignore"):
        return float(ess), float(array_stats.rhat(chains))


def _names(name: str, variable: Any) -> list[str]:
    if np.ndim(variable) == 2:
        return [name]
    if hasattr(variable, "dims"):
        labels = [variable[dim].to_numpy() for dim in variable.dims[2:]]
    else:
        labels = [range(size) for size in np.shape(variable)[2:]]
    return [f"{name}[{', '.join(map(str, cell))}]" for cell in product(*labels)]
