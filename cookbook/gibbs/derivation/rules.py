"""A step for every variable of a model, from an ordered list of rules."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

import pymc as pm
from pytensor.graph.basic import Variable
from pytensor.tensor import TensorType

from cookbook.gibbs.conjugacy.factors import Declined
from cookbook.gibbs.derivation import exact
from cookbook.gibbs.derivation.blanket import Blanket
from cookbook.gibbs.graphs.precision import in_double
from cookbook.gibbs.graphs.shapes import lengths_of
from cookbook.gibbs.graphs.structure import independent_elements
from cookbook.gibbs.moves.noncentred import scaled_effects
from cookbook.gibbs.step import Step
from cookbook.gibbs.steps import Conjugate, Metropolis

# A rule is given the variables that have no step yet, and yields steps for those that it claims.
Rule = Callable[[list[Blanket]], Iterator[Step]]

# A joint random walk gains on correlated numbers, but slows as it takes on more of them.
LARGEST_GROUP = 20


@in_double
def derive(model: pm.Model | None = None) -> list[Step]:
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
    blankets = [Blanket(model, var) for var in model.free_RVs]
    steps: dict[Variable, Step] = {}
    for rule in RULES:
        for step in rule([x for x in blankets if x.var not in steps]):
            steps |= dict.fromkeys(step.rvs, step)
    return list(dict.fromkeys(steps[var] for var in model.free_RVs))


def draw_exactly(find: exact.Finder, unclaimed: list[Blanket]) -> Iterator[Step]:
    """A Gibbs step for each variable whose full conditional `find` can prove."""
    for x in unclaimed:
        try:
            if not x.obstacle and (found := find(x)):
                yield Conjugate(x.var, found[0], reason=found[1], model=x.model)
        except Declined as refusal:
            x.obstacle = str(refusal)


def walk_together(unclaimed: list[Blanket]) -> Iterator[Step]:
    """One random walk for unbounded numbers with the same children, as in a regression."""
    groups = defaultdict(list)
    for x in unclaimed:
        real = isinstance(x.var.type, TensorType) and x.var.dtype.startswith("float")
        unbounded = real and x.model.rvs_to_transforms[x.var] is None
        if unbounded and (x.var.ndim == 0 or independent_elements(x.model, x.var) is None):
            groups[frozenset(x.children)].append(x)
    for shared, group in groups.items():
        rvs = [x.var for x in group]
        if shared and len(rvs) > 1 and sum(lengths_of(rv).prod() for rv in rvs) <= LARGEST_GROUP:
            yield Metropolis(rvs, blocked=True, reason=_why(group), model=group[0].model)


def walk_alone(unclaimed: list[Blanket]) -> Iterator[Step]:
    """A random walk for any variable at all, so this rule comes last."""
    for x in unclaimed:
        effects = scaled_effects(x.model, x.var)
        yield Metropolis(x.var, carrying=effects, reason=_why([x]), model=x.model)


def _why(group: list[Blanket]) -> str:
    return "not conjugate: " + "; ".join(dict.fromkeys(x.obstacle for x in group))


RULES: list[Rule] = [
    partial(draw_exactly, exact.from_prior),
    partial(draw_exactly, exact.by_enumeration),
    partial(draw_exactly, exact.by_conjugacy),
    walk_together,
    walk_alone,
]
