"""The log density of some variables, with a conjugate variable integrated out."""

from collections.abc import Sequence
from functools import partial

import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.distribution import support_point
from pytensor.graph.basic import Variable

from cookbook.gibbs.graphs.algebra import bare, number
from cookbook.gibbs.graphs.evaluation import substituted
from cookbook.gibbs.graphs.families import family, stored_parameters
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.links import link
from cookbook.gibbs.graphs.stability import stabilised
from cookbook.gibbs.graphs.structure import bounded_by, children
from cookbook.gibbs.graphs.tracing import parents, shape_of, spread, trace
from cookbook.gibbs.moves import marginals


def collapsed_density(
    joint: Joint, rvs: Sequence[Variable], effect: Variable, conditional: Variable
) -> Variable:
    """In closed form for the three classic pairs, and otherwise from the conditional."""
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
    """p(rest) = p(effect, rest) / p(effect | rest), at a central value of the effect."""
    distribution = joint.conditional(effect, conditional)
    (centre,) = substituted([distribution], {x: support_point(x) for x in parents([distribution])})
    terms = joint.involving([*rvs, effect], joint.terms | {effect: joint.natural_terms[effect]})
    value = joint.model.rvs_to_values[effect]
    at_centre = {value: value.type.filter_variable(joint.forward(effect, centre))}
    total = pt.add(*(term.sum() for term in substituted(terms.values(), at_centre)))
    return stabilised(total - pm.logp(distribution, centre).sum())


def closed_form(model: pm.Model, rvs: Sequence[Variable], effect: Variable) -> partial | None:
    """The marginal likelihood of each element, from totals that need the data only once."""
    rvs = [*rvs, *(moved for rv in rvs for moved in bounded_by(model, rv))]
    found = children(model, effect)
    if len(found) != 1 or found[0] not in model.observed_RVs or effect.ndim != 1:
        return None
    (y,) = found
    pair = family(effect), family(y)
    slot = {
        ("Beta", "Binomial"): 1,
        ("Beta", "Bernoulli"): 0,
        ("Gamma", "Poisson"): 0,
        ("Normal", "Normal"): 0,
    }.get(pair)
    if slot is None:
        return None

    def reads(x: Variable, variables: Sequence[Variable]) -> bool:
        return x in trace([x], variables, model.basic_RVs)

    given = stored_parameters(y)
    how = link(given.pop(slot), effect)
    if how is None or how.power != 1 or how.offset is not None:
        return None
    unscaled = number(how.slope) == 1
    if any(reads(x, [effect]) for x in given) or reads(how.slope, rvs) or reads(how.index, rvs):
        return None

    def total(x: Variable) -> Variable:
        return pt.zeros(shape_of(effect))[spread(how.index, y)].inc(x)

    first, second = map(bare, stored_parameters(effect))
    if pair[0] == "Gamma":
        return partial(marginals.gamma_poisson, first, 1 / second, total(y), total(how.slope))
    if pair[0] == "Beta" and unscaled and not any(reads(n, rvs) for n in given):
        trials = total(given[0] if given else 1)
        return partial(marginals.beta_binomial, first, second, total(y), trials)
    if pair[0] == "Normal" and unscaled and (sd := bare(given[0])).ndim == 0:
        n = total(1)
        ybar = total(y) / pt.maximum(n, 1)
        ss = total((y - ybar[how.index]) ** 2)
        return partial(marginals.normal_normal, first, second**2, sd**2, n, ybar, ss)
    return None
