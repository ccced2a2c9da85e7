"""The funnel plot and the plot of rank probabilities."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from cookbook.grouped.comparisons import funnel_limits, rank_probabilities
from cookbook.grouped.fitted import Result
from cookbook.report.axes import EstimateAxis, log_axis, root_axis
from cookbook.report.estimate_plots import ALL, flag_marks
from cookbook.report.labels import key, name_points, name_rows, short_names
from cookbook.report.style import (
    BLUE,
    GREY,
    INK,
    figure,
    legend,
    plot_text,
    styled,
    titled,
)
from cookbook.report.view import NAMED, View

LETTERS = 250  # About as many as fit among a funnel's points. Beyond that, names go in a key.
BINS = 60  # For the ranks of groups that are too many to name.


def funnel(result: Result, **options: Any) -> Figure:
    """Raw values against size, inside the 95% and 99.8% limits of the fitted hierarchy.

    Up to 150 groups are named, beside their points or in a key. The keywords are `Options`.
    """
    view = View(result, **options)
    return titled(draw_funnel(view), view.options.title)


def rank_distributions(result: Result, **options: Any) -> Figure:
    """The probability of each rank for each group, with the groups in order of estimate.

    Beyond 150 groups, neighbouring groups and neighbouring ranks are taken together. The keywords
    are `Options`.
    """
    view = View(result, **options)
    return titled(draw_ranks(view), view.options.title)


@styled()
def draw_funnel(view: View, with_key: bool = True) -> Figure:
    """The funnel plot. The page lists the `funnel_key` itself, where long names have room."""
    fit, words = view.fit, view.words
    table = view.table
    seen = table[table["size"] > 0].sort_values("p_value", kind="stable")
    flagged = seen.index.isin(view.flagged.index)
    smallest, largest = seen["size"].agg(["min", "max"])
    start = max(smallest / 2, 0.85 * (fit.family.whole_sizes and smallest >= 1))
    limits = funnel_limits(fit, np.geomspace(start, largest * 1.5, 24))
    # Show the points and the limits for larger groups. Those for the smallest may be far wider.
    neck = limits.iloc[len(limits) // 2]
    crushed = fit.family.support.nonnegative and neck.max() > 5 * table["median"].max()
    neck = neck.clip(upper=100 * table["upper"].max()) if crushed else neck
    scale = EstimateAxis.of(table, fit.family, *neck, *seen["own"][flagged])

    keyed = funnel_key(view)
    names = _names(view, seen, keyed)
    height = 4.2 if len(names) <= 30 else 6.4
    picture, axes = figure(height)
    if keyed and with_key:
        key(picture, keyed)
    log_axis(axes, "x", np.log10(limits.index[-1] / limits.index[0]))
    axes.set(xlim=(limits.index[0], limits.index[-1]), xlabel=plot_text(words.weight))
    scale.apply(axes, "y", words.units, words.direction)
    if crushed and not scale.log:
        root_axis(axes, scale.high, words.units)
    for level, style in ("99.8", ":"), ("95", "--"):
        lower, upper = limits[f"lower_{level}"], limits[f"upper_{level}"]
        axes.fill_between(limits.index, lower, upper, color=BLUE, alpha=0.08, lw=0)
        axes.plot(lower, ls=style, color=BLUE, lw=1.3, zorder=3, label=f"{level}% limits")
        axes.plot(upper, ls=style, color=BLUE, lw=1.3, zorder=3)
    mean = float(np.median(fit.population_mean))
    axes.axhline(mean, color=GREY, lw=1, label="average")
    size = 5 if len(seen) <= 30 else 4 if view.named else 2.5 if len(seen) <= 3000 else 1
    usual = {"ms": size, "mew": 0, "color": INK, "alpha": 1 if view.named else 0.5}
    for rows, look in [(seen[~flagged], usual), *flag_marks(view, seen)]:
        scale.dots(axes, "y", rows["size"], rows["own"], **look)
    legend(axes)
    named, font = seen[: len(names)], 8.5 if len(names) <= 30 else 7.5
    name_points(axes, names, named["size"], scale.clip(named["own"]), font, mean)
    return picture


def funnel_key(view: View) -> list[str]:
    """The labels from left to right, if they are too long for the funnel and points get numbers."""
    sizes = view.standings["size"]
    labels = sizes[sizes > 0].sort_values(kind="stable").index
    lengths = [min(len(label), 24) for label in labels]
    return list(labels) if view.named and sum(lengths) > LETTERS and max(lengths) > 4 else []


def _names(view: View, seen: pd.DataFrame, keyed: list[str]) -> list[str]:
    """The text for the first of these points, which are in order of surprise."""
    if not view.named:
        unusual = max(len(view.flagged), (seen["p_value"] * len(seen) < 2).sum())
        return short_names(seen.index[: min(unusual, 8)], 24)
    names = short_names(seen.index, 24)
    spelled = min(len(view.flagged), 6) if keyed else len(names)
    return names[:spelled] + [str(keyed.index(label) + 1) for label in seen.index[spelled:]]


@styled()
def draw_ranks(view: View, rows: slice = ALL) -> Figure:
    """The plot of rank probabilities, or some of its rows in the same colours."""
    words, order, better = view.words, view.standings.index, view.options.better
    count = len(order)
    table = rank_probabilities(view.fit, NAMED if view.named else BINS).loc[order]
    if not view.named:
        # Bins differ in width by one rank, which would show as stripes.
        widths = np.diff(table.columns, append=count + 1)
        table = table.groupby(np.arange(count) * BINS // count).mean() / widths * widths.mean()
    chances = table.to_numpy()[:, ::-1] if better == "high" else table.to_numpy()
    height = len(order[rows])

    picture, axes = figure(1.2 + 0.17 * max(height, 6) if view.named else 4.4)
    norm = PowerNorm(0.6 if count <= 30 else 0.45, vmin=0, vmax=chances.max())
    extent = (0.5, count + 0.5, height - 0.5, -0.5)
    look = {"cmap": "Blues", "norm": norm, "interpolation": "none"}
    image = axes.imshow(chances[rows], aspect="auto", extent=extent, **look)
    axes.set_xlabel(f"rank (1 = {'best' if better else 'lowest'})")
    axes.xaxis.set_major_locator(MaxNLocator(6 if count > 12 else 12, integer=True))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    if view.named:
        name_rows(axes, order, words.one, rows)
    else:
        axes.set_ylabel(f"{words.many}, from the {'best' if better else 'highest'} estimate down")
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    shrink = min(1, 3.5 / picture.get_figheight())
    picture.colorbar(image, label="chance", format=PercentFormatter(1, 0), shrink=shrink)
    return picture
