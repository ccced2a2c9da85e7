"""Each group's estimate and rank, and contrasts between groups, from the draws."""

from typing import Any

import numpy as np
import pandas as pd

from cookbook.grouped.arrays import QUANTILES, chunks, sorted_quantiles
from cookbook.grouped.fitted import Fitted, Result, cached

LIMITS = {name: QUANTILES[name] for name in ("median", "lower", "upper")}  # In the tables' order.
MOST_RANKS = 20_000_000  # With more values than this, fewer draws are ranked, but 1,000 at least.


def groups(result: Result, threshold: float | None = None) -> pd.DataFrame:
    """Each group's estimate, rank and chances, in the order of the data.

    Parameters
    ----------
    result
        A recipe's fit.
    threshold
        A value on the scale of the estimates, such as 0.05 for a rate of 5%.

    Returns
    -------
    DataFrame
        The group's data; its own estimate ``raw``, and with covariates its own ``adjusted`` one;
        the shrunken estimate ``median`` with its 95%
        interval ``lower`` and ``upper``; ``rank``, ``rank_lower`` and ``rank_upper``, 1 being the
        lowest; and the probabilities ``p_lowest``, ``p_highest``, ``p_above_mean`` and, if asked
        for, ``p_above_threshold``.
    """
    fit = Fitted.of(result)
    fit.family.check_threshold(threshold)
    table = _standings(fit).copy()
    if threshold is not None:
        table["p_above_threshold"] = share_above(fit, threshold)
    return table


def compare(result: Result, first: Any, second: Any) -> pd.DataFrame:
    """Compare two groups, given by label.

    Returns
    -------
    DataFrame
        The ``difference`` (first less second) and, for positive effects, the ``ratio``. Each has
        ``median``, ``lower``, ``upper`` and ``p_greater``, the chance that the first is greater.
    """
    fit = Fitted.of(result)
    a, b = fit.effects[:, fit.family.positions([first, second])].T.astype(float)
    contrasts = {"difference": a - b}
    if fit.family.support.nonnegative:
        # Rates too small for floating point are recorded as zero.
        with np.errstate(divide="ignore", over="ignore"):
            contrasts["ratio"] = np.divide(a, b, out=np.ones_like(a), where=a != b)
    rows = np.quantile(list(contrasts.values()), list(LIMITS.values()), 1, method="inverted_cdf").T
    table = pd.DataFrame(rows, index=list(contrasts), columns=list(LIMITS))
    return table.assign(p_greater=np.mean(a > b) + np.mean(a == b) / 2)


def rank_probabilities(result: Result, bins: int = 100) -> pd.DataFrame:
    """Probabilities with a row for each group and a column for each rank, 1 being the lowest.

    With more than ``bins`` groups, neighbouring ranks share a column, named for the first of them.
    """
    fit = Fitted.of(result)
    ranks = _ranks(fit)
    draws, count = ranks.shape
    bins = min(bins, count)
    table = np.empty((count, bins))
    for block in chunks(count, draws):
        column = (ranks[:, block].astype(int) - 1) * bins // count
        cell = column + bins * np.arange(column.shape[1])
        table[block] = np.bincount(cell.ravel(), minlength=table[block].size).reshape(-1, bins)
    firsts = pd.Index(-(-np.arange(bins) * count // bins) + 1, name="rank")
    return pd.DataFrame(table / draws, index=fit.family.labels.rename("group"), columns=firsts)


@cached
def _standings(fit: Fitted) -> pd.DataFrame:
    family, ranks = fit.family, _ranks(fit)
    table = pd.DataFrame(fit.totals.columns(), family.labels.rename("group"))
    table["raw"] = fit.totals.raw
    if fit.adjust:
        table["adjusted"] = family.raw
    table[list(LIMITS)] = _quantiles(fit.effects, interpolate=True)
    table[["rank", "rank_lower", "rank_upper"]] = _quantiles(ranks, interpolate=False).astype(int)
    for name, winners in ("p_lowest", ranks.argmin(1)), ("p_highest", ranks.argmax(1)):
        table[name] = np.bincount(winners, minlength=len(family)) / len(ranks)
    return table.assign(p_above_mean=share_above(fit, fit.population_mean))


@cached
def _ranks(fit: Fitted) -> np.ndarray:
    """The groups' ranks, with a row for each draw and a column for each group."""
    every = max(1, min(fit.effects.size // MOST_RANKS, len(fit.effects) // 1000))
    thinned = fit.effects[::every]
    draws, count = thinned.shape
    ranks = np.empty((draws, count), np.min_scalar_type(count))
    rng = np.random.default_rng(0)
    for block in chunks(draws, count):
        effects = thinned[block].astype(float)
        # Draws that were rounded to the edge of the support are tied. Break those ties at random.
        for edge, outwards in (fit.family.support.low, -1), (fit.family.support.high, 1):
            tied = effects == edge
            effects[tied] += outwards * rng.random(tied.sum())
        np.put_along_axis(ranks[block], effects.argsort(1), np.arange(1, count + 1), 1)
    return ranks


def _quantiles(draws: np.ndarray, interpolate: bool) -> np.ndarray:
    """The `LIMITS` of each column."""
    found = [
        sorted_quantiles(np.sort(np.ascontiguousarray(draws[:, block].T)), interpolate)
        for block in chunks(draws.shape[1], len(draws))
    ]
    return np.concatenate(found)[:, [list(QUANTILES).index(name) for name in LIMITS]]


def share_above(fit: Fitted, level: np.ndarray | float) -> np.ndarray:
    """Each group's chance of exceeding `level`, a number or a column with one for each draw."""
    draws, count = fit.effects.shape
    return np.concatenate([(fit.effects[:, b] > level).mean(0) for b in chunks(count, draws)])
