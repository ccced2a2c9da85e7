"""Priors made of parts: mixtures, finite sets of values, and a null value with mass of its own."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from cookbook.errors import InputError
from cookbook.foundations.beta import FLAT
from cookbook.foundations.beta_integrals import log_binomial
from cookbook.foundations.distribution import ImproperError, Prior
from cookbook.foundations.validation import check_probability


@dataclass(frozen=True)
class Point(Prior):
    """Certainty that theta has one value: a part of a mixture, or a null hypothesis."""

    value: float

    def __post_init__(self) -> None:
        check_probability("a value of theta", self.value)

    def __str__(self) -> str:
        return f"{self.value:.10g}"

    @property
    def mean(self) -> float:
        return self.value

    @property
    def sd(self) -> float:
        return 0.0

    @property
    def atoms(self) -> dict[float, float]:
        return {self.value: 1.0}

    def cdf(self, value: float) -> float:
        return float(self.value <= value)

    def density(self, theta: ArrayLike) -> np.ndarray:
        return np.zeros(np.shape(theta))

    def sample(self, size: int, random_seed: Any = None) -> np.ndarray:
        return np.full(size, self.value, float)

    def _update(self, events: int, trials: int) -> "Point":
        if self.log_evidence(events, trials) == -np.inf:
            raise _impossible(self, events, trials)
        return self

    def _log_predictive(self, events: np.ndarray, trials: int) -> np.ndarray:
        return log_binomial(events, trials, self.value)

    def _predictive_cdf(self, events: int, trials: int) -> float:
        return float(stats.binom.cdf(events, trials, self.value))


class Mixture(Prior):
    """A weighted sum of proper priors. Weights are equal by default, and are scaled to sum to 1.

    Data update each part, and multiply its weight by its marginal likelihood. Weights are kept as
    logarithms, so a part that one batch of data all but rules out can be revived by the next.
    """

    def __init__(self, parts: Iterable[Prior], weights: ArrayLike | None = None) -> None:
        parts = list(parts)
        given = np.ones(len(parts)) if weights is None else np.asarray(weights, float)
        if not parts or given.shape != (len(parts),):
            raise InputError(
                f"a mixture needs one weight a part, not {given.size} for {len(parts)}"
            )
        if not (np.isfinite(given) & (given > 0)).all():
            raise InputError(f"a mixture's weights must be positive, not {given.tolist()}")
        for part in parts:
            if not part.proper:
                raise ImproperError(f"{part} is improper, so it can have no weight in a mixture")
        pairs = zip(parts, np.log(given), strict=True)
        self._set([leaf for pair in pairs for leaf in _flatten(*pair)])

    def _set(self, pairs: list[tuple[Prior, float]]) -> None:
        self.parts = tuple(part for part, _ in pairs)
        self.log_weights = special.log_softmax([weight for _, weight in pairs])
        self.weights = np.exp(self.log_weights)

    def __str__(self) -> str:
        if len(self.parts) > 5:
            return f"a mixture of {len(self.parts)} parts"
        shares = zip(100 * self.weights, self.parts, strict=True)
        return " + ".join(f"{percent:.3g}% on {part}" for percent, part in shares)

    def __repr__(self) -> str:
        return f"Mixture({list(self.parts)}, {self.weights.tolist()})"

    def _average(self, quantity: Callable[[Prior], Any]) -> Any:
        return np.average([quantity(part) for part in self.parts], axis=0, weights=self.weights)

    @property
    def mean(self) -> float:
        return float(self._average(lambda part: part.mean))

    @property
    def sd(self) -> float:
        mean = self.mean
        return float(np.sqrt(self._average(lambda part: part.sd**2 + (part.mean - mean) ** 2)))

    @property
    def atoms(self) -> dict[float, float]:
        atoms: Any = Counter()
        for part, weight in zip(self.parts, self.weights, strict=True):
            atoms.update(dict.fromkeys(part.atoms, float(weight)))
        return dict(atoms)

    def cdf(self, value: float) -> float:
        return float(self._average(lambda part: part.cdf(value)))

    def density(self, theta: ArrayLike) -> np.ndarray:
        return self._average(lambda part: part.density(theta))

    def sample(self, size: int, random_seed: Any = None) -> np.ndarray:
        rng = np.random.default_rng(random_seed)
        sizes = rng.multinomial(size, self.weights)
        draws = [part.sample(n, rng) for part, n in zip(self.parts, sizes, strict=True)]
        return rng.permutation(np.concatenate(draws))

    def _update(self, events: int, trials: int) -> "Mixture":
        logs = self.log_weights + [part.log_evidence(events, trials) for part in self.parts]
        pairs = zip(self.parts, logs, strict=True)
        alive = [(part.update(events, trials), log) for part, log in pairs if log > -np.inf]
        if not alive:
            raise _impossible(self, events, trials)
        posterior = object.__new__(Mixture)  # the constructor takes weights, which may underflow
        posterior._set(alive)
        return posterior

    def _log_predictive(self, events: np.ndarray, trials: int) -> np.ndarray:
        logs = np.stack([part._log_predictive(events, trials) for part in self.parts], axis=-1)
        return special.logsumexp(logs + self.log_weights, axis=-1)

    def _predictive_cdf(self, events: int, trials: int) -> float:
        return float(self._average(lambda part: part._predictive_cdf(events, trials)))


def discrete(values: Iterable[float], weights: ArrayLike | None = None) -> Mixture:
    """A prior on a finite set of values, by default equally likely."""
    return Mixture(map(Point, values), weights)


def point_null(value: float, otherwise: Prior = FLAT, mass: float = 0.5) -> Mixture:
    """A prior with `mass` on theta = `value` exactly, and the rest spread as `otherwise`."""
    check_probability("the mass on the null value", mass, strict=True)
    return Mixture([Point(value), otherwise], [mass, 1 - mass])


def _flatten(part: Prior, log_weight: float) -> Iterable[tuple[Prior, float]]:
    if isinstance(part, Mixture):
        return zip(part.parts, part.log_weights + log_weight, strict=True)
    return [(part, log_weight)]


def _impossible(prior: Prior, events: int, trials: int) -> InputError:
    return InputError(
        f"{events:,} events in {trials:,} trials are impossible under the prior ({prior}), "
        "so there is no posterior"
    )
