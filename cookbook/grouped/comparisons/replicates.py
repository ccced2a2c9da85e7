"""Posterior predictive checks: does the model make data like these?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cookbook.grouped.arrays import QUANTILES, chunks, standardised
from cookbook.grouped.family import Statistics
from cookbook.grouped.fitted import Fitted, Result, cached

LEVEL = 0.01  # Stricter than 0.05, since there are several checks.


def checks(result: Result) -> pd.DataFrame:
    """Set features of the data against those of data simulated from the fitted model.

    Every replicate draws new group effects, so it tests the population's shape and not only the
    noise within groups. Groups' estimates are standardised first, so small ones do not dominate.

    Returns
    -------
    DataFrame
        A row for each feature, with its ``observed`` value, the ``lower``, ``median`` and
        ``upper`` (95%) of the replicates, a two-sided ``p_value``, and ``misfit``: p below 0.01.
    """
    return _checks(Fitted.of(result)).copy()


@cached
def _checks(fit: Fitted) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    count = 1000 if len(fit.family) <= 10_000 else 400
    rows, whole = {}, []
    for part in [_between(fit, count, rng), *fit.family.row_checks(fit.data, count, rng)]:
        for name, values in pd.concat(map(pd.DataFrame, part)).items():
            observed, replicates = values.iloc[0], values.iloc[1:].dropna()
            if np.isfinite(observed) and len(replicates):
                tail = min((replicates <= observed).sum(), (replicates >= observed).sum())
                p_value = min(1, 2 * (tail + 1) / (len(replicates) + 1))
                rows[name] = [observed, *replicates.quantile([*QUANTILES.values()]), p_value]
            whole += [name] * (values.dtype.kind == "i")
    columns = ["observed", *QUANTILES, "p_value"]
    table = pd.DataFrame(list(rows.values()), index=list(rows), columns=columns)
    table.attrs["whole"] = whole  # The features that count something.
    return table.assign(misfit=table["p_value"] < LEVEL)


def _between(fit: Fitted, count: int, rng: np.random.Generator) -> Iterator[Statistics]:
    """The statistics of the groups' outcomes: first in the data, and then in the replicates."""
    family, drawn = fit.family.take(fit.family.size > 0), fit.sampled.params
    typical = {name: np.median(values, keepdims=True) for name, values in drawn.items()}
    mean, variance = family.distribution(typical).stats()
    sd = np.sqrt(variance + family.sampling_variance(typical, family.size))

    def statistics(outcomes: np.ndarray) -> Statistics:
        z = (family.per_unit(outcomes, family.size) - mean) / sd
        return _features(z, family.size) | family.features(outcomes)

    yield statistics(family.observed[None])
    chosen = rng.integers(len(fit.population_mean), size=count)
    for block in chunks(count, len(family)):
        params = {name: values[chosen[block]] for name, values in drawn.items()}
        effects = family.distribution(params).rvs((len(chosen[block]), len(family)), rng)
        yield statistics(family.simulate(params, effects, rng))


def _features(z: np.ndarray, size: np.ndarray) -> Statistics:
    found = {"spread between groups": z.std(1), "highest group": z.max(1), "lowest group": z.min(1)}
    if len(size) >= 5:
        scores = standardised(z)
        found["skew between groups"] = (scores * scores * scores).mean(1)
        found["trend with size"] = (scores * standardised(np.log(size)[None])).mean(1)
    return found
