"""A recipe's result, with its data and posterior recovered once for all the comparisons."""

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
from cookbook.grouped.family import Family
from cookbook.grouped.posterior import Posterior, Sampled
from cookbook.grouped.quadrature import Quadrature
from cookbook.grouped.recipe import find_recipe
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
        self.recipe = find_recipe(attrs["recipe"])
        labels = pd.Index(result["posterior"]["group"].values, dtype=str)
        (observed,) = result["observed_data"].data_vars.values()
        constants = result.children["constant_data"]
        self.data = self.recipe.family.frame(labels, constants, observed.values)
        self.family: Family = self.recipe.family.from_frame(self.data)
        self.names: dict[str, str] = {role: role for role in self.data} | json.loads(attrs["names"])
        self.cache: dict[Callable[..., Any], Any] = {}

    @staticmethod
    def of(result: Result) -> "Fitted":
        return result if isinstance(result, Fitted) else Fitted(result)

    @property
    def scale_from_data(self) -> bool:
        """Whether the fit's priors took their scale from the data."""
        return self.attrs["priors"] == "weak" and self.family.weak_priors_use_data

    def draws(self, name: str) -> np.ndarray:
        """A variable's draws, chain after chain, with a column for each element."""
        return _stacked(self.result, name)

    @cached_property
    def effects(self) -> np.ndarray:
        """The groups' effects, with a row for each draw and a column for each group."""
        return self.draws(self.family.effect)

    @cached_property
    def population_mean(self) -> np.ndarray:
        """The draws of the population's mean, as a column."""
        return self.family.distribution(self.sampled.params).mean()

    @cached_property
    def sampled(self) -> Sampled:
        """The posterior according to the draws."""
        return _sampled(self.family, self.result)

    @cached_property
    def exact(self) -> Quadrature | None:
        """The posterior by quadrature, if there is one."""
        if not self.use_quadrature:
            return None
        return self.family.quadrature(self._model(self.attrs["priors"], self.data))

    @property
    def posterior(self) -> Posterior:
        """What the comparisons read: the quadrature if there is one, and otherwise the draws."""
        return self.exact or self.sampled

    @cached_property
    def verdict(self) -> Verdict:
        """The verdict, worked out afresh because draws may have been dropped since the fit."""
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


def cached[T](function: Callable[[Fitted], T]) -> Callable[[Fitted], T]:
    """Cache a function's value in the `Fitted` that it is called with."""

    @wraps(function)
    def recall(fit: Fitted) -> T:
        if function not in fit.cache:
            fit.cache[function] = function(fit)
        return fit.cache[function]

    return recall


def _sampled(family: Family, result: xr.DataTree) -> Sampled:
    return Sampled(family, {name: _stacked(result, name) for name in family.hyper})


def _stacked(result: xr.DataTree, name: str) -> np.ndarray:
    values = result["posterior"][name].transpose("chain", "draw", ...).values
    return values.reshape(values.shape[0] * values.shape[1], -1)
