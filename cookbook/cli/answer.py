"""All that a recipe's command has to say about one fit."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from xarray import DataTree

from cookbook.gibbs.derivation import agrees
from cookbook.grouped.comparisons import outliers
from cookbook.grouped.comparisons.standings import share_above
from cookbook.grouped.fitted import Fitted
from cookbook.grouped.recipe import Recipe
from cookbook.grouped.summary import summarize

ALL_SHOWN = 12  # so many groups fit on the screen
EXTREMES = 3  # of more, it shows so many at each end
# ESS and R-hat take half a second for a million draws. Past the budget, not all groups get them.
DIAGNOSIS_BUDGET = 4_000_000
MOST_JUDGED = 10_000  # for more groups, the search for outliers is left to the report


class Answer:
    """The sampled table, its verdict, and exact values for the rows that the screen shows.

    Attributes
    ----------
    table
        Every parameter's summary. A moment that does not exist is NaN.
    shown
        Positions of the groups on the screen: all in file order, or the extremes by median.
    """

    def __init__(
        self, recipe: Recipe, data: pd.DataFrame, result: DataTree, threshold: float | None
    ) -> None:
        self.recipe, self.data, self.result, self.threshold = recipe, data, result, threshold
        self.attrs, self.sizes = result.attrs, result["posterior"].sizes
        self.fitted = Fitted(result)  # a report takes it too, and shares its quadrature
        self.family = family = self.fitted.family
        self.page: Path | None = None

        verdict = self.fitted.verdict
        verdict.store(result)
        self.hyper = summarize(result, family.hyper, known=verdict.table)
        self.effects, self.shown = _effects(result["posterior"][family.effect], verdict.table)
        self.diagnosed = int(self.effects.ess.count())
        posterior = self.fitted.posterior
        self.exact = posterior.parameters(list(family.labels[np.sort(self.shown)]))
        # Draws always have a mean and an sd, even where the posterior has none.
        moments = ["mean", "sd"]
        self.hyper[moments] = self.hyper[moments].where(self.exact.notna())
        self.effects[moments] = self.effects[moments].where(posterior.has_moments(family.size))
        self.table = pd.concat([self.hyper, self.effects])
        self.problems = verdict.problems
        self.divergences = int(np.sum(result["sample_stats"].dataset.get("diverging", 0)))

        if threshold is not None:
            self.effects["p_above_threshold"] = share_above(self.fitted, threshold)
        self.cross_check: dict[str, bool] = {}
        if self.attrs["sampler"] == "lecture":
            self.cross_check = agrees(recipe.steps(recipe.model(data, "lecture")))

    def as_dict(self) -> dict[str, Any]:
        """The answer as `--json` gives it."""
        attrs, slide = self.attrs, self.slide()
        return {
            "recipe": self.recipe.name,
            "columns": self.data.attrs["names"],
            "notes": self.data.attrs["notes"],
            "groups": len(self.effects),
            "priors": attrs["priors"],
            "priors_text": attrs["priors_text"].splitlines(),
            "priors_scale_from_data": self.fitted.scale_from_data,
            "sampler": attrs["sampler"],
            "driver": attrs["driver"],
            "steps": attrs["steps_text"].splitlines(),
            "derive_agrees": self.cross_check or None,
            "chains": self.sizes["chain"],
            "draws": self.sizes["draw"],
            "tune": attrs["tune"],
            "seed": attrs["seed"],
            "converged": not self.problems,
            "problems": self.problems,
            "divergences": self.divergences,
            "groups_diagnosed": self.diagnosed,
            "threshold": self.threshold,
            "parameters": self.hyper.to_dict("index") | self.effects.to_dict("index"),
            "exact": self.exact.to_dict("index"),
            "slide": {name: row._asdict() for name, row in slide.items()} or None,
            "out_of_line": self.out_of_line,
            "report": self.page and str(self.page),
        }

    @property
    def comparable(self) -> bool:
        """Whether these are a user's groups, sampled well enough to be compared."""
        return not (self.data.attrs["lecture"] or self.problems)

    @cached_property
    def out_of_line(self) -> dict[str, str] | None:
        """Which of a user's groups are unusually "high" or "low", the most surprising first."""
        if not self.comparable or (len(self.family) > MOST_JUDGED and self.page is None):
            return None
        flags = outliers(self.fitted).sort_values("p_value", kind="stable")["flag"]
        return flags[flags.isin(["high", "low"])].to_dict()

    def slide(self) -> dict[str, Any]:
        """The lecture's figures, if this run answers the lecture's question."""
        same = self.data.attrs["lecture"] and self.attrs["priors"] == "lecture"
        return dict(self.recipe.slide) if same else {}


def _effects(draws: Any, known: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """The groups' summary, and the positions of those to show."""
    diagnose: list[int] | None = [] if draws.size > DIAGNOSIS_BUDGET else None
    table = summarize({draws.name: draws}, diagnose=diagnose, known=known)
    shown = np.arange(len(table))
    if len(table) > ALL_SHOWN:
        order = np.argsort(table["median"].to_numpy(), kind="stable")
        shown = np.r_[order[:EXTREMES], order[-EXTREMES:]]
        table.iloc[shown] = summarize({draws.name: draws[..., shown]}, known=table).to_numpy()
    return table, shown
