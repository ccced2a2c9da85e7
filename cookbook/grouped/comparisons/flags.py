"""Which groups are out of line, alone or together, allowing for the number of groups."""

import numpy as np
import pandas as pd

from cookbook.errors import InputError
from cookbook.grouped.comparisons.leave_out import MANY, fit_without, leave_one_out, predicted
from cookbook.grouped.fitted import Fitted, Result, cached
from cookbook.grouped.posterior import COARSE, FINE, MEDIUM, ROUGH

ALARM, ALERT = 0.05, 0.2  # The chances of any false flag, and of any false flag or alert.
SMALLEST = 1e-12  # A p-value is not resolved below this.
# Sets are a second chance of a false flag, the more so among few groups. Simulation shows that
# allowing for this many more groups makes up for it.
SECOND_LOOK = 8


def outliers(result: Result, rate: float = ALARM) -> pd.DataFrame:
    """Find the groups that are out of line with the rest.

    Each group's count or mean is set against its predictive distribution given the other groups,
    with its own effect integrated out. Up to a fifth of the groups are also left out together, so
    that they cannot hide each other.

    Parameters
    ----------
    result
        A recipe's fit.
    rate
        The chance of flagging any group at all when every one follows the model.

    Returns
    -------
    DataFrame
        ``p_below``, the probability of a value below the one observed (for counts, plus half that
        of a tie); the two-sided ``p_value``; ``p_adjusted`` for the number of groups; ``flag``,
        which is ``"high"``, ``"low"`` or ``"no"``; and ``alert``, the same for a group that is not
        flagged but has an adjusted p of 0.2 or less. A group with no data has no p-values.
    """
    if not 0 < rate < 1:
        raise InputError(f"the false-alarm rate must be between 0 and 1, not {rate:g}")
    return _flagged(_p_values(Fitted.of(result)), rate)


def flag(below: pd.Series, rate: float) -> pd.DataFrame:
    """The table of `outliers`, from one-sided probabilities of the groups one at a time."""
    return _flagged(_holm(below), rate)


def _two_sided[T: (np.ndarray, pd.Series)](below: T) -> T:
    return np.maximum(2 * np.minimum(below, 1 - below), SMALLEST)


def _holm(below: pd.Series) -> pd.DataFrame:
    two_sided = _two_sided(below)
    ordered = two_sided.dropna().sort_values()
    adjusted = (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1)
    return below.to_frame("p_below").assign(p_value=two_sided, p_adjusted=adjusted)


def _flagged(table: pd.DataFrame, rate: float) -> pd.DataFrame:
    side, adjusted = np.where(table["p_below"] > 0.5, "high", "low"), table["p_adjusted"]
    alert = np.where((rate < adjusted) & (adjusted <= ALERT), side, "no")
    return table.assign(flag=np.where(adjusted <= rate, side, "no"), alert=alert)


@cached
def _p_values(fit: Fitted) -> pd.DataFrame:
    """The p-values of the groups one at a time, or of the sets that they are in if those are less.

    As in Rosner's test for many outliers, a set is as surprising as its least surprising member is
    to the groups outside it. Suspects that fit are let back in, until all who are left stand out.
    """
    table = _holm(pd.Series(leave_one_out(fit)[0], fit.family.labels.rename("group")))
    count = table["p_value"].count()
    suspects = _suspects(fit, table["p_value"].to_numpy())
    while len(suspects) > 1:
        detail = COARSE if len(suspects) > MANY else MEDIUM if count > MANY else 2 * FINE
        below = predicted(fit.family.take(suspects), fit_without(fit, suspects), detail)[0]
        adjusted = (count + SECOND_LOOK) * _two_sided(below)
        if (worst := adjusted.max()) <= ALERT:
            found = np.column_stack([below, _two_sided(below), np.full(len(below), worst)])
            less = worst < table["p_adjusted"].to_numpy()[suspects]
            table.iloc[suspects[less]] = found[less]
        # The core of a set may be surer than the whole.
        limit = next((level for level in (ALERT, ALARM, 0.001) if worst > level), 0)
        suspects = suspects[adjusted <= limit]
    return table


def _suspects(fit: Fitted, p_values: np.ndarray) -> np.ndarray:
    """The positions of up to a fifth of the groups, which stand out from the most usual two thirds.

    A gross outlier distorts the first idea of what is usual, so the choice may be made again.
    """
    seen = np.flatnonzero(~np.isnan(p_values))
    groups, count, most = fit.family.take(seen), len(seen), -(-len(seen) // 5)
    if most < 2:
        return seen[:0]
    order, detail = np.argsort(p_values[seen], kind="stable"), COARSE if count > MANY else ROUGH
    for _ in range(3):
        aside = order[: max(count // 3, most)]
        p_values = _two_sided(predicted(groups, fit_without(fit, seen[aside]), detail)[0])
        order = np.argsort(p_values, kind="stable")
        if np.isin(order[:most], aside).all():
            break
    return seen[order[: min(most, np.sum((count + SECOND_LOOK) * p_values <= ALERT))]]
