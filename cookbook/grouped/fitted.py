"""A fit, unpacked once for all the questions put to it."""

import json
from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr

from cookbook.errors import InputError
from cookbook.gibbs.convergence import Verdict
from cookbook.grouped import registry
from cookbook.grouped.family import Family
from cookbook.grouped.posterior import Posterior, Sampled
from cookbook.grouped.quadrature import Quadrature
from cookbook.grouped.verdict import judge_groups

type Result = xr.DataTree | Fitted


class Fitted:
    """The data, draws and posterior behind a recipe's result.

    Pass one of these in place of the result to share work between several calls.

    Parameters
    ----------
    result
        A recipe's fit, or a reopened ``posterior.nc``.
    quadrature
        If False, answer from draws even where the family has a quadrature.
    """

    def __init__(self, result: xr.DataTree, quadrature: bool = True) -> None:
        attrs = getattr(result, "attrs", {})
        if "recipe" not in attrs:
            raise InputError("expected the result of a grouped recipe's fit(), or its posterior.nc")
        self.result, self.attrs, self.use_quadrature = result, attrs, quadrature
        self.recipe = registry.find(attrs["recipe"])
        labels = pd.Index(result["posterior"]["group"].values, dtype=str)
        (observed,) = result["observed_data"].data_vars.values()
        constants = result.children["constant_data"]
        self.data = self.recipe.family.frame(labels, constants, observed.values)
        self.family: Family = self.recipe.family.from_frame(self.data)
        self.names: dict[str, str] = {role: role for role in self.data} | json.loads(attrs["names"])
        self.memory: dict[Callable[..., Any], Any] = {}

    @staticmethod
    def of(result: Result) -> "Fitted":
        return result if isinstance(result, Fitted) else Fitted(result)

    @property
    def scale_from_data(self) -> bool:
        """Whether the priors took a scale from the data. A bounded effect needs none."""
        return self.attrs["priors"] == "weak" and self.family.support.high == np.inf

    def draws(self, name: str) -> np.ndarray:
        """A variable's draws, chain after chain, with a column for each element."""
        return _stacked(self.result, name)

    @cached_property
    def effects(self) -> np.ndarray:
        """The draws (down) of each group's effect (across)."""
        return self.draws(self.family.effect)

    @cached_property
    def population_mean(self) -> np.ndarray:
        """The draws of the population's mean, as a column."""
        return self.family.distribution(self.sampled.hypers).mean()

    @cached_property
    def sampled(self) -> Sampled:
        """The posterior according to the draws."""
        return _sampled(self.family, self.result)

    @cached_property
    def exact(self) -> Quadrature | None:
        """The posterior by quadrature, if there is one."""
        model = self._model(self.attrs["priors"], self.data)
        return self.family.quadrature(model) if self.use_quadrature else None

    @property
    def posterior(self) -> Posterior:
        """What the comparisons read: the quadrature if there is one, and otherwise the draws."""
        return self.exact or self.sampled

    @cached_property
    def verdict(self) -> Verdict:
        """The verdict on these draws. A stored one may be absent, or be of draws since cut."""
        return judge_groups(self.result, self.family, self.exact)

    def refit(self, priors: str, data: pd.DataFrame | None = None) -> Posterior:
        """The posterior under the "lecture", "weak" or "custom" priors, or from other data."""
        family = self.family if data is None else self.family.from_frame(data)
        model = self._model(priors, self.data if data is None else data)
        exact = family.quadrature(model) if self.use_quadrature else None
        return exact or _sampled(family, self.recipe.sample_hyperparameters(model))

    def _model(self, priors: str, data: pd.DataFrame) -> pm.Model:
        stored = json.loads(self.attrs["constants"]) if priors == "custom" else {}
        constants = None if priors == "weak" else self.recipe.constants(**stored)
        return self.recipe.build(data, constants)


def remembered[T](function: Callable[[Fitted], T]) -> Callable[[Fitted], T]:
    """Work something out once for each `Fitted`."""

    @wraps(function)
    def recall(fit: Fitted) -> T:
        if function not in fit.memory:
            fit.memory[function] = function(fit)
        return fit.memory[function]

    return recall


def _sampled(family: Family, result: xr.DataTree) -> Sampled:
    return Sampled(family, {name: _stacked(result, name) for name in family.hyper})


def _stacked(result: xr.DataTree, name: str) -> np.ndarray:
    values = result["posterior"][name].transpose("chain", "draw", ...).values
    return values.reshape(values.shape[0] * values.shape[1], -1)
