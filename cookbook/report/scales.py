"""The axis of the estimates, and names beside points, for all the plots of groups."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from cookbook.grouped.family import Family
from cookbook.report.style import INK, plot_text

LABELLED = 60  # With more groups than this, they cannot each have a row and a name.


@dataclass(frozen=True)
class EstimateAxis:
    """The range of an axis. It shows every estimate, but leaves out very distant raw values."""

    low: float
    high: float
    log: bool

    @classmethod
    def of(cls, table: pd.DataFrame, family: Family, *also: float) -> "EstimateAxis":
        """The axis for a table of groups, wide enough for the values in `also` too."""
        median, raw = table["median"], table["raw"].dropna().to_numpy()
        seen = table.dropna(subset="raw")
        log = family.support.nonnegative and median.max() > 200 * median.quantile(0.25) > 0
        low, high = min([seen["lower"].min(), *also]), max([seen["upper"].max(), *also])
        if log:
            smallest = raw[raw > 0].min(initial=median.quantile(0.25))
            if smallest > median.max() / 1e9 and (raw > 0).mean() > 0.75:
                return cls(max(low, smallest / 10) / 1.5, raw.max(initial=high) * 1.5, True)
        span = (high - low) or 1
        others = np.r_[raw, table["lower"], table["upper"]]
        near = others[(others > low - span) & (others < high + span)]
        low, high = near.min(initial=low), near.max(initial=high)
        return cls(low - 0.04 * (high - low), high + 0.07 * (high - low), False)

    def apply(self, axes: Axes, which: str, label: str) -> None:
        """Make this the ``"x"`` or ``"y"`` axis."""
        if self.log:
            log_axis(axes, which)
        axes.set(**{f"{which}lim": (self.low, self.high), f"{which}label": plot_text(label)})
        axes.grid(axis=which)  # type: ignore[arg-type]

    def clip(self, values: Any) -> np.ndarray:
        return np.clip(np.asarray(values), self.low, self.high)

    def dots(self, axes: Axes, which: str, at: Any, values: Any, **look: Any) -> None:
        """Mark the values, with an arrowhead at the edge for any beyond it."""
        at, values = np.asarray(at), np.asarray(values)
        sides = np.sign(values - self.clip(values))
        markers = (look.pop("marker", "o"), *("<>" if which == "x" else "v^"))
        for side, marker in zip((0, -1, 1), markers, strict=True):
            pair = at[sides == side], self.clip(values)[sides == side]
            if len(pair[0]):
                x, y = pair if which == "y" else pair[::-1]
                dense = len(x) > 500
                axes.plot(x, y, ls="", marker=marker, clip_on=False, rasterized=dense, **look)
                look.pop("label", None)


def log_axis(axes: Axes, which: str, decades: float = 9) -> None:
    """A logarithmic axis marked with ordinary numbers, more of them if it spans few decades."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 2.5 else (1,), numticks=7))
    axis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:,g}".replace("e+0", "e")))
    axis.set_minor_formatter(NullFormatter())


def root_axis(axes: Axes, high: float) -> None:
    """A square-root y axis, which has room for zeros and for limits far above the points."""
    axes.set_yscale(
        "function", functions=(lambda y: np.sign(y) * abs(y) ** 0.5, lambda r: r * abs(r))
    )
    round_numbers = LogLocator(subs=(1, 2, 5), numticks=9).tick_values(high / 50, high)
    axes.set_yticks([0, *(y for y in round_numbers if high / 50 < y < high)])
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.set(ylim=(-high / 2000, high), ylabel=f"{axes.get_ylabel()} (square-root scale)")


def name_rows(axes: Axes, labels: pd.Index, title: str) -> None:
    """One row for each group, the first at the bottom."""
    axes.set_yticks(range(len(labels)), [plot_text(label, 30) for label in labels], fontsize=9)
    axes.set(ylim=(-0.5, len(labels) - 0.5), ylabel=plot_text(title, 24))
    axes.tick_params(axis="y", length=0)


def name_points(axes: Axes, labels: pd.Index, x: Any, y: Any) -> None:
    """Write names above points in the order given, but none that would cover an earlier one."""
    to_share = axes.transScale + axes.transLimits
    taken: list[tuple[float, float, float]] = []
    for label, point in zip(labels, np.column_stack([x, y]), strict=True):
        text, (across, up) = plot_text(label, 24), to_share.transform(point)
        length = 0.016 * len(text) + 0.01
        side = "left" if across < length / 2 else "right" if across > 1 - length / 2 else "center"
        start = across - length * {"left": 0, "center": 0.5, "right": 1}[side]
        if any(abs(up - at) < 0.05 and start < b and a < start + length for a, b, at in taken):
            continue
        taken.append((start, start + length, up))
        axes.annotate(
            text,
            tuple(point),
            (0, 5),
            textcoords="offset points",
            ha=side,
            color=INK,
            fontsize=8.5,
            in_layout=False,
            bbox={"fc": "white", "ec": "none", "alpha": 0.7, "pad": 0.5},
        )
