"""Pictures of a straight line's prior and posterior, from draws of their quadrature grids."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter1d

from cookbook.foundations.line_quadrature import Line
from cookbook.report.style import BLUE, GREY, INK, VERMILION, figure, plot_text, styled

MOST_POINTS = 5000
TITLES = {
    "beta0": r"intercept $\beta_0$",
    "beta1": r"slope $\beta_1$",
    "root": r"root $-\beta_0/\beta_1$",
    "sigma": r"scatter $\sigma$",
}


@styled()
def plot_parameters(line: Line, likelihood: Line | None = None) -> Figure:
    """Each parameter's prior and posterior and, if given, what the data say under weak priors."""
    layers = [("prior", line.prior(), GREY, "--"), ("posterior", line, BLUE, "-")]
    if likelihood:
        layers.insert(1, ("likelihood (weak priors)", likelihood, VERMILION, ":"))
    draws = [layer[1].sample(200_000, random_seed=0) for layer in layers]
    picture, axes = figure(5, nrows=2, ncols=2)
    for ax, (name, title) in zip(axes.flat, TITLES.items(), strict=True):
        # The data set the view: the prior may be a million times wider.
        limits = np.quantile([sample[name] for sample in draws[1:]], [0.05, 0.95], axis=1)
        margin = np.ptp(limits)
        low = max(limits.min() - margin, 0 if name == "sigma" else -np.inf)
        edges = np.linspace(low, limits.max() + margin, 201)
        for (label, _, colour, dashes), sample in zip(layers, draws, strict=True):
            density = _density(sample[name], edges)
            ax.plot((edges[1:] + edges[:-1]) / 2, density, dashes, color=colour, label=label)
        ax.set(title=title, yticks=[], ylim=(0, None))
        ax.locator_params(axis="x", nbins=3)
    picture.legend(*ax.get_legend_handles_labels(), loc="outside upper left", ncols=3)
    return picture


@styled()
def plot_predictive(line: Line, data: pd.DataFrame, *, prior: bool = True) -> Figure:
    """The data, with 95% bands for the line and for a future y, before and after seeing them."""
    panels = [("Before the data", line.prior(), GREY)] if prior else []
    panels.append(("After the data", line, BLUE))
    picture, axes = figure(3.8, ncols=len(panels), squeeze=False, sharey=True)
    names = data.attrs.get("names", {"x": "x", "y": "y"})
    shown = data.sample(min(len(data), MOST_POINTS), random_state=0)
    label = "data" if len(shown) == len(data) else f"{len(shown):,} of the data"
    margin = np.ptp(data.x) / 10
    x = np.linspace(data.x.min() - margin, data.x.max() + margin, 30)
    for ax, (title, lines, colour) in zip(axes.flat, panels, strict=True):
        _bands(ax, lines, x, colour)
        ax.scatter(shown.x, shown.y, 14 if len(shown) < 300 else 2, INK, linewidths=0, label=label)
        ax.set(title=title, xlabel=plot_text(names["x"], 40), xlim=(x[0], x[-1]))
        ax.locator_params(axis="x", nbins=4)
    axes[0, 0].set_ylabel(plot_text(names["y"], 40))
    picture.legend(*ax.get_legend_handles_labels(), loc="outside upper left", ncols=4)
    return picture


def _density(draws: pd.Series, edges: np.ndarray) -> np.ndarray:
    """A smoothed histogram. Few of a wide prior's draws are in view, so a raw one is jagged."""
    width, spare = edges[1] - edges[0], 24  # Spare bins keep the curve's slope at both ends.
    wider = edges[0] + width * np.arange(-spare, len(edges) + spare)
    heights = np.histogram(draws, wider)[0] / (len(draws) * width)
    # A tenth of the draws' own spread, but never so much as to blur the view.
    bins = np.ptp(np.quantile(draws, [0.25, 0.75])) / 10 / width
    return gaussian_filter1d(heights, np.clip(bins, 0.5, spare / 4))[spare:-spare]


def _bands(ax: Axes, line: Line, x: np.ndarray, colour: str) -> None:
    rng = np.random.default_rng(0)
    draws = line.sample(20_000, rng)
    height = draws.level.to_numpy() + np.outer(x - line.sums.x_mean, draws.beta1)
    future = height + rng.normal(0, draws.sigma)
    ax.plot(x, np.median(height, axis=1), color=colour, label="median")
    for values, alpha, label in [(height, 0.35, "line, 95%"), (future, 0.15, "future y, 95%")]:
        band = np.quantile(values, [0.025, 0.975], axis=1)
        ax.fill_between(x, *band, color=colour, alpha=alpha, linewidth=0, label=label)
