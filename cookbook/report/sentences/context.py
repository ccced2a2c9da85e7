"""The findings about the groups as a whole. Two groups are too few for most of them."""

import numpy as np

from cookbook.grouped import comparisons
from cookbook.grouped.arrays import QUANTILES
from cookbook.report.sentences.finding import Finding
from cookbook.report.view import View
from cookbook.report.wording import chance

CLEAR_GAIN = 2  # In the log score, from letting the groups differ.


def average(view: View) -> Finding | None:
    """The population's mean, and where a new group would lie."""
    if view.pair and not view.meta:
        return None
    words = view.words
    lower, median, upper = np.quantile(view.fit.population_mean, [*QUANTILES.values()])
    new = comparisons.new_group(view.fit).iloc[0]
    return Finding(
        f"The average across {words.many} is {words.value(median)}{words.units.unit}.",
        f"Its 95% interval is {words.interval(lower, upper)}. Another {words.one} like these would "
        f"very likely have a true {words.noun} from {words.interval(new['lower'], new['upper'])}"
        + (", which is the 95% prediction interval." if view.meta else "."),
    )


def spread(view: View) -> Finding | None:
    """In a meta-analysis, the sd of the true values."""
    if not view.meta:
        return None
    words, sd = view.words, comparisons.between_sd(view.fit).iloc[0]
    return Finding(
        f"The standard deviation between {words.many} is {words.value(sd['median'])}.",
        f"That is how far a true value typically lies from the average. Its 95% interval is "
        f"{words.interval(sd['lower'], sd['upper'])}.",
    )


def variation(view: View) -> Finding | None:
    """Whether the groups differ at all."""
    if view.pair:
        return None
    many, gain = view.words.many, pooling_gain(view)
    if gain > CLEAR_GAIN:
        return Finding(
            f"The {many} differ by more than chance.",
            f"Their results are further apart than luck would put {many} that were all alike.",
        )
    if gain > 0:
        return Finding(
            f"There is some sign that the {many} really differ.",
            f"Their results are further apart than luck would usually put {many} that were all "
            "alike, but not by enough to be sure.",
        )
    return Finding(
        f"There is little sign that the {many} really differ.",
        f"Luck alone could put {many} that were all alike about this far apart.",
    )


def pooling_gain(view: View) -> float:
    """How much better each group is predicted from the others if they may differ: a log score."""
    table = comparisons.pooling(view.fit)
    return (table["partial_score"] - table["complete_score"]).dropna().sum()


def ranking(view: View) -> Finding | None:
    """How far a league table can be trusted."""
    if not view.league:
        return None
    words, table = view.words, view.standings
    span = int((table["rank_upper"] - table["rank_lower"] + 1).median())
    ends = [
        f"{end} is {words.name(str(chances.idxmax()))} ({chance(chances.max())})"
        for end, chances in [(words.highest, table["p_highest"]), (words.lowest, table["p_lowest"])]
    ]
    first, last = ends[::-1] if view.options.better == "low" else ends
    firm = span <= max(1, len(table) / 4)
    places = f"be in any of {span:,}" if span > 1 else "be in only one"
    return Finding(
        "The ranking is fairly firm." if firm else "The ranking is uncertain.",
        f"A typical {words.one} could {places} of the {len(table):,} places. "
        f"The likeliest to be truly {first}, and the likeliest to be {last}.",
    )
