"""A step for every variable of a model."""

from collections import defaultdict

import pymc as pm
from pytensor.graph.basic import Variable
from pytensor.tensor import TensorType

from cookbook.gibbs.derivation.factors import Declined
from cookbook.gibbs.derivation.proof import full_conditional
from cookbook.gibbs.graphs.precision import in_double
from cookbook.gibbs.graphs.structure import children, independent_elements
from cookbook.gibbs.graphs.tracing import lengths_of
from cookbook.gibbs.moves.stretch import scaled_effects
from cookbook.gibbs.steps import Conjugate, Metropolis

# A joint random walk gains on correlated numbers, but slows as it takes on more of them.
LARGEST_GROUP = 20


@in_double
def derive(model: pm.Model | None = None) -> list[Conjugate | Metropolis]:
    """Find a step for each free variable: conjugate where that is proved, else Metropolis.

    A variable is conjugate if its prior pairs with every term of the joint density that involves
    it. The steps are ordinary ones, to print with `explain`, replace, or pass to either sampler,
    which holds each conditional to the joint density before the first draw.

    Parameters
    ----------
    model : pymc.Model, optional
        By default the one in context.

    Examples
    --------
    >>> with pumps:  # doctest: +SKIP
    ...     print(explain(derive()))
    """
    model = pm.modelcontext(model).root
    steps: dict[Variable, Conjugate | Metropolis] = {}
    refusals: dict[Variable, str] = {}
    for var in model.free_RVs:
        try:
            conditional, reason = full_conditional(model, var)
        except Declined as refusal:
            refusals[var] = str(refusal)
        else:
            steps[var] = Conjugate(var, conditional, reason=reason, model=model)
    for group in _moving_together(model, list(refusals)):
        steps[group[0]] = _metropolis(model, group, refusals)
    return [steps[var] for var in model.free_RVs if var in steps]


def _moving_together(model: pm.Model, variables: list[Variable]) -> list[list[Variable]]:
    """Group unbounded numbers that have the same children, as a regression's coefficients do."""
    groups = defaultdict(list)
    for var in variables:
        plain = isinstance(var.type, TensorType) and var.dtype.startswith("float")
        unbounded = plain and model.rvs_to_transforms[var] is None
        by_element = unbounded and var.ndim > 0 and independent_elements(model, var) is not None
        shared = frozenset(children(model, var)) if unbounded and not by_element else None
        groups[shared or var].append(var)
    found = []
    for group in groups.values():
        small = len(group) > 1 and sum(lengths_of(var).prod() for var in group) <= LARGEST_GROUP
        found += [group] if small else [[var] for var in group]
    return found


def _metropolis(
    model: pm.Model, group: list[Variable], refusals: dict[Variable, str]
) -> Metropolis:
    reason = "not conjugate: " + "; ".join(dict.fromkeys(refusals[var] for var in group))
    effects = scaled_effects(model, group[0]) if len(group) == 1 else []
    return Metropolis(group, blocked=len(group) > 1, carrying=effects, reason=reason, model=model)
