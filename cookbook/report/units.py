"""The scale on which a report shows its estimates, and what it calls them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from cookbook.grouped.families import Ratios
from cookbook.grouped.family import Family
from cookbook.grouped.support import COUNT, PROPORTION
from cookbook.tables import roles
from cookbook.tables.numbers import YES
from cookbook.text import plain

# Names of an exposure that say what is measured, but not in which unit.
UNITLESS = {"exposure", "time", "duration", "runtime", "uptime", "distance"}
USUAL_PER = (1e3, 1e5, 1e6, 1e9)
RARE = 1e-4  # A proportion below this has too many zeros as a percentage, and is shown as a rate.


@dataclass(frozen=True)
class Units:
    """How estimates are shown. Tables in Python, JSON and CSV stay on the scale of the data.

    Attributes
    ----------
    quantity
        What is estimated, for a title or an axis: "falls per 1,000 bed days".
    noun
        The short word for it, such as "rate" or "mean".
    outcome
        What is forecast, such as "deaths".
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
    outcome: str
    factor: float = 1
    sign: str = ""
    unit: str = ""
    gap_unit: str = ""


def units_of(family: Family, names: Mapping[str, str], per: float | None) -> Units:
    """Percentages for proportions, events per so much for rates, and otherwise the data's own."""
    noun, outcome = family.words.noun, family.words.outcome.format(**names)
    if isinstance(family, Ratios) and not _plural(roles.noun(names["events"])):
        names = {"events": "events"}  # and not "observed to expected died"
    if not counts_events(family):
        return Units(family.words.quantity.format(**names), noun, outcome)
    events, size = names["events"], names[next(iter(family.columns()))]
    proportion = family.support is PROPORTION
    # A header such as "died" marks cases, where one such as "deaths" counts them.
    marks = proportion and (": " in events or not _plural(roles.noun(events)))
    outcome = f"{size} marked “{events}”" if marks else outcome
    overall = family.observed.sum() / family.size.sum()
    if proportion and per is None and not 0 < overall < RARE:
        quantity = f"percentage of {outcome}" if marks else f"{events} as a percentage of {size}"
        return Units(quantity, noun, outcome, 100, "%", "", " percentage points")
    per = per or _usual_per(overall)
    unit = f" per {_amount_of(per, size)}"
    return Units(outcome + unit, noun, outcome, per, "", unit, unit)


def counts_events(family: Family) -> bool:
    """Whether the estimates are events for each trial, or for each unit of exposure."""
    return family.outcome_support is COUNT and not isinstance(family, Ratios)


def event_in_words(header: str, notes: Iterable[str]) -> str:
    """The header of the events and, if the reader noted which outcome counts, that outcome too.

    Without it, a title would name "survived" when the event was its "no".
    """
    for note in notes:
        if found := re.fullmatch(r"In .*, counted (.*) as an event, and .* as none\.", note):
            outcome = found[1].replace("'", "")
            return header if outcome.lower() in (*YES, "nothing") else f"{header}: {plain(outcome)}"
    return header


def in_words(role: str, header: str) -> str:
    """A column's header as part of a sentence. One such as "n" or "y" gives way to its role."""
    if role in ("trials", "exposure") and (header == "rows" or " + " in header):
        return "cases" if role == "trials" or header == "rows" else role
    if re.fullmatch(r"[a-zA-Z]i?|ai|n\d", header):
        return role
    text = re.sub(r"_|(?<=[a-z])\.(?=[a-z])", " ", header).strip() or role
    return text.lower() if re.fullmatch(r"[A-Z][a-z ]+", text) else text


def _usual_per(overall: float) -> float:
    """One unit of exposure, unless that would show the overall rate as less than 0.01."""
    if not 0 < overall < 0.01:
        return 1
    return next((per for per in USUAL_PER if overall * per >= 1), USUAL_PER[-1])


def _amount_of(per: float, size: str) -> str:
    """So much exposure: "1,000 bed days", "bed day" or "unit of time"."""
    if per != 1:
        return f"{per:,.12g} {'units of ' * (size in UNITLESS)}{size}"
    regular = _plural(size) and " of " not in size and not size.endswith(("ies", "hes"))
    return size[:-1] if regular else f"unit of {size}"


def _plural(word: str) -> bool:
    return bool(re.search(r"[a-z][^\Wisu]s$", word))
