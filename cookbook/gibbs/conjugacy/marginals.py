"""Log marginal likelihoods of one group, with its conjugate effect integrated out.

Each works element by element and leaves out terms of the data alone. They stay accurate as the
groups become alike, where the textbook differences of log-gamma functions lose every digit.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import mul

import numpy as np
import pytensor.tensor as pt
from pytensor.tensor import TensorLike, TensorVariable

# From here on, four terms of Stirling's series are good to 1e-10.
STIRLING_FROM = 6


def stirling_remainder(x: TensorVariable) -> TensorVariable:
    """log Gamma(x) less (x - 1/2) log x - x + log(2 pi) / 2."""
    r = 1 / x
    r2 = r * r
    return r * (1 / 12 - r2 * (1 / 360 - r2 * (1 / 1260 - r2 * (1 / 1680))))


def log_rising(a: TensorLike, k: TensorLike) -> TensorVariable:
    """log Gamma(a + k) - log Gamma(a), with an error that does not grow with a."""
    a = pt.cast(a, "float64")
    return by_distinct(partial(stirling_rising, a), pt.cast(k, "float64"), shared=[a])


def by_distinct(
    function: Callable[[TensorVariable], TensorVariable],
    counts: TensorVariable,
    shared: Sequence[TensorLike],
) -> TensorVariable:
    """`function(counts)`, worked out once for each distinct count if the rest is all scalar."""
    if np.ndim(counts) != 1 or any(np.ndim(x) for x in shared):
        return function(counts)
    distinct, index = pt.unique(counts, return_inverse=True)
    return function(distinct)[index]


def stirling_rising(a: TensorVariable, k: TensorVariable) -> TensorVariable:
    # Gamma(x + 1) = x Gamma(x) lifts any a into the range of the series.
    lift = reduce(mul, (1 + k * (1 / (a + j)) for j in range(STIRLING_FROM)))
    x = a + STIRLING_FROM
    series = (x + k - 0.5) * pt.log1p(k / x) + k * (pt.log(x) - 1)
    return series + stirling_remainder(x + k) - stirling_remainder(x) - pt.log(lift)


def beta_binomial(
    a: TensorLike, b: TensorLike, events: TensorLike, trials: TensorLike
) -> TensorVariable:
    """events ~ Binomial(trials, theta), theta ~ Beta(a, b); without the binomial coefficient."""
    return log_rising(a, events) + log_rising(b, trials - events) - log_rising(a + b, trials)


def gamma_poisson(
    shape: TensorLike, rate: TensorLike, events: TensorLike, exposure: TensorLike
) -> TensorVariable:
    """events ~ Poisson(theta exposure), theta ~ Gamma(shape, rate).

    Without events log(exposure) - log(events!).
    """
    return (
        log_rising(shape, events)
        - events * pt.log(rate)
        - (shape + events) * pt.log1p(exposure / rate)
    )


def normal_normal(
    mean: TensorLike,
    between_var: TensorLike,
    within_var: TensorLike,
    n: TensorLike,
    ybar: TensorLike,
    ss: TensorLike,
) -> TensorVariable:
    """n values ~ N(mu, within_var), mu ~ N(mean, between_var); without -n log(2 pi) / 2.

    `ybar` is their mean and `ss` their sum of squares about it.
    """

    def total_var(n: TensorLike) -> TensorVariable:
        return within_var + n * between_var

    log_total = by_distinct(lambda n: pt.log(total_var(n)), n, shared=[within_var, between_var])
    within = (n - 1) * pt.log(within_var) + ss * (1 / within_var)
    between = log_total + n * (ybar - mean) ** 2 / total_var(n)
    return -0.5 * (within + between)
