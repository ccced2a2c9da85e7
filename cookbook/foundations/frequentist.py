"""How estimators, intervals and tests behave over repeated samples: exact sums, no simulation."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from cookbook.errors import InputError
from cookbook.foundations.beta import FLAT
from cookbook.foundations.distribution import Prior
from cookbook.foundations.mixture import point_null
from cookbook.foundations.validation import check_counts, check_probability

MAX_SUMMED = 10_000  # every possible count gets its own estimate or interval
CLASSICAL = ("wald", "wilson", "clopper-pearson")


def maximum_likelihood(events: int, trials: int) -> float:
    """The estimator y / n."""
    return events / trials


def risk(
    estimator: Prior | Callable[[int, int], float], trials: int, theta: ArrayLike
) -> pd.DataFrame:
    """Bias, variance and mean squared error at each true theta: MSE = bias^2 + variance.

    Parameters
    ----------
    estimator : Prior or callable
        A function of (events, trials), or a prior, which stands for its posterior mean.
    """
    counts, truth = _outcomes(trials, theta)
    if isinstance(estimator, Prior):
        estimates = np.array([estimator.update(y, trials).mean for y in counts])
    else:
        estimates = np.array([estimator(y, trials) for y in counts], float)
    rows = []
    for value in truth:
        chance = stats.binom.pmf(counts, trials, value)
        mean = chance @ estimates
        rows.append((mean - value, chance @ (estimates - mean) ** 2))
    table = pd.DataFrame(rows, index=truth, columns=["bias", "variance"])
    return table.assign(mse=table.bias**2 + table.variance)


def interval(
    method: str | Prior, events: ArrayLike, trials: int, level: float = 0.95
) -> np.ndarray:
    """The lower and upper limit, for one count or several.

    Parameters
    ----------
    method : {"wald", "wilson", "clopper-pearson"} or Prior
        A prior stands for its equal-tailed credible interval.
    """
    y = np.asarray(events)
    for count in y.flat:
        check_counts(count, trials)
    check_probability("the level", level, strict=True)
    if isinstance(method, Prior):
        return np.array(np.vectorize(lambda k: method.update(k, trials).interval(level))(y))
    if method not in CLASSICAL:
        raise InputError(
            f"no interval is called {method!r}: give {', '.join(CLASSICAL)} or a prior"
        )
    if not trials:
        raise InputError("a confidence interval needs at least one trial")
    if method == "wald":
        p = y / trials
        half = stats.norm.ppf((1 + level) / 2) * np.sqrt(p * (1 - p) / trials)
        return np.clip([p - half, p + half], 0, 1)
    test = stats.binomtest(y, trials)
    return np.array(test.proportion_ci(level, "wilson" if method == "wilson" else "exact"))


def coverage(method: str | Prior, trials: int, theta: ArrayLike, level: float = 0.95) -> pd.Series:
    """The probability, at each true theta, that the `interval` will contain it."""
    counts, truth = _outcomes(trials, theta)
    lower, upper = interval(method, counts, trials, level)
    covered = [stats.binom.pmf(counts, trials, t) @ ((lower <= t) & (t <= upper)) for t in truth]
    return pd.Series(covered, index=truth, name="coverage")


def against_null(events: int, trials: int, null: float = 0.5, prior: Prior = FLAT) -> pd.DataFrame:
    """The p-value beside P(H0 | data), for H0: theta <= null and for H0: theta = null.

    If the prior gives the null value no mass, the second test moves half of its mass there.
    """
    check_counts(events, trials)
    check_probability("the null value", null, strict=True)

    def p_value(alternative: str) -> float:
        return float(stats.binomtest(events, trials, null, alternative).pvalue) if trials else 1.0

    rows = {f"theta <= {null:g}": (p_value("greater"), prior.update(events, trials).cdf(null))}
    sharp = np.nan  # an improper prior cannot be given half of the mass
    if prior.proper:
        mixed = prior if null in prior.atoms else point_null(null, prior)
        sharp = mixed.update(events, trials).atoms[null]
    rows[f"theta = {null:g}"] = (p_value("two-sided"), sharp)
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["p_value", "posterior"])
    return table.rename_axis("H0")


def _outcomes(trials: int, theta: ArrayLike) -> tuple[np.ndarray, pd.Index]:
    if trials not in range(1, MAX_SUMMED + 1):
        raise InputError(f"sums over all outcomes need 1 to {MAX_SUMMED:,} trials, not {trials:,}")
    truth = pd.Index(np.atleast_1d(theta), dtype=float, name="theta")
    for value in truth:
        check_probability("theta", value)
    return np.arange(trials + 1), truth
