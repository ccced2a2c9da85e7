"""The deviance, DIC (Spiegelhalter et al. 2002) and leave-one-out cross-validation."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from xarray import DataTree

from cookbook.errors import InputError
from cookbook.gibbs.convergence import ess_and_r_hat
from cookbook.gibbs.graphs.evaluation import UNDEFINED, interpret, parents
from cookbook.gibbs.graphs.families import family

# A program's names have no spaces.
POINTWISE, TOTAL = "log likelihood", "the deviance"
FEWEST_DRAWS = 100


class Deviance:
    """Adds -2 log p(data | parents) to a model, and if `pointwise` each observation's term."""

    def __init__(self, model: pm.Model, likelihood: Sequence[str], pointwise: bool):
        if not likelihood:
            raise InputError("there is no deviance, since no stochastic node has data")
        terms = pt.concatenate([_log_density(model, name).ravel() for name in likelihood])
        self.total = pm.Deterministic(TOTAL, -2 * terms.sum(), model)
        self.parents = [rv for rv in parents([terms]) if rv in model.free_RVs]
        self.continuous = all(rv.dtype.startswith("float") for rv in self.parents)
        self.recorded = [TOTAL]
        if pointwise:
            pm.Deterministic(POINTWISE, terms, model)
            self.recorded += [POINTWISE, *(rv.name for rv in self.parents if self.continuous)]

    def criteria(self, posterior: Any) -> dict[str, Any]:
        """pD is the mean deviance less the deviance at the means of the data's stochastic parents.

        A discrete parent has no such mean, and pD is then half the variance of the deviance.
        """
        draws, at_means = posterior[TOTAL].to_numpy(), np.nan
        if self.continuous:
            means = [posterior[rv.name].mean(["chain", "draw"]).to_numpy() for rv in self.parents]
            try:
                with np.errstate(all="ignore"):
                    at_means = float(interpret(self.parents, self.total)(*means))
            except UNDEFINED:
                at_means = np.nan
        plug_in = bool(np.isfinite(at_means))
        penalty = draws.mean() - at_means if plug_in else draws.var() / 2
        return {
            "deviance": draws.mean(),
            "deviance_at_means": at_means,
            "pD": penalty,
            "pD_from": "means" if plug_in else "variance",
            "DIC": draws.mean() + penalty,
        } | _leave_one_out(posterior[POINTWISE].to_numpy(), ess_and_r_hat(draws, True)[0])


def _log_density(model: pm.Model, name: str) -> Any:
    term = model[name]
    if term in model.potentials:
        return term
    if (
        family(term) == "PartialObserved"
    ):  # The imputed elements count, with the rest of their node.
        return pm.logp(term.owner.inputs[0], model[name.removesuffix("_observed")], warn_rvs=False)
    return pm.logp(term, model.rvs_to_values[term], warn_rvs=False)


def _leave_one_out(terms: np.ndarray, ess: float) -> dict[str, Any]:
    import arviz as az

    size = terms[..., 0].size
    # Where a term is the same in nearly all draws, there is no tail to smooth.
    tail = np.sort(terms.reshape(size, -1), axis=0)[: max(size // 5, 2)]
    varies = np.ptp(tail[: int(3 * np.sqrt(size))], axis=0) > 1e-12
    plain = terms[..., ~varies].reshape(size, -1)
    weights = np.exp(plain.min(axis=0, initial=np.inf) - plain)
    each = plain.min(axis=0, initial=np.inf) - np.log(weights.mean(axis=0))
    unreliable = 0
    if size < FEWEST_DRAWS or not np.isfinite(terms).all():
        each = np.full(terms.shape[-1], np.nan)
    elif varies.any():
        groups = {"posterior": {"any": terms[..., 0]}, "log_likelihood": {"y": terms[..., varies]}}
        tree: DataTree = az.from_dict(groups)
        with warnings.catch_warnings(action="ignore"):
            loo = az.loo(tree, pointwise=True, reff=float(np.clip(ess / size, 0.01, 1)))
        each = np.concatenate([each, loo.elpd_i])
        unreliable = int((~(loo.pareto_k <= loo.good_k)).sum())
    top = terms.max(axis=(0, 1))
    with np.errstate(invalid="ignore"):
        fitted = top + np.log(np.exp(terms - top).mean(axis=(0, 1)))
    return {
        "LOOIC": -2 * each.sum(),
        "LOOIC_se": 2 * np.sqrt(len(each)) * each.std(),
        "p_LOO": fitted.sum() - each.sum(),
        "observations": len(each),
        "unreliable": unreliable,
    }
