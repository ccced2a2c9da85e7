"""Long tails within groups, and what they do to the distribution of a group's mean.

A few very long stays make a small hospital's mean far more often high than a normal curve allows.
The mean's tail is then taken from a gamma distribution with the same skewness (Pearson's type III).
"""

import numpy as np
from scipy import special

NORMAL_HALF = np.sqrt(2 / np.pi)  # The mean of max(z, 0)^3 for a standard normal z.
SLIGHT = 0.2  # Less skewness than this hardly changes a flag, however sure it is.


def tail_skews(deviations: np.ndarray, size: np.ndarray) -> tuple[float, float]:
    """The skewness that suits the lower tail, and the upper. It is 0 where a normal's will do.

    `deviations` are the values less their groups' means, and `size` is the size of each one's
    group. Where both tails are long they cancel in the skewness, so each is also measured alone.
    """
    deviations, n = deviations[size > 1], size[size > 1]
    if not deviations.any():
        return 0.0, 0.0
    z = deviations / abs(deviations).max() * np.sqrt(n / (n - 1))
    z /= np.sqrt(np.mean(z * z))
    cubes = z * z * z
    # About its own mean a small group looks less skewed than it is, and a pair not at all.
    seen = (n - 2) / np.sqrt(n * (n - 1))
    skew = cubes.sum() / seen.sum() if seen.any() else 0.0
    skews = [max(side * skew, np.maximum(side * cubes, 0).mean() - NORMAL_HALF) for side in (-1, 1)]
    lower, upper = (float(x) if x > max(2 * np.sqrt(6 / len(z)), SLIGHT) else 0.0 for x in skews)
    return lower, upper


def tail_cdf(z: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """The CDF of a standardised quantity, with the longer of the normal's and the gamma's tail."""
    skew = np.maximum(np.where(z < 0, lower, upper), 1e-3)
    shape = 4 / skew**2
    tail = np.maximum(special.gammaincc(shape, shape + 2 * abs(z) / skew), special.ndtr(-abs(z)))
    return np.where(z < 0, tail, 1 - tail)
