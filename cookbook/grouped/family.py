"""The protocol of a kind of data: all that the comparisons and the report may ask of it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr

from cookbook.errors import InputError
from cookbook.grouped.populations import Hypers
from cookbook.grouped.support import Support

if TYPE_CHECKING:
    from cookbook.grouped.quadrature import Quadrature

type Statistics = dict[str, np.ndarray]  # For each feature, its value in several data sets.


@dataclass(frozen=True)
class Words:
    """How a report speaks of a family. A role in braces becomes the user's name for its column."""

    formulas: tuple[str, str]  # For the data, and for the effects.
    meanings: dict[str, str]  # Of the hyperparameters.
    an_effect: str  # What kind of number an effect is.
    case_mix: str  # How to adjust for it.
    quantity: str = "mean {value}"  # What is estimated,
    noun: str = "mean"  # and the short word for it.
    outcome: str = "the mean {value}"  # What is forecast.
    extent: str = "{groups:,} groups, {rows:,} rows"


class Baselines(NamedTuple):
    """The two models with no hierarchy, under a reference prior."""

    unpooled: Any  # The SciPy distribution of each group's effect, from its own data alone.
    pooled: Any  # That of one effect which all groups share.
    log_score: np.ndarray  # The pooled log probability of each group's data, given the others'.


@dataclass(frozen=True, eq=False)
class Family(ABC):
    """Groups' sufficient statistics, and what follows from them given a population.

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
    hyper: ClassVar[dict[str, Support]]  # The model's variables that are reported.
    effect: ClassVar[str]  # The model's variable for the groups' true means or rates.
    support: ClassVar[Support]  # Of an effect.
    outcome_support: ClassVar[Support]
    whole_sizes: ClassVar[bool] = True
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
    def population(values: dict[str, np.ndarray]) -> Hypers:
        """The populations at these values of the hyperparameters."""

    @staticmethod
    @abstractmethod
    def distribution(hypers: Hypers) -> Any:
        """The SciPy distribution of an effect from each population."""

    @abstractmethod
    def update(self, hypers: Hypers) -> Hypers:
        """Each group's posterior, which by conjugacy is a population of its own."""

    @abstractmethod
    def log_marginal(self, hypers: Hypers) -> np.ndarray:
        """The log probability of each group's data, with its effect integrated out."""

    @staticmethod
    @abstractmethod
    def predictive_cdf(hypers: Hypers, size: np.ndarray, outcome: np.ndarray) -> np.ndarray:
        """The probability that a new group of this size has at most this outcome."""

    @staticmethod
    @abstractmethod
    def noise(hypers: Hypers, size: np.ndarray) -> np.ndarray:
        """The expected variance of a raw estimate about its group's effect."""

    @abstractmethod
    def simulate(self, hypers: Hypers, effects: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """New outcomes for these groups, given their effects."""

    @abstractmethod
    def baselines(self) -> Baselines:
        """No pooling and complete pooling."""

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
        """Whether each group moves the weak priors so far that it would look less extreme."""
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
        """Outcomes on the scale of the effects."""
        return outcome / np.where(size > 0, self.unit(size), np.nan)

    def take(self, which: np.ndarray | slice) -> Self:
        """Some of the groups, by position."""
        return replace(self, **{f.name: getattr(self, f.name)[which] for f in fields(self)})

    def positions(self, labels: Sequence[Any]) -> np.ndarray:
        """Where the groups with these labels are."""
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
