"""A posterior as the comparisons see it, whether it comes from quadrature or from draws."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from cookbook.grouped.arrays import ESTIMATES, QUANTILES, chunks, evenly
from cookbook.grouped.family import Family
from cookbook.grouped.populations import Params, Populations

# Levels of detail. The higher the level, the more populations stand for the posterior.
FINE = 10.0  # Enough for any data.
MEDIUM = 5.0  # Enough when there are many groups.
ROUGH = 3.0  # Enough for a plot.
COARSE = 1.0  # Enough when the hyperparameters are almost known.


class Posterior(ABC):
    """The posterior of a family's hyperparameters, and through them of its groups' effects."""

    family: Family

    @abstractmethod
    def populations(self, detail: float = FINE, overlapping: bool = False) -> Populations:
        """Weighted populations, more of them for more detail.

        With `overlapping`, neighbouring populations are close enough for their mixture to have a
        smooth CDF. Quantiles of an effect need that; for data, the noise does the smoothing.
        """

    @abstractmethod
    def hyperparameter(self, name: str) -> np.ndarray:
        """The `ESTIMATES` of one hyperparameter."""

    def populations_for_effects(self) -> Populations:
        """Enough populations to summarise each group's effect."""
        return self.populations(MEDIUM if len(self.family) > 1000 else FINE, overlapping=True)

    def leave_out(self, groups: Family, params: Params) -> Params:
        """The populations as they would be without each group.

        They change only if a hyperparameter has been integrated out of them, given all the data.
        """
        return params

    def has_moments(self, size: np.ndarray, outcome: bool = False) -> np.ndarray:
        """For a group of each size, a row that says whether its mean and its sd are finite.

        The moments are those of its effect or, with `outcome`, of its future data. A new group has
        size 0.
        """
        return np.full((len(size), 2), True)

    @cached_property
    def hyperparameters(self) -> pd.DataFrame:
        """A row of `ESTIMATES` for each hyperparameter."""
        names = list(self.family.hyper)
        return pd.DataFrame(map(self.hyperparameter, names), index=names, columns=ESTIMATES)

    def effects(self, groups: Family) -> pd.DataFrame:
        """A row of `ESTIMATES` for each of these groups."""
        first, inverse = groups.distinct()
        rows = np.empty((len(first), len(ESTIMATES)))
        if len(groups):
            prior = self.populations_for_effects()
            for block in chunks(len(first), len(prior.weights)):
                updated = groups.take(first[block]).update(prior.params)
                rows[block] = self.describe(Populations(updated, prior.weights))
        names = [f"{groups.effect}[{label}]" for label in groups.labels]
        return self.tabulate(rows[inverse], names, groups.size)

    def new_group(self) -> pd.DataFrame:
        """The row of `ESTIMATES` for the effect of a group that is not in the data."""
        row = self.describe(self.populations(overlapping=True))
        return self.tabulate(row, ["new group"], np.zeros(1))

    def parameters(self, labels: Sequence[str] | None = None) -> pd.DataFrame:
        """The rows of the hyperparameters and of the groups with these labels, by default all."""
        family = self.family
        groups = family if labels is None else family.take(family.positions(list(labels)))
        return pd.concat([self.hyperparameters, self.effects(groups)])

    def describe(
        self, populations: Populations, probabilities: Iterable[float] = QUANTILES.values()
    ) -> np.ndarray:
        """The mean, sd and quantiles of an effect, in a row for each column of `params`."""
        family, params = self.family, populations.params

        def cdf(columns: np.ndarray, x: np.ndarray) -> np.ndarray:
            some = {name: a[:, columns] if a.shape[1] > 1 else a for name, a in params.items()}
            return family.distribution(some).cdf(x)

        means, variances = family.distribution(params).stats()
        quantiles = populations.quantiles(probabilities, cdf, means, variances, family.support)
        return np.column_stack([*populations.moments(means, variances), *quantiles])

    def tabulate(
        self, rows: np.ndarray, names: list[str], size: np.ndarray, outcome: bool = False
    ) -> pd.DataFrame:
        """Rows of `ESTIMATES` as a table, with NaN for a moment that does not exist."""
        rows[:, :2][~self.has_moments(size, outcome)] = np.nan
        return pd.DataFrame(rows, index=names, columns=ESTIMATES)


class Sampled(Posterior):
    """The posterior by Monte Carlo: each draw of the hyperparameters is a population."""

    DRAWS_FOR_UNIT_DETAIL = 400

    def __init__(self, family: Family, draws: dict[str, np.ndarray]) -> None:
        self.family, self.draws = family, draws
        self.params = family.population(draws)

    def populations(self, detail: float = FINE, overlapping: bool = False) -> Populations:
        count = len(next(iter(self.draws.values())))
        kept = evenly(count, int(detail * self.DRAWS_FOR_UNIT_DETAIL))
        params = {name: values[kept] for name, values in self.params.items()}
        return Populations(params, np.full(len(kept), 1 / len(kept)))

    def hyperparameter(self, name: str) -> np.ndarray:
        draws = self.draws[name]
        return np.r_[draws.mean(), draws.std(), np.quantile(draws, [*QUANTILES.values()])]
