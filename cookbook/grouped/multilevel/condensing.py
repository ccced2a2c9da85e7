"""Very many rows of counts as a few thousand, with all but the same likelihood.

The rows of a group that have nearly the same risk make one cell, with their total counts and their
mean covariates. What that loses is how the events lie within the cells, which bears only on the
slopes. With many events that part of the log likelihood is quadratic, so it is kept as one normal
observation for each slope. A rare category or a far-out value is never averaged.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from cookbook.grouped.multilevel.design import Design, Remainder, strata_of
from cookbook.grouped.multilevel.terms import gram, rotated, totals
from cookbook.grouped.multilevel.variation import fit_within

MANY_NUMBERS = 500_000  # A smaller design matrix is sampled as it is.
EVENTS_A_SLOPE, EVENTS_A_CATEGORY = 50, 200  # With fewer, the likelihood is not quadratic enough.
WIDTH = 0.3  # Of a cell, in log-odds or log rate.
FAR = 6  # In sds of a covariate.


def condensed(design: Design) -> Design:
    """The design in cells with their `remainder`, or as it is if that is not worth while."""
    family, size, x = design.family, design.size, design.x
    sides = [design.outcome, size - design.outcome][: 1 + (family.support.high == 1)]
    few = min(side.sum() for side in sides) < EVENTS_A_SLOPE * max(x.shape[1], 20)
    if x.size <= MANY_NUMBERS or design.varied or few:
        return design
    rate, slopes, _ = fit_within(design)
    risk = x @ slopes
    cell = _cells(design, risk, sides)
    if 4 * (count := cell.max() + 1) > len(cell):
        return design

    effect = design.means((family.support.link(rate) - risk)[:, None], size)[:, 0]
    rate = family.support.inverse_link(effect[design.group] + risk)
    first, sizes = np.unique(cell, return_index=True)[1], np.bincount(cell, size)
    means, group = totals(x, size, cell, count) / sizes[:, None], design.group[first]
    # The offset gives each cell the expected events of its rows.
    expected = np.minimum(np.bincount(cell, size * rate) / sizes, family.support.high - 1e-16)
    offset = np.clip(family.support.link(expected) - effect[group] - means @ slopes, -WIDTH, WIDTH)

    deviations = means[cell]
    np.subtract(x, deviations, out=deviations)
    information = gram(deviations, size * family.variance(rate))
    score = (design.outcome - size * rate) @ deviations
    remainder = Remainder(offset, *rotated(information, score + information @ slopes, 1e-6))
    outcome, share = np.bincount(cell, design.outcome), np.ones(count)
    cells = replace(design, group=group, size=sizes, outcome=outcome, x=means, share=share)
    return replace(cells, remainder=remainder)


def _cells(design: Design, risk: np.ndarray, sides: list[np.ndarray]) -> np.ndarray:
    """Each row's cell, numbered from 0."""
    keys = [np.floor(risk / WIDTH)]
    for column in design.x.T:
        values = np.ascontiguousarray(column)
        if ((values == values.min()) | (values == values.max())).all():
            fewest = min(min(side @ (values > 0), side @ (values < 0)) for side in sides)
            keys += [values] * bool(fewest < EVENTS_A_CATEGORY)
        elif (far := abs(values) > FAR).any():
            keys.append(values * far)
    return strata_of(design.group, pd.DataFrame(dict(enumerate(keys))))
