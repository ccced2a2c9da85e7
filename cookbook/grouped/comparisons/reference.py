"""Each group against one of them, such as a control, from the draws."""

from typing import Any

import numpy as np
import pandas as pd

from cookbook.errors import InputError
from cookbook.grouped.arrays import QUANTILES, chunks, sorted_quantiles
from cookbook.grouped.fitted import Fitted, Result


def differences(result: Result, reference: Any, better: str | None = None) -> pd.DataFrame:
    """Each other group's true mean or rate less that of the reference, in the order of the data.

    The difference is taken within each draw, so it allows for all that the two estimates share.

    Parameters
    ----------
    result
        A recipe's fit.
    reference
        The label of the group to compare with.
    better : "high" or "low", optional
        Which end of the scale is good.

    Returns
    -------
    DataFrame
        The difference's ``median``, ``lower`` and ``upper`` (95%); ``p_higher``, the chance that
        the group is truly above the reference; and, given `better`, ``p_better``.
    """
    check_better(better)
    fit = Fitted.of(result)
    control = fit.effects[:, fit.family.positions([reference])].astype(float)
    parts = []
    for block in chunks(len(fit.family), len(control)):
        gaps = np.sort(np.ascontiguousarray((fit.effects[:, block] - control).T))
        # Rates too small for floating point are tied at zero. A tie counts half to each side.
        higher = (1 + np.sign(gaps).mean(1)) / 2
        parts.append(np.column_stack([sorted_quantiles(gaps), higher]))
    labels = fit.family.labels.rename("group")
    table = pd.DataFrame(np.concatenate(parts), labels, [*QUANTILES, "p_higher"])
    table = table.drop(index=str(reference))[["median", "lower", "upper", "p_higher"]]
    if better:
        table["p_better"] = table["p_higher"] if better == "high" else 1 - table["p_higher"]
    return table


def check_better(better: str | None) -> None:
    """Raise `InputError` unless this names an end of the scale, or is None."""
    if better not in (None, "high", "low"):
        raise InputError(f"better must be 'high' or 'low', not {better!r}")
