"""Trace and density plots of the monitored nodes."""

from collections.abc import Callable
from math import ceil
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cookbook.bugs.summary import nodes
from cookbook.report.style import COLOURS, figure, plot_text, styled

MOST_PANELS, COLUMNS = 24, 3
POINTS = 1000  # of a chain's trace


def trace_plot(result: Any) -> Figure:
    def draw(axes: Any, chains: np.ndarray) -> None:
        kept = np.arange(0, chains.shape[1], ceil(chains.shape[1] / POINTS))
        axes.plot(kept + 1, chains[:, kept].T, linewidth=0.4, alpha=0.8)
        axes.yaxis.set_major_locator(MaxNLocator(3))

    return _panels(result, draw, "Draws of each chain")


def density_plot(result: Any) -> Figure:
    def draw(axes: Any, chains: np.ndarray) -> None:
        values = chains[np.isfinite(chains)]
        levels, counts = np.unique(values, return_counts=True)
        if len(levels) <= 30:
            axes.vlines(levels, 0, counts / counts.sum(), color=COLOURS[0], linewidth=4)
            axes.margins(x=0.15)
        else:
            low, high = np.quantile(values, [0.001, 0.995])
            whole = not (levels % 1).any()
            edges = np.arange(low - 0.5, high + 1, ceil((high - low + 1) / 40)) if whole else 40
            heights, edges = np.histogram(values, edges, (low, high), density=True)
            axes.stairs(heights, edges, fill=True, color=COLOURS[0], alpha=0.7)
        axes.set(yticks=[], ylim=(0, None))
        axes.spines["left"].set_visible(False)

    return _panels(result, draw, "Posterior densities")


@styled()
def _panels(result: Any, draw: Callable[[Any, np.ndarray], None], title: str) -> Figure:
    """A panel for each node that moves. If they are many, each array has its first few."""
    moving = {name: x.astype(float) for name, x in nodes(result) if (x != x.flat[0]).any()}
    arrays: dict[str, list[str]] = {}
    for name in moving:
        arrays.setdefault(name.partition("[")[0], []).append(name)
    place = {name: k for names in arrays.values() for k, name in enumerate(names)}
    chosen = set(sorted(moving, key=place.__getitem__)[:MOST_PANELS])
    shown = [name for name in moving if name in chosen]
    columns = min(COLUMNS, max(len(shown), 1))
    rows = max(ceil(len(shown) / columns), 1)
    picture, panels = figure(0.6 + 1.35 * rows, nrows=rows, ncols=columns, squeeze=False)
    for axes, name in zip(panels.flat, shown, strict=False):
        draw(axes, moving[name])
        axes.set_title(plot_text(name, 24), size=10)
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.tick_params(labelsize=8)
    for axes in panels.flat[len(shown) :]:
        axes.set_visible(False)
    some = f", for {len(shown)} of {len(moving):,} nodes" * (len(shown) < len(moving))
    picture.suptitle(title + some if shown else "No monitored node varies", size=11)
    return picture
