"""Leave-one-group-out checks: each group against what the others predict for it."""

import numpy as np
from scipy.special import logsumexp

from cookbook.grouped.arrays import chunks
from cookbook.grouped.family import Family
from cookbook.grouped.fitted import Fitted, cached
from cookbook.grouped.populations import Params
from cookbook.grouped.posterior import COARSE, FINE, MEDIUM, Posterior

MANY = 200  # With more groups than this, a coarse posterior is tried first.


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
    # Finer than usual, since a small p-value comes from the posterior's far tail.
    positions = np.array([position])
    return predicted(fit.family.take(positions), fit_without(fit, positions), 2 * FINE)[:, 0]


def fit_without(fit: Fitted, positions: np.ndarray) -> Posterior:
    """The posterior given all the groups but these."""
    if fit.quadrature and not _sways_priors(fit)[positions].any():
        return fit.quadrature.without(positions)
    return fit.refit(fit.attrs["priors"], fit.family.without(positions))


def predicted(groups: Family, posterior: Posterior, detail: float) -> np.ndarray:
    """The p-values and log probabilities of these groups, as if they were new to the posterior."""
    (first, inverse), populations = groups.distinct(), posterior.populations(detail)
    params, weights, found = populations.params, populations.weights, np.empty((2, len(first)))
    for block in chunks(len(first), len(weights), cells=100_000):
        some = groups.take(first[block])
        log_marginal = some.log_marginal(params)
        found[0, block] = weights @ _mid_cdf(some, params, log_marginal)
        found[1, block] = logsumexp(log_marginal, b=weights[:, None], axis=0)
    return found[:, inverse]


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
