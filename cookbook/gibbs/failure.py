"""The error for a run that has failed grossly, with the likely cause."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from xarray import DataTree

from cookbook.gibbs.convergence import Verdict

MOST_NAMED = 8

FROZEN = (
    "No move is ever accepted. The usual cause is a constraint that ties variables together, such "
    "as parts that must add up to a total, so that none can change alone. Make one of them a "
    "Deterministic of the others, or move them together with Metropolis([...], blocked=True)."
)
NOT_FINITE = (
    "Some draws are not finite. The usual cause is a prior that is improper or extremely vague, "
    "for a variable that the data say nothing about. Give it a more informative one."
)
LABEL_SWITCHING = (
    "The chains agree but for the order of the components: this is label switching. Put the "
    "components in order (as with transform=pm.distributions.transforms.ordered), start all chains "
    "in one order with initvals=, or keep only quantities that do not depend on it with var_names=."
)
MODES = (
    "Each chain has settled, but in a different place, so the posterior seems to have several "
    "modes, or the data cannot tell the variables apart. Compare the chains with az.plot_trace. "
    "Stronger priors, or initvals= at the mode that you mean, may help."
)
SLOW = (
    "The chains are still wandering. The usual cause is variables that are strongly correlated, "
    "or that the data cannot tell apart. Centre the covariates, put correlated coefficients in one "
    "vector, use stronger priors, or try NUTS with pm.sample()."
)


class ConvergenceError(RuntimeError):
    """A run of the default length ended with a frozen chain, or chains that grossly disagree.

    Attributes
    ----------
    result : DataTree
        The draws, to look at and not to rely on.
    """

    def __init__(self, message: str, result: DataTree | None = None):
        super().__init__(message)
        self.result = result


def explain_failure(verdict: Verdict, posterior: Mapping[str, Any], sweeps: int) -> str:
    names = list(dict.fromkeys(verdict.failed.variable))
    listed = ", ".join(names[:MOST_NAMED])
    listed += f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return (
        f"The chains of {listed} have not converged after {sweeps:,} sweeps each: "
        f"{'; '.join(verdict.problems)}.\n"
        f"{likely_cause([np.asarray(posterior[name]) for name in names], verdict)}\n"
        "The draws are in this error's `.result`. With draws= or tune=, cb.sample runs just that "
        "length and only warns."
    )


def likely_cause(failed: list[np.ndarray], verdict: Verdict) -> str:
    """`failed` are the draws of the variables at fault."""
    if not all(np.isfinite(draws).all() for draws in failed):
        return NOT_FINITE
    # Where components swap places, each chain holds the same real numbers in another order.
    real = [x for x in failed if x.dtype.kind == "f"]
    early, late = _half_means(real or failed)
    middle = (early + late) / 2
    apart = np.ptp(middle, axis=0).sum()
    if real and np.ptp(np.sort(middle, axis=1), axis=0).sum() < apart / 5:
        return LABEL_SWITCHING
    if (verdict.failed.ess == 0).any():
        return FROZEN
    return MODES if abs(late - early).max(axis=0).sum() < apart / 10 else SLOW


def _half_means(variables: list[np.ndarray]) -> list[np.ndarray]:
    """The means of the first halves of the chains and of the second, shaped (chain, element)."""
    halves = [np.array_split(x.reshape(*x.shape[:2], -1), 2, axis=1) for x in variables]
    return [np.hstack([x.mean(axis=1) for x in half]) for half in zip(*halves, strict=True)]
