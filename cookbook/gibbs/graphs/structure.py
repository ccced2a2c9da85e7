"""Which terms of a model's joint density involve a variable, and which of its elements."""

from collections import defaultdict
from weakref import WeakKeyDictionary

import pymc as pm
from pymc.distributions.transforms import _default_transform
from pymc.logprob.transforms import IntervalTransform, LogOddsTransform, LogTransform, Transform
from pytensor.graph.basic import Variable
from pytensor.graph.traversal import ancestors
from pytensor.tensor import TensorType

from cookbook.gibbs.graphs.dependence import dependents
from cookbook.gibbs.graphs.elements import core_ndims, element_index, element_indices, without_core
from cookbook.gibbs.graphs.evaluation import same
from cookbook.gibbs.graphs.shapes import folded, remembered, spread

ELEMENTWISE_TRANSFORMS = (
    *(LogTransform, LogOddsTransform, IntervalTransform),
    *(pm.distributions.transforms.LogExpM1, pm.logprob.transforms.CircularTransform),
)

# For each model, its terms, and the positions of those that mention each variable.
_READERS: WeakKeyDictionary[pm.Model, tuple[list, dict[Variable, list[int]]]] = WeakKeyDictionary()


def children(model: pm.Model, var: Variable) -> list[Variable]:
    """The other variables and the Potentials whose log density changes with `var`.

    Samplers hold the rest fixed on the unconstrained scale. So a variable whose bounds involve
    `var` moves with it, and that variable's children count too.
    """
    moving = [var, *bounded_by(model, var)]
    reads = {term: _inputs(model, term) for term in _nearby(model, moving) if term is not var}
    changed = dependents([x for inputs in reads.values() for x in inputs], moving, model.basic_RVs)
    return [term for term, inputs in reads.items() if any(x in changed for x in inputs)]


def bounded_by(model: pm.Model, var: Variable) -> list[Variable]:
    """The free variables whose transform involves `var`, directly or through one another."""
    found: list[Variable] = []
    while True:
        transforms = {rv: model.rvs_to_transforms.get(rv) for rv in _nearby(model, [var, *found])}
        values = {rv: _backward(rv, t) for rv, t in transforms.items() if t and rv is not var}
        changed = dependents(list(values.values()), [var, *found], model.basic_RVs)
        now = [rv for rv, value in values.items() if value in changed]
        if now == found:
            return found
        found = now


def restriction(model: pm.Model, var: Variable) -> str:
    """What may keep `var` from the whole support of its distribution, as `ordered` does, or ""."""
    if not isinstance(var.type, TensorType):
        return "variables of pymc.dims are not analysed"
    given, default = model.rvs_to_transforms[var], _default_transform(var.owner.op, var)
    if given is None or given is default:
        return ""
    inputs = var.owner.inputs
    usual = default and same(given.forward(var, *inputs), default.forward(var, *inputs))
    return "" if usual else f"its {getattr(given, 'name', 'own')} transform may restrict it"


def _nearby(model: pm.Model, variables: list[Variable]) -> list[Variable]:
    """The terms that mention any of `variables`, so that a search need not read all the rest."""
    terms = model.basic_RVs + model.potentials
    if model not in _READERS or _READERS[model][0] != terms:
        readers, rvs = defaultdict(list), set(model.basic_RVs)
        for k, term in enumerate(terms):
            for x in ancestors(_inputs(model, term), blockers=rvs):
                readers[x].append(k)
        _READERS[model] = terms, readers
    return [terms[k] for k in sorted({k for x in variables for k in _READERS[model][1][x]})]


@remembered
def _backward(rv: Variable, transform: Transform) -> Variable:
    return transform.backward(transform.forward(rv.type(), *rv.owner.inputs), *rv.owner.inputs)


def _inputs(model: pm.Model, rv: Variable) -> list[Variable]:
    """All that the log density of `rv` reads. The parts of an imputed vector read each other."""
    if rv not in model.rvs_to_transforms:
        return [rv]  # a Potential
    parts = [x for x in rv.owner.outputs if x is not rv and x in model.rvs_to_values]
    inputs = [*rv.owner.inputs, *parts]
    transform = model.rvs_to_transforms[rv]
    return inputs if transform is None else [*inputs, _backward(rv, transform)]


def independent_elements(model: pm.Model, var: Variable) -> dict[Variable, Variable] | None:
    """Proof that the elements of `var` are independent given the rest, or None.

    Returns
    -------
    dict or None
        For each child, a tensor shaped like its elementwise log density: the flat index of the
        one element of `var` that each entry involves, or -1 for none.
    """
    if not _transforms_by_element(model, var):
        return None
    if not has_separate_prior(var) or bounded_by(model, var):
        return None
    found = {}
    for child in children(model, var):
        if (index := entry_index(model, child, var)) is None:
            return None
        core = 0 if child in model.potentials else child.owner.op.ndim_supp
        # PyMC sums the entries of a child that is transformed as a whole, as by an ordering.
        if core == 0 and not _transforms_by_element(model, child):
            return None
        found[child] = spread(index, child[(..., *[0] * core)] if core else child)
    return found


def has_separate_prior(rv: Variable) -> bool:
    """Whether the prior is known to be a product with one factor for each element."""
    return core_ndims(rv.owner) is not None and rv.owner.op.ndim_supp == 0


def _transforms_by_element(model: pm.Model, term: Variable) -> bool:
    transform = model.rvs_to_transforms.get(term)
    return transform is None or isinstance(transform, ELEMENTWISE_TRANSFORMS)


def entry_index(
    model: pm.Model, child: Variable, var: Variable, labels: Variable | None = None
) -> Variable | None:
    """The one element of `var` in each entry of the child's log density, or its label; or None."""
    index = element_index(child, var, [rv for rv in model.basic_RVs if rv is not child], labels)
    if index is None or child in model.potentials:
        return index
    if core_ndims(child.owner) is None:
        return None
    return folded(without_core(index, child.owner.op.ndim_supp))


def entry_indices(model: pm.Model, child: Variable, var: Variable) -> list[Variable] | None:
    """As `entry_index`, where an entry may involve a few elements, which the data alone choose."""
    found = element_indices(child, var, [rv for rv in model.basic_RVs if rv is not child])
    if found is None or core_ndims(child.owner) is None or not _transforms_by_element(model, child):
        return None
    return [without_core(index, child.owner.op.ndim_supp) for index in found]
