"""What to expect of a new group, or of new data, averaged over the posterior."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cookbook.errors import InputError
from cookbook.grouped.arrays import QUANTILES
from cookbook.grouped.family import Family
from cookbook.grouped.fitted import Fitted, Result
from cookbook.grouped.populations import Populations
from cookbook.grouped.posterior import ROUGH

FUNNEL = {"lower_99.8": 0.001, "lower_95": 0.025, "upper_95": 0.975, "upper_99.8": 0.999}


def new_group(result: Result, threshold: float | None = None) -> pd.DataFrame:
    """The true mean or rate of a group that is not in the data.

    Returns
    -------
    DataFrame
        One row, with ``mean``, ``sd``, ``lower``, ``median``, ``upper`` (95%) and, if asked for,
        ``p_above_threshold``. A moment that does not exist is NaN.
    """
    fit = Fitted.of(result)
    fit.family.check_threshold(threshold)
    table = fit.posterior_of_new.new_group()
    if threshold is not None:
        populations = fit.posterior_of_new.populations(overlapping=True)
        above = fit.family.distribution(populations.params).sf(threshold)
        table["p_above_threshold"] = populations.weights @ above
    return table


def between_sd(result: Result) -> pd.DataFrame:
    """The sd of the groups' true means or rates, which a meta-analysis calls tau.

    Returns
    -------
    DataFrame
        One row, with ``lower``, ``median`` and ``upper`` (95%).
    """
    fit = Fitted.of(result)
    if fit.exact and "sigma0_2" in fit.hyper:
        row = np.sqrt(fit.exact.hyperparameters.loc["sigma0_2", list(QUANTILES)].to_numpy(float))
    elif "sigma0_2" in fit.hyper:
        row = np.sqrt(np.quantile(fit.draws("sigma0_2"), [*QUANTILES.values()]))
    else:
        populations = fit.posterior.populations()
        sd = fit.family.distribution(populations.params).std()[:, 0]
        levels, weights = [*QUANTILES.values()], populations.weights
        row = np.quantile(sd, levels, weights=weights, method="inverted_cdf")
    return pd.DataFrame([row], ["between groups"], list(QUANTILES))


def predict(
    result: Result, size: float, group: Any = None, above: float | None = None
) -> pd.DataFrame:
    """A future outcome: the number of events, or the mean of the observations.

    Parameters
    ----------
    result
        A recipe's fit.
    size
        The number of observations, number of trials or exposure to come. For estimates with
        standard errors it is 1 / se^2.
    group
        The label of the group in which they will be. By default, a new group.
    above
        Also give ``p_above``, the probability of an outcome greater than this.

    Returns
    -------
    DataFrame
        One row, with ``mean``, ``sd``, ``lower``, ``median`` and ``upper`` (95%).
    """
    fit = Fitted.of(result)
    posterior = fit.posterior_of_new if group is None else fit.posterior
    family, populations = fit.family, posterior.populations()
    if not 0 < size < np.inf or (size % 1 and family.whole_sizes):
        kind = "whole number" if family.whole_sizes else "number"
        raise InputError(f"the size must be a positive {kind}, not {size:g}")
    name, seen, sizes = "new group", np.zeros(1), np.array([float(size)])
    if group is not None:
        own = family.take(position := family.positions([group]))
        name, seen = str(group), own.size
        populations = Populations(own.update(populations.params), populations.weights)

    # If rows vary by more than chance, the outcome is like that of a smaller row, scaled up.
    factor, half = np.ones(1), family.outcome_support.step / 2
    if fit.row_variance:
        mean = np.median(fit.population_mean if group is None else fit.effects[:, position])
        factor = family.dispersion(mean, sizes, fit.row_variance)
    sizes = sizes / factor
    moments = factor * populations.moments(*_moments(family, populations, sizes))
    quantiles = factor * (_quantiles(family, populations, sizes, QUANTILES.values()) + half) - half
    quantiles = np.minimum(quantiles, size * family.support.high)
    row = np.column_stack([*moments, *family.outcome_support.round_up(quantiles)])
    table = posterior.tabulate(row, [name], seen, outcome=True)
    if above is not None:
        level = (family.outcome_support.round_down(np.array([above])) + half) / factor - half
        at_most = family.predictive_cdf(populations.params, sizes, level)
        table["p_above"] = 1 - populations.weights @ at_most
    return table


def funnel_limits(result: Result, sizes: Sequence[float] | np.ndarray) -> pd.DataFrame:
    """The 95% and 99.8% limits for the raw estimate of a new group of each size.

    They allow for chance, for the spread between groups and for the uncertainty in that spread.
    Limits for counts are interpolated between whole numbers, so that they make smooth curves.
    """
    fit = Fitted.of(result)
    family, size = fit.family, np.asarray(sizes, float)
    outcomes = _quantiles(family, fit.posterior.populations(ROUGH), size, FUNNEL.values())
    limits = family.per_unit(outcomes + family.outcome_support.step / 2, size)
    table = pd.DataFrame(limits.T, index=pd.Index(size, name="size"), columns=list(FUNNEL))
    return table.clip(family.support.low, family.support.high)


def _moments(
    family: Family, populations: Populations, size: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of an outcome of each size, given each population."""
    mean, variance = family.distribution(populations.params).stats()
    unit = family.unit(size)
    return mean * unit, (variance + family.sampling_variance(populations.params, size)) * unit**2


def _quantiles(
    family: Family, populations: Populations, size: np.ndarray, probabilities: Iterable[float]
) -> np.ndarray:
    """Where the predictive CDF, made continuous for counts, reaches these probabilities."""

    def cdf(columns: np.ndarray, outcome: np.ndarray) -> np.ndarray:
        return family.predictive_cdf(populations.params, size[columns], outcome)

    moments = _moments(family, populations, size)
    return populations.quantiles(probabilities, cdf, *moments, family.outcome_support)
