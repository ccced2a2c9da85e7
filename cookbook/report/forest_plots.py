"""The forest plot, and the plot of who moved. Each takes a fit and the report's `Options`."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from cookbook.errors import InputError
from cookbook.grouped import comparisons
from cookbook.grouped.comparisons.standings import LIMITS
from cookbook.grouped.fitted import Result
from cookbook.report.axes import EstimateAxis
from cookbook.report.estimate_plots import ALL, flag_marks, intervals
from cookbook.report.labels import name_points, short_names
from cookbook.report.style import BLUE, GREY, INK, ORANGE, figure, legend, styled, titled
from cookbook.report.view import NAMED, View

MOVERS = 10  # So many of those that moved furthest are named.


def forest(result: Result, **options: Any) -> Figure:
    """Each group's own estimate and interval above its shrunken ones, then the two summaries.

    Those are the average, as a diamond, and the prediction interval for a new group.
    """
    view = View(result, **options)
    if not view.named:
        raise InputError(f"a forest plot has room for {NAMED} groups; use caterpillar")
    return titled(draw_forest(view), view.options.title)


def move_plot(result: Result, **options: Any) -> Figure:
    """Each group's place with adjustment, against its place without."""
    view = View(result, **options)
    return titled(draw_moves(view), view.options.title)


@styled()
def draw_forest(view: View, rows: slice = ALL) -> Figure:
    """The forest plot, or some of its rows. The last part ends with the summaries."""
    fit, words, threshold = view.fit, view.words, view.options.threshold
    own = comparisons.pooling(fit)[[f"none_{name}" for name in LIMITS]]
    mean, low, high = np.quantile(fit.population_mean, list(LIMITS.values()))
    new = comparisons.new_group(fit).iloc[0]
    # A few very vague estimates must not flatten the rest.
    widths = own["none_upper"] - own["none_lower"]
    usual = own[widths <= 3 * widths.median()]
    ends = (
        np.nanmin([*usual["none_lower"], new.lower]),
        np.nanmax([*usual["none_upper"], new.upper]),
    )
    scale = EstimateAxis.of(view.table, fit.family, *ends, mean if threshold is None else threshold)
    picture, axes, table = intervals(view, view.table.join(own), scale, words.units, rows)
    picture.set_figheight(2.1 + 0.22 * len(table))

    above, (lower, upper) = (
        table["position"] - 0.3,
        scale.clip(table[["none_lower", "none_upper"]]).T,
    )
    axes.hlines(above, lower, upper, color=INK, lw=0.9)
    look = {"marker": "s", "ms": 3.5, "color": INK, "label": "own estimate and interval"}
    scale.dots(axes, "x", above, table["none_median"], **look)
    for part, look in flag_marks(view, table):
        scale.dots(axes, "x", part["position"], part["median"], **look)
    axes.axvline(mean, color=GREY, lw=1, ls="--", zorder=1)
    if view.meta and scale.low < 0 < scale.high:
        axes.axvline(0, color=INK, lw=0.8, zorder=1)
    if threshold is not None:
        axes.axvline(threshold, color=ORANGE, lw=1.8, ls=":", zorder=1, label="threshold")
    last = len(table) - 1.0
    if table.index[-1] == view.table.index[-1]:
        at, last = last + 1.3, last + 2.3
        axes.fill([low, mean, high, mean], [at, at - 0.35, at, at + 0.35], color=BLUE, zorder=3)
        axes.hlines(last, new.lower, new.upper, color=BLUE, lw=3)
        names = [label.get_text() for label in axes.get_yticklabels()]
        axes.set_yticks([*table["position"], at, last], [*names, "Average", f"A new {words.one}"])
        for label in axes.get_yticklabels()[-2:]:
            label.set_fontweight("bold")
    axes.set_ylim(last + 0.6, -0.8)
    legend(axes)
    return picture


@styled()
def draw_moves(view: View) -> Figure:
    """The plot of `move_plot`."""
    table: pd.DataFrame = view.moves
    count, first = len(table), "best" if view.options.better else "lowest"
    picture, axes = figure(5.2)
    axes.plot([1, count], [1, count], color=GREY, lw=1, ls="--", label="same place")
    look: dict[str, Any] = {"ms": 5 if view.named else 2, "mew": 0, "rasterized": count > 500}
    axes.plot(table["before"], table["after"], "o", color=BLUE, label=view.words.one, **look)
    margin = (0.5 - 0.04 * count, 0.5 + 1.04 * count)
    axes.set(xlim=margin, ylim=margin)
    axes.set_xlabel(f"place without adjustment (1 = {first})")
    axes.set_ylabel("place with adjustment")
    for axis in axes.xaxis, axes.yaxis:
        ticks = MaxNLocator(8, integer=True).tick_values(1, count)
        axis.set_ticks([1, *(tick for tick in ticks if 1 < tick <= count)])
        axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    legend(axes)
    named = table if count <= 2 * MOVERS else table[:MOVERS]
    name_points(axes, short_names(named.index, 20), named["before"], named["after"])
    return picture
