"""A recipe's verdict on convergence: ESS and R-hat, then the draws against exact quantiles."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
from xarray import DataTree

from cookbook import gibbs
from cookbook.errors import InputError
from cookbook.gibbs.convergence import Verdict, ess_and_r_hat, judge
from cookbook.grouped.arrays import QUANTILES, require_room
from cookbook.grouped.quadrature import Quadrature

ERRORS = 6  # Draws miss a quantile if they are off by more standard errors than this.


def judge_groups(result: DataTree, names: Iterable[str], exact: Quadrature | None) -> Verdict:
    """The verdict on those of these variables that a grouped fit has, whatever sampled them."""
    posterior = result["posterior"]
    found = judge({x: posterior[x] for x in names if x in posterior})
    if found.problems or exact is None:
        return found
    return Verdict(found.table, list(_misses(posterior, lambda: exact.hyperparameters)))


def sample_against(
    exact: Callable[[], pd.DataFrame], model: pm.Model, steps: list[Any], width: int, **options: Any
) -> DataTree:
    """`cookbook.sample`, with a verdict that also fails if the draws miss the exact answer.

    `width` is the number of values in one draw.
    """
    require_room(options.get("chains", 4), options.get("draws") or 1000, width)
    result = gibbs.sample(steps, model=model, **options)
    if result.attrs["converged"]:
        verdict = Verdict(pd.DataFrame(), list(_misses(result["posterior"], exact)))
        verdict.store(result)
        verdict.warn("Use the exact answer.")
    return result


def _misses(posterior: Any, exact: Callable[[], pd.DataFrame]) -> Iterable[str]:
    """A phrase for each scalar whose draws miss an exact quantile.

    R-hat cannot tell when all the chains have settled in one wrong mode.
    """
    with suppress(InputError):  # A posterior that defeats the quadrature can still be sampled.
        for name, row in exact().iterrows():
            if name in posterior and (p := _missed(np.asarray(posterior[name]), row)):
                yield f"the draws of {name} miss its exact {p:.1%} point"


def _missed(draws: np.ndarray, exact: pd.Series) -> float | None:
    """The probability of the first exact quantile that the draws miss, if they miss any."""
    for column, p in QUANTILES.items():
        gap = max((draws < exact[column]).mean() - p, p - (draws <= exact[column]).mean(), 0)
        # A gap within the error of independent draws needs no ESS, which is slow to work out.
        needed = ERRORS**2 * p * (1 - p) / gap**2 if gap else np.inf
        if draws.size > needed and (ess_and_r_hat(draws, may_rest=True)[0] or np.inf) > needed:
            return p
    return None
