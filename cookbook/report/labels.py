"""The groups' names in a plot: beside rows, beside points, or in a key."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.cells import cell_len

from cookbook.report.style import GREY, INK, WIDTH, plot_text

SHEET = 40  # The most rows that stay legible on one printed page.
LETTER = 0.64  # The width of a typical letter, as a share of the font's size.
BESIDE = 10  # In points. A name that is nearer than this to a point seems to belong to it.
KEY_COLUMNS, KEY_LINE = 3, 0.135  # The second is in inches.


def sheets(rows: int) -> list[slice]:
    """Equal runs of rows, each of which fits on a printed page."""
    size = ceil(rows / ceil(rows / SHEET))
    return [slice(start, start + size) for start in range(0, rows, size)]


def short_names(labels: Iterable[str], limit: int) -> list[str]:
    """Labels for Matplotlib. Those that would be cut to the same text show where they differ."""
    labels, alike = list(labels), defaultdict(list)
    # A Chinese or Japanese character is two letters wide.
    names = [plot_text(x, limit * len(x) // max(cell_len(x), len(x), 1)) for x in labels]
    for position, name in enumerate(names):
        alike[name].append(position)
    for twins in (positions for positions in alike.values() if len(positions) > 1):
        columns = zip(*(labels[i] for i in twins), strict=False)
        shared = len(list(takewhile(lambda letters: len(set(letters)) == 1, columns)))
        for i in twins:
            names[i] = plot_text("…" + labels[i][max(shared - limit // 4, 0) :], limit)
    return names


def name_rows(axes: Axes, labels: Iterable[str], kind: str, rows: slice = slice(None)) -> None:
    """One row for each of these groups, the first at the top. `kind` says what short labels are."""
    names = short_names(labels, 32)[rows]
    axes.set_yticks(range(len(names)), names, fontsize=9)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.set_ylabel(kind if max(map(len, names)) <= 6 else "")
    axes.tick_params(axis="y", length=0)


def name_points(
    axes: Axes, names: Sequence[str], x: Any, y: Any, size: float = 8.5, level: float | None = None
) -> None:
    """Write each name at the nearest free spot, with a line to its point if that is not close.

    Call it last, when the axes have their final size. Earlier names choose first, and all
    keep off a horizontal line at `level` if they can.
    """
    if not len(names):
        return
    picture: Any = axes.figure
    picture.get_layout_engine().execute(picture)
    to_points = 72 / picture.dpi
    points = axes.transData.transform(np.column_stack([x, y])) * to_points
    corner, far_corner = axes.bbox.get_points() * to_points
    angles = np.radians([90, 270, 0, 180, 45, 135, 315, 225, 68, 112, 248, 292, 22, 158, 202, 338])
    ways = np.column_stack([np.cos(angles), np.sin(angles)])
    reach = np.array([4, 9, 15, 22, 30, 40, 52, 66, 82]).repeat(len(ways))
    ways = np.resize(ways, (len(reach), 2))
    # What a name must not cover: boxes, each as its centre and half its width and height.
    centres, halves = points, np.full_like(points, 2.5)
    line = np.inf if level is None else axes.transData.transform((min(x), level))[1] * to_points
    for own, (name, anchor) in enumerate(zip(names, zip(x, y, strict=True), strict=True)):
        point = points[own]
        half = np.array([LETTER * size * cell_len(name) + 1.5, size]) / 2
        spots = point + ways * reach[:, None] + ways / abs(ways).max(1, keepdims=True) * half
        covered = (half + halves - abs(spots[:, None] - centres)).clip(0).prod(2).sum(1)
        outside = ((corner - spots + half).clip(0) + (spots + half - far_corner).clip(0)).sum(1)
        # A name that is close beside another point reads as that point's, even with a line.
        distances = np.hypot(*(abs(spots[:, None] - points) - half).clip(0).T)
        ambiguous = (np.delete(distances, own, 0) < np.minimum(reach + 4, BESIDE)).any(0)
        awkward = 30 * ambiguous + 7 * (abs(spots[:, 1] - line) < half[1])
        best = np.argmin(10 * covered + 100 * outside + awkward + reach)
        centres, halves = np.vstack([centres, spots[best]]), np.vstack([halves, half])
        if reach[best] > reach[0]:
            ends = np.array([point, point + ways[best] * (reach[best] - 1)]) / to_points
            leader = axes.transData.inverted().transform(ends).T
            axes.plot(*leader, color=GREY, lw=0.5, zorder=1.5, scalex=False, scaley=False)
        look: dict[str, Any] = {"ha": "center", "va": "center_baseline", "color": INK, "size": size}
        offset = tuple(spots[best] - point)
        axes.annotate(name, anchor, offset, textcoords="offset points", in_layout=False, **look)


def key(picture: Figure, labels: Sequence[str]) -> None:
    """List the labels in columns, numbered from 1, beneath the picture."""
    rows = ceil(len(labels) / KEY_COLUMNS)
    below = KEY_LINE * rows + 0.1
    picture.set_figheight(height := picture.get_figheight() + below)
    picture.set_layout_engine("constrained", rect=(0, below / height, 1, 1 - below / height))
    look: dict[str, Any] = {"size": 7.5, "transform": picture.dpi_scale_trans}
    for i, name in enumerate(short_names(labels, 28)):
        across, up = 0.3 + WIDTH * (i // rows) / KEY_COLUMNS, KEY_LINE * (rows - i % rows - 0.5)
        picture.text(across - 0.06, up, str(i + 1), ha="right", **look)
        picture.text(across, up, name, **look)
