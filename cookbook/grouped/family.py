"""`Family`, the interface through which the comparisons and the report use a kind of data."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr

from cookbook.errors import InputError
from cookbook.grouped.populations import Params
from cookbook.grouped.support import Support

if TYPE_CHECKING:
    from cookbook.grouped.quadrature import Quadrature

type Statistics = dict[str, np.ndarray]  # For each feature, its value in several data sets.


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
    A subclass may add fields, each an array with one entry for every group.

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

    @classmethod
    @abstractmethod
    def frame(cls, labels: pd.Index, constants: xr.DataTree, observed: np.ndarray) -> pd.DataFrame:
        """Recover the tidy data from a fit's labels, constant data and observed values."""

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

    @staticmethod
    @abstractmethod
    def predictive_cdf(params: Params, size: np.ndarray, outcome: np.ndarray) -> np.ndarray:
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

    def unit(self, size: np.ndarray) -> np.ndarray:
        """The expected outcome of a group of this size whose effect is 1."""
        return np.ones_like(size)

    def columns(self) -> dict[str, np.ndarray]:
        """The data that the group table shows, starting with the size."""
        return {"observations": self.size.astype(int)}

    def features(self, outcomes: np.ndarray) -> Statistics:
        """Further statistics for the model checks, from outcomes with a row for each data set."""
        return {}

    def row_checks(
        self, data: pd.DataFrame, count: int, rng: np.random.Generator
    ) -> list[Iterator[Statistics]]:
        """Checks within groups. Each yields the data's statistics, then `count` replicates'."""
        return []

    def sways_weak_priors(self) -> np.ndarray:
        """Whether each group shifts the weak priors enough to make itself look less extreme."""
        return np.full(len(self), False)

    def quadrature(self, model: pm.Model) -> "Quadrature | None":
        """The exact posterior under the model's priors. With none, the comparisons use draws."""
        return None

    # The same for every family.

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def raw(self) -> np.ndarray:
        """Each group's own estimate, which is NaN for a group with no data."""
        return self.per_unit(self.observed, self.size)

    def per_unit(self, outcome: np.ndarray, size: np.ndarray) -> np.ndarray:
        """Outcomes on the scale of the effects, such as events divided by trials."""
        return outcome / np.where(size > 0, self.unit(size), np.nan)

    def take(self, which: np.ndarray | slice) -> Self:
        """Some of the groups, by position."""
        return replace(self, **{f.name: getattr(self, f.name)[which] for f in fields(self)})

    def positions(self, labels: Sequence[Any]) -> np.ndarray:
        """The positions of the groups with these labels."""
        found = self.labels.get_indexer(pd.Index([str(label) for label in labels]))
        if (found < 0).any():
            raise InputError(f"there is no group called {str(labels[found.argmin()])!r}")
        return found

    def distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """The positions of the groups with distinct data, and which of those each group equals."""
        table = np.column_stack([getattr(self, f.name) for f in fields(self)[1:]])
        return np.unique(table, axis=0, return_index=True, return_inverse=True)[1:]

    @classmethod
    def check_threshold(cls, threshold: float | None) -> None:
        """Raise `InputError` for a threshold that no group could have as its effect."""
        if threshold is not None and not cls.support.low < threshold < cls.support.high:
            raise InputError(f"the threshold must be {cls.words.an_effect}, not {threshold:g}")
