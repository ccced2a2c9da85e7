"""Small edits that undo a slip in a formula, each with the words for that slip."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import expit, logit, softmax

Edit = Callable[[np.ndarray], np.ndarray]

# Edits that say what was mistaken for a probability.
OF_PROBABILITIES: list[tuple[str, Edit]] = [
    ("p is the probability of the other outcome", lambda p: 1 - p),
    ("the odds were given where the probability belongs", lambda p: p / (1 + p)),
    ("the log odds were given where the probability belongs; use logit_p=", expit),
    ("a probability was given where the log odds belong; use p=", logit),
    ("a log probability was given where the probability belongs", np.exp),
]
OF_WEIGHTS: list[tuple[str, Edit]] = [
    ("the weights do not sum to 1", lambda p: p / p.sum(-1, keepdims=True)),
    ("log weights were given where probabilities belong; use logit_p=", partial(softmax, axis=-1)),
    ("the classes are in reverse order", lambda p: p[..., ::-1]),
]
OF_ANY_PART: dict[str, Edit] = {
    "should be halved": lambda x: x / 2,
    "should be doubled": lambda x: 2 * x,
    "has the wrong sign": lambda x: -x,
    "should be subtracted from 1": lambda x: 1 - x,
    "should be 1 more": lambda x: x + 1,
    "should be 1 less": lambda x: x - 1,
    "should be squared": lambda x: x**2,
    "needs a square root": np.sqrt,
    "should be inverted": lambda x: 1 / x,
    "should be inverted and squared": lambda x: x**-2,
    "should be inverted, under a square root": lambda x: x**-0.5,
    "needs a logarithm": np.log,
    "should be exponentiated": np.exp,
}
OF_SQUARE_MATRICES: dict[str, Edit] = {
    "should be inverted as a matrix": np.linalg.inv,
    "should be inverted as a matrix, and not entry by entry": lambda x: np.linalg.inv(1 / x),
    "should be transposed": lambda x: x.mT,
    "should be its Cholesky factor": np.linalg.cholesky,
}


def other_side(*stored: np.ndarray) -> list[np.ndarray]:
    """The parameters of a truncated normal, with each bound turned to face the other way."""
    *rest, lower, upper = stored
    return [*rest, *(np.where(np.isinf(end), -end, end) for end in (upper, lower))]
