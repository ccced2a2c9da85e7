"""Posterior predictive checks: does the model make data like these?"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from cookbook.grouped.arrays import chunks, standardised
from cookbook.grouped.checking import run_checks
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
    between = run_checks([partial(_between, fit)], len(fit.family))
    table = pd.concat([between, fit.row_checks])
    whole = list(table.index[table.pop("whole") > 0])  # The features that count something.
    table.attrs["whole"] = whole
    return table.assign(misfit=table["p_value"] < LEVEL)


def _between(fit: Fitted, count: int, rng: np.random.Generator) -> Iterator[Statistics]:
    """The statistics of the groups' outcomes: first in the data, and then in the replicates."""
    seen = fit.family.size > 0
    family = fit.family.take(seen)
    populations = fit.posterior.populations() if fit.multilevel else fit.sampled.populations()
    chosen = rng.choice(len(populations.weights), count, p=populations.weights)
    drawn = {name: values[chosen] for name, values in populations.params.items()}
    typical = {name: np.median(values, keepdims=True) for name, values in drawn.items()}
    mean, variance = family.distribution(typical).stats()
    sd = np.sqrt(variance + family.sampling_variance(typical, family.size))

    def statistics(outcomes: np.ndarray) -> Statistics:
        z = (family.per_unit(outcomes, family.size) - mean) / sd
        return _features(z, fit.totals.size[seen]) | family.features(outcomes)

    yield statistics(family.observed[None])
    for block in chunks(count, len(family)):
        params = {name: values[block] for name, values in drawn.items()}
        effects = family.distribution(params).rvs((len(chosen[block]), len(family)), rng)
        yield statistics(family.simulate(params, effects, rng))


def _features(z: np.ndarray, size: np.ndarray) -> Statistics:
    found = {"spread between groups": z.std(1), "highest group": z.max(1), "lowest group": z.min(1)}
    if len(size) >= 5:
        scores = standardised(z)
        found["skew between groups"] = (scores * scores * scores).mean(1)
        found["trend with size"] = (scores * standardised(np.log(size)[None])).mean(1)
    return found
