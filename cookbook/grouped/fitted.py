"""A recipe's result, with its data and posterior recovered once for all the comparisons."""

import json
from collections.abc import Callable
from copy import copy
from functools import cached_property, wraps
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr

from cookbook.errors import InputError
from cookbook.gibbs.convergence import Verdict
from cookbook.grouped import checking, stored
from cookbook.grouped.arrays import stacked
from cookbook.grouped.family import Family
from cookbook.grouped.multilevel.equivalent import judged, reported
from cookbook.grouped.posterior import Posterior, Sampled
from cookbook.grouped.quadrature import Quadrature
from cookbook.grouped.recipe import find_recipe
from cookbook.grouped.support import Support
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

    Attributes
    ----------
    totals
        The groups' data as given.
    family
        The groups' data as the comparisons read them. For a `multilevel` fit these are the
        equivalent data, and otherwise the totals.
    adjust
        The covariates' names.
    withheld
        The labels of groups of one case, if their data were left out of the stored fit.
    """

    def __init__(self, result: xr.DataTree, quadrature: bool = True) -> None:
        attrs = getattr(result, "attrs", {})
        if "recipe" not in attrs:
            raise InputError("expected the result of a grouped recipe's fit(), or its posterior.nc")
        self.recipe = find_recipe(attrs["recipe"], attrs["family"])
        self.result = result = stored.current(result, self.recipe.family)
        self.attrs, self.multilevel = result.attrs, bool(attrs.get("multilevel"))
        self.use_quadrature = quadrature or self.multilevel
        self.family = stored.as_family(self.recipe.family, result["group_data"])
        self.totals = stored.as_family(self.recipe.family, result["group_totals"])
        self.adjust: list[str] = json.loads(attrs.get("adjust", "[]"))
        self.withheld: list[str] = list(self.totals.labels[stored.withheld(result)])
        roles = {role: role for role in self.recipe.roles.options}
        self.names: dict[str, str] = roles | json.loads(attrs["names"])
        self.cache: dict[Callable[..., Any], Any] = {}

    @staticmethod
    def of(result: Result) -> "Fitted":
        return result if isinstance(result, Fitted) else Fitted(result)

    def holding(self, result: xr.DataTree) -> "Fitted":
        """This fit and the work done on it, around another result with the same draws and data."""
        other = copy(self)
        other.quadrature, other.verdict = self.quadrature, self.verdict
        other.result, other.attrs = result, result.attrs
        return other

    @property
    def scale_from_data(self) -> bool:
        """Whether the fit's priors took their scale from the data."""
        uses_data = self.family.weak_priors_use_data or self.multilevel
        return self.attrs["priors"] == "weak" and uses_data

    @property
    def hyper(self) -> dict[str, Support]:
        """The scalar parameters that were sampled, as they are reported."""
        return reported(self.recipe.family, self.result)

    @property
    def row_checks(self) -> pd.DataFrame:
        """The model checks that needed the rows."""
        return stored.as_table(self.result, "row_checks", checking.COLUMNS)

    @property
    def row_variance(self) -> float:
        """The variance between a group's rows on the link scale, if the model has any."""
        return float(np.mean(self.draws("sigma_row") ** 2)) if "sigma_row" in self.hyper else 0.0

    def draws(self, name: str) -> np.ndarray:
        """A variable's draws, chain after chain, with a column for each element."""
        return stacked(self.result, name)

    @cached_property
    def effects(self) -> np.ndarray:
        """The groups' effects, with a row for each draw and a column for each group."""
        return self.draws(self.family.effect)

    @cached_property
    def population_mean(self) -> np.ndarray:
        """The draws of the population's mean, as a column."""
        if self.multilevel:
            return self.draws(next(iter(self.hyper)))
        return self.family.distribution(self.sampled.params).mean()

    @cached_property
    def sampled(self) -> Sampled:
        """The posterior according to the draws, unless they are of a multilevel model of counts."""
        return _sampled(self.family, self.result)

    @cached_property
    def quadrature(self) -> Quadrature | None:
        """The posterior given `family`, by quadrature, if there is one."""
        if not self.use_quadrature:
            return None
        return self.family.quadrature(self._model(self.attrs["priors"], self.family))

    @property
    def exact(self) -> Quadrature | None:
        """The quadrature, if it is of the very posterior that was sampled."""
        return None if self.multilevel or self.withheld else self.quadrature

    @property
    def posterior(self) -> Posterior:
        """What the comparisons read: the quadrature if there is one, and otherwise the draws."""
        return self.quadrature or self.sampled

    @property
    def posterior_of_new(self) -> Posterior:
        """What forecasts of a new group read: the model's own draws, if they describe one.

        Equivalent data hide the freedom that covariates of the groups use up, so among few groups
        their forecasts would be too narrow.
        """
        own = self.multilevel and self.hyper == self.family.hyper
        return self.sampled if own else self.posterior

    @cached_property
    def verdict(self) -> Verdict:
        """The verdict, worked out afresh because draws may have been dropped since the fit."""
        return judge_groups(self.result, judged(self.recipe.family, self.result), self.exact)

    def refit(self, priors: str, family: Family | None = None) -> Posterior:
        """The posterior under the "lecture", "weak" or "custom" priors, or given other groups."""
        family = self.family if family is None else family
        model = self._model(priors, family)
        exact = family.quadrature(model) if self.use_quadrature else None
        return exact or _sampled(family, self.recipe.sample_hyperparameters(model))

    def _model(self, priors: str, family: Family) -> pm.Model:
        given = json.loads(self.attrs["constants"]) if priors == "custom" else {}
        constants = None if priors == "weak" else self.recipe.constants(**given)
        return self.recipe.build(family.take(family.size > 0).to_frame(), constants)


def cached[T](function: Callable[[Fitted], T]) -> Callable[[Fitted], T]:
    """Cache a function's value in the `Fitted` that it is called with."""

    @wraps(function)
    def recall(fit: Fitted) -> T:
        if function not in fit.cache:
            fit.cache[function] = function(fit)
        return fit.cache[function]

    return recall


def _sampled(family: Family, result: xr.DataTree) -> Sampled:
    return Sampled(family, {name: stacked(result, name) for name in family.hyper})
