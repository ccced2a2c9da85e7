"""The base class of the families whose outcome is a number of events."""

from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd
import xarray as xr

from cookbook.grouped.family import Baselines, Family, Statistics
from cookbook.grouped.populations import Params
from cookbook.grouped.support import COUNT


class Counts(Family):
    """One row for each group, with its size and its events. The effect is events per unit size."""

    outcome_support = COUNT
    size_role: ClassVar[str]  # The column of sizes in the tidy data.
    size_variable: ClassVar[str]  # The model's variable that holds the sizes.
    jeffreys: ClassVar[Params]  # Jeffreys's prior, as a population.

    @classmethod
    def from_frame(cls, data: pd.DataFrame) -> Self:
        labels = pd.Index(data["group"].astype(str))
        return cls(labels, data[cls.size_role].to_numpy(float), data["events"].to_numpy(float))

    @classmethod
    def frame(cls, labels: pd.Index, constants: xr.DataTree, observed: np.ndarray) -> pd.DataFrame:
        columns = cls(labels, np.asarray(constants[cls.size_variable]), observed).columns()
        return pd.DataFrame({"group": pd.Categorical(labels, labels), **columns})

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
