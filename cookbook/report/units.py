"""The scale on which a report shows its estimates, and what it calls them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from cookbook.grouped.family import Family
from cookbook.grouped.support import COUNT, PROPORTION

# Names of an exposure that say what is measured, but not in which unit.
UNITLESS = {"exposure", "time", "duration", "runtime", "uptime", "distance"}
USUAL_PER = (1e3, 1e5, 1e6, 1e9)


@dataclass(frozen=True)
class Units:
    """How estimates are shown. Tables in Python, JSON and CSV stay on the scale of the data.

    Attributes
    ----------
    quantity
        What is estimated, for a title or an axis: "falls per 1,000 bed days".
    noun
        The short word for it, such as "rate" or "mean".
    factor
        What an estimate is multiplied by.
    sign
        What follows every number: "%" or nothing.
    unit
        What follows the first number in a sentence, such as " per 1,000 bed days".
    gap_unit
        The same for a difference, such as " percentage points".
    """

    quantity: str
    noun: str
    factor: float = 1
    sign: str = ""
    unit: str = ""
    gap_unit: str = ""


def units_of(family: Family, names: Mapping[str, str], per: float | None) -> Units:
    """Percentages for proportions, events per so much for rates, and otherwise the data's own."""
    noun = family.words.noun
    if not counts_events(family):
        return Units(family.words.quantity.format(**names), noun)
    events, size = names["events"], names[next(iter(family.columns()))]
    # With a row for each case, the header of the events is often no noun, as in "died".
    marked = f"cases marked “{events}”"
    if family.support is PROPORTION and per is None:
        quantity = f"{events} as a percentage of {size}"
        quantity = f"percentage of {marked}" if size == "cases" else quantity
        return Units(quantity, noun, 100, "%", "", " percentage points")
    per = per or _usual_per(family)
    unit = f" per {_amount_of(per, size)}"
    marks = size == "cases" and family.support is PROPORTION
    return Units(f"{marked if marks else events}{unit}", noun, per, "", unit, unit)


def counts_events(family: Family) -> bool:
    """Whether the estimates are events for each trial, or for each unit of exposure."""
    return family.outcome_support is COUNT


def in_words(role: str, header: str) -> str:
    """A column's header as part of a sentence. One such as "n" or "y" gives way to its role."""
    if role in ("trials", "exposure") and (header == "rows" or " + " in header):
        return "cases" if role == "trials" or header == "rows" else role
    if re.fullmatch(r"[a-zA-Z]i?|ai|n\d", header):
        return role
    text = re.sub(r"_|(?<=[a-z])\.(?=[a-z])", " ", header).strip() or role
    return text.lower() if re.fullmatch(r"[A-Z][a-z ]+", text) else text


def _usual_per(family: Family) -> float:
    """One unit of exposure, unless that would show the overall rate as less than 0.01."""
    overall = family.observed.sum() / family.size.sum()
    if not 0 < overall < 0.01:
        return 1
    return next((per for per in USUAL_PER if overall * per >= 1), USUAL_PER[-1])


def _amount_of(per: float, size: str) -> str:
    """So much exposure: "1,000 bed days", "bed day" or "unit of time"."""
    if per != 1:
        return f"{per:,.12g} {'units of ' * (size in UNITLESS)}{size}"
    plain_plural = re.fullmatch(r"(?!.* of )[\w -]+[^\Wisu]s", size) and not size.endswith("ies")
    return size[:-1] if plain_plural else f"unit of {size}"
