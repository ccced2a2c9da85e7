"""The axis of the estimates, for all the plots of groups."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import (
    FixedLocator,
    FuncFormatter,
    Locator,
    LogLocator,
    MaxNLocator,
    NullFormatter,
)

from cookbook.grouped.family import Family
from cookbook.report.style import plot_text
from cookbook.report.units import Units


@dataclass(frozen=True)
class EstimateAxis:
    """The range of an axis. It shows every estimate, but leaves out very distant raw values."""

    low: float
    high: float
    log: bool

    @classmethod
    def of(cls, table: pd.DataFrame, family: Family, *also: float) -> "EstimateAxis":
        """The axis for a table of groups, wide enough for the values in `also` too."""
        median, raw = table["median"], table["own"].dropna().to_numpy()
        seen = table.dropna(subset="own")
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

    def apply(self, axes: Axes, which: str, units: Units, note: str = "") -> None:
        """Make this the ``"x"`` or ``"y"`` axis. Only its ticks are in the report's units."""
        if self.log:
            log_axis(axes, which)
        if units.factor != 1:
            steps = MaxNLocator(7, steps=[1, 2, 5, 10])
            _mark(axes, which, LogLocator(numticks=7) if self.log else steps, units)
        label = "\n".join(plot_text(line, 50) for line in (units.quantity, note) if line)
        axes.set(**{f"{which}lim": (self.low, self.high), f"{which}label": label})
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


def root_axis(axes: Axes, high: float, units: Units) -> None:
    """A square-root y axis, which has room for zeros and for limits far above the points."""
    axes.set_yscale(
        "function", functions=(lambda y: np.sign(y) * abs(y) ** 0.5, lambda r: r * abs(r))
    )
    top = high * units.factor
    round_numbers = LogLocator(subs=(1, 2, 5), numticks=9).tick_values(top / 50, top)
    _mark(axes, "y", FixedLocator([0, *(y for y in round_numbers if top / 50 < y < top)]), units)
    axes.set(ylim=(-high / 2000, high), ylabel=f"{axes.get_ylabel()}\n(square-root scale)")


def _mark(axes: Axes, which: str, ticks: Locator, units: Units) -> None:
    """Put ticks where the values, as the report shows them, are round numbers."""
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_locator(_Scaled(ticks, units.factor))
    axis.set_major_formatter(FuncFormatter(lambda x, _: f"{x * units.factor:z,.10g}{units.sign}"))


class _Scaled(Locator):
    """The ticks that another locator would choose for the values multiplied by a factor."""

    def __init__(self, ticks: Locator, factor: float) -> None:
        self.ticks, self.factor = ticks, factor

    def __call__(self) -> Any:
        assert self.axis
        low, high = np.multiply(self.axis.get_view_interval(), self.factor)
        return np.divide(self.ticks.tick_values(low, high), self.factor)
