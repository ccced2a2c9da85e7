"""A mixture of t distributions, fitted to a density by adaptive importance sampling.

As in AdMit (Ardia, Hoogerheide and van Dijk 2009), components are added where it falls short.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

LogDensity = Callable[[np.ndarray], np.ndarray]

DEGREES = 4
BATCH = 1500
MOST_ROUNDS, MOST_COMPONENTS = 300, 12
# The mean importance weight under the target, which is 1 for a perfect proposal.
GOOD_FIT = 1.25
WIDE, WIDE_SHARE = 5, 0.03  # the scale and the weight of the defensive component


class TMixture(NamedTuple):
    """Component k has weight `shares[k]` and draws `centres[k] + factors[k] @ t`."""

    shares: np.ndarray
    centres: np.ndarray
    factors: np.ndarray

    @classmethod
    def single(cls, centre: np.ndarray, factor: np.ndarray) -> Self:
        return cls(np.ones(1), centre[None], factor[None])

    def mixed_with(self, other: Self, share: float) -> Self:
        return type(self)(
            np.concatenate([(1 - share) * self.shares, share * other.shares]),
            np.concatenate([self.centres, other.centres]),
            np.concatenate([self.factors, other.factors]),
        )

    def inverses(self) -> np.ndarray:
        # By rows of like size, so that variables in very different units invert accurately.
        sizes = np.linalg.norm(self.factors, axis=2, keepdims=True)
        return np.linalg.inv(self.factors / sizes) / sizes.mT

    def log_heights(self) -> np.ndarray:
        return np.log(self.shares) - np.linalg.slogdet(self.factors).logabsdet

    def standardised(self, x: np.ndarray) -> np.ndarray:
        """Each point as each component sees it, shaped (component, point, dimension)."""
        return (x - self.centres[:, None]) @ self.inverses().mT

    def log_parts(self, x: np.ndarray) -> np.ndarray:
        """Each component's share of the density at each point, up to a common constant."""
        distances = DEGREES + (self.standardised(x) ** 2).sum(-1)
        return self.log_heights()[:, None] - (DEGREES + x.shape[1]) / 2 * np.log(distances)

    def overdispersed_sample(
        self, rng: np.random.Generator, count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Points that stray further than the mixture's own, and their log density.

        Each coordinate strays by itself, which finds a long ridge that is narrow across.
        """
        size = self.centres.shape[1]
        degrees = max(1.5, size / 2)
        k = np.searchsorted(self.shares.cumsum()[:-1], rng.random(count))
        t = rng.standard_t(degrees, (count, size))
        x = self.centres[k] + np.einsum("nij,nj->ni", self.factors[k], t)
        tails = np.log(degrees + self.standardised(x) ** 2).sum(-1)
        return x, np.logaddexp.reduce(self.log_heights()[:, None] - (degrees + 1) / 2 * tails)

    def refitted(self, x: np.ndarray, weights: np.ndarray) -> Self:
        """One step of EM towards weighted points."""
        size, u = x.shape[1], self.standardised(x)
        parts = self.log_parts(x)
        owned = weights * np.exp(parts - np.logaddexp.reduce(parts))
        pull = owned * (DEGREES + size) / (DEGREES + (u**2).sum(-1))
        # Each component keeps the pull of one point to where it is, and so cannot collapse.
        inertia = weights @ weights
        shares = owned.sum(1) + inertia
        shift = (pull[:, None] @ u) / (pull.sum(1) + inertia)[:, None, None]
        spread = ((u - shift).mT * pull[:, None]) @ (u - shift) + inertia * np.eye(size)
        return type(self)(
            shares / shares.sum(),
            self.centres + (shift @ self.factors.mT)[:, 0],
            self.factors @ np.linalg.cholesky(spread / shares[:, None, None]),
        )


def fit(
    log_density: LogDensity,
    with_faint_prior: LogDensity,
    start: np.ndarray,
    rng: np.random.Generator,
) -> TMixture:
    """A mixture that covers the density: one component, and more for a skew or a funnel.

    A prior that is far from the data can make a second mode. The search for that one starts from
    the mode of `with_faint_prior`, where the data alone would go.
    """
    mixture = TMixture.single(start, np.diag(np.maximum(1, 1e-6 * abs(start))))
    mixture = search(log_density, mixture, rng)
    other = search(log_density, search(with_faint_prior, mixture, rng, rounds=100), rng)
    if (
        max(
            np.linalg.norm(a.standardised(b.centres))
            for a, b in [(mixture, other), (other, mixture)]
        )
        > 4
    ):
        mixture = mixture.mixed_with(other, 0.5)

    for _ in range(MOST_COMPONENTS + 2):
        x, logs, weights = importance_sample(log_density, mixture, rng, BATCH, clipped=4)
        for _ in range(4):
            mixture = mixture.refitted(x, weights)
        excess = logs - np.logaddexp.reduce(mixture.log_parts(x))
        if misfit(excess, weights) < GOOD_FIT:
            break
        if len(mixture.shares) < MOST_COMPONENTS:
            mixture = mixture.mixed_with(worst_covered(mixture, x, weights, excess), 0.15)
            for _ in range(8):
                mixture = mixture.refitted(x, weights)
    # A wide component keeps a chain from sticking far out, where no sample has reached.
    k = mixture.shares.argmax()
    return mixture.mixed_with(
        TMixture.single(mixture.centres[k], WIDE * mixture.factors[k]), WIDE_SHARE
    )


def search(
    log_density: LogDensity, t: TMixture, rng: np.random.Generator, rounds: int = MOST_ROUNDS
) -> TMixture:
    """Move one t onto a mode, whatever the units.

    The spread is measured about the old centre. It then grows along a slope, so a distant or
    very wide mode is reached in a logarithmic number of rounds.
    """
    calm = 0
    for _ in range(rounds):
        clipped = max(12, 4 * t.centres.size)
        x, _, weights = importance_sample(log_density, t, rng, min(12 * clipped, BATCH), clipped)
        (u,), (centre,), (factor,) = t.standardised(x), t.centres, t.factors
        spread = (u.T * weights) @ u + 1e-4 * np.eye(len(centre))
        t = TMixture.single(centre + factor @ (weights @ u), factor @ np.linalg.cholesky(spread))
        calm = calm + 1 if (abs(np.log(np.linalg.eigvalsh(spread))) < 0.8).all() else 0
        if calm == 2:
            break
    return t


def importance_sample(
    log_density: LogDensity,
    mixture: TMixture,
    rng: np.random.Generator,
    count: int,
    clipped: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points, their log densities and their importance weights.

    The `clipped` largest weights are made equal, so that one point cannot take them all.
    """
    x, log_q = mixture.overdispersed_sample(rng, count)
    logs = log_density(x)
    if np.isfinite(logs).sum() < clipped:  # nearly all missed the support, so look closer
        x, _ = mixture._replace(factors=mixture.factors / 10).overdispersed_sample(rng, count)
        return x, np.zeros(count), np.full(count, 1 / count)
    ratios = np.where(np.isfinite(logs), logs - log_q, -np.inf)
    weights = np.exp(np.minimum(ratios - np.sort(ratios)[-clipped], 0))
    kept = weights > 1e-100
    return x[kept], logs[kept], weights[kept] / weights.sum()


def misfit(excess: np.ndarray, weights: np.ndarray) -> float:
    """The mean of p / q under the target p. `excess` is log(p / q), up to a constant."""
    logs = np.log(weights)
    return np.exp(min(np.logaddexp.reduce(logs + excess) + np.logaddexp.reduce(logs - excess), 99))


def worst_covered(
    mixture: TMixture, x: np.ndarray, weights: np.ndarray, excess: np.ndarray
) -> TMixture:
    """A new component where the proposal falls shortest, shaped like the nearest old one."""
    centre = x[np.argmax(np.log(weights) + excess)]
    nearest = np.argmax(mixture.log_parts(centre[None]))
    return TMixture.single(centre, mixture.factors[nearest])
