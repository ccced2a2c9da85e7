"""The covariates' coefficients in words, for the screen and the page."""

import numpy as np

from cookbook.grouped.comparisons import coefficients
from cookbook.report.view import View
from cookbook.text import number, plain

SLIGHT = 0.002  # If one unit changes a logarithm by less than this, larger steps are shown.


def measure(view: View) -> str:
    """What a coefficient is shown as."""
    family = view.fit.family
    if not family.outcome_support.step:
        return "difference"
    return f"{'odds' if family.support.high == 1 else 'rate'} multiplied by"


def effects(view: View) -> list[list[str]]:
    """Each term's column, what is compared, the effect, its interval, and how it is judged."""
    rows = []
    for _, row in coefficients(view.fit).iterrows():
        values, step = row[["median", "lower", "upper"]].to_numpy(float), 1.0
        if "ratio" in row:
            # Units such as pounds or fractions would give a ratio of 1.000, or one of millions.
            size = abs(values).max()
            if not row["level"] and not SLIGHT < size < 5:
                step = 10 ** np.floor(-np.log10(size))
            digits = int(np.clip(2 - np.floor(np.log10(step * np.ptp(values))), 3, 6))
            cells = [number(x, digits) for x in np.exp(step * values)]
        else:
            decimals = int(1 - np.floor(np.log10(np.ptp(values))))
            cells = [
                f"{x:+z,.{max(decimals, 0)}f}" if -7 < decimals < 7 else f"{x:+.3g}" for x in values
            ]
        contrast = (
            f"{row['level']} against {row['reference']}" if row["level"] else f"{step:,.12g} more"
        )
        judged = row["compared"].replace("groups", view.words.many)
        rows.append(
            [plain(row["column"]), plain(contrast), cells[0], " to ".join(cells[1:]), judged]
        )
    return rows
