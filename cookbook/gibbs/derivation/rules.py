"""A step for every variable of a model, from an ordered list of rules."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import Any

import pymc as pm
from pytensor.graph.basic import Variable
from pytensor.tensor import TensorType

from cookbook.gibbs.derivation.blanket import Blanket
from cookbook.gibbs.derivation.exact import Proof, full_conditional, joint_conditional
from cookbook.gibbs.derivation.grouping import confounded, connected, has_gradient, is_smooth
from cookbook.gibbs.forward import Forward, obstacle_to_simulating
from cookbook.gibbs.graphs.evaluation import parents
from cookbook.gibbs.graphs.families import family
from cookbook.gibbs.graphs.precision import in_double
from cookbook.gibbs.graphs.shapes import lengths_of
from cookbook.gibbs.graphs.structure import children, independent_elements
from cookbook.gibbs.hamiltonian import Hamiltonian
from cookbook.gibbs.hamiltonian.predictor import multiplier
from cookbook.gibbs.moves.noncentred import scaled_effects
from cookbook.gibbs.step import Step, flattened
from cookbook.gibbs.steps import Conjugate, Metropolis

# A joint draw costs the cube of its length, and a joint walk slows as it takes on more numbers.
LARGEST_DRAW, LARGEST_WALK = 50, 20
# The gradient of a block is one expression, which compiles slowly if it has very many variables.
MOST_VARIABLES = 50


class Unclaimed(Blanket):
    """A variable that has no step yet."""

    @cached_property
    def proof(self) -> Proof:
        return full_conditional(self)

    @property
    def is_exact(self) -> bool:
        return self.proof.conditional is not None

    @property
    def is_normal(self) -> bool:
        """Whether its conditional is Normal."""
        drawn = parents([self.proof.conditional]) if self.is_exact else []
        return any(family(x) in ("Normal", "MvNormal") for x in drawn)

    @property
    def holds_scales(self) -> bool:
        """Whether it is a few variances or precisions, each of many Normal effects."""
        effects = [x for x in self.children if x in self.model.free_RVs and family(x) == "Normal"]
        many = any(lengths_of(x).prod() > lengths_of(self.var).prod() for x in effects)
        return many and family(self.var) in ("Gamma", "InverseGamma")


# A rule yields steps for the variables that it claims.
Rule = Callable[[list[Unclaimed]], Iterator[Step]]


@in_double
def derive(model: pm.Model | None = None, *, keep: Any = ()) -> list[Step]:
    """Find a step for each free variable: Gibbs, Hamiltonian, Metropolis or forward simulation.

    A variable is conjugate if its prior pairs with every term of the joint density that involves
    it. The steps are ordinary ones, to print with `explain`, replace, or pass to either sampler,
    which holds each conditional to the joint density before the first draw.

    Parameters
    ----------
    model : pymc.Model, optional
        By default that of the steps in `keep`, or else the one in context.
    keep : step or list of steps, optional
        Steps of your own. They come first in the result, as they are, and only the variables
        that they leave get derived steps.

    Examples
    --------
    >>> with pumps:  # doctest: +SKIP
    ...     print(explain(derive()))
    """
    kept = flattened(keep)
    model = model or next((step.model for step in kept if isinstance(step, Step)), None)
    model = pm.modelcontext(model).root
    taken = updated_by(kept, model)
    forward = simulate_forward(model, taken)  # first, since the rules leave its variables out
    ignored = set(forward.rvs if forward else ())
    left = [var for var in model.free_RVs if var not in ignored and var not in taken]
    unclaimed = [Unclaimed(model, var, ignored) for var in left]
    steps: dict[Variable, Step] = {}
    for rule in RULES:
        for step in rule([x for x in unclaimed if x.var not in steps]):
            step.ignoring = forward
            steps |= dict.fromkeys(step.rvs, step)
    return [*kept, *dict.fromkeys(steps[x.var] for x in unclaimed), *filter(None, [forward])]


def updated_by(steps: list[Any], model: pm.Model) -> set[Variable]:
    """The variables of the steps, which may be PyMC's own."""
    for step in steps:
        if not hasattr(step, "vars"):
            raise TypeError(f"`keep` takes steps, such as Conjugate(...), not {step!r}.")
        if foreign := [x.name for x in step.vars if x not in model.values_to_rvs]:
            raise ValueError(f"The step of {', '.join(foreign)} was built for another model.")
    return {model.values_to_rvs[x] for step in steps for x in step.vars}


def simulate_forward(model: pm.Model, taken: Collection[Variable] = ()) -> Forward | None:
    """One step for all the variables with no data among their descendants, if there are any."""
    found: set[Variable] = set()
    for rv in reversed([rv for rv in model.free_RVs if rv not in taken]):
        if not obstacle_to_simulating(model, rv) and found.issuperset(children(model, rv)):
            found.add(rv)
    rvs = [rv for rv in model.free_RVs if rv in found]
    return Forward(rvs, reason="no data depend on it", model=model) if rvs else None


def follow_gradient(unclaimed: list[Unclaimed]) -> Iterator[Step]:
    """One Hamiltonian step for each set of connected variables on which Gibbs steps would crawl.

    An array with an exact draw keeps it unless it is Normal, or holds the scales of larger ones.
    """
    smooth = [
        x
        for x in unclaimed
        if is_smooth(x) and (x.var.ndim == 0 or x.is_normal or not x.is_exact or x.holds_scales)
    ]
    for group in connected(smooth, lambda x: [x.var, *x.children]):
        if (
            len(group) <= MOST_VARIABLES
            and (why := _why_gibbs_is_slow(group))
            and has_gradient(group)
        ):
            yield Hamiltonian([x.var for x in group], reason=why, model=group[0].model)


def _why_gibbs_is_slow(group: list[Unclaimed]) -> str:
    inexact, normal = [x for x in group if not x.is_exact], [x for x in group if x.is_normal]
    scales = {x.var for x in group if not x.is_normal}
    effects = [
        x
        for x in normal
        if x.var.ndim
        and scales & {*parents([*x.var.owner.inputs, multiplier(x.model, x.var, x.ignored)])}
    ]
    # Numbers that only set the prior of a conjugate array are held back by it, not by their walk.
    latent = {rv for rv in group[0].model.free_RVs if rv.dtype.startswith("float")}
    meet_data = any(child not in latent for x in inexact for child in x.children)
    if any(x.var.ndim for x in inexact) or (inexact and effects) or (inexact[1:] and meet_data):
        return _not_conjugate(inexact)
    if len(normal) > 1 and (effects or _size(normal) > LARGEST_DRAW) and confounded(normal):
        return "several effects add up to one mean, so one at a time they would hardly move"
    return ""


def draw_together(unclaimed: list[Unclaimed]) -> Iterator[Step]:
    """One joint draw for a few Normal variables in one mean, as `a` and `b` are in `a + b * x`."""
    for group in connected([x for x in unclaimed if x.is_normal], lambda x: x.children):
        if len(group) > 1 and _size(group) <= LARGEST_DRAW and confounded(group):
            conditional, reason = joint_conditional(group)
            if conditional is not None:
                yield Conjugate(
                    [x.var for x in group], conditional, reason=reason, model=group[0].model
                )


def draw_alone(unclaimed: list[Unclaimed]) -> Iterator[Step]:
    """A Gibbs step for each variable whose full conditional is proved."""
    for x in unclaimed:
        if x.is_exact:
            yield Conjugate(x.var, x.proof.conditional, reason=x.proof.reason, model=x.model)


def walk_together(unclaimed: list[Unclaimed]) -> Iterator[Step]:
    """One random walk for a few unbounded numbers, or a few counts, that have the same children."""
    groups = defaultdict(list)
    for x in unclaimed:
        plain = isinstance(x.var.type, TensorType) and x.model.rvs_to_transforms[x.var] is None
        if plain and (
            x.var.ndim == 0
            or ("float" in x.var.dtype and independent_elements(x.model, x.var) is None)
        ):
            groups[frozenset(x.children), "int" in x.var.dtype].append(x)
    for (shared, _), group in groups.items():
        if shared and len(group) > 1 and _size(group) <= LARGEST_WALK:
            rvs, reason = [x.var for x in group], _not_conjugate(group)
            yield Metropolis(rvs, blocked=True, reason=reason, model=group[0].model)


def walk_alone(unclaimed: list[Unclaimed]) -> Iterator[Step]:
    """A random walk for any variable at all, so this rule comes last."""
    for x in unclaimed:
        effects = [rv for rv in scaled_effects(x.model, x.var) if rv in x.children]
        yield Metropolis(x.var, carrying=effects, reason=_not_conjugate([x]), model=x.model)


def _size(group: list[Unclaimed]) -> int:
    return sum(lengths_of(x.var).prod() for x in group)


def _not_conjugate(group: list[Unclaimed]) -> str:
    return "not conjugate: " + "; ".join(dict.fromkeys(x.proof.reason for x in group))


RULES: list[Rule] = [follow_gradient, draw_together, draw_alone, walk_together, walk_alone]
