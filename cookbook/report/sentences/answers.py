"""The findings that a reader comes for: who stands out, from a reference, the rest or a target."""

import pandas as pd

from cookbook.report.sentences.finding import Finding
from cookbook.report.view import View
from cookbook.report.wording import capital, chance

PROBABLE = 0.9  # Short of a clear difference, whose 95% interval leaves out zero.
SURE = 0.95  # The chance at which a group is clearly on one side of a threshold.


def reference(view: View) -> Finding | None:
    """How the groups compare with the reference."""
    if view.reference is None:
        return None
    if view.pair:
        return _pair(view, view.reference)
    words, table, control = view.words, view.differences, view.words.name(view.reference)
    sides = [
        (words.high, table[table["lower"] > 0].sort_values("median", ascending=False).index),
        (words.low, table[table["upper"] < 0].sort_values("median").index),
    ]
    (ahead, first), (behind, second) = sides[::-1] if view.options.better == "low" else sides
    if len(first) and len(second):
        rest = f", and {len(second):,} clearly {behind}"
        headline = f"{words.count(len(first))} clearly {ahead} than {control}{rest}."
    elif len(first) or len(second):
        side = ahead if len(first) else behind
        headline = f"{words.count(len(first) + len(second))} clearly {side} than {control}."
    else:
        headline = f"No {words.one} clearly differs from {control}."
    parts = [
        f"{capital(side)}: {words.names(list(labels))}."
        for side, labels in [(ahead, first), (behind, second)]
        if len(labels)
    ]
    if unclear := len(table) - len(first) - len(second):
        parts.append(f"Too close to call: {unclear:,} of {len(table):,}.")
    # Several may be certain, to the draws' precision. The table's order then decides.
    top = str(table["chance"].idxmax())
    gap, lower, upper = words.gap(table.loc[top])
    parts.append(
        f"The likeliest to be {view.ahead} is {words.name(top)} "
        f"({chance(table['chance'][top])}), with a difference of {gap}{words.units.gap_unit} "
        f"({lower} to {upper})."
    )
    return Finding(headline, " ".join(parts))


def _pair(view: View, reference: str) -> Finding:
    words, row = view.words, view.differences.iloc[0]
    other, control = words.name(str(row.name)), words.name(reference)
    sure, side = max((row["p_higher"], words.high), (1 - row["p_higher"], words.low))
    if sure >= PROBABLE:
        how = "clearly" if row["lower"] > 0 or row["upper"] < 0 else "probably"
        headline = f"{capital(other)} is {how} {side} than {control}."
    else:
        headline = f"There is no clear difference between {other} and {control}."
    gap, lower, upper = words.gap(row)
    estimates = view.standings["median"]
    own, theirs = (words.value(estimates[label]) for label in (str(row.name), reference))
    return Finding(
        headline,
        f"The {words.noun} is estimated at {own}{words.units.unit} for {other} and {theirs} for "
        f"{control}. The difference is {gap}{words.units.gap_unit} (95% interval {lower} to "
        f"{upper}). The chance that {other} is truly {view.ahead} is {chance(row['chance'])}.",
    )


def out_of_line(view: View) -> Finding | None:
    """Which groups the others make very surprising."""
    words, flagged = view.words, view.flagged
    judged = view.table.dropna(subset="p_value").sort_values("p_value", kind="stable")
    if view.pair and flagged.empty:
        return None
    if flagged.empty:
        verdict = f"and it is no surprise among {len(judged):,} {words.many}"
        verdict = "which falls short of a flag" if len(view.alerts) else verdict
        few = f" So few {words.many} say little about what is usual." if len(judged) < 5 else ""
        return Finding(
            f"{words.count(0)} out of line with the rest.",
            f"The least expected result is that of {words.name(judged.index[0])}, {verdict}.{few}",
        )
    return Finding(
        f"{words.count(len(flagged))} out of line with the rest.",
        f"{_sides(view, 'Unusually', flagged['flag'])} This allows for chance, for the usual "
        f"differences and for there being {len(judged):,} {words.many}. It is a reason to look "
        "closer, and not yet an explanation.",
        bool((flagged["flag"] != view.options.better).any()),
    )


def alerts(view: View) -> Finding | None:
    """Which groups are surprising, but short of a flag."""
    words, table = view.words, view.alerts
    if table.empty or view.pair:
        return None
    return Finding(
        f"{words.count(len(table))} worth watching.",
        f"{_sides(view, 'Rather', table['alert'])} This is an alert and not an alarm: among "
        f"{view.table['p_value'].count():,} ordinary {words.many}, such a result turns up "
        f"by chance about {table['p_adjusted'].min():.0%} of the time.",
    )


def _sides(view: View, how: str, sides: pd.Series) -> str:
    """The groups at each end, the bad end first."""
    words, better = view.words, view.options.better
    return " ".join(
        f"{how} {side}{f', which is {words.flag(side)}' if better else ''}: "
        f"{words.names(list(labels))}."
        for side in (("low", "high") if better == "high" else ("high", "low"))
        if len(labels := sides.index[sides == side])
    )


def threshold(view: View) -> Finding | None:
    """Which groups are on the wrong side of the threshold: above it, unless high is good."""
    if view.options.threshold is None:
        return None
    words, chances = view.words, view.standings["p_above_threshold"]
    side, other = "above", "below"
    if view.options.better == "high":
        side, other, chances = other, side, 1 - chances
    chances = chances.sort_values(ascending=False, kind="stable")
    beyond, within = chances.index[chances >= SURE], (chances <= 1 - SURE).sum()
    which = (
        f"With a chance of 95% or more, the true {words.noun} is {side} it for "
        f"{words.names(list(beyond))}"
        if len(beyond)
        else f"The likeliest is {words.name(chances.index[0])} ({chance(chances.iloc[0])})"
    )
    level = words.given(view.options.threshold) + words.units.unit
    return Finding(
        f"{words.count(len(beyond))} clearly {side} the threshold of {level}.",
        f"{which}. Clearly {other} it: {within:,}. Too close to call: "
        f"{len(chances) - len(beyond) - within:,}.",
    )
