"""Features of the data beside those of replicates, as a table."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from cookbook.grouped.arrays import QUANTILES
from cookbook.grouped.family import Check

COLUMNS = ["observed", *QUANTILES, "p_value", "whole"]


def run_checks(checks: Iterable[Check], groups: int) -> pd.DataFrame:
    """A row of `COLUMNS` for each feature. ``whole`` is 1 if it counts something."""
    rng, count, rows = np.random.default_rng(0), 1000 if groups <= 10_000 else 400, {}
    for check in checks:
        for name, values in pd.concat(map(pd.DataFrame, check(count, rng))).items():
            observed, replicates = values.iloc[0], values.iloc[1:].dropna()
            if np.isfinite(observed) and len(replicates):
                tail = min((replicates <= observed).sum(), (replicates >= observed).sum())
                p_value = min(1, 2 * (tail + 1) / (len(replicates) + 1))
                quantiles = replicates.quantile([*QUANTILES.values()])
                rows[name] = [observed, *quantiles, p_value, values.dtype.kind == "i"]
    return pd.DataFrame(list(rows.values()), pd.Index(rows, dtype=str), COLUMNS, dtype=float)
