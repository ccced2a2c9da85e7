"""What adjusting for case mix found, and what it changed."""

import numpy as np
import pandas as pd

from cookbook.errors import InputError
from cookbook.grouped import stored
from cookbook.grouped.comparisons.standings import LIMITS, groups
from cookbook.grouped.fitted import Fitted, Result, cached


def coefficients(result: Result) -> pd.DataFrame:
    """The effect of each covariate: of one more unit, or of a category against the commonest.

    Returns
    -------
    DataFrame
        A row for each term, with its ``column``, and a category's ``level`` and ``reference``.
        ``median``, ``lower`` and ``upper`` (95%) are in the values' units, in log-odds or in log
        rates; for counts ``ratio``, ``ratio_lower`` and ``ratio_upper`` are their exponentials.
        ``compared`` is "within groups", or "between groups" for a covariate of the group itself.
    """
    fit = _adjusted(result)
    table = stored.as_table(fit.result, "terms", ["column", "level", "reference", "own"])
    draws = fit.draws("coefficient") if len(table) else np.empty((1, 0))
    for name, p in LIMITS.items():
        table[name] = np.quantile(draws, p, axis=0)
    if fit.family.outcome_support.step:
        with np.errstate(over="ignore"):
            table[["ratio", "ratio_lower", "ratio_upper"]] = np.exp(table[list(LIMITS)])
    table["compared"] = np.where(table.pop("own") > 0, "between groups", "within groups")
    return table.rename_axis("term")


def moves(result: Result) -> pd.DataFrame:
    """Each group's estimate and place in the table, without adjustment and with it.

    Both estimates are shrunken, so a move comes from the adjustment and not from pooling.

    Returns
    -------
    DataFrame
        The medians ``unadjusted`` and ``adjusted``; their ranks ``rank_unadjusted`` and
        ``rank_adjusted``, 1 being the lowest; and ``moved``, the second rank less the first.
    """
    return _moves(_adjusted(result)).copy()


@cached
def _moves(fit: Fitted) -> pd.DataFrame:
    before = fit.refit("weak", fit.totals).effects(fit.totals)["median"].to_numpy()
    after = groups(fit)["median"]
    table = pd.DataFrame({"unadjusted": before, "adjusted": after})
    # Groups with the same totals are tied before, and would seem to move if put in another order.
    table["rank_unadjusted"] = np.lexsort((after, before)).argsort() + 1
    table["rank_adjusted"] = after.rank(method="first").astype(int)
    return table.assign(moved=table["rank_adjusted"] - table["rank_unadjusted"])


def _adjusted(result: Result) -> Fitted:
    fit = Fitted.of(result)
    if not fit.adjust:
        raise InputError("this fit has no covariates; name some with adjust=")
    return fit
