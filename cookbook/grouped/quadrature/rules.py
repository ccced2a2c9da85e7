"""Short integration rules for densities that are given as `Curves`."""

import numpy as np

from cookbook.grouped.quadrature.curves import Curves, highest


def gauss_rule(
    curves: Curves, bins: np.ndarray | float, per_unit: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A few weighted nodes for each density, as arrays of curve, position and weight.

    Each density is cut into bins, and each bin is replaced by the two points that have its mass,
    mean, variance and skewness. That is exact for cubics whatever the density's shape, so steep
    edges and second modes do no harm. The weights of a curve sum to one.

    Parameters
    ----------
    bins
        The number of bins that even the narrowest density gets.
    per_unit
        Further bins for each unit of length, so that a long plateau gets more.
    """
    curve, x, y, width = curves.points(panels=12)
    y = y - highest(curve, y)[curve]
    mass = np.exp(y) * width
    mass /= np.bincount(curve, mass)[curve]

    # Bins are even under a flattened copy of the density, which reaches far into the tails.
    flat = np.exp(y / 6) * width
    length = np.bincount(curve, flat)
    count = np.ceil(bins + per_unit * length)
    position = np.cumsum(flat / length[curve]) - flat / length[curve] / 2 - curve
    place = np.clip(np.floor(position * count[curve]), 0, count[curve] - 1)
    keep = mass > 1e-30
    curve, x, mass, place = curve[keep], x[keep], mass[keep], place[keep]
    opens = np.r_[True, (np.diff(curve) != 0) | (np.diff(place) != 0)]
    which = np.cumsum(opens) - 1

    total = np.bincount(which, mass)
    mean = np.bincount(which, mass * x) / total
    variance, third = (np.bincount(which, mass * (x - mean[which]) ** k) / total for k in (2, 3))
    variance += 1e-24  # A bin may hold a single point.
    lean = third / (2 * variance)
    half = np.sqrt(variance + lean**2)
    side = np.array([-1, 1])
    nodes = (mean + lean)[:, None] + side * half[:, None]
    weights = total[:, None] * (1 - side * (lean / half)[:, None]) / 2
    return curve[opens].repeat(2), nodes.ravel(), weights.ravel()
