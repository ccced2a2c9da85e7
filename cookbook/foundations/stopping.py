"""Stopping rules: one likelihood, and so one posterior, but different p-values.

Each rule gives the log probability of ending with y events in n trials, and the p-value against
theta = null: the probability of ending with a proportion of events at least as high.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from cookbook.errors import InputError
from cookbook.foundations.beta import FLAT
from cookbook.foundations.distribution import Prior
from cookbook.foundations.validation import check_counts, check_probability


class StoppingRule(Protocol):
    def log_probability(self, events: int, trials: int, theta: ArrayLike) -> np.ndarray: ...

    def p_value(self, events: int, trials: int, null: float) -> float: ...


@dataclass(frozen=True)
class FixedTrials:
    """Stop after n trials: the events are binomial."""

    def log_probability(self, events: int, trials: int, theta: ArrayLike) -> np.ndarray:
        return stats.binom.logpmf(events, trials, theta)

    def p_value(self, events: int, trials: int, null: float) -> float:
        return float(stats.binom.sf(events - 1, trials, null))


@dataclass(frozen=True)
class UntilEvents:
    """Stop at the y-th event: the non-events are negative binomial."""

    def log_probability(self, events: int, trials: int, theta: ArrayLike) -> np.ndarray:
        return stats.nbinom.logpmf(trials - events, events, theta)

    def p_value(self, events: int, trials: int, null: float) -> float:
        return float(stats.nbinom.cdf(trials - events, events, null))


@dataclass(frozen=True)
class UntilNonEvents:
    """Stop at the (n - y)-th non-event: the events are negative binomial."""

    def log_probability(self, events: int, trials: int, theta: ArrayLike) -> np.ndarray:
        return stats.nbinom.logpmf(events, trials - events, np.subtract(1, theta))

    def p_value(self, events: int, trials: int, null: float) -> float:
        return float(stats.nbinom.sf(events - 1, trials - events, 1 - null))


@dataclass(frozen=True)
class FireAlarm:
    """Stop when an alarm rings, after a Poisson number of trials with this mean.

    The p-value depends on that mean, and is conditional on there being at least one trial.
    """

    expected_trials: float

    def __post_init__(self) -> None:
        if not 0 < self.expected_trials < np.inf:
            raise InputError(f"the expected trials must be positive, not {self.expected_trials}")

    def log_probability(self, events: int, trials: int, theta: ArrayLike) -> np.ndarray:
        alarm = stats.poisson.logpmf(trials, self.expected_trials)
        return alarm + stats.binom.logpmf(events, trials, theta)

    def p_value(self, events: int, trials: int, null: float) -> float:
        mean, reach = self.expected_trials, 10 * self.expected_trials**0.5 + 30
        n = np.arange(max(1, int(mean - reach)), int(mean + reach))
        # In Python's integers, since a rounded product would miscount ties with y / n.
        fewest = (-(-n.astype(object) * int(events) // int(trials))).astype(float)
        as_high = stats.binom.sf(fewest - 1, n, null)
        return float(np.average(as_high, weights=stats.poisson.pmf(n, mean)))


def posterior(rule: StoppingRule, events: int, trials: int, prior: Prior = FLAT) -> Prior:
    """Update the prior by the rule's own likelihood, c theta^a (1 - theta)^b, in which c cancels.

    Three values of the likelihood fix its three unknowns.
    """
    theta = np.array([0.25, 0.5, 0.75])
    terms = np.column_stack([np.ones(3), np.log(theta), np.log1p(-theta)])
    _, a, b = map(round, np.linalg.solve(terms, rule.log_probability(events, trials, theta)))
    return prior.update(a, a + b)


def stopping_rules(
    events: int, trials: int, null: float = 0.5, prior: Prior = FLAT
) -> pd.DataFrame:
    """Test theta <= null under each rule that could have produced the data.

    Returns
    -------
    DataFrame
        A row per rule: its `p_value`, and the `posterior` probability that theta <= null. The
        rules' likelihoods differ by constant factors, so the second column is constant.
    """
    check_counts(events, trials)
    check_probability("the null value", null, strict=True)
    if not trials:
        raise InputError("a p-value needs at least one trial")
    rules: dict[str, StoppingRule] = {f"after trial {trials:,}": FixedTrials()}
    if events:
        rules[f"at event {events:,}"] = UntilEvents()
    if events < trials:
        rules[f"at non-event {trials - events:,}"] = UntilNonEvents()
    rules[f"at an alarm due after {trials:,}"] = FireAlarm(trials)
    rows = [
        (rule.p_value(events, trials, null), posterior(rule, events, trials, prior).cdf(null))
        for rule in rules.values()
    ]
    return pd.DataFrame(rows, pd.Index(rules, name="stop"), ["p_value", "posterior"])
