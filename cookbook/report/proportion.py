"""Pictures of priors, posteriors and predictives for a proportion. Each takes any kind of prior."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cookbook.foundations import FLAT, Beta, Mixture, Predictive, Prior
from cookbook.report.style import BLUE, COLOURS, GREY, VERMILION, figure, plot_text, styled

DASHES = ["-", "--", "-.", ":"]
BARS = 60
TAIL = 1e-4  # left out on each side of a close-up

type Curve = tuple[str, Prior, str, str]  # label, distribution, colour, dashes


@styled()
def plot_priors(priors: Prior | Mapping[str, Prior]) -> Figure:
    """One distribution for theta, or several by name. Point masses get an axis of their own."""
    named = {str(priors): priors} if isinstance(priors, Prior) else priors
    return _draw(list(zip(named, named.values(), cycle(COLOURS), cycle(DASHES))))


@styled()
def plot_update(prior: Prior, events: int, trials: int) -> Figure:
    """The prior, the standardised likelihood and the posterior."""
    before = f"prior: {prior}" + ("" if prior.proper else ", improper, so its height is arbitrary")
    posterior = prior.update(events, trials)
    return _draw(
        [
            (before, prior, GREY, "--"),
            (f"likelihood: {events:,} in {trials:,}", FLAT.update(events, trials), VERMILION, ":"),
            (f"posterior: {posterior}", posterior, BLUE, "-"),
        ]
    )


@styled()
def plot_predictive(prior: Prior, events: int, trials: int, future: int) -> Figure:
    """The number of events in `future` trials, before and after the data."""
    panels = [("Before the data", prior, GREY)] if prior.proper else []
    panels.append((f"After {events:,} in {trials:,}", prior.update(events, trials), BLUE))
    picture, axes = figure(0.6 + 1.7 * len(panels), nrows=len(panels), squeeze=False)
    for ax, (title, theta, colour) in zip(axes.flat, panels, strict=True):
        _bars(ax, theta.predict(future), colour)
        ax.set_title(title)
    ax.set_xlabel(f"events in {future:,} future trials")
    return picture


def _bars(ax: Axes, counts: Predictive, colour: str) -> None:
    low, high = counts.interval(1 - 2 * TAIL)
    if counts.trials <= BARS or high - low > counts.trials / 4:
        low, high = 0, counts.trials
    width = int(np.ceil((high - low + 1) / (BARS + 1)))
    starts = np.arange(low, high + 1, width)
    heights = np.diff([counts.cdf(start - 1) for start in [*starts, starts[-1] + width]])
    ax.bar(starts + (width - 1) / 2, heights, 0.85 * width, color=colour)
    ax.set_ylabel("probability" + (f"\nper {width:,} counts" if width > 1 else ""))
    ticks = 12 if high < 1000 else 5
    ax.xaxis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5], integer=True, min_n_ticks=1))
    ax.xaxis.set_major_formatter("{x:,.0f}")


def _draw(curves: list[Curve]) -> Figure:
    """On one pair of axes if all can be seen there; else each in close-up."""
    ranges = [_range(distribution) for _, distribution, _, _ in curves]
    if all(high - low > 0.08 for low, high in ranges):
        picture, ax = figure(3 + 0.2 * len(curves))
        _panel(ax, curves, 0, 1)
        picture.legend(loc="outside upper left")
    else:
        picture, axes = figure(0.6 + 1.6 * len(curves), nrows=len(curves), squeeze=False)
        for ax, curve, (low, high) in zip(axes.flat, curves, ranges, strict=True):
            _panel(ax, [curve], *((0, 1) if high - low > 0.08 else (low, high)))
            ax.set_title(plot_text(curve[0], 70))
            ax.locator_params(axis="x", nbins=4)
    ax.set_xlabel(r"$\theta$")
    return picture


def _range(distribution: Prior) -> tuple[float, float]:
    if not distribution.proper or distribution.interval(0.99)[0] in distribution.atoms:
        return 0, 1
    low, high = distribution.interval(1 - 2 * TAIL)
    return (low, high) if high - low > 1e-13 * high + 1e-200 else (0, 1)


def _panel(ax: Axes, curves: list[Curve], low: float, high: float) -> None:
    theta = np.linspace(low, high, 1002)[1:-1]
    masses, top = None, 0.0
    for label, distribution, colour, dashes in curves:
        style: Any = {"color": colour, "linestyle": dashes, "label": plot_text(label, 80)}
        atoms = {at: p for at, p in distribution.atoms.items() if low <= at <= high}
        if not all(part.atoms for part in _parts(distribution)):
            density = _density(distribution, theta)
            # Dashed lines go on top, so that a curve that another repeats can still be seen.
            ax.plot(theta, density, linewidth=2, zorder=2 if dashes == "-" else 3, **style)
            top = max(top, density[10:-10].max())  # a pole at 0 or 1 must not flatten the rest
            style["label"] = "_"
        if atoms:
            masses = masses or ax.twinx()
            masses.vlines(list(atoms), 0, list(atoms.values()), linewidth=2, **style)
            masses.plot(list(atoms), list(atoms.values()), "o", color=colour, clip_on=False)
    ax.set(xlim=(low, high), ylim=(0, 1.1 * top or 1), ylabel="density")
    ax.yaxis.set_visible(top > 0)
    if masses:
        masses.set(ylim=(0, None), ylabel="probability of a point")
        masses.spines.right.set_visible(True)


def _parts(distribution: Prior) -> tuple[Prior, ...]:
    return distribution.parts if isinstance(distribution, Mixture) else (distribution,)


def _density(distribution: Prior, theta: np.ndarray) -> np.ndarray:
    if isinstance(distribution, Beta) and not distribution.proper:
        kernel = theta ** (distribution.a - 1) * (1 - theta) ** (distribution.b - 1)
        return 3 * kernel / kernel[10:-10].max()
    return distribution.density(theta)
