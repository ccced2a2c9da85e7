"""The funnel plot and the plot of rank probabilities."""

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from cookbook.grouped.comparisons import funnel_limits, groups, outliers, rank_probabilities
from cookbook.grouped.fitted import Fitted, Result
from cookbook.report.scales import (
    LABELLED,
    EstimateAxis,
    log_axis,
    name_points,
    name_rows,
    root_axis,
)
from cookbook.report.style import BLUE, GREY, INK, VERMILION, figure, plot_text, styled
from cookbook.report.wording import Wording


@styled()
def funnel(result: Result) -> Figure:
    """Raw values against size, inside the 95% and 99.8% limits of the fitted hierarchy."""
    fit = Fitted.of(result)
    words = Wording(fit)
    table = groups(fit).join(outliers(fit)).assign(size=fit.family.size)
    seen = table[table["size"] > 0].sort_values("p_value")
    smallest, largest = seen["size"].agg(["min", "max"])
    start = max(smallest / 2, 0.85) if fit.family.whole_sizes else smallest / 2
    limits = funnel_limits(fit, np.geomspace(start, largest * 1.5, 24))
    # Show the points and the limits for larger groups. Those for the smallest may be far wider.
    neck = limits.iloc[len(limits) // 2]
    crushed = fit.family.support.nonnegative and neck.max() > 5 * table["median"].max()
    neck = neck.clip(upper=100 * table["upper"].max()) if crushed else neck
    scale = EstimateAxis.of(table, fit.family, *neck, *seen["raw"][seen["flag"] != "no"])

    picture, axes = figure(4.2)
    log_axis(axes, "x", np.log10(limits.index[-1] / limits.index[0]))
    axes.set(xlim=(limits.index[0], limits.index[-1]), xlabel=plot_text(words.size))
    scale.apply(axes, "y", words.quantity)
    if crushed and not scale.log:
        root_axis(axes, scale.high)
    for level, style in ("99.8", ":"), ("95", "--"):
        lower, upper = limits[f"lower_{level}"], limits[f"upper_{level}"]
        axes.fill_between(limits.index, lower, upper, color=BLUE, alpha=0.08, lw=0)
        axes.plot(lower, ls=style, color=BLUE, lw=1.3, zorder=3, label=f"{level}% limits")
        axes.plot(upper, ls=style, color=BLUE, lw=1.3, zorder=3)
    axes.axhline(np.median(fit.population_mean), color=GREY, lw=1, label="population mean")
    flagged = seen["flag"] != "no"
    size = 5 if len(seen) <= LABELLED else 2.5 if len(seen) <= 3000 else 1
    usual = {"ms": size, "mew": 0, "color": INK, "alpha": 1 if len(seen) <= LABELLED else 0.5}
    alarm = {"marker": "D", "ms": 6.5, "color": VERMILION, "label": "out of line"}
    for rows, look in (seen[~flagged], usual), (seen[flagged], alarm):
        scale.dots(axes, "y", rows["size"], rows["raw"], **look)
    room = sum(map(len, seen.index[:50])) <= 45
    named = seen if room else seen[flagged | (seen["p_value"] * len(seen) < 2)][:6]
    name_points(axes, named.index, named["size"], scale.clip(named["raw"]))
    picture.legend(loc="outside upper center", ncols=4)
    return picture


@styled()
def rank_distributions(result: Result) -> Figure:
    """The probability of each rank for each group, with the groups in order of estimate.

    Beyond 60 groups, neighbouring groups and neighbouring ranks are taken together.
    """
    fit = Fitted.of(result)
    words, count = Wording(fit), len(fit.family)
    order = groups(fit)["median"].sort_values(kind="stable").index
    table = rank_probabilities(fit, LABELLED).loc[order]
    named = count <= LABELLED
    if not named:
        # Bins differ in width by one rank, which would show as stripes.
        widths = np.diff(table.columns, append=count + 1)
        table = table.groupby(np.arange(count) * LABELLED // count).mean() / widths * widths.mean()

    picture, axes = figure(1.4 + 0.17 * max(count, 6) if named else 4.4)
    extent = (0.5, count + 0.5, -0.5, count - 0.5)
    look = {"cmap": "Blues", "norm": PowerNorm(0.6, vmin=0), "interpolation": "none"}
    image = axes.imshow(table, origin="lower", aspect="auto", extent=extent, **look)
    axes.set_xlabel(f"rank by {plot_text(words.quantity, 40)} (1 = lowest)")
    axes.xaxis.set_major_locator(MaxNLocator(6 if count > 12 else 12, integer=True))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    if named:
        name_rows(axes, order, words.group)
    else:
        axes.set_ylabel(f"{plot_text(words.group, 24)}, in order of estimate")
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    shrink = min(1, 3.5 / picture.get_figheight())
    picture.colorbar(image, label="probability", format=PercentFormatter(1), shrink=shrink)
    return picture
