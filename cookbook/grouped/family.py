"""`Family`, the interface through which the comparisons and the report use a kind of data."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
import pymc as pm

from cookbook.errors import InputError
from cookbook.grouped.populations import Params
from cookbook.grouped.support import Support

if TYPE_CHECKING:
    from cookbook.grouped.quadrature import Quadrature

type Statistics = dict[str, np.ndarray]  # For each feature, its value in several data sets.
# From a number of replicates and a generator to the data's statistics, and then the replicates'.
type Check = Callable[[int, np.random.Generator], Iterator[Statistics]]


@dataclass(frozen=True)
class Words:
    """How a report speaks of a family. A role in braces becomes the user's name for its column."""

    formulas: tuple[str, str]  # The model of the data, and the model of the effects.
    meanings: dict[str, str]  # What each hyperparameter means.
    an_effect: str  # What kind of number an effect is, such as "a positive time".
    case_mix: str  # How to adjust the data for case mix.
    quantity: str = "mean {value}"  # What is estimated.
    noun: str = "mean"  # The short word for that quantity.
    outcome: str = "the mean {value}"  # What is forecast.
    extent: str = "{groups:,} groups, {rows:,} rows"  # How much data there is.
    rows: tuple[str, ...] = ()  # The multilevel model of a row, then that of rows which vary.


class Baselines(NamedTuple):
    """The two models with no hierarchy, under a reference prior."""

    unpooled: Any  # The SciPy distribution of each group's effect, from its own data alone.
    pooled: Any  # The SciPy distribution of one effect that all the groups share.
    log_score: np.ndarray  # The pooled log probability of each group's data, given the others'.


@dataclass(frozen=True, eq=False)
class Family(ABC):
    """Groups' sufficient statistics, and what follows from them given a population.

    A group's effect is its true mean or rate. A population is one distribution of effects, such as
    Beta(3, 40), and `params` holds the parameters of many populations at once.
    A subclass may add fields, each a number or an array with one entry for every group.

    Attributes
    ----------
    labels
        The groups' names.
    size
        Each group's number of observations, number of trials or exposure.
    observed
        Each group's outcome: its mean, or its number of events.
    """

    labels: pd.Index
    size: np.ndarray
    observed: np.ndarray

    name: ClassVar[str]
    hyper: ClassVar[dict[str, Support]]  # The model's scalar hyperparameters, as reported.
    effect: ClassVar[str]  # The model's variable for the groups' true means or rates.
    support: ClassVar[Support]  # The values that an effect can take.
    outcome_support: ClassVar[Support]  # The values that an outcome can take.
    whole_sizes: ClassVar[bool] = True  # Whether a size is a whole number, unlike an exposure.
    weak_priors_use_data: ClassVar[bool] = True  # Whether they take their scale from the data.
    words: ClassVar[Words]

    @classmethod
    @abstractmethod
    def from_frame(cls, data: pd.DataFrame) -> Self:
        """Summarise a recipe's tidy data."""

    @staticmethod
    @abstractmethod
    def population(values: dict[str, np.ndarray]) -> Params:
        """The populations at these values of the hyperparameters."""

    @staticmethod
    @abstractmethod
    def distribution(params: Params) -> Any:
        """The SciPy distribution of an effect from each population."""

    @abstractmethod
    def update(self, params: Params) -> Params:
        """The parameters of each group's posterior, which by conjugacy has the same form."""

    @abstractmethod
    def log_marginal(self, params: Params) -> np.ndarray:
        """The log probability of each group's data, with its effect integrated out."""

    @abstractmethod
    def predictive_cdf(self, params: Params, size: np.ndarray, outcome: np.ndarray) -> np.ndarray:
        """The probability that a new group of this size has at most this outcome."""

    @staticmethod
    @abstractmethod
    def sampling_variance(params: Params, size: np.ndarray) -> np.ndarray:
        """The expected variance of a raw estimate about its group's effect."""

    @abstractmethod
    def simulate(self, params: Params, effects: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """New outcomes for these groups, given their effects."""

    @abstractmethod
    def baselines(self) -> Baselines:
        """The estimates with no pooling and with complete pooling."""

    # A family may override these. The defaults suit an outcome that is a mean.

    def to_frame(self) -> pd.DataFrame:
        """Tidy data that have these sufficient statistics, for a refit without the rows."""
        frame = pd.DataFrame({"group": self.groups, "value": self.observed})
        return frame.loc[frame.index.repeat(self.size.astype(int))].reset_index(drop=True)

    def without_cases(self, alone: np.ndarray) -> Self:
        """Statistics from which no single case can be read. Groups that are `alone` lose theirs."""
        filler = self.observed[~alone].mean() * (not self.outcome_support.step)
        size, observed = np.where(alone, 0, self.size), np.where(alone, filler, self.observed)
        return replace(self, size=size, observed=observed)

    def unit(self, size: np.ndarray) -> np.ndarray:
        """The expected outcome of a group of this size whose effect is 1."""
        return np.ones_like(size)

    def columns(self) -> dict[str, np.ndarray]:
        """The data that the group table shows, starting with the size."""
        return {"observations": self.size.astype(int)}

    def features(self, outcomes: np.ndarray) -> Statistics:
        """Further statistics for the model checks, from outcomes with a row for each data set."""
        return {}

    def row_checks(self, data: pd.DataFrame) -> list[Check]:
        """Checks within groups, which are made while the rows are at hand."""
        return []

    def sways_weak_priors(self) -> np.ndarray:
        """Whether each group shifts the weak priors enough to make itself look less extreme."""
        return np.full(len(self), False)

    def quadrature(self, model: pm.Model) -> "Quadrature | None":
        """The exact posterior under the model's priors. With none, the comparisons use draws."""
        return None

    # Only a family whose recipe has a multilevel model needs these.

    @classmethod
    def rows(cls, data: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The size and the outcome of each row of tidy data."""
        return np.array(data.get("n", np.ones(len(data))), float), data["value"].to_numpy()

    def resized(self, size: np.ndarray) -> Self:
        """The same means, as if from this many observations."""
        return replace(self, size=size)

    @staticmethod
    def variance(mean: np.ndarray) -> np.ndarray:
        """The variance of one unit's outcome. For counts it is also the slope of mean on link."""
        return np.ones_like(mean)

    @classmethod
    def dispersion(cls, mean: np.ndarray, size: Any, extra: Any) -> np.ndarray:
        """How much a row's variance grows if its link has an `extra` variance of its own."""
        return 1 + extra * size * cls.variance(mean)

    # The same for every family.

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def groups(self) -> pd.Categorical:
        """The labels as a column of tidy data."""
        return pd.Categorical(self.labels, self.labels)

    @property
    def raw(self) -> np.ndarray:
        """Each group's own estimate, which is NaN for a group with no data."""
        return self.per_unit(self.observed, self.size)

    def per_unit(self, outcome: np.ndarray, size: np.ndarray) -> np.ndarray:
        """Outcomes on the scale of the effects, such as events divided by trials."""
        return outcome / np.where(size > 0, self.unit(size), np.nan)

    def take(self, which: np.ndarray | slice) -> Self:
        """Some of the groups, by position."""
        return replace(self, **{name: values[which] for name, values in self._arrays().items()})

    def without(self, positions: np.ndarray) -> Self:
        """All the groups but these."""
        return self.take(np.delete(np.arange(len(self)), positions))

    def positions(self, labels: Sequence[Any]) -> np.ndarray:
        """The positions of the groups with these labels."""
        found = self.labels.get_indexer(pd.Index([str(label) for label in labels]))
        if (found < 0).any():
            raise InputError(f"there is no group called {str(labels[found.argmin()])!r}")
        return found

    def distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """The positions of the groups with distinct data, and which of those each group equals."""
        table = np.column_stack(list(self._arrays().values())[1:])
        return np.unique(table, axis=0, return_index=True, return_inverse=True)[1:]

    def _arrays(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if np.ndim(value)}

    @classmethod
    def check_threshold(cls, threshold: float | None) -> None:
        """Raise `InputError` for a threshold that no group could have as its effect."""
        if threshold is not None and not cls.support.low < threshold < cls.support.high:
            raise InputError(f"the threshold must be {cls.words.an_effect}, not {threshold:g}")
