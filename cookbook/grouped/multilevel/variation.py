"""Whether a group's rows of counts vary by more than chance: a score test for overdispersion."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from cookbook.grouped.arrays import chunks
from cookbook.grouped.family import Family, Statistics
from cookbook.grouped.multilevel.design import Design
from cookbook.grouped.multilevel.terms import gram

LEVEL = 0.05
MOST_PARTS = 24  # A label with more values than this, such as a date, gets no effects of its own.
MOST_ROWS = 200_000  # Of a longer table, the test reads this many rows.


def varies(family: type[Family], data: pd.DataFrame, parts: pd.DataFrame) -> bool:
    """Whether the rows vary by more than chance, given their groups and covariates.

    `parts` are the labels that tell a group's rows apart. A year or a sex that raises every group's
    rate alike does not make the groups' totals any less certain, so each has its own effect here.
    """
    data = data.join(parts.loc[:, parts.nunique() <= MOST_PARTS].add_prefix("\0"))
    if len(data) > MOST_ROWS:  # whole groups, as far as possible
        data = data.sort_values("group", kind="stable")[:MOST_ROWS]
    data.attrs = {"adjust": list(data)[3:]}
    statistic, freedom = dispersion(Design.of(data, family, merge=False))
    return freedom > 0.5 and bool(stats.chi2.sf(statistic, freedom) < LEVEL)


def check(design: Design, count: int, rng: np.random.Generator) -> Iterator[Statistics]:
    """The same test as a model check, for rows that were added up all the same."""
    statistic, freedom = dispersion(design)
    for values in np.array([statistic]), rng.chisquare(freedom, count):
        yield {"variation between a group's rows": values / freedom}


def dispersion(design: Design) -> tuple[float, float]:
    """A statistic that is nearly chi-squared if the rows vary by chance alone, and its freedom.

    With large counts it is Pearson's. For small ones it is the score statistic, in which a single
    event that was unlikely counts for nothing.
    """
    family, size = design.family, design.size
    rate, _, leverage = fit_within(design)
    variance, residual = size * family.variance(rate), design.outcome - size * rate
    bounded = family.support.high == 1
    skew, room = (1 - 2 * rate, 1 - 1 / size) if bounded else (1, 1)
    # A group with no events, or nothing else, is fitted exactly.
    overall = design.total(design.outcome) / np.maximum(design.total(size), 1e-300)
    weight = np.minimum(variance, 1) * (family.variance(overall) > 0)[design.group]
    excess = weight @ ((residual - skew) * residual / variance - 1 + leverage * room)
    freedom = weight**2 @ (room * (1 - leverage))
    return float(excess + freedom), float(freedom)


def fit_within(design: Design) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows' rates, the slopes and the rows' leverages if every group has a free effect."""
    family, size, x, group = design.family, design.size, design.x, design.group
    pooled = (design.outcome.sum() + 0.5) / size.sum() / (1 + 1 / size.sum() * family.whole_sizes)
    centred = np.empty_like(x)
    start = family.support.link(pooled)
    predictor = family.support.link((design.outcome + 0.5) / (size + 0.5 / pooled))
    for _ in range(30):  # Newton's method
        rate = family.support.inverse_link(predictor)
        weight = size * family.variance(rate)
        working = predictor + (design.outcome - size * rate) / weight
        np.subtract(x, design.means(x, weight).take(group, 0, centred, "clip"), out=centred)
        inverse = np.linalg.inv(gram(centred, weight) + 1e-3 * np.eye(x.shape[1]))
        fitted = design.means(working[:, None], weight)[group, 0]
        slopes = inverse @ (centred.T @ (weight * working))
        fitted += centred @ slopes
        step = np.clip(np.clip(fitted, start - 20, start + 12) - predictor, -2, 2)
        predictor = np.minimum(predictor + step, 30 if family.support.high == 1 else np.inf)
        if weight @ step**2 < 1e-3:
            break
    own = [((centred[b] @ inverse) * centred[b]).sum(1) for b in chunks(*x.shape)]
    leverage = weight * (1 / design.total(weight)[group] + np.concatenate(own))
    return family.support.inverse_link(predictor), slopes, leverage
