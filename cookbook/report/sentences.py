"""The findings, in plain sentences."""

from typing import NamedTuple

import numpy as np

from cookbook.grouped import comparisons
from cookbook.grouped.arrays import QUANTILES
from cookbook.grouped.fitted import Fitted, Result
from cookbook.report.wording import Wording, chance, listed, p_value

SURE = 0.95


class Finding(NamedTuple):
    """A conclusion, the figures behind it, and whether it calls for care."""

    headline: str
    detail: str
    caution: bool = False


def findings(result: Result, threshold: float | None = None) -> list[str]:
    """What the fit shows, a few sentences to each finding."""
    return [f"{item.headline} {item.detail}" for item in gather(Fitted.of(result), threshold)]


def gather(fit: Fitted, threshold: float | None) -> list[Finding]:
    """The findings, with their parts kept apart for the page."""
    words = Wording(fit)
    over = [] if threshold is None else [_threshold(fit, words, threshold)]
    return [
        _outliers(fit, words),
        *over,
        _population(fit, words),
        _differences(fit),
        _ranks(fit, words),
        _model(fit),
        _priors(fit, words),
        _case_mix(fit),
    ]


def _outliers(fit: Fitted, words: Wording) -> Finding:
    table = comparisons.outliers(fit).dropna().sort_values("p_value", kind="stable")
    flagged = table[table["flag"] != "no"]
    if flagged.empty:
        few = " So few groups say little about what is usual." if len(table) < 5 else ""
        return Finding(
            "No group is out of line with the rest.",
            f"The least expected result is that of {words.name(table.index[0])}, and it is no "
            f"surprise among {len(table):,} "
            f"(adjusted p = {p_value(table['p_adjusted'].iloc[0])}).{few}",
        )
    sides = [
        f"Unusually {side}: {words.names(list(labels))}."
        for side in ("high", "low")
        if len(labels := flagged.index[flagged["flag"] == side])
    ]
    count = "One group is" if len(flagged) == 1 else f"{len(flagged):,} groups are"
    return Finding(
        f"{count} out of line with the rest.",
        f"{' '.join(sides)} This allows for chance, for the usual differences and for there being "
        f"{len(table):,} groups. It is a reason to look closer, and not yet an explanation.",
        True,
    )


def _threshold(fit: Fitted, words: Wording, threshold: float) -> Finding:
    chances = comparisons.groups(fit, threshold)["p_above_threshold"].sort_values(ascending=False)
    above, below = chances.index[chances >= SURE], (chances <= 1 - SURE).sum()
    count = {0: "No group is", 1: "One group is"}.get(len(above), f"{len(above):,} groups are")
    which = (
        f"With at least 95% probability, the true {words.noun} is above it for "
        f"{words.names(list(above))}"
        if len(above)
        else f"The likeliest is {words.name(chances.index[0])} ({chance(chances.iloc[0])})"
    )
    return Finding(
        f"{count} clearly above the threshold of {threshold:.12g}.",
        f"{which}. Clearly below it: {below:,}. Too close to call: "
        f"{len(chances) - len(above) - below:,}.",
    )


def _population(fit: Fitted, words: Wording) -> Finding:
    lower, median, upper = np.quantile(fit.population_mean, [*QUANTILES.values()])
    new = comparisons.new_group(fit).iloc[0]
    return Finding(
        f"The population mean is {words.value(median)}.",
        f"That is the average over groups of {words.quantity} (95% interval "
        f"{words.interval(lower, upper)}). The true {words.noun} of a new group would lie from "
        f"{words.interval(new['lower'], new['upper'])}, with 95% probability.",
    )


def _differences(fit: Fitted) -> Finding:
    table = comparisons.pooling(fit)
    gains = (table["partial_score"] - table["complete_score"]).dropna()
    gain = gains.sum()
    if gain > 2:
        headline = "The groups differ by more than chance."
        verdict = "better than"
    else:
        headline = "There is little sign that the groups really differ."
        verdict = "about as well as" if gain > -2 else "less well than"
    return Finding(
        headline,
        f"A model in which they differ predicts each group from the others {verdict} one in which "
        f"all are the same (log score {gain:+,.1f}).",
    )


def _ranks(fit: Fitted, words: Wording) -> Finding:
    table = comparisons.groups(fit)
    span = int((table["rank_upper"] - table["rank_lower"] + 1).median())
    ends = [
        f"{end} is {words.name(table[f'p_{end}'].idxmax())} ({chance(table[f'p_{end}'].max())})"
        for end in ("highest", "lowest")
    ]
    firm = span <= max(1, len(table) / 4)
    return Finding(
        "The ranking is fairly firm." if firm else "The ranking is uncertain.",
        f"A typical group's 95% interval covers {span:,} of the {len(table):,} places. "
        f"The likeliest to be truly {ends[0]}, and the likeliest to be {ends[1]}.",
    )


def _model(fit: Fitted) -> Finding:
    table = comparisons.checks(fit)
    misfits = list(table.index[table["misfit"]])
    if misfits:
        return Finding(
            "The model does not capture everything.",
            f"Data simulated from it differ from yours in: {listed(misfits)}. "
            "Treat the intervals and flags as approximate.",
            True,
        )
    weak = " With so few groups, only a gross misfit would show." if len(fit.family) < 10 else ""
    return Finding(
        "The model passes its checks.",
        f"Data simulated from it resemble yours on all {len(table)} features checked.{weak}",
    )


def _priors(fit: Fitted, words: Wording) -> Finding:
    table = comparisons.sensitivity(fit)
    own, other = table.attrs["priors"]
    under = "Under the lecture's priors" if other == "lecture" else "Under weak priors"
    differing = table[table["differs"]]
    estimates = differing.drop(index=list(fit.family.hyper), errors="ignore")
    if estimates.empty:
        but = f", though {listed(list(differing.index))} would" if len(differing) else ""
        return Finding(
            "The choice of priors hardly matters.",
            f"{under} no group's estimate would change much{but}.",
        )
    only_new = list(estimates.index) == ["new group"]
    estimates = estimates if only_new else estimates.drop(index="new group", errors="ignore")
    change = np.maximum(estimates["shift"].abs(), abs(np.log(estimates["stretch"])))
    name = str(change.idxmax())
    label = name.partition("[")[2][:-1]

    def estimate(priors: str) -> str:
        median, *limits = table.loc[name, [f"{priors}_{c}" for c in ("median", "lower", "upper")]]
        return f"{words.value(median)} ({words.interval(*limits)})"

    detail = (
        f"{under} the estimate for {words.name(label) if label else 'a new group'} would be "
        f"{estimate(other)} in place of {estimate(own)}."
    )
    if other == "lecture":
        return Finding(
            "The lecture's priors would give other answers.",
            f"{detail} They were set for the lecture's own data and units, and are not used here.",
        )
    scope = " only for a new group" if only_new else ""
    return Finding(f"The choice of priors matters{scope}.", detail, not only_new)


def _case_mix(fit: Fitted) -> Finding:
    return Finding(
        "The comparison is not adjusted for case mix.",
        "A group may differ because of who or what it deals with, and not how well it does. "
        f"To adjust, {fit.family.words.case_mix}.",
    )
