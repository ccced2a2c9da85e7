"""The log density of some variables, with a conjugate variable integrated out."""

from collections.abc import Sequence
from functools import partial
from inspect import signature

import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.distribution import support_point
from pytensor.graph.basic import Variable

from cookbook.gibbs.conjugacy.conditional import pair_of
from cookbook.gibbs.conjugacy.factors import Declined, factors_of
from cookbook.gibbs.graphs.algebra import bare, number
from cookbook.gibbs.graphs.dependence import dependents
from cookbook.gibbs.graphs.evaluation import parents
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.power_form import power_form
from cookbook.gibbs.graphs.rebuilding import substituted
from cookbook.gibbs.graphs.shapes import shape_of, spread
from cookbook.gibbs.graphs.stability import stabilised
from cookbook.gibbs.graphs.structure import bounded_by, children


def collapsed_density(
    joint: Joint, rvs: Sequence[Variable], effect: Variable, conditional: Variable
) -> Variable:
    """log p(rvs | the rest but `effect`), in closed form if the catalogue has one."""
    found = closed_form(joint.model, rvs, effect)
    if found is None:
        return by_identity(joint, rvs, effect, conditional)
    # The marginals are written to keep their digits, so only what goes into them is rewritten.
    marginal = found.func(*(stabilised(joint.of_values(x).astype("float64")) for x in found.args))
    covered = {effect, *children(joint.model, effect)}
    others = joint.involving(rvs, joint.terms)
    rest = [term.sum() for owner, term in others.items() if owner not in covered]
    return pt.add(marginal.sum(), *rest)


def by_identity(
    joint: Joint, rvs: Sequence[Variable], effect: Variable, conditional: Variable
) -> Variable:
    """p(rest) = p(effect, rest) / p(effect | rest), which holds at any effect (Chib 1995)."""
    distribution = joint.conditional(effect, conditional)
    # A central value of the effect loses the fewest digits.
    centre = substituted(distribution, {x: support_point(x) for x in parents([distribution])})
    terms = joint.involving([*rvs, effect], joint.terms | {effect: joint.natural_terms[effect]})
    value = joint.model.rvs_to_values[effect]
    at_centre = {value: value.type.filter_variable(joint.forward(effect, centre))}
    total = pt.add(*(term.sum() for term in substituted(terms.values(), at_centre)))
    return stabilised(total - pm.logp(distribution, centre).sum())


def closed_form(model: pm.Model, rvs: Sequence[Variable], effect: Variable) -> partial | None:
    """The catalogue's marginal likelihood with its arguments, which need the data only once."""
    found = children(model, effect)
    if len(found) != 1 or found[0] not in model.observed_RVs or effect.ndim != 1:
        return None
    prior, child, *more = *factors_of(model, effect), *factors_of(model, found[0])
    if more or not child.holding(effect):
        return None
    try:
        pair = pair_of(prior.family, prior, child, effect)
    except Declined:
        return None
    form = power_form(child[pair.parameter], effect)
    if not pair.marginal or not form or form.power != 1 or form.offset is not None:
        return None

    def total(x: Variable | int) -> Variable:
        return pt.zeros(shape_of(effect))[spread(form.index, child.y)].inc(x)

    # The marginals' arguments, by name. Any other is a parameter of the prior.
    mean = total(child.y) / pt.maximum(total(1), 1)
    statistics = {
        "events": total(child.y),
        "trials": total(child.stored.get("n", 1)),
        "exposure": total(form.slope),
        "n": total(1),
        "ybar": mean,
        "ss": total((child.y - mean[form.index]) ** 2),
    }
    names = signature(pair.marginal).parameters
    moving = [*rvs, *(moved for rv in rvs for moved in bounded_by(model, rv))]
    changed = dependents(list(statistics.values()), moving, model.basic_RVs)
    if any(x in changed for x in statistics.values()):
        return None
    if "exposure" not in names and number(form.slope) != 1:
        return None
    if "within_var" in names:
        statistics |= {"between_var": prior["variance"], "within_var": child["variance"]}
        if statistics["within_var"].ndim:
            return None
    return partial(
        pair.marginal, *(statistics[k] if k in statistics else bare(prior[k]) for k in names)
    )
