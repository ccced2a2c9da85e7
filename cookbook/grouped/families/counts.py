"""The base class of the families whose outcome is a number of events."""

from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from cookbook.grouped.family import Baselines, Family, Statistics
from cookbook.grouped.populations import Params
from cookbook.grouped.support import COUNT


class Counts(Family):
    """Each group has a size and a number of events. The effect is events per unit size."""

    outcome_support = COUNT
    size_role: ClassVar[str]  # The column of sizes in the tidy data.
    jeffreys: ClassVar[Params]  # Jeffreys's prior, as a population.

    @classmethod
    def rows(cls, data: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        return data[cls.size_role].to_numpy(float), data["events"].to_numpy(float)

    @classmethod
    def from_frame(cls, data: pd.DataFrame) -> Self:
        group = data["group"]
        if group.dtype != "category":  # a frame that has not been through `load`
            group = group.astype(pd.CategoricalDtype(group.unique()))
        which, labels = group.cat.codes, group.cat.categories
        return cls(labels, *(np.bincount(which, x, len(labels)) for x in cls.rows(data)))

    def to_frame(self) -> pd.DataFrame:
        columns = {"group": self.groups, self.size_role: self.size, "events": self.observed}
        return pd.DataFrame(columns)

    def columns(self) -> dict[str, np.ndarray]:
        size = self.size.astype("int64" if self.whole_sizes else float)
        return {self.size_role: size, "events": self.observed.astype("int64")}

    def unit(self, size: np.ndarray) -> np.ndarray:
        return size

    def features(self, outcomes: np.ndarray) -> Statistics:
        return {"groups with no events": (outcomes == 0).sum(1)}

    def baselines(self) -> Baselines:
        def posterior(size: np.ndarray, events: np.ndarray) -> Params:
            return replace(self, size=size, observed=events).update(self.jeffreys)

        size, events = self.size.sum(), self.observed.sum()
        return Baselines(
            self.distribution(posterior(np.where(self.size > 0, self.size, np.nan), self.observed)),
            self.distribution(posterior(size, events)),
            self.log_marginal(posterior(size - self.size, events - self.observed)),
        )
