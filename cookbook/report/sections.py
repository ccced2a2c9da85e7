"""The sections of the page. Each is a function from a `View` to a `Section` or None.

A section is written out by the template of its function's name, in templates/sections/.
"""

from collections.abc import Callable
from json import loads
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cookbook.grouped import comparisons
from cookbook.grouped.arrays import QUANTILES, evenly
from cookbook.grouped.summary import summarize
from cookbook.report import effects, estimate_plots, forest_plots, league_plots, sampler_plots
from cookbook.report.labels import sheets
from cookbook.report.sentences import context, trust
from cookbook.report.view import View
from cookbook.report.wording import amount

EXTREMES = 15  # Of groups too many to name, a table lists this many at each end,
MOST_FLAGGED = 50  # and this many that are out of line.


class Section(NamedTuple):
    """A heading, the word for it among the page's links, and the values for its template."""

    heading: str
    link: str
    values: dict[str, Any]


def reference(view: View) -> Section | None:
    if view.reference is None:
        return None
    table = view.differences
    values = {
        "pictures": _sheets(view, estimate_plots.draw_differences, len(table)),
        "table": _listed(view, table),
    }
    return Section(f"Compared with {view.words.name(view.reference)}", "Differences", values)


def estimates(view: View) -> Section:
    draw = forest_plots.draw_forest if view.meta and view.named else estimate_plots.draw_estimates
    pictures = _sheets(view, draw, len(view.table))
    heading = f"Each {view.words.one}'s {view.words.noun}"
    return Section(heading, "Estimates", {"pictures": pictures})


def outliers(view: View) -> Section | None:
    if view.pair and view.flagged.empty:
        return None
    sizes = view.fit.totals.size
    size = np.quantile(sizes[sizes > 0], 0.5, method="inverted_cdf")
    forecast = comparisons.predict(view.fit, size).iloc[0][list(QUANTILES)]
    values = {
        "pictures": [league_plots.draw_funnel(view, with_key=False)],
        "key": league_plots.funnel_key(view),
        "size": size**-0.5 if view.meta else size,
        "forecast": forecast.map(view.words.value if (forecast % 1).any() else amount),
    }
    return Section(f"Is any {view.words.one} out of line?", "Out of line?", values)


def adjustment(view: View) -> Section | None:
    if not view.fit.adjust:
        return None
    values = {
        "effects": effects.effects(view),
        "measure": effects.measure(view),
        "within": (comparisons.coefficients(view.fit)["compared"] == "within groups").any(),
        "pictures": [forest_plots.draw_moves(view)] if view.league else [],
        "movers": [] if view.meta else view.moves.query("moved != 0")[: forest_plots.MOVERS],
    }
    return Section("What adjusting changes", "Covariates" if view.meta else "Case mix", values)


def table(view: View) -> Section:
    heading = f"The {view.words.many} in figures"
    return Section(heading, "Table", {"table": _listed(view, view.table)})


def ranks(view: View) -> Section | None:
    if not view.league:
        return None
    pictures = _sheets(view, league_plots.draw_ranks, len(view.table))
    return Section("How firm is the ranking?", "Ranking", {"pictures": pictures})


def data(view: View) -> Section:
    return Section("The data", "Data", {"notes": loads(view.fit.attrs["notes"])})


def model(view: View) -> Section:
    return Section("The model", "Model", {})


def pooling(view: View) -> Section:
    order = view.standings.index
    values = {
        "pictures": [estimate_plots.draw_shrinkage(view)],
        "table": comparisons.pooling(view.fit).loc[order[evenly(len(order), 12)]],
        "gain": context.pooling_gain(view),
    }
    return Section("What pooling does", "Pooling", values)


def checks(view: View) -> Section:
    least_expected = view.table.dropna(subset="p_value").nsmallest(5, "p_value")
    values = {"table": comparisons.checks(view.fit), "least_expected": least_expected}
    return Section("Does the model fit?", "Checks", values)


def priors(view: View) -> Section:
    found, main = comparisons.sensitivity(view.fit), len(view.fit.family.hyper) + 1
    rest = found[main:].sort_values(["differs", "shift"], key=abs, ascending=False)
    values = {
        "finding": trust.priors(view),
        "table": pd.concat([found[:main], rest[:3]]),
        "sets": found.attrs["priors"],
    }
    return Section("Do the priors matter?", "Priors", values)


def sampler(view: View) -> Section:
    fit = view.fit
    long_enough = fit.result["posterior"].sizes["draw"] >= sampler_plots.FEWEST_DRAWS
    values = {
        "summary": summarize(fit.result, fit.hyper, known=fit.verdict.table),
        "exact": fit.exact.hyperparameters if fit.exact else None,
        "marginals": [sampler_plots.marginals(fit)],
        "trace": [sampler_plots.trace_plot(fit)],
        "chain_ranks": [sampler_plots.rank_plot(fit)] if long_enough else [],
    }
    return Section("The sampler", "Sampler", values)


type Part = Callable[[View], Section | None]

# The main part is for a reader who has seen no lecture. Symbols and p-values go in the appendix.
MAIN: list[Part] = [reference, estimates, outliers, adjustment, table, ranks, data]
APPENDIX: list[Part] = [model, pooling, checks, priors, sampler]


def _sheets(view: View, draw: Callable[[View, slice], Figure], rows: int) -> list[Figure]:
    """A plot with a row for each group, in pieces that each fit on a printed page."""
    return [draw(view, part) for part in (sheets(rows) if view.named else [slice(None)])]


def _listed(view: View, table: pd.DataFrame) -> pd.DataFrame:
    """The rows that the page lists: all, or the extremes and those most out of line."""
    if view.named:
        return table
    labels = table.index
    chosen = [*labels[:EXTREMES], *labels[-EXTREMES:], *view.flagged.index[:MOST_FLAGGED]]
    return table[labels.isin(chosen)]
