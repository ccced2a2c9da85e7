"""Pictures of the groups' estimates."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from cookbook.grouped.arrays import evenly
from cookbook.grouped.comparisons import groups, outliers
from cookbook.grouped.fitted import Fitted, Result
from cookbook.report.scales import LABELLED, EstimateAxis, log_axis, name_points, name_rows
from cookbook.report.style import BLUE, GREY, INK, ORANGE, SKY, VERMILION, figure, plot_text, styled
from cookbook.report.wording import Wording


@styled()
def caterpillar(result: Result, threshold: float | None = None) -> Figure:
    """Each group's shrunken estimate and 95% interval, in order, with its raw value.

    Up to 60 groups get a named row each. Beyond that they stand side by side, and beyond 2,000
    an even selection of them does, with all that are out of line.
    """
    fit = Fitted.of(result)
    words, mean = Wording(fit), float(np.median(fit.population_mean))
    table = groups(fit, threshold).join(outliers(fit)).sort_values("median", kind="stable")
    table["place"], named = np.arange(len(table)), len(table) <= LABELLED
    scale = EstimateAxis.of(table, fit.family, *([] if threshold is None else [threshold]))
    flagged = table[table["flag"] != "no"].sort_values("p_value")

    picture, axes = figure(1.5 + 0.19 * max(len(table), 4) if named else 4.2)
    which = "x" if named else "y"
    scale.apply(axes, which, words.quantity)
    shown = table.iloc[evenly(len(table), 2000)]
    bars, level = (axes.hlines, axes.axvline) if named else (axes.vlines, axes.axhline)
    bars(
        shown["place"],
        scale.clip(shown["lower"]),
        scale.clip(shown["upper"]),
        color=SKY,
        linewidth=2.5 if named else max(0.3, 200 / len(shown)),
        rasterized=len(shown) > 500,
        label="95% interval",
    )
    size = 5.5 if named else 2.5 if len(shown) < 500 else 1.3
    raw = {"marker": "x", "ms": size, "mew": size / 5, "color": INK, "label": "raw value"}
    scale.dots(axes, which, shown["place"], shown["raw"], **raw)
    scale.dots(axes, which, shown["place"], shown["median"], ms=size, color=BLUE, label="estimate")
    alarm = {"marker": "D", "ms": 6.5, "color": VERMILION, "label": "out of line"}
    scale.dots(axes, which, flagged["place"], flagged["median"], **alarm)
    level(mean, color=GREY, lw=1, ls="--", zorder=1, label="population mean")
    if threshold is not None:
        level(threshold, color=ORANGE, lw=1.8, ls=":", zorder=1, label="threshold")

    if named:
        name_rows(axes, table.index, words.group)
    else:
        axes.set_xlabel(f"{plot_text(words.group)}, in order of estimate ({len(table):,} in all)")
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.set_xlim(-0.02 * len(table), 1.02 * len(table))
        name_points(axes, flagged.index[:8], flagged["place"][:8], flagged["median"][:8])
    entries = len(axes.get_legend_handles_labels()[0])
    picture.legend(loc="outside upper center", ncols=4 if entries == 4 else 3, markerscale=1)
    return picture


@styled()
def shrinkage(result: Result) -> Figure:
    """A line for each group, from its raw value through its estimate to the pooled value.

    Lines are darker for larger groups, which move less. Beyond 60 groups, an even selection by
    raw value is drawn.
    """
    fit = Fitted.of(result)
    words, table = Wording(fit), groups(fit).assign(size=fit.family.size)
    scale = EstimateAxis.of(table, fit.family, *table["raw"].quantile([0.01, 0.99]))
    table = table.dropna(subset="raw").sort_values("raw")
    overall = np.average(table["raw"], weights=table["size"])
    table = table.iloc[evenly(len(table), LABELLED)].sort_values("size", ascending=False)
    pooled = np.full(len(table), overall)

    picture, axes = figure(3.6)
    scale.apply(axes, "x", words.quantity)
    x = np.column_stack([table["raw"], table["median"], pooled])
    x = scale.clip(x) if scale.log else x
    lines = LineCollection(
        list(np.dstack([x, np.broadcast_to([2, 1, 0], x.shape)])),
        array=table["size"],
        cmap=LinearSegmentedColormap.from_list("size", ["#A9D6F0", BLUE, "#04233A"]),
        norm=LogNorm(table["size"].min() / 1.5, table["size"].max() * 1.5),
        linewidths=1.4 if len(table) <= 20 else 0.9,
    )
    axes.add_collection(lines, autolim=False)
    for height, values in zip((2, 1, 0), x.T, strict=True):
        axes.plot(values, np.full(len(x), height), "o", ms=3, c=INK)
    axes.set_yticks(
        [2, 1, 0], ["no pooling\n(raw)", "partial pooling\n(estimate)", "complete\npooling"]
    )
    axes.set_ylim(-0.15, 2.3)
    axes.tick_params(axis="y", length=0)
    if table["size"].nunique() > 1:
        bar = picture.colorbar(lines, label=plot_text(words.size, 40), aspect=30)
        decades = np.log10(table["size"].max() / table["size"].min())
        log_axis(bar.ax, "y", decades)
    moved = np.argsort(-abs(x[:, 0] - x[:, 1]))[:8]
    name_points(axes, table.index[moved], x[moved, 0], np.full(len(moved), 2))
    return picture
