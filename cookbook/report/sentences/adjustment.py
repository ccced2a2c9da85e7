"""The findings on what the comparison allows for: case mix, and the variation between rows."""

import numpy as np

from cookbook.grouped import comparisons
from cookbook.grouped.families import Ratios
from cookbook.report.sentences.finding import Finding
from cookbook.report.view import View
from cookbook.report.wording import capital, listed, quoted

FAR = 0.15  # A move of this share of the table is worth counting.


def case_mix(view: View) -> Finding | None:
    """What the comparison is adjusted for. How to adjust it is in the page's appendix."""
    fit, words = view.fit, view.words
    expected = isinstance(fit.family, Ratios)
    if view.meta:
        return _meta_regression(view) if fit.adjust else None
    if fit.adjust:
        named = ["the expected numbers"] * expected + list(map(quoted, fit.adjust))
        return Finding(
            f"The comparison is adjusted for {listed(named)}.",
            f"Each estimate is what the {words.one} would have with the case mix of all the "
            f"{words.many} together. Differences in anything else are not allowed for.",
        )
    if expected:
        return Finding(
            "The comparison is adjusted for case mix by the expected numbers.",
            f"A ratio of 1 is just what was expected of that {words.one}, and 1.2 is a fifth more. "
            f"It is as fair as the figures in {quoted(fit.names['exposure'])}, which are taken as "
            "exact.",
        )
    return Finding(
        "The comparison is not adjusted for case mix.",
        f"One {words.one} may differ from another because of who or what it deals with, "
        "and not how well it does.",
    )


def _meta_regression(view: View) -> Finding:
    words, named = view.words, listed(list(map(quoted, view.fit.adjust)))
    return Finding(
        f"The estimates are adjusted for {named}.",
        f"Each estimate, the average and the prediction interval are for a {words.one} at the mean "
        f"of {named}, in which the more precise {words.many} count for more. The spread between "
        f"{words.many} is what remains unexplained.",
    )


def group_covariates(view: View) -> Finding | None:
    """How a covariate of the group itself was used."""
    if not view.fit.adjust or view.meta:
        return None
    words, table = view.words, comparisons.coefficients(view.fit)
    columns = table["column"][table["compared"] == "between groups"].unique()
    if not len(columns):
        return None
    names, verb = (
        listed(list(map(quoted, columns))),
        "describes" if len(columns) == 1 else "describe",
    )
    return Finding(
        f"{capital(names)} {verb} whole {words.many}, so each {words.one} is compared with those "
        "like it.",
        f"That effect can only be judged between {words.many}. It is taken out of the estimates, "
        "along with any real difference in quality that goes with it.",
    )


def moved(view: View) -> Finding | None:
    """Who changed places between the raw table and the adjusted one."""
    if not (view.fit.adjust and view.league):
        return None
    words, table = view.words, view.moves
    far, distance = max(round(FAR * len(table)), 1), table["moved"].abs()
    if not distance.any():
        return Finding(
            "Adjusting changes no place in the table.", "The order is the same without it."
        )
    furthest = [
        f"{words.name(str(label))}, from {row.before:,.0f} to {row.after:,.0f}"
        for label, row in table[distance > 0][:3].iterrows()
    ]
    count, places = (distance >= far).sum(), f"{far:,} place{'s' * (far > 1)}"
    return Finding(
        f"Adjusting moves {count:,} of {len(table):,} {words.many} by {places} or more."
        if count
        else f"Adjusting moves no {words.one} by as much as {places}.",
        f"With 1 as the {'best' if view.options.better else 'lowest'}, the furthest moved: "
        f"{'; '.join(furthest)}.",
    )


def rows(view: View) -> Finding | None:
    """That a group's rows vary by more than chance, if the model allows for it."""
    if "sigma_row" not in view.fit.hyper:
        return None
    words, odds = view.words, view.fit.family.support.high == 1
    return Finding(
        f"Each {words.one}'s results vary from row to row by more than chance.",
        f"Beyond chance, a row's {'odds' if odds else 'rate'} would typically be "
        f"{np.median(view.fit.draws('sigma_row')):.0%} above or below the {words.one}'s own. The "
        "intervals and flags allow for that. If the cause is in the table, such as the year, "
        "adjusting for it may sharpen them.",
    )
