"""Elicitation: the Beta prior that matches what a client says about a proportion."""

from collections.abc import Mapping

import numpy as np
from scipy import optimize, special

from cookbook.errors import InputError
from cookbook.foundations.beta import Beta
from cookbook.foundations.validation import check_counts, check_probability


def from_mean(mean: float, sample_size: float) -> Beta:
    """The Beta with this mean that is worth `sample_size` = a + b trials."""
    check_probability("a Beta's mean", mean, strict=True)
    if not sample_size > 0:
        raise InputError(f"the prior sample size must be positive, not {sample_size:g}")
    return Beta(mean * sample_size, (1 - mean) * sample_size)


def from_mode(mode: float, sample_size: float) -> Beta:
    """The Beta with this most likely value that is worth `sample_size` = a + b trials."""
    check_probability("a Beta's mode", mode)
    if not sample_size > 2:
        raise InputError(f"a mode needs a prior sample size above 2, not {sample_size:g}")
    return Beta(1 + mode * (sample_size - 2), 1 + (1 - mode) * (sample_size - 2))


def from_quantiles(quantiles: Mapping[float, float]) -> Beta:
    """The Beta with two given quantiles: ``{0.05: 0.3, 0.95: 0.8}`` leaves 5% beyond each limit."""
    if len(quantiles) != 2:
        raise InputError(f"two different quantiles fix a Beta, and {len(quantiles)} were given")
    (p, low), (q, high) = sorted(quantiles.items())
    for number in (p, low, q, high):
        check_probability("each quantile and its probability", number, strict=True)
    if low >= high:
        raise InputError(f"the {q:g} quantile, {high:g}, must exceed the {p:g} quantile, {low:g}")

    def through_first(log_b: float) -> tuple[float, float]:
        return float(special.btdtria(p, np.exp(log_b), low)), float(np.exp(log_b))

    def miss(log_b: float) -> float:
        return special.betainc(*through_first(log_b), high) - q

    ends = np.log([1e-5, 1e10])
    if not miss(ends[0]) < 0 < miss(ends[1]):
        raise InputError(f"the quantiles {low:g} and {high:g} need a Beta too extreme to compute")
    return Beta(*through_first(optimize.brentq(miss, *ends)))


def from_interval(lower: float, upper: float, probability: float = 0.9) -> Beta:
    """The vaguest Beta, by entropy, with `probability` in the interval. PreliZ finds it."""
    check_probability("the probability", probability, strict=True)
    if not 0 <= lower < upper <= 1 or upper - lower == 1:
        raise InputError(f"[{lower:g}, {upper:g}] must be an interval inside [0, 1], and not all")
    import preliz  # slow to import

    found = preliz.maxent(preliz.Beta(), lower, upper, probability, plot=False)
    prior = Beta(*map(float, found.params))
    if abs(prior.cdf(upper) - prior.cdf(lower) - probability) > 1e-3:
        raise InputError(f"PreliZ found no Beta with {probability:g} in [{lower:g}, {upper:g}]")
    return prior


def from_future(trials: int, expected: float, between: tuple[int, int], probability: float) -> Beta:
    """The Beta behind "in 20 trials I expect 12 events, and am 90% sure of 7 to 16".

    The expected count fixes the mean, and the probability fixes the prior sample size. Where two
    sizes fit, this takes the larger, where a higher probability gives a larger size.
    """
    low, high = between
    check_counts(low, trials)
    check_counts(high, trials)
    check_probability("the probability", probability, strict=True)
    if trials < 2 or not 0 < expected < trials:
        raise InputError(
            f"expecting {expected:g} in {trials:,} fixes no prior: it takes two trials or more, "
            "and an expected count above none and below all"
        )
    if not low <= expected <= high:
        raise InputError(f"the range {low:,} to {high:,} must contain the expected {expected:g}")
    mean = expected / trials

    def sureness(log_size: float) -> float:
        future = from_mean(mean, np.exp(log_size)).predict(trials)
        return future.cdf(high) - future.cdf(low - 1)

    log_sizes = np.linspace(np.log(1e-4 / min(mean, 1 - mean)), np.log(1e11), 70)
    reached = np.array([sureness(size) for size in log_sizes])
    crossings = np.flatnonzero(np.diff(reached > probability))
    if not crossings.size:
        raise InputError(
            f"no Beta that expects {expected:g} in {trials:,} gives {low:,} to {high:,} a "
            f"probability of {probability:g}: it can be {reached.min():.3f} to "
            f"{reached.max():.3f}, since counts vary even when theta is known"
        )
    bracket = log_sizes[crossings[-1] :][:2]
    log_size = optimize.brentq(lambda size: sureness(size) - probability, *bracket)
    return from_mean(mean, float(np.exp(log_size)))
