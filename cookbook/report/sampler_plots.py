"""Diagnostic plots of the hyperparameters' draws."""

import warnings
from math import ceil
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.special import logit

from cookbook.errors import InputError
from cookbook.grouped.fitted import Fitted, Result
from cookbook.grouped.summary import summarize
from cookbook.grouped.support import POSITIVE, PROPORTION
from cookbook.report.style import COLOURS, INK, SKY, figure, styled

FEWEST_DRAWS = 20


@styled()
def marginals(result: Result) -> Figure:
    """A histogram of each hyperparameter's draws under its exact density, if it has one."""
    fit = Fitted.of(result)
    shown = _hyperparameters(fit)
    picture, (panels,) = figure(2.5, ncols=len(shown), squeeze=False)
    for axes, name, (label, draws) in zip(panels, fit.hyper, shown.items(), strict=True):
        x, height = fit.exact.density(name) if fit.exact else np.empty((2, 0))
        if fit.hyper[name] is POSITIVE:
            x, height = x / np.log(10), height * np.log(10)
        # The range comes from both, so that a stuck chain cannot hide the mass that it missed.
        ends = [*np.quantile(draws, [0.001, 0.999]), *x]
        counts, edges = np.histogram(draws, 40, (min(ends), max(ends)))
        bars = counts / draws.size / np.diff(edges)
        axes.stairs(bars, edges, fill=True, color=SKY, label="sampled")
        if fit.exact:
            axes.plot(x, height, color=INK, lw=1.3, label="exact")
            axes.set_ylim(0, 1.1 * max(bars.max(), np.quantile(height, 0.95)))
        axes.set(xlabel=label, yticks=[])
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.spines["left"].set_visible(False)
    picture.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return picture


def trace_plot(result: Result) -> Figure:
    """ArviZ's trace plot of the hyperparameters, thinned to at most 1,000 draws a chain."""
    shown = _hyperparameters(Fitted.of(result))
    thinned = shown.isel(draw=slice(None, None, ceil(shown.sizes["draw"] / 1000)))
    return _arviz("plot_trace", thinned, rows=True, visuals={"trace": {"linewidth": 0.4}})


def rank_plot(result: Result) -> Figure:
    """ArviZ's rank plot of the hyperparameters. Chains that agree stay near zero.

    A single chain is compared in halves.
    """
    shown = _hyperparameters(Fitted.of(result))
    if shown.sizes["draw"] < FEWEST_DRAWS:
        raise InputError(f"a rank plot needs at least {FEWEST_DRAWS} draws a chain")
    if shown.sizes["chain"] == 1:
        half = shown.sizes["draw"] // 2
        halves = [shown.isel(draw=part) for part in (slice(half), slice(-half, None))]
        shown = xr.concat(halves, "chain", join="override").assign_coords(chain=[0, 1])
    # ArviZ's test needs independent draws. Its own thinning leaves enough to raise false alarms.
    draws = shown.sizes["draw"]
    kept = max(10, summarize(shown)["ess"].min() / shown.sizes["chain"] / 3)
    return _arviz("plot_rank", shown.isel(draw=slice(None, None, ceil(draws / kept))), rows=False)


def _hyperparameters(fit: Fitted) -> xr.Dataset:
    """The draws on log10 or logit scales, so that a heavy tail does not dominate a plot."""
    shown: dict[str, Any] = {}
    for name, support in fit.hyper.items():
        draws = fit.result["posterior"].to_dataset()[name]
        if support is POSITIVE:
            shown[f"log10 {name}"] = np.log10(draws.clip(1e-300))
        elif support is PROPORTION:
            shown[f"logit {name}"] = logit(draws.clip(1e-300, 1 - 1e-16))
        else:
            shown[name] = draws
    return xr.Dataset(shown)


@styled()
def _arviz(plot: str, draws: xr.Dataset, rows: bool, **options: Any) -> Figure:
    import arviz_plots

    count = len(draws)
    shape = {"nrows": count} if rows else {"ncols": count}
    picture, panels = figure(0.4 + 1.2 * count if rows else 2.5, squeeze=False, **shape)
    # ArviZ draws on our axes, so pyplot never opens a window.
    layout = xr.DataTree(xr.Dataset({"figure": np.array(picture, object)}))
    layout["plot"] = xr.Dataset(
        {name: np.array(axes, object) for name, axes in zip(draws, panels.flat, strict=True)}
    )
    collection = arviz_plots.PlotCollection(
        draws, layout, aes={"color": ["chain"]}, backend="matplotlib", color=COLOURS
    )
    tree = xr.DataTree.from_dict({"posterior": draws})
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Dataset.to_array is deprecated")  # ArviZ's own call.
        getattr(arviz_plots, plot)(tree, plot_collection=collection, **options)
    return picture
