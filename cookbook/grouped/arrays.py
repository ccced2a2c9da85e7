"""The columns of a summary table, and helpers for arrays that are too large to copy whole."""

from collections.abc import Iterator

import numpy as np
from xarray import DataTree

from cookbook.errors import InputError

QUANTILES = {"lower": 0.025, "median": 0.5, "upper": 0.975}
ESTIMATES = ["mean", "sd", *QUANTILES]
DIAGNOSTICS = ["ess", "r_hat"]

MOST_VALUES = 1_000_000_000  # The most numbers that a run may store, at 8 bytes each.
WORKSPACE = 25  # Diagnosing one parameter takes about this many values for each draw.


def require_room(chains: int, draws: int, width: int = 1) -> None:
    """Raise `InputError` for a run that would be too large, with `width` values in each draw."""
    width = max(width, WORKSPACE)
    if (values := chains * draws * width) > MOST_VALUES:
        raise InputError(
            f"{chains:,} chains of {draws:,} draws would take {8 * values // 10**9:,} GB. "
            f"Ask for at most {MOST_VALUES // width:,} draws in all the chains together."
        )


def stacked(result: DataTree, name: str) -> np.ndarray:
    """A variable's draws, chain after chain, with a column for each element."""
    values = result["posterior"][name].transpose("chain", "draw", ...).values
    return values.reshape(values.shape[0] * values.shape[1], -1)


def chunks(length: int, width: int, cells: int = 500_000) -> Iterator[slice]:
    """Slices that cover `length` rows, each with at most `cells` entries if a row has `width`."""
    step = max(1, cells // max(width, 1))
    return (slice(start, min(start + step, length)) for start in range(0, length, step))


def evenly(count: int, most: int) -> np.ndarray:
    """At most `most` evenly spaced positions in ``range(count)``, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def sorted_quantiles(ordered: np.ndarray, interpolate: bool = True) -> np.ndarray:
    """The `QUANTILES` of each sorted row. `np.quantile` would take longer than the sort."""
    at = np.array(list(QUANTILES.values())) * (ordered.shape[1] - 1)
    at = at if interpolate else at.round()
    below, above = ordered[:, np.floor(at).astype(int)], ordered[:, np.ceil(at).astype(int)]
    return below + (above - below) * (at % 1)


def standardised(values: np.ndarray) -> np.ndarray:
    """Each row with mean 0 and sd 1, or NaN if it is constant."""
    sd = np.where(np.ptp(values, 1) > 0, values.std(1), np.nan)
    return (values - values.mean(1, keepdims=True)) / sd[:, None]
