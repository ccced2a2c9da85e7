"""The graphs of the chapters' models, drawn with Matplotlib alone: `diagrams.SCHOOLS.draw()`."""

from dataclasses import dataclass
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyArrowPatch, Rectangle

from cookbook.report.style import FAINT, GREY, INK, ORANGE, SKY

RADIUS = 0.3
MARGIN = 0.14  # between a plate and what it holds
CAPTION = 0.2  # room for a plate's label


class Node(NamedTuple):
    """A quantity's symbol and place, the names of its parents, and whether we know its value."""

    symbol: str
    x: float
    y: float
    parents: str = ""
    kind: str = "unknown"  # or "observed", or "fixed"


@dataclass(frozen=True)
class Graph:
    """Nodes by name, and the names within each plate. An inner plate comes before an outer one."""

    nodes: dict[str, Node]
    plates: dict[str, str]

    def neighbours(self, name: str) -> set[str]:
        """A node's parents, its children, and their other parents."""
        families = [{child, *node.parents.split()} for child, node in self.nodes.items()]
        return set().union(*(family for family in families if name in family)) - {name}

    def draw(self, focus: str | None = None, ax: Axes | None = None) -> None:
        """Draw the graph. With `focus`, colour that node and those in its full conditional."""
        corners = self._corners()
        extent = np.vstack(list(corners.values()))
        low, high = extent.min(axis=0) - 0.05, extent.max(axis=0) + 0.05
        if ax is None:
            _, ax = plt.subplots(figsize=0.85 * (high - low))
        ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
        ax.set_axis_off()

        for label in self.plates:
            (left, bottom), (right, top) = corners[label]
            ax.add_patch(Rectangle((left, bottom), right - left, top - bottom, ec=GREY, fill=False))
            if not focus:
                ax.text(left + 0.06, bottom + 0.07, label, size=9, color=GREY)

        colours = {name: FAINT for name, node in self.nodes.items() if node.kind == "observed"}
        if focus:
            colours = dict.fromkeys(self.neighbours(focus), SKY) | {focus: ORANGE}
        shapes = {}
        for name, (symbol, x, y, _, kind) in self.nodes.items():
            look = {"facecolor": colours.get(name, "white"), "edgecolor": INK}
            square = Rectangle((x - 0.22, y - 0.22), 0.44, 0.44, **look)
            circle = Circle((x, y), RADIUS, **look)
            shapes[name] = ax.add_patch(square if kind == "fixed" else circle)
            ax.text(x, y, f"${symbol}$", ha="center", va="center", size=10 if focus else 12)

        for name, node in self.nodes.items():
            for parent in node.parents.split():
                ends = [(end.x, end.y) for end in (self.nodes[parent], node)]
                arrow = FancyArrowPatch(*ends, arrowstyle="-|>", mutation_scale=11, color=INK)
                arrow.set(patchA=shapes[parent], patchB=shapes[name])
                ax.add_patch(arrow)

    def _corners(self) -> dict[str, np.ndarray]:
        """The lower left and upper right corners of each node and plate."""
        corners = {
            name: np.add((node.x, node.y), [[-RADIUS], [RADIUS]])
            for name, node in self.nodes.items()
        }
        earlier: dict[str, set[str]] = {}
        for label, text in self.plates.items():
            names = set(text.split())
            inner = [other for other, held in earlier.items() if held <= names]
            crosses = any(held & names and held - names for held in earlier.values())
            margin = 2 * MARGIN if crosses else MARGIN  # so that two edges never coincide
            points = np.vstack([corners[name] for name in [*names, *inner]])
            below = points.min(axis=0) - (margin, margin + CAPTION)
            corners[label], earlier[label] = np.array([below, points.max(axis=0) + margin]), names
        return corners


SCHOOLS = Graph(
    {
        "mu0": Node(r"\mu_0", 0, 0.4),
        "tau0": Node(r"\tau_0", 0, -0.4),
        "mu": Node(r"\mu_i", 1.3, 0, "mu0 tau0"),
        "y": Node("y_{ij}", 2.6, 0, "mu tau", "observed"),
        "tau": Node(r"\tau", 3.9, 0),
    },
    {"pupil $j$": "y", "school $i$": "mu y"},
)

SURGICAL = Graph(
    {
        "mu": Node(r"\mu", 0, 0.4),
        "phi": Node(r"\phi", 0, -0.4),
        "theta": Node(r"\theta_i", 1.3, 0, "mu phi"),
        "r": Node("r_i", 2.5, 0, "theta n", "observed"),
        "n": Node("n_i", 3.6, 0, kind="fixed"),
    },
    {"hospital $i$": "theta r n"},
)

PUMPS = Graph(
    {
        "alpha": Node(r"\alpha", 0, 0.4),
        "beta": Node(r"\beta", 0, -0.4),
        "theta": Node(r"\theta_j", 1.3, 0, "alpha beta"),
        "y": Node("y_j", 2.5, 0, "theta t", "observed"),
        "t": Node("t_j", 3.6, 0, kind="fixed"),
    },
    {"pump $j$": "theta y t"},
)

PUMPS_COLLAPSED = Graph(
    {
        "alpha": Node(r"\alpha", 0, 0.4),
        "beta": Node(r"\beta", 0, -0.4),
        "y": Node("y_j", 1.3, 0, "alpha beta t", "observed"),
        "t": Node("t_j", 2.4, 0, kind="fixed"),
    },
    {"pump $j$": "y t"},
)

WARDS = Graph(
    PUMPS.nodes | {"alpha": Node(r"\alpha", 0, 0.55), "beta": Node(r"\beta", 0, -0.55, "alpha")},
    {"ward $j$": "theta y t"},
)

TIMINGS = Graph(
    {
        "nu": Node(r"\nu", 0, 0, kind="fixed"),
        "w": Node("w_i", 1.2, 0, "nu"),
        "y": Node("y_i", 2.4, 0, "w mu tau", "observed"),
        "mu": Node(r"\mu", 3.7, 0.4),
        "tau": Node(r"\tau", 3.7, -0.4),
    },
    {"measurement $i$": "w y"},
)

PROBIT = Graph(
    {
        "gamma": Node(r"\gamma", 0, 0),
        "x": Node("x_i", 1.3, 1, kind="fixed"),
        "z": Node("z_i", 1.3, 0, "gamma x"),
        "d": Node("d_i", 2.5, 0, "z", "observed"),
    },
    {"joint $i$": "x z d"},
)

MIXTURE = Graph(
    {
        "w": Node("w", 0, 0),
        "z": Node("z_i", 1.2, 0, "w"),
        "y": Node("y_i", 2.4, 0, "z mu tau", "observed"),
        "mu": Node(r"\mu_k", 3.8, 0.6),
        "tau": Node(r"\tau", 3.8, -0.5),
    },
    {"fish $i$": "z y", "class $k$": "mu"},
)

CHANGE_POINT = Graph(
    {
        "early": Node(r"\lambda_1", 0, 0.4),
        "late": Node(r"\lambda_2", 0, -0.4),
        "y": Node("y_t", 1.3, 0, "early late k", "observed"),
        "k": Node("k", 2.6, 0),
    },
    {"year $t$": "y"},
)

HIDDEN_CHAIN = Graph(
    {
        "before": Node("s_{t-1}", 0, 1.1),
        "s": Node("s_t", 1.4, 1.1, "before"),
        "after": Node("s_{t+1}", 2.8, 1.1, "s"),
        "y_before": Node("y_{t-1}", 0, 0, "before rates", "observed"),
        "y": Node("y_t", 1.4, 0, "s rates", "observed"),
        "y_after": Node("y_{t+1}", 2.8, 0, "after rates", "observed"),
        "rates": Node(r"\lambda", 1.4, -1.1),
    },
    {},
)

CASE_MIX = Graph(
    {
        "m": Node("m", 0, 0.4),
        "sigma0": Node(r"\sigma_0", 0, -0.4),
        "a": Node("a_i", 1.3, 0, "m sigma0"),
        "x": Node("x_{ij}", 2.6, 1, kind="fixed"),
        "y": Node("y_{ij}", 2.6, 0, "a x b", "observed"),
        "b": Node("b", 3.9, 0),
    },
    {"patient $j$": "x y", "hospital $i$": "a x y"},
)

STUDIES = Graph(
    {
        "mu0": Node(r"\mu_0", 0, 0.4),
        "sigma0": Node(r"\sigma_0", 0, -0.4),
        "mu": Node(r"\mu_i", 1.3, 0, "mu0 sigma0"),
        "y": Node("y_i", 2.5, 0, "mu s", "observed"),
        "s": Node("s_i", 3.6, 0, kind="fixed"),
    },
    {"study $i$": "mu y s"},
)

GROWTH = Graph(
    {
        "mu": Node(r"\mu", -0.1, 0.4),
        "tau_a": Node(r"\tau_a", -0.1, -0.4),
        "a": Node("a_i", 1.3, 0, "mu tau_a"),
        "x": Node("x_j", 2.6, 1.3, kind="fixed"),
        "y": Node("y_{ij}", 2.6, 0, "a x b tau", "observed"),
        "b": Node("b", 4, 0.4),
        "tau": Node(r"\tau", 4, -0.4),
    },
    {"week $j$": "x y", "plant $i$": "a y"},
)
