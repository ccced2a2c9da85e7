"""The rows of a multilevel model, and how their covariates vary within and between groups."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import linalg

from cookbook.errors import InputError
from cookbook.grouped.family import Family
from cookbook.grouped.multilevel.terms import design_matrix, gram, totals
from cookbook.tables.table import listed

OF_THE_GROUP = 0.99  # With more of its variance between groups, a covariate is the group's own.
MOST_VARIED = 5000  # Past this many, rows that vary by more than chance are taken in batches.


class Between(NamedTuple):
    """What the covariates say of the groups.

    Attributes
    ----------
    own
        For each term, whether it belongs to the group, so that only other groups tell its effect.
    mix
        Each group's mean covariates, without the part that belongs to the group.
    context
        The main ways in which those means differ, as uncorrelated scores with sd 1.
    """

    own: np.ndarray
    mix: np.ndarray
    context: np.ndarray


class Remainder(NamedTuple):
    """What `condensed` rows need besides: an `offset` each, and y ~ Normal(x slopes, 1)."""

    offset: np.ndarray
    x: np.ndarray
    y: np.ndarray


@dataclass(frozen=True, eq=False)
class Design:
    """Each row's `group`, `size`, `outcome` and covariates `x`, which `terms` describes.

    `varied` says that the rows of counts vary by more than chance. Such a row may be a batch of
    several, and `share` is then its extra variance as a share of a single row's. `cases` counts
    what the rows stand for, and `totals` are the groups' data without the covariates.
    """

    totals: Family
    group: np.ndarray
    size: np.ndarray
    outcome: np.ndarray
    x: np.ndarray
    terms: pd.DataFrame
    varied: bool
    share: np.ndarray
    cases: float
    remainder: Remainder | None = None

    @classmethod
    def of(cls, data: pd.DataFrame, family: type[Family], merge: bool = True) -> Self:
        """The design of tidy data. With `merge`, counts with the same covariates are added up."""
        covariates, varied = data[data.attrs.get("adjust", [])], bool(data.attrs.get("varied"))
        group, (size, outcome) = data["group"].cat.codes.to_numpy("int32"), family.rows(data)
        cases, share = size if family.whole_sizes else np.ones(len(size)), np.ones(len(size))
        if not size.all():
            group, size, outcome, cases, share, covariates = (
                a[size > 0] for a in (group, size, outcome, cases, share, covariates)
            )
        if merge and family.outcome_support.step:
            strata = strata_of(group, covariates)
            strata = _batches(strata, size) if varied else strata
            if strata.max() + 1 < len(strata):
                first = np.unique(strata, return_index=True)[1]
                share = np.bincount(strata, (size / np.bincount(strata, size)[strata]) ** 2)
                size, outcome, cases = (np.bincount(strata, a) for a in (size, outcome, cases))
                group, covariates = group[first], covariates.iloc[first]
        x, terms = design_matrix(covariates, size, cases)
        count = max(cases.sum(), outcome.sum() * family.outcome_support.step)
        return cls(family.from_frame(data), group, size, outcome, x, terms, varied, share, count)

    @property
    def family(self) -> type[Family]:
        return type(self.totals)

    @property
    def labels(self) -> pd.Index:
        return self.totals.labels

    @property
    def coords(self) -> dict[str, Any]:
        """The model's dimensions."""
        return {"group": self.labels} | ({"term": self.terms.index} if len(self.terms) else {})

    def total(self, values: np.ndarray) -> np.ndarray:
        """The sum over each group's rows."""
        return np.bincount(self.group, values, len(self.labels))

    def means(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The weighted mean of each column in each group, or 0 in a group with no weight."""
        total = self.total(weights)
        sums = totals(values, weights, self.group, len(total))
        return sums / np.where(total > 0, total, 1)[:, None]

    def by_group(self) -> Self:
        """One row for each group, with the means of its outcomes and covariates."""
        x, outcome = (self.means(a, self.size) for a in (self.x, self.outcome[:, None]))
        group = np.arange(len(self.labels), dtype="int32")
        return replace(self, group=group, size=self.total(self.size), outcome=outcome[:, 0], x=x)

    @cached_property
    def between(self) -> Between:
        """Split the covariates into directions, by the share of variance between the groups."""
        sizes, means = self.total(self.size), self.means(self.x, self.size)
        if not len(self.terms):
            return Between(np.zeros(0, bool), means, means)
        whole, seen = gram(self.x, self.size) / sizes.sum(), sizes > 0
        shares, directions = linalg.eigh(gram(means, sizes) / sizes.sum(), whole)
        own, scores, groups = shares > OF_THE_GROUP, means @ directions, seen.sum()
        terms = (directions[:, own] ** 2).sum(1) * np.diag(whole) > 0.01

        # Mixes that differ only by chance cannot go with quality. The bound is that of the largest
        # eigenvalue of a Wishart matrix. Most of the groups' freedom is kept for their spread.
        chance = (np.sqrt(groups - 1) + np.sqrt((~own).sum())) ** 2
        real = ~own & (shares * (self.cases - groups) > chance * (1 - shares))
        free = groups - 1 - own.sum()
        main = np.flatnonzero(real)[::-1][: min(max(free // 3, 1), free)]
        # The mean of a few cases is mostly chance, so it is shrunk to what it says of the true mix.
        noise = (1 - shares[main]) * self.cases / max(self.cases - groups, 1)
        signal = np.outer(sizes / sizes.sum(), shares[main] * self.cases - noise * (groups - 1))
        mixes = scores[:, main] * signal / (signal + noise)
        basis = np.linalg.qr(np.column_stack([seen, scores[:, own], mixes]))[0]
        if own.any():
            self._require_peers(terms, (basis[:, : 1 + own.sum()] ** 2).sum(1), free)
        mix = scores[:, ~own] @ directions[:, ~own].T @ whole
        return Between(terms, mix, basis[:, 1 + own.sum() :] * np.sqrt(groups))

    def _require_peers(self, terms: np.ndarray, leverage: np.ndarray, free: int) -> None:
        """Refuse a covariate of the groups if it would explain away one of them."""
        columns = listed(self.terms["column"][terms].unique())
        if free < 2:
            raise InputError(
                f"there are too few groups to tell their own effects from those of {columns}, "
                "in which only whole groups differ; leave that out of --adjust"
            )
        if leverage.max() > 0.999:
            raise InputError(
                f"no other group is like {self.labels[leverage.argmax()]!r} in {columns}, so "
                "adjusting would hide its whole effect; merge that category with another, leave "
                "the group out with --where, or leave the column out of --adjust"
            )


def strata_of(group: np.ndarray, covariates: pd.DataFrame) -> np.ndarray:
    """Numbers from 0 up, equal in rows that have the same group and covariates."""
    strata = pd.factorize(group)[0]
    for _, column in covariates.items():
        if strata.max() + 1 < len(strata):
            codes, values = pd.factorize(column)
            strata = pd.factorize(strata * len(values) + codes)[0]
    return strata


def _batches(strata: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Numbers for batches of a stratum's rows, of like size. A few show the variation as well."""
    rows = np.minimum(-(-len(size) // MOST_VARIED), -(-np.bincount(strata) // 4))[strata]
    place = pd.Series(size).groupby(strata).rank(method="first").to_numpy("int64") - 1
    return pd.factorize(strata * len(size) + place // rows)[0]
