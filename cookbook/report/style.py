"""The style of every plot, and the escaping of users' labels."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties

from cookbook.text import plain, shorten

# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY = "#CC79A7", "#56B4E9"
COLOURS = [BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY]
INK, GREY, FAINT = "#1F2933", "#6B7480", "#E3E7EB"
WIDTH = 6.4  # Inches: narrow enough for its text to be read on a phone.

STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.facecolor": "white",
    "axes.formatter.limits": (-4, 6),
    "axes.formatter.offset_threshold": 5,
    "axes.labelcolor": INK,
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "figure.constrained_layout.use": True,
    "figure.facecolor": "white",
    "font.size": 10,
    "grid.color": FAINT,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "savefig.dpi": 150,
    "svg.fonttype": "none",  # The browser draws the text, so any script will do.
    "svg.hashsalt": "cookbook",
    "text.color": INK,
    "text.usetex": False,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
}


class Picture(Figure):
    """A figure that Jupyter shows, and that pyplot does not keep alive."""

    def _repr_png_(self) -> bytes:
        return render(self, "png", dpi=110)


@contextmanager
def styled() -> Iterator[None]:
    """Apply the style, as a context or a decorator, and then restore the user's own settings."""
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


@styled()
def figure(height: float = 3.8, **subplots: Any) -> tuple[Figure, Any]:
    """A figure and its axes, as from ``plt.subplots``. Draw on them inside `styled`."""
    picture = Picture(figsize=(WIDTH, height))
    return picture, picture.subplots(**subplots)


@styled()
def render(picture: Figure, format: str, dpi: int = 150) -> bytes:
    """The figure as the contents of a file."""
    file = io.BytesIO()
    picture.savefig(file, format=format, dpi=dpi)
    return file.getvalue()


def legend(axes: Any) -> None:
    """A legend above the axes, in rows that fit the figure's width."""
    labels = axes.get_legend_handles_labels()[1]
    columns = len(labels) if sum(len(label) + 8 for label in labels) < 85 else 3
    axes.figure.legend(loc="outside upper center", ncols=columns)


@styled()
def titled(picture: Figure, title: str | None) -> Figure:
    """The picture, with the user's title above it if there is one."""
    text = "\n".join(map(plot_text, textwrap.wrap(plain(title or ""), 60)))
    # A figure's own title would be given the same place as its legend.
    if text and picture.legends:
        picture.legends[0].set_title(text, FontProperties(size=12, weight="bold"))
    elif text:
        picture.suptitle(text, size=12, weight="bold")
    return picture


def plot_text(label: object, limit: int = 60) -> str:
    """A user's label for Matplotlib: on one line, short, and never read as mathematics."""
    return shorten(plain(label), limit, "…").replace("$", r"\$")
