"""Names and numbers as a report gives them, in the user's own terms."""

from collections.abc import Sequence

import numpy as np

from cookbook.grouped.comparisons import groups
from cookbook.grouped.fitted import Fitted
from cookbook.text import number, plain


class Wording:
    """What to call things in one fit's report.

    Attributes
    ----------
    quantity
        What is estimated, such as "deaths / operations".
    noun
        The short word for it, such as "mean" or "rate".
    outcome
        What is forecast, such as "deaths".
    columns
        The user's name for each column of data in the group table.
    size
        The user's name for the column that measures a group's size.
    group
        The name of the column of labels.
    """

    def __init__(self, fit: Fitted) -> None:
        names = {role: plain(name) for role, name in fit.names.items()}
        words = fit.family.words
        self.group, self.noun = names["group"], words.noun
        self.quantity, self.outcome = words.quantity.format(**names), words.outcome.format(**names)
        self.columns = {column: names.get(column, column) for column in fit.family.columns()}
        self.size = next(iter(self.columns.values()))
        table = groups(fit)
        self._fixed_point = not fit.family.support.nonnegative
        self._width = max((table["upper"] - table["lower"]).median(), 1e-300)

    def value(self, x: float) -> str:
        """An estimate, with digits enough to tell apart the ends of a typical interval."""
        if not np.isfinite(x):
            return number(x)
        place = int(np.floor(np.log10(self._width)))
        if self._fixed_point and -5 < place < 7:
            return f"{x:z.{max(0, 2 - place)}f}"
        digits = int(np.floor(np.log10(abs(x)))) - place + 2 if x else 3
        return number(x, min(max(digits, 3), 12))

    def interval(self, lower: float, upper: float) -> str:
        return f"{self.value(lower)} to {self.value(upper)}"

    def name(self, label: str) -> str:
        """A group in a sentence: "hospital H", but a longer label alone, in quotes."""
        return f"{self.group} {plain(label)}" if len(label) <= 4 else f"“{plain(label)}”"

    def names(self, labels: Sequence[str], most: int = 5) -> str:
        more = [f"{len(labels) - most:,} more"] if len(labels) > most else []
        return listed([*map(self.name, labels[:most]), *more])


def listed(items: Sequence[str]) -> str:
    """The items as in a sentence: a, b and c."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def chance(probability: float) -> str:
    """A probability as a percentage, never rounded to 0% or 100%."""
    if probability < 0.005:
        return "<1%"
    return ">99%" if probability >= 0.995 else f"{probability:.0%}"


def p_value(p: float) -> str:
    if np.isnan(p):
        return "-"
    return "<0.0001" if p < 1e-4 else number(p, 2)


def amount(x: float) -> str:
    """A count or an exposure."""
    return f"{x:,.0f}" if x % 1 == 0 or x >= 1e5 else f"{x:,.5g}"
