"""The parameters that a model implies for a conditional, term by term.

The log density of each family here is linear in a few statistics of the value. So a regression of
the model's log density on them gives the parameters, and that of each factor gives its share.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

Terms = list[np.ndarray]
Near = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def raised(x: np.ndarray, power: float, matrix: bool) -> np.ndarray:
    """A power of a number or of a matrix, whose root is its Cholesky factor."""
    if not matrix:
        return np.asarray(x, float) ** power
    x = x @ x.mT if abs(power) == 2 else x
    x = np.linalg.inv(x) if power < 0 else x
    return np.linalg.cholesky(x) if abs(power) == 0.5 else x


class Form(NamedTuple):
    """A log density of `base(x)` plus each of the `terms` times its statistic.

    Attributes
    ----------
    terms
        What the prior and the data each add to. There is one for each parameter, in their order.
    near
        A random value of the support, on the scale of the given one.
    powers
        Each way to state the last parameter, as a power of its term.
    parameters
        The parameters from the terms, where they differ.
    """

    terms: tuple[str, ...]
    statistics: Callable[[np.ndarray], list[Any]] | None  # None if it has a term for each class
    base: Callable[[np.ndarray], Any] = lambda x: 0.0
    near: Near = lambda x, rng: x * np.exp(rng.uniform(-1, 1))
    powers: dict[str, float] = {}  # noqa: RUF012
    parameters: Callable[..., Sequence[Any]] = lambda *terms: terms

    def stated(self, terms: Terms, keys: Sequence[str]) -> dict[str, np.ndarray]:
        """The parameters, as those with these names."""
        return {
            key: raised(x, self.powers.get(key, 1), np.ndim(x) == 2)
            for key, x in zip(keys, self.parameters(*terms), strict=False)
        }


def _log_det(x: np.ndarray) -> float:
    return np.linalg.slogdet(x)[1]


def _near_matrix(x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    root = np.linalg.cholesky(x) @ (np.eye(len(x)) + rng.uniform(-0.9, 0.9, x.shape) / len(x))
    return root @ root.T


def _near_real(x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.maximum(abs(x), 1) * rng.uniform(-2, 2, x.shape)


RATES = {"rate": 1.0, "scale": -1.0}
_positive = partial(Form, base=lambda x: -np.log(x))
NORMAL = Form(
    ("mean", "precision"),
    lambda x: [x, -(x**2) / 2],
    near=_near_real,
    powers={"precision": 1, "variance": -1, "sd": -0.5, "root of the precision": 0.5},
    parameters=lambda total, precision: (total / precision, precision),
)
FORMS = {
    "Gamma": _positive(("shape", "rate"), lambda x: [np.log(x), -x], powers=RATES),
    "Exponential": Form(("rate",), lambda x: [-x], powers=RATES),
    "InverseGamma": _positive(
        ("shape", "scale"), lambda x: [-np.log(x), -1 / x], powers={"scale": 1, "rate": -1}
    ),
    "Wald": Form(
        ("mean", "shape"),
        lambda x: [-x / 2, -1 / x / 2],
        lambda x: -1.5 * np.log(x),
        parameters=lambda slope, shape: (np.sqrt(shape / slope), shape),
    ),
    "Beta": Form(
        ("a", "b"),
        lambda x: [np.log(x), np.log1p(-x)],
        lambda x: -np.log(x * (1 - x)),
        lambda x, rng: np.asarray(rng.uniform(0.1, 0.9)),
    ),
    "Dirichlet": Form(
        ("a",),
        lambda x: [np.log(x)],
        lambda x: -np.log(x).sum(),
        lambda x, rng: rng.dirichlet(np.full(len(x), 2)),
    ),
    "Normal": NORMAL,
    "TruncatedNormal": NORMAL,
    "MvNormal": Form(
        ("mean", "precision"),
        lambda x: [x, -np.outer(x, x) / 2],
        near=_near_real,
        powers={"precision": 1, "covariance": -1, "root of the covariance": -0.5},
        parameters=lambda total, precision: (np.linalg.solve(precision, total), precision),
    ),
    "Wishart": Form(
        ("df", "inverse scale"),
        lambda x: [_log_det(x) / 2, -x / 2],
        lambda x: -(len(x) + 1) / 2 * _log_det(x),
        _near_matrix,
        {"inverse scale": 1, "scale": -1, "root of the scale": -0.5},
    ),
    "InverseWishart": Form(
        ("df", "scale"),
        lambda x: [-_log_det(x) / 2, -np.linalg.inv(x) / 2],
        lambda x: -(len(x) + 1) / 2 * _log_det(x),
        _near_matrix,
        {"scale": 1, "inverse scale": -1},
    ),
    "Bernoulli": Form(("p",), None, parameters=lambda logs: [softmax(logs)[1]]),
    "Categorical": Form(("p",), None, parameters=lambda logs: [softmax(logs)]),
}


def regress(form: Form, values: list[np.ndarray], logs: np.ndarray, size: float) -> Terms | None:
    """The terms that give exactly these `logs` at the `values`, but for rounding at this `size`."""
    if form.statistics is None:
        return [logs]
    if not np.isfinite(logs).all():
        return None
    statistics = [form.statistics(x) for x in values]
    design = np.array([np.concatenate([[1], *map(np.ravel, row)]) for row in statistics])
    lengths = np.linalg.norm(design, axis=0)
    slopes = np.linalg.lstsq(design / lengths, logs, rcond=1e-12)[0] / lengths
    if np.ptp(logs - design @ slopes) > 1e-7 * np.ptp(logs) + 1e-11 * size:
        return None
    parts = np.split(slopes[1:], np.cumsum([np.size(x) for x in statistics[0]])[:-1])
    return [part.reshape(np.shape(x)) for part, x in zip(parts, statistics[0], strict=True)]
