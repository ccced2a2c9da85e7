"""The sampler's symbolic marginal likelihoods, evaluated on NumPy arrays."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pytensor.tensor as pt

from cookbook.gibbs.conjugacy.marginals import log_rising
from cookbook.gibbs.graphs.evaluation import interpret
from cookbook.grouped.arrays import chunks


def evaluate(formula: Callable[..., Any], *arguments: Any) -> np.ndarray:
    """A function from `cookbook.gibbs.conjugacy.marginals`, at arrays that broadcast."""
    arrays = np.broadcast_arrays(*(np.asarray(a, float) for a in arguments))
    with np.errstate(all="ignore"):
        flat = _interpreted(formula, len(arrays))(*(array.ravel() for array in arrays))
    return flat.reshape(arrays[0].shape)


@cache
def _interpreted(formula: Callable[..., Any], arguments: int) -> Callable[..., np.ndarray]:
    inputs = [pt.dvector() for _ in range(arguments)]
    return interpret(inputs, formula(*inputs))


class RisingSum:
    """The function a -> sum over groups of log(a (a + 1) ... (a + k - 1)), for counts k."""

    def __init__(self, counts: np.ndarray) -> None:
        self.counts, self.repeats = np.unique(counts, return_counts=True)

    def __call__(self, a: np.ndarray) -> np.ndarray:
        a, inverse = np.unique(a, return_inverse=True)
        sums = [
            evaluate(log_rising, a[block, None], self.counts) @ self.repeats
            for block in chunks(len(a), len(self.counts), cells=50_000)
        ]
        return np.concatenate(sums)[inverse]
