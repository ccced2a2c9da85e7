"""Root finding for the quantiles of many mixtures at once, in few calls of a costly CDF."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri


def invert(
    cdf: Callable[[np.ndarray, np.ndarray], np.ndarray],
    probability: float,
    centre: np.ndarray,
    scale: np.ndarray,
    bounds: tuple[float, float] = (-np.inf, np.inf),
) -> np.ndarray:
    """Solve ``cdf(which, x) = probability`` for each of several distributions.

    The secant method runs on the probit scale, where a nearly normal CDF is nearly straight, so
    three or four calls usually do. A step that leaves the bracket is replaced by bisection.
    ``centre`` and ``scale`` are rough guesses, and a root beyond ``bounds`` is put at the bound.
    """
    target = ndtri(probability)
    root = np.clip(centre + target * scale, *bounds)
    which, x, slope = np.arange(len(root)), root.copy(), 1 / scale
    low, high = np.full_like(x, -np.inf), np.full_like(x, np.inf)
    last_x = last_miss = np.full_like(x, np.nan)
    for iteration in range(200):
        miss = ndtri(np.clip(cdf(which, x), 1e-300, 1 - 1e-16)) - target
        low, high = np.where(miss < 0, x, low), np.where(miss < 0, high, x)
        with np.errstate(divide="ignore", invalid="ignore"):
            if iteration:
                slope = (miss - last_miss) / (x - last_x)
            stride = scale[which] * 4.0 ** (iteration + 1)
            secant = x - np.clip(miss / slope, -stride, stride)
            fallback = np.where(high - low < np.inf, (low + high) / 2, x - np.sign(miss) * stride)
        trusted = (low <= secant) & (secant <= high) & (iteration < 8)
        root[which] = np.clip(np.where(trusted, secant, fallback), *bounds)
        step = abs(root[which] - x)
        # A secant step from this near leaves an error far smaller still.
        close = trusted & (abs(miss) < 1e-3) & (step < 1e-2 * scale[which]) & (iteration > 0)
        going = ~close & (step > 1e-7 * scale[which])
        if not going.any():
            break
        which, last_x, last_miss, low, high = (a[going] for a in (which, x, miss, low, high))
        x = root[which]
    return root
