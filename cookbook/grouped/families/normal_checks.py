"""Checks that observations within groups are normal, with one variance.

The distribution of each statistic is free of the model's parameters, so the replicates need no
draws of them. Each check yields the statistics of the data first, and then the replicates'.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cookbook.grouped.arrays import chunks, standardised
from cookbook.grouped.family import Statistics

ROWS = 5000  # The shape within groups is judged on at most this many observations.


def equal_spread(
    squares: np.ndarray, freedom: np.ndarray, count: int, rng: np.random.Generator
) -> Iterator[Statistics]:
    """The coefficient of variation of the groups' sds."""

    def statistics(squares: np.ndarray) -> Statistics:
        sd = np.sqrt(squares / freedom)
        relative = sd / (sd @ freedom / freedom.sum())[:, None] - 1
        value = np.sqrt(relative**2 @ freedom / freedom.sum())
        return {"unequal spread within groups": value if len(freedom) > 1 else value * np.nan}

    yield statistics(squares[None])
    for block in chunks(count, len(freedom)):
        yield statistics(rng.chisquare(freedom, (block.stop - block.start, len(freedom))))


def shape_within(data: pd.DataFrame, count: int, rng: np.random.Generator) -> Iterator[Statistics]:
    """Skewness and kurtosis about the groups' means."""
    group = data["group"].cat.codes.to_numpy()
    candidates = rng.permutation(np.flatnonzero(np.bincount(group) > 1))[: ROWS // 10]
    rows = np.flatnonzero(np.isin(group, candidates))
    rows = rng.choice(rows, min(ROWS, len(rows)), replace=False)
    rows = rows[np.argsort(group[rows])]
    _, starts, sizes = np.unique(group[rows], return_index=True, return_counts=True)

    def statistics(values: np.ndarray) -> Statistics:
        z = standardised(values - (np.add.reduceat(values, starts, 1) / sizes).repeat(sizes, 1))
        cubes = z * z * z
        skew, tails = cubes.mean(1), (cubes * z).mean(1)
        # Rounded, since pairs have no skew and rounding error must not be tested.
        return {"skew within groups": skew.round(6), "kurtosis within groups": tails.round(6)}

    yield statistics(data["value"].to_numpy()[None, rows])
    for block in chunks(count, len(rows)):
        yield statistics(rng.normal(size=(block.stop - block.start, len(rows))))
