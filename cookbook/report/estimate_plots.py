"""Pictures of the groups' estimates. Each public one takes a fit and the report's `Options`."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from cookbook.errors import InputError
from cookbook.grouped.arrays import evenly
from cookbook.grouped.families import Ratios
from cookbook.grouped.fitted import Result
from cookbook.report.axes import EstimateAxis, log_axis
from cookbook.report.labels import name_points, name_rows, short_names
from cookbook.report.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    SKY,
    VERMILION,
    figure,
    legend,
    plot_text,
    styled,
    titled,
)
from cookbook.report.units import Units
from cookbook.report.view import NAMED, View

ALL = slice(None)


def caterpillar(result: Result, threshold: float | None = None, **options: Any) -> Figure:
    """Each group's shrunken estimate and 95% interval, in order, with its raw value.

    Up to 150 groups get a named row each. Beyond that they stand side by side, and beyond 2,000
    an even selection of them does, with all that are out of line.
    """
    view = View(result, threshold=threshold, **options)
    return titled(draw_estimates(view), view.options.title)


def difference_plot(result: Result, reference: Any = None, **options: Any) -> Figure:
    """Each group's difference from the reference, with its 95% interval."""
    view = View(result, reference=reference, **options)
    if view.reference is None:
        raise InputError("with more than two groups, say which is the reference")
    return titled(draw_differences(view), view.options.title)


def shrinkage(result: Result, **options: Any) -> Figure:
    """A line for each group, from its raw value through its estimate to the pooled value.

    Lines are darker for larger groups, which move less. Beyond 150 groups, an even selection by
    raw value is drawn.
    """
    view = View(result, **options)
    return titled(draw_shrinkage(view), view.options.title)


@styled()
def draw_estimates(view: View, rows: slice = ALL) -> Figure:
    """The caterpillar plot, or some of its rows on the same axis."""
    words, threshold = view.words, view.options.threshold
    mean = float(np.median(view.fit.population_mean))
    also = [] if threshold is None else [threshold]
    scale = EstimateAxis.of(view.table, view.fit.family, *also)
    picture, axes, table = intervals(view, view.table, scale, words.units, rows)
    which, level = ("x", axes.axvline) if view.named else ("y", axes.axhline)

    shown = table.iloc[evenly(len(table), 2000)]
    size = _dot_size(view, len(shown))
    raw = {
        "marker": "x",
        "ms": size,
        "mew": size / 5,
        "color": INK,
        "label": f"{words.own} {words.noun}",
    }
    scale.dots(axes, which, shown["position"], shown["own"], zorder=1.9, **raw)
    for part, look in flag_marks(view, table):
        scale.dots(axes, which, part["position"], part["median"], **look)
    if not view.pair:
        level(mean, color=GREY, lw=1, ls="--", zorder=1, label="average")
    if isinstance(view.fit.family, Ratios):
        level(1, color=INK, lw=1, zorder=1, label="as expected")
    if threshold is not None:
        level(threshold, color=ORANGE, lw=1.8, ls=":", zorder=1, label="threshold")
    legend(axes)
    if not view.named:
        top = table.loc[view.flagged.index[:8]]
        name_points(axes, short_names(top.index, 24), top["position"], scale.clip(top["median"]))
    return picture


@styled()
def draw_differences(view: View, rows: slice = ALL) -> Figure:
    """The plot of differences, or some of its rows on the same axis."""
    words, table = view.words, view.differences
    # A group with no data can have an interval so wide that it would flatten the others.
    seen = table[view.standings["own"].notna()[table.index]]
    ends = np.r_[0, seen["lower"], seen["upper"], table["median"]]
    margin = 0.05 * np.ptp(ends) or 1
    scale = EstimateAxis(ends.min() - margin, ends.max() + margin, log=False)
    unit = words.units.gap_unit.strip() or words.units.quantity
    units = replace(words.units, quantity=f"difference ({unit})", sign="")
    picture, axes, _ = intervals(view, table, scale, units, rows)
    level = axes.axvline if view.named else axes.axhline
    name = plot_text(words.name(str(view.reference)), 28)
    level(0, color=INK, lw=1, zorder=1, label=f"same as {name}")
    legend(axes)
    return picture


def intervals(
    view: View, table: pd.DataFrame, scale: EstimateAxis, units: Units, rows: slice = ALL
) -> tuple[Figure, Axes, pd.DataFrame]:
    """Start a plot of a table's ``median``, ``lower`` and ``upper``, a group to each named row.

    Too many groups to name stand side by side, lowest first. It returns the rows that it drew,
    with the ``position`` of each.
    """
    labels, words = table.index, view.words
    table = table[rows] if view.named else table.sort_values("median", kind="stable")
    table = table.assign(position=np.arange(len(table)))
    picture, axes = figure(1.4 + 0.18 * max(len(table), 3) if view.named else 4.2)
    which = "x" if view.named else "y"
    scale.apply(axes, which, units, words.direction)
    shown = table.iloc[evenly(len(table), 2000)]
    (axes.hlines if view.named else axes.vlines)(
        shown["position"],
        scale.clip(shown["lower"]),
        scale.clip(shown["upper"]),
        color=SKY,
        linewidth=2.5 if view.named else max(0.3, 200 / len(shown)),
        rasterized=len(shown) > 500,
        zorder=1.5,
        label="95% interval",
    )
    look = {"ms": _dot_size(view, len(shown)), "color": BLUE, "label": "estimate"}
    scale.dots(axes, which, shown["position"], shown["median"], **look)
    if view.named:
        name_rows(axes, labels, words.one, rows)
    else:
        axes.set_xlabel(f"{len(table):,} {words.many}, in order of estimate")
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.set_xlim(-0.02 * len(table), 1.02 * len(table))
    return picture, axes, table


def flag_marks(view: View, table: pd.DataFrame) -> list[tuple[pd.DataFrame, dict[str, Any]]]:
    """The rows with an alert or a flag, and how to mark them. The good end has its own mark."""
    flagged = table[table["flag"] != "no"]
    good = flagged["flag"] == view.options.better
    label = "out of line, worse" if view.options.better else "out of line"
    watch = {"marker": "p", "ms": 7, "color": ORANGE, "label": "worth watching"}
    return [
        (table[table["alert"] != "no"], watch),
        (flagged[~good], {"marker": "D", "ms": 6.5, "color": VERMILION, "label": label}),
        (flagged[good], {"marker": "s", "ms": 6.5, "color": GREEN, "label": "out of line, better"}),
    ]


def _dot_size(view: View, count: int) -> float:
    return 5.5 if view.named else 2.5 if count < 500 else 1.3


@styled()
def draw_shrinkage(view: View) -> Figure:
    """The plot of `shrinkage`."""
    words, family = view.words, view.fit.family
    table = view.standings
    scale = EstimateAxis.of(table, family, *table["own"].quantile([0.01, 0.99]))
    table = table.dropna(subset="own").sort_values("own")
    overall = np.average(table["own"], weights=table["size"])
    table = table.iloc[evenly(len(table), NAMED)].sort_values("size", ascending=False)
    pooled = np.full(len(table), overall)

    picture, axes = figure(3.8)
    scale.apply(axes, "x", words.units)
    x = np.column_stack([table["own"], table["median"], pooled])
    x = scale.clip(x) if scale.log else x
    lines = LineCollection(
        list(np.dstack([x, np.broadcast_to([2, 1, 0], x.shape)])),
        array=table["size"],
        cmap=LinearSegmentedColormap.from_list("size", ["#A9D6F0", BLUE, "#04233A"]),
        norm=LogNorm(table["size"].min() / 1.5, table["size"].max() * 1.5),
        linewidths=1.4 if len(table) <= 20 else 0.9 if len(table) <= 60 else 0.5,
    )
    axes.add_collection(lines, autolim=False)
    for height, values in zip((2, 1, 0), x.T, strict=True):
        axes.plot(values, np.full(len(x), height), "o", ms=3, c=INK)
    axes.set_yticks(
        [2, 1, 0],
        [f"no pooling\n({words.own})", "partial pooling\n(estimate)", "complete\npooling"],
    )
    axes.set_ylim(-0.15, 2.5)
    axes.tick_params(axis="y", length=0)
    if table["size"].nunique() > 1:
        bar = picture.colorbar(lines, label=plot_text(words.weight, 40), aspect=30)
        decades = np.log10(table["size"].max() / table["size"].min())
        log_axis(bar.ax, "y", decades)
    # The groups that move most are named, as far as there is room along the top.
    moved = np.argsort(-abs(x[:, 0] - x[:, 1]))[: 12 if len(x) <= 12 else 4]
    names = short_names(table.index[moved], 20)
    names = names[: np.searchsorted(np.cumsum([len(name) for name in names]), 60)]
    at = scale.clip(x[moved[: len(names)], 0])
    name_points(axes, names, at, np.full(len(names), 2))
    return picture
