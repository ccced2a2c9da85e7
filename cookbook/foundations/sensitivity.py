"""Prior sensitivity: the posteriors that several priors give from the same data."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from cookbook.foundations.distribution import Prior
from cookbook.foundations.validation import check_probability


def bayes_factor(prior: Prior, other: Prior, events: int, trials: int) -> float:
    """How many times more probable the data were under `prior` than under `other`."""
    with np.errstate(over="ignore"):
        return float(
            np.exp(prior.log_evidence(events, trials) - other.log_evidence(events, trials))
        )


def compare(priors: Mapping[str, Prior], events: int, trials: int) -> pd.DataFrame:
    """A row per prior: its posterior, that posterior's summary, and the marginal likelihood.

    An improper prior has no marginal likelihood, so its `log_evidence` is NaN.
    """
    rows = {}
    for name, prior in priors.items():
        posterior = prior.update(events, trials)
        evidence = prior.log_evidence(events, trials) if prior.proper else np.nan
        rows[name] = {"posterior": str(posterior), **posterior.summary(), "log_evidence": evidence}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("prior")


def washout(priors: Mapping[str, Prior], proportion: float, sizes: Iterable[int]) -> pd.DataFrame:
    """`compare` at growing numbers of trials with the same proportion of events."""
    check_probability("the proportion", proportion)
    tables = {n: compare(priors, round(proportion * n), n) for n in sizes}
    return pd.concat(tables, names=["trials"])
