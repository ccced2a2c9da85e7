"""Direct standardisation: the rate that a group would have with the whole file's case mix."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev, hermite_e

from cookbook.grouped.arrays import chunks
from cookbook.grouped.multilevel.design import Design
from cookbook.grouped.multilevel.terms import gram, totals

BINS = 64
NODES = 16  # With more groups than this, their rates are interpolated between so many.


class Mix:
    """The whole file's rows, under each draw of the slopes, as a few weighted risks.

    Many rows are put in bins by their risk. The variance that this loses is given back by moving
    half of each bin up and half down.
    """

    def __init__(self, design: Design, slopes: np.ndarray) -> None:
        self.support, x, weights = design.family.support, design.x, design.size / design.size.sum()
        if x.shape[1] and len(x) <= 2 * BINS:
            self.risks, self.weights = slopes @ x.T, weights
            return
        risk = x @ slopes.mean(0)
        place = np.rint((risk - risk.min()) / (np.ptp(risk) or 1) * (BINS - 1)).astype(int)
        mass = np.bincount(place, weights, BINS)
        centres = totals(x, weights, place, BINS)[mass > 0] / mass[mass > 0, None]
        lost = gram(x, weights) - gram(centres, mass[mass > 0])
        sd = np.sqrt(np.maximum(((slopes @ lost) * slopes).sum(1, keepdims=True), 0))
        self.risks = np.hstack([slopes @ centres.T - sd, slopes @ centres.T + sd])
        self.weights = np.tile(mass[mass > 0] / 2, 2)

    def average(
        self, effects: np.ndarray, of: Callable[[np.ndarray], np.ndarray] = np.positive
    ) -> np.ndarray:
        """The mean rate over the mix, or the mean `of` it. `effects` has a row for each draw."""
        found = np.zeros(effects.shape)
        for risk, weight in zip(self.risks.T, self.weights, strict=True):
            found += weight * of(self.support.inverse_link(effects + risk[:, None]))
        return found

    def rates(self, effects: np.ndarray) -> np.ndarray:
        """`average`, at a cost that hardly grows with the number of groups."""
        if effects.shape[1] <= NODES:
            return self.average(effects)
        # On the link scale the standardised rate is a smooth function of the effect.
        low, width = effects.min(1, keepdims=True), np.ptp(effects, 1, keepdims=True)
        nodes = chebyshev.chebpts1(NODES)
        rates = np.minimum(self.average(low + width * (nodes + 1) / 2), self.support.high - 1e-16)
        series = chebyshev.chebfit(nodes, self.support.link(rates).T, NODES - 1)[..., None]
        found = np.empty(effects.shape)
        for b in chunks(len(effects), effects.shape[1], cells=50_000):
            at = 2 * (effects[b] - low[b]) / width[b] - 1
            found[b] = chebyshev.chebval(at, series[:, b], tensor=False)
        return self.support.inverse_link(found, out=found)  # type: ignore[call-arg]

    def population_mean(self, intercept: np.ndarray, spread: np.ndarray) -> np.ndarray:
        """The mean rate of groups whose effects are normal, by Gauss-Hermite quadrature."""
        nodes, weights = hermite_e.hermegauss(NODES)
        return self.average(intercept + spread * nodes) @ weights / weights.sum()
