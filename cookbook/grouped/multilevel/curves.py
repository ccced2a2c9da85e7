"""A check that each numeric covariate acts in a straight line."""

from collections.abc import Iterator

import numpy as np

from cookbook.grouped.arrays import chunks
from cookbook.grouped.family import Check, Statistics
from cookbook.grouped.multilevel.design import Design
from cookbook.grouped.multilevel.terms import gram, totals


def curves(design: Design, score: np.ndarray, information: np.ndarray) -> list[Check]:
    """The score test of each one's square, from the rows' scores and information.

    Only the largest counts, so that many covariates raise no more false alarms than one.
    """
    numeric = np.flatnonzero((design.terms["level"] == "") & ~design.between.own)
    if not len(numeric):
        return []
    terms, products, scores = len(design.terms), np.zeros(()), np.zeros(len(numeric))
    sums = np.zeros((len(design.labels), terms + len(numeric)))
    for b in chunks(*design.x.shape):
        both = np.hstack([design.x[b], design.x[b][:, numeric] ** 2])
        products = products + gram(both, information[b])
        scores += score[b] @ both[:, terms:]
        sums += totals(both, information[b], design.group[b], len(sums))
    within = products - gram(sums, 1 / (design.total(information) + 1e-300))
    lines = np.linalg.lstsq(within[:terms, :terms], within[:terms, terms:], rcond=1e-10)[0]
    variance = np.diag(within)[terms:] - (lines * within[:terms, terms:]).sum(0)
    # The square of a covariate with two values is a straight line.
    if not (free := variance > 1e-6 * np.diag(products)[terms:]).any():
        return []
    z = (scores - score @ design.x @ lines)[free] / np.sqrt(variance[free])
    name = f"curve in the effect of {design.terms.index[numeric[free][abs(z).argmax()]]}"

    def check(count: int, rng: np.random.Generator) -> Iterator[Statistics]:
        for values in z[None], rng.normal(size=(count, len(z))):
            yield {name: np.take_along_axis(values, abs(values).argmax(1)[:, None], 1)[:, 0]}

    return [check]
