"""How the joint density changes with a proposal, element by element."""

from collections.abc import Sequence

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import Variable

from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.rebuilding import substituted

Proposal = dict[Variable, Variable]


def within_support(
    joint: Joint, rvs: Sequence[Variable], proposal: Proposal, one_by_one: bool
) -> tuple[Proposal, Variable]:
    """The proposal, or the old values where an integer's prior rules it out, and which.

    Its children must never see such a value, since they may use it as an index.
    """
    priors = substituted([joint.terms[rv] for rv in rvs if "int" in rv.dtype], proposal)
    if not priors:
        return proposal, pt.as_tensor(np.True_)
    possible = (priors[0] if one_by_one else pt.add(*(x.sum() for x in priors))) > -np.inf
    return {old: pt.switch(possible, new, old) for old, new in proposal.items()}, possible


def log_ratios(
    joint: Joint, rv: Variable, elements: dict[Variable, Variable], proposal: Proposal
) -> Variable:
    """The change in log density that each element's proposal would make alone.

    `elements` says which element each entry of a child's log density involves.
    """
    (value,) = proposal
    old = joint.involving([rv], joint.terms)
    if rv.ndim:
        # A term that is no child reads only the variable's shape.
        old = {x: term for x, term in old.items() if x is rv or x in elements}
    new = substituted(old.values(), proposal)
    changes = {owner: now - old[owner] for owner, now in zip(old, new, strict=True)}
    if rv.ndim == 0:
        return pt.add(0.0, *(change.sum() for change in changes.values()))
    total = changes.pop(rv, pt.zeros_like(value, "float64"))
    for child, change in changes.items():
        # Entries marked -1 fall into a spare bin.
        bins = pt.zeros(value.size + 1)[joint.of_values(elements[child])].inc(change)
        total += bins[pt.arange(value.size).reshape(value.shape)]
    return total
