"""A fit as one report sees it. The findings, pictures, page and screen all read this."""

from functools import cached_property
from typing import Any

import pandas as pd

from cookbook.grouped import comparisons
from cookbook.grouped.families import Estimates
from cookbook.grouped.fitted import Fitted, Result
from cookbook.report.options import Options
from cookbook.report.wording import Wording

NAMED = 150  # Up to this many groups, each has its name in the pictures and a row on the page.


class View:
    """A fit with the `Options` of its report, and the tables that several parts of it share.

    Attributes
    ----------
    pair
        Whether there are only two groups, so that their difference is the whole story.
    reference
        The label that the others are compared with. Of two groups, it is the first by default.
    """

    def __init__(self, result: Result, **options: Any) -> None:
        self.fit, self.options = Fitted.of(result), Options(**options)
        self.options.check(self.fit.family)
        labels, given = self.fit.family.labels, self.options.reference
        self.pair, self.named = len(labels) == 2, len(labels) <= NAMED
        self.reference = str(given) if given is not None else labels[0] if self.pair else None

    @cached_property
    def words(self) -> Wording:
        return Wording(self.fit, self.options)

    @cached_property
    def standings(self) -> pd.DataFrame:
        """The table of `groups` from the best down, or from the highest if neither end is good.

        ``place``, ``place_lower`` and ``place_upper`` are the ranks, turned round if high is good.
        ``size`` is the number of observations or trials, or the exposure. ``own`` is the estimate
        from the group's data alone: the raw one or, with covariates, the adjusted one.
        """
        better = self.options.better
        table = comparisons.groups(self.fit, self.options.threshold)
        table["size"] = self.fit.family.size
        table["own"] = table["adjusted" if self.fit.adjust else "raw"]
        ranks = table[["rank", "rank_lower", "rank_upper"]].to_numpy()
        places = len(table) + 1 - ranks[:, [0, 2, 1]] if better == "high" else ranks
        table[["place", "place_lower", "place_upper"]] = places
        return table.sort_values("median", ascending=better == "low", kind="stable")

    @cached_property
    def table(self) -> pd.DataFrame:
        """The `standings` with the columns of `outliers`, which take longer to work out."""
        return self.standings.join(comparisons.outliers(self.fit))

    @cached_property
    def flagged(self) -> pd.DataFrame:
        """The rows of the groups that are out of line, the most surprising first."""
        flagged = self.table[self.table["flag"].isin(["high", "low"])]
        return flagged.sort_values("p_value", kind="stable")

    @cached_property
    def alerts(self) -> pd.DataFrame:
        """The rows of the groups that are short of a flag but worth watching, in the same order."""
        return self.table[self.table["alert"] != "no"].sort_values("p_value", kind="stable")

    @cached_property
    def moves(self) -> pd.DataFrame:
        """The table of `moves`, furthest first, with the places ``before`` and ``after``."""
        table = comparisons.moves(self.fit)
        ranks = table[["rank_unadjusted", "rank_adjusted"]].to_numpy()
        table[["before", "after"]] = (
            len(table) + 1 - ranks if self.options.better == "high" else ranks
        )
        return table.sort_values("moved", key=abs, ascending=False, kind="stable")

    @property
    def meta(self) -> bool:
        """Whether it is a meta-analysis, in which the average matters even for two groups."""
        return isinstance(self.fit.family, Estimates)

    @property
    def league(self) -> bool:
        """Whether ranks are of interest. They are not among two groups, or in a meta-analysis."""
        return not (self.pair or self.meta)

    @cached_property
    def differences(self) -> pd.DataFrame:
        """The table of `differences` from the reference, in the order of the `standings`.

        ``chance`` is that of being better or, if neither end is good, of being higher.
        """
        table = comparisons.differences(self.fit, self.reference, self.options.better)
        table["chance"] = table["p_better" if self.options.better else "p_higher"]
        return table.loc[self.standings.index.drop(str(self.reference))]

    @property
    def ahead(self) -> str:
        """What the ``chance`` in `differences` is the chance of being."""
        return "better" if self.options.better else "higher"
