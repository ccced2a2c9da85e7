"""What a report compares with, and how it speaks."""

from dataclasses import dataclass
from difflib import get_close_matches
from math import inf
from numbers import Real
from typing import Any

import numpy as np

from cookbook.errors import InputError
from cookbook.grouped.comparisons.reference import check_better
from cookbook.grouped.family import Family
from cookbook.report.units import counts_events


@dataclass(frozen=True)
class Options:
    """The keywords that the findings, the pictures and the page all take.

    Parameters
    ----------
    threshold
        Give each group's chance of exceeding this. It is on the scale of the data whatever `per`
        says: 0.1 for 10%, and 0.008 for 8 per 1,000.
    reference
        The label of a group, such as a control, to compare the others with.
    better : "high" or "low"
        Which end of the scale is good.
    per
        Show a rate or proportion as events for this much exposure, or for this many trials.
    title
        In place of the one made from the names of the columns.
    """

    threshold: float | None = None
    reference: Any = None
    better: str | None = None
    per: float | None = None
    title: str | None = None

    def check(self, family: Family) -> None:
        """Raise `InputError` for an option that does not suit these data. It needs no fit."""
        check_better(self.better)
        if self.per is not None:
            self._check_per(self.per, family)
        family.check_threshold(self.threshold)
        if self.reference is not None and (label := str(self.reference)) not in family.labels:
            folded = {known.casefold(): known for known in family.labels}
            close = [folded[key] for key in get_close_matches(label.casefold(), folded)]
            known = ", ".join(map(repr, close or family.labels[:5]))
            raise InputError(
                f"the reference must be a group, and there is none called {label!r}; "
                f"the labels include {known}"
            )

    def _check_per(self, per: float, family: Family) -> None:
        if not counts_events(family):
            raise InputError("per is for rates and proportions, and these estimates are neither")
        if not (isinstance(per, Real) and 0 < per < inf):
            raise InputError(f"per must be a positive number, such as 1000, not {per!r}")
        # A threshold far above every group, and near them once divided, was meant per `per`.
        highest = np.nanmax(family.raw)
        if self.threshold and per > 1 and self.threshold > highest * max(2, per**0.5) > 0:
            raise InputError(
                f"the threshold is on the scale of the data, whatever per says: for "
                f"{self.threshold:g} per {per:,.12g}, give {self.threshold / per:.12g}"
            )
