"""The same data under other priors, and with no hierarchy."""

import numpy as np
import pandas as pd

from cookbook.grouped.comparisons.leave_out import leave_one_out
from cookbook.grouped.comparisons.standings import LIMITS, groups
from cookbook.grouped.family import Family
from cookbook.grouped.fitted import Fitted, Result, cached
from cookbook.grouped.posterior import Posterior
from cookbook.grouped.support import POSITIVE

# Priors matter if they move a median by this many sds, or stretch an interval by this factor.
SHIFT, STRETCH = 0.5, 1.5
MOST_GROUPS = 60


def sensitivity(result: Result) -> pd.DataFrame:
    """The main quantities under the fit's priors and under the other set.

    The other set is the lecture's for a fit with weak priors, and otherwise the weak one. The rows
    are the hyperparameters, a new group and the groups: all of them up to 60, and beyond that the
    smallest and the most extreme, which the priors move most.

    Returns
    -------
    DataFrame
        ``median``, ``lower`` and ``upper`` for each set, as in ``weak_median``; the median's
        ``shift``, in posterior sds; the ``stretch`` of the interval, other over own; and whether
        the row ``differs``, by half an sd or a factor of 1.5. ``attrs["priors"]`` names both sets.
    """
    return _sensitivity(Fitted.of(result)).copy()


@cached
def _sensitivity(fit: Fitted) -> pd.DataFrame:
    family, names = fit.family, [fit.attrs["priors"], "weak"]
    if names[0] == "weak":
        names[1] = "lecture"
    shown = _most_exposed(family)
    own, other = (_main_quantities(p, shown) for p in (fit.posterior, fit.refit(names[1])))
    table = pd.concat([own.add_prefix(f"{names[0]}_"), other.add_prefix(f"{names[1]}_")], axis=1)

    # Spreads and scales are compared by their ratios.
    scales = [name for name, support in family.hyper.items() if support is POSITIVE]
    for side in own, other:
        side.loc[scales] = np.log(side.loc[scales])
    width, other_width = ((t["upper"] - t["lower"]).clip(lower=1e-300) for t in (own, other))
    table["shift"] = (other["median"] - own["median"]) / (width / 3.92)
    table["stretch"] = other_width / width
    table["differs"] = (table["shift"].abs() > SHIFT) | ~table["stretch"].between(
        1 / STRETCH, STRETCH
    )
    table.attrs["priors"] = tuple(names)
    return table


def _most_exposed(family: Family) -> Family:
    """The groups that priors move most: the smallest, the lowest and the highest."""
    if len(family) <= MOST_GROUPS:
        return family
    third = MOST_GROUPS // 3
    orders = np.argsort([family.size, family.raw, -family.raw], axis=1, kind="stable")
    return family.take(np.unique(orders[:, :third]))


def _main_quantities(posterior: Posterior, shown: Family) -> pd.DataFrame:
    parts = posterior.hyperparameters, posterior.new_group(), posterior.effects(shown)
    return pd.concat(parts)[list(LIMITS)]


def pooling(result: Result) -> pd.DataFrame:
    """Each group's estimate with no pooling, partial pooling (the fit) and complete pooling.

    Without the hierarchy, the prior is the family's reference prior, such as Jeffreys's.

    Returns
    -------
    DataFrame
        ``median``, ``lower`` and ``upper`` for each, as in ``none_median``, ``partial_lower`` and
        ``complete_upper``. ``partial_score`` and ``complete_score`` are the log probability of the
        group's data given all the other groups: the higher sum predicts better. With no pooling
        the others say nothing of a group, so it has no score.
    """
    fit = Fitted.of(result)
    family, partial = fit.family, groups(fit)
    unpooled, pooled, pooled_score = family.baselines()
    has_data = np.where(family.size > 0, 1, np.nan)
    table = {f"none_{name}": unpooled.ppf(p) * has_data for name, p in LIMITS.items()}
    table |= {f"partial_{name}": partial[name] for name in LIMITS}
    table |= {f"complete_{name}": pooled.ppf(p) for name, p in LIMITS.items()}
    table["partial_score"] = leave_one_out(fit)[1]
    table["complete_score"] = pooled_score * has_data
    return pd.DataFrame(table, index=partial.index)
