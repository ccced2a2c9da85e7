"""Leave-one-group-out checks: each group against what the others predict for it."""

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from cookbook.errors import InputError
from cookbook.grouped.arrays import chunks
from cookbook.grouped.family import Family
from cookbook.grouped.fitted import Fitted, Result, cached
from cookbook.grouped.populations import Params
from cookbook.grouped.posterior import COARSE, FINE, MEDIUM, Posterior

MANY = 200  # With more groups than this, a coarse posterior is tried first.
SMALLEST = 1e-12  # A p-value is not resolved below this.


def outliers(result: Result, rate: float = 0.05) -> pd.DataFrame:
    """Find the groups that are out of line with the rest.

    Each group's count or mean is set against its predictive distribution given the other groups,
    with its own effect integrated out.

    Parameters
    ----------
    result
        A recipe's fit.
    rate
        The chance of flagging any group at all when every one follows the model.

    Returns
    -------
    DataFrame
        ``p_below``, the probability of a value below the one observed (for counts, plus half that
        of a tie); the two-sided ``p_value``; ``p_adjusted``, by Holm's method; and ``flag``, which
        is ``"high"``, ``"low"`` or ``"no"``. A group with no data has no p-values.
    """
    if not 0 < rate < 1:
        raise InputError(f"the false-alarm rate must be between 0 and 1, not {rate:g}")
    fit = Fitted.of(result)
    return flag(pd.Series(leave_one_out(fit)[0], fit.family.labels.rename("group")), rate)


def flag(below: pd.Series, rate: float) -> pd.DataFrame:
    """The table of `outliers`, from the one-sided probabilities."""
    two_sided = (2 * np.minimum(below, 1 - below)).clip(lower=SMALLEST)
    ordered = two_sided.dropna().sort_values()
    adjusted = (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1)
    table = below.to_frame("p_below").assign(p_value=two_sided, p_adjusted=adjusted)
    direction = np.where(below > 0.5, "high", "low")
    return table.assign(flag=np.where(table["p_adjusted"] <= rate, direction, "no"))


@cached
def leave_one_out(fit: Fitted) -> np.ndarray:
    """Each group's one-sided p-value (first row) and log predictive probability (second).

    Dividing the posterior by a group's marginal likelihood leaves that group out. This importance
    sampling uses as few populations as it can, and a group for which it fails is refitted.
    """
    first, inverse = fit.family.distinct()
    groups, found = fit.family.take(first), np.full((2, len(first)), np.nan)
    pending = np.flatnonzero((groups.size > 0) & ~_sways_priors(fit)[first])
    stages = [(COARSE, 1.02), (MEDIUM, 1.5)] if len(fit.family) > MANY else []
    for detail, limit in [*stages, (FINE, 10)]:
        if not len(pending):
            break
        count = len(fit.posterior.populations(detail).weights)
        for block in chunks(len(pending), count, cells=100_000):
            some = pending[block]
            found[:, some] = _reweighted(groups.take(some), fit.posterior, detail, limit)
        pending = pending[np.isnan(found[0, pending])]
    for which in np.flatnonzero((groups.size > 0) & np.isnan(found[0])):
        found[:, which] = refitted(fit, first[which])
    return found[:, inverse]


def refitted(fit: Fitted, position: int) -> np.ndarray:
    """One group's p-value and log predictive probability, from a new fit to all the others."""
    group = fit.family.take(np.array([position]))
    if fit.exact and not _sways_priors(fit)[position]:
        posterior: Posterior = fit.exact.without(position)
    else:
        others = fit.data[fit.data["group"] != group.labels[0]]
        others = others.assign(group=others["group"].cat.remove_unused_categories())
        posterior = fit.refit(fit.attrs["priors"], others)
    # Finer than usual, since a small p-value comes from the posterior's far tail.
    populations = posterior.populations(2 * FINE)
    log_marginal = group.log_marginal(populations.params)
    below = populations.weights @ _mid_cdf(group, populations.params, log_marginal)
    return np.r_[below, logsumexp(log_marginal[:, 0], b=populations.weights)]


def _sways_priors(fit: Fitted) -> np.ndarray:
    """The groups that must be judged under priors set from the other groups alone."""
    return fit.family.sways_weak_priors() & (fit.attrs["priors"] == "weak")


def _reweighted(groups: Family, posterior: Posterior, detail: float, limit: float) -> np.ndarray:
    """The groups' p-values and log predictive probabilities, by importance sampling.

    Both are NaN for a group whose importance ratios have a mean square above `limit`.
    """
    populations = posterior.populations(detail)
    params, weights = posterior.leave_out(groups, populations.params), populations.weights[:, None]
    log_marginal = groups.log_marginal(params)
    log_score = -logsumexp(-log_marginal, b=weights, axis=0)
    ratios = np.exp(log_score - log_marginal)
    below = (weights * ratios * _mid_cdf(groups, params, log_marginal)).sum(0)
    # If mass moves to a grid's lightest nodes, more of it may lie beyond the grid.
    at_edge = (weights * ratios)[populations.weights < 1e-7].sum(0)
    trusted = ((weights * ratios**2).sum(0) <= limit) & (at_edge < 1e-3)
    return np.where(trusted, [below, log_score], np.nan)


def _mid_cdf(groups: Family, params: Params, log_marginal: np.ndarray) -> np.ndarray:
    at_most = groups.predictive_cdf(params, groups.size, groups.observed)
    return groups.outcome_support.mid_cdf(at_most, log_marginal)
