"""Names and numbers as a report gives them, in the user's own terms."""

import re
from collections.abc import Sequence
from functools import cached_property
from json import loads
from typing import Any

import numpy as np

from cookbook.grouped.comparisons import groups
from cookbook.grouped.families import Ratios
from cookbook.grouped.fitted import Fitted
from cookbook.report.options import Options
from cookbook.report.units import event_in_words, in_words, units_of
from cookbook.tables.roles import GROUP, noun
from cookbook.text import number, plain

KINDS = {*GROUP.words.split(), *GROUP.hints.split()} - {"trt"}  # Words that can be made plural.


class Wording:
    """What to call things in one fit's report.

    Attributes
    ----------
    units
        The scale of the estimates, and their name.
    title
        The user's, or one such as "Deaths as a percentage of operations, by hospital".
    one, many
        The word for a group, such as "hospital", and its plural.
    columns
        The user's name for each column of data in the group table.
    size
        The user's name for the column that measures a group's size.
    weight
        What the sizes in plots are, which differs if they have been worked out.
    own
        The word for an estimate from one group's data alone: "raw" or "adjusted".
    high, low, highest, lowest
        The words for each end: "higher" and "lowest", say, or "better" and "worst".
    """

    def __init__(self, fit: Fitted, options: Options) -> None:
        names = {role: in_words(role, plain(name)) for role, name in fit.names.items()}
        if "events" in names:
            names["events"] = event_in_words(names["events"], loads(fit.attrs["notes"]))
        if isinstance(fit.family, Ratios) and names["exposure"] == "exposure":
            names["exposure"] = "expected"
        if names.get("value") == "mean":  # the header of a summary, which would give "mean mean"
            names["value"] = "value"
        self.units = units_of(fit.totals, names, options.per)
        self.noun = self.units.noun
        self.columns = {column: names.get(column, column) for column in fit.family.columns()}
        self.size = next(iter(self.columns.values()))
        self.weight = f"effective {self.size}" if fit.multilevel else self.size
        if "se" in self.columns:
            self.columns["se"], self.weight = "standard error", "precision (1 / standard error²)"
        self.own = "adjusted" if fit.adjust else "raw"

        kind = noun(names["group"]) if " + " not in names["group"] else ""
        self.one = kind if kind in KINDS else "group"
        self.many = re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(s|ch)$", r"\1e", self.one)) + "s"
        by = f"{self.units.quantity}, by {kind if kind in KINDS else names['group']}"
        allowance = listed(list(map(plain, fit.adjust))) if "se" in self.columns else "case mix"
        by += f", adjusted for {allowance}" * bool(fit.adjust)
        self.title = plain(options.title or "").strip() or capital(by)

        self._better = options.better
        good, bad = ("better", "best"), ("worse", "worst")
        ends = {None: (("higher", "highest"), ("lower", "lowest")), "high": (good, bad)}
        (self.high, self.highest), (self.low, self.lowest) = ends.get(self._better, (bad, good))

        self._fit = fit

    @cached_property
    def _place(self) -> int:
        """The power of ten of a typical interval's width, which decides the digits shown."""
        table = groups(self._fit)
        width = self.units.factor * (table["upper"] - table["lower"]).median()
        # The average is what a meta-analysis is for, and it is known better than any one study.
        return _power(width / len(table) ** 0.5 if "se" in self.columns else width)

    @property
    def direction(self) -> str:
        """Which end is good, as in "lower is better"; nothing, if that was not said."""
        return f"{self._better}er is better" if self._better else ""

    def value(self, x: float) -> str:
        """An estimate, with digits enough to tell apart the ends of a typical interval."""
        x = x * self.units.factor
        if not np.isfinite(x):
            return number(x)
        if not self._fit.family.support.nonnegative and -5 < self._place < 7:
            return f"{x:z,.{max(0, 1 - self._place)}f}"
        if 0 < x < 1e-4 and self._place > -3:
            return f"<0.0001{self.units.sign}"
        digits = _power(abs(x)) - self._place + 2
        return number(x, min(max(digits, 2), 12)) + self.units.sign

    def interval(self, lower: float, upper: float) -> str:
        return f"{self.value(lower)} to {self.value(upper)}"

    def given(self, x: float) -> str:
        """A value that the user gave, with all its digits."""
        return f"{x * self.units.factor:,.12g}{self.units.sign}"

    def gap(self, row: Any) -> list[str]:
        """A difference's median, lower and upper limit, each with its sign."""
        values = [row[key] * self.units.factor for key in ("median", "lower", "upper")]
        place = min(_power(values[2] - values[1]), self._place)
        if not -5 < place < 7:
            return [f"{x:+.3g}" for x in values]
        # A limit that would be rounded to zero gets more decimals, since its sign matters.
        usual = max(0, 1 - place)
        limits = [f"{x:+,.{np.clip(-_power(abs(x)), usual, usual + 2)}f}" for x in values[1:]]
        return [f"{values[0]:+z,.{usual}f}", *limits]

    def count(self, groups: int) -> str:
        """The start of a sentence: "No hospital is", "One hospital is" or "3 hospitals are"."""
        if groups > 1:
            return f"{groups:,} {self.many} are"
        return f"{'One' if groups else 'No'} {self.one} is"

    def name(self, label: str) -> str:
        """A group in a sentence: "hospital H", but a longer label alone, in quotes."""
        code = len(label) <= 2 or (len(label) <= 6 and label.isdigit())
        return f"{self.one} {plain(label)}" if code else quoted(label)

    def names(self, labels: Sequence[str], most: int = 5) -> str:
        more = [f"{len(labels) - most:,} more"] if len(labels) > most else []
        return listed([*map(self.name, labels[:most]), *more])

    def mark(self, row: Any) -> str:
        """A row's flag or alert, for a table."""
        if row["flag"] != "no":
            return f"out of line: {self.flag(row['flag'])}"
        return f"worth watching: {self.flag(row['alert'])}" if row["alert"] != "no" else ""

    def flag(self, flag: str) -> str:
        """A flag of `outliers` in a word, or nothing for a group that has none."""
        words = {"high": self.high, "low": self.low} if self._better else {}
        return "" if flag == "no" else words.get(flag, flag)


def quoted(text: str) -> str:
    """A user's name for something, within a sentence."""
    return f"“{plain(text)}”"


def capital(text: str) -> str:
    """The text with a capital first letter, and the rest as it was."""
    return text[:1].upper() + text[1:]


def listed(items: Sequence[str]) -> str:
    """The items as in a sentence: a, b and c."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def chance(probability: float) -> str:
    """A probability as a percentage, never rounded to 0% or 100%."""
    if probability <= 0.005:
        return "<1%"
    return ">99%" if probability >= 0.995 else f"{probability:.0%}"


def p_value(p: float) -> str:
    if np.isnan(p):
        return "-"
    return "<0.0001" if p < 1e-4 else number(p, 2)


def amount(x: float) -> str:
    """A count or an exposure."""
    return f"{x:,.0f}" if x % 1 == 0 or x >= 1e5 else f"{x:,.5g}"


def _power(x: float) -> int:
    """The power of ten of a positive number's first digit."""
    return int(np.floor(np.log10(max(x, 1e-300))))
