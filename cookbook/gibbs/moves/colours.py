"""Discrete elements that depend on each other, updated a colour at a time.

Elements of one colour share no entry of any density, so they are independent given the rest. A
hidden Markov chain needs two colours. Where every element meets every other, each has its own.
"""

from collections.abc import Iterator
from functools import reduce
from itertools import count, permutations

import numpy as np
import pytensor.tensor as pt
from pytensor import scalar as ps
from pytensor.compile.ops import ViewOp
from pytensor.graph.basic import Variable
from pytensor.tensor.math import Sum
from scipy import sparse

from cookbook.gibbs.compiler.updates import Update
from cookbook.gibbs.graphs.elements import element_indices
from cookbook.gibbs.graphs.evaluation import interpret
from cookbook.gibbs.graphs.families import family, noise, stored_parameters
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.operations import is_a
from cookbook.gibbs.graphs.ratios import within_support
from cookbook.gibbs.graphs.rebuilding import substituted
from cookbook.gibbs.graphs.shapes import positions_in, shape_of, spread
from cookbook.gibbs.graphs.stability import stabilised
from cookbook.gibbs.graphs.structure import bounded_by, entry_indices, has_separate_prior
from cookbook.gibbs.moves.base import acceptance_name
from cookbook.gibbs.moves.block import as_value
from cookbook.gibbs.moves.walks import SingleWalk

# A part of the log density, and the elements that each of its entries involves, if that is known.
Part = tuple[Variable, list[Variable] | None]


class ColourWalk(SingleWalk):
    """For each colour in turn, a proposal for each of its elements, decided by Barker's rule:

        x'[i] is accepted with probability p(x'[i]) / (p(x[i]) + p(x'[i]))

    A class label proposes one of the other classes at random, so with two classes this is the Gibbs
    draw. A count proposes x[i] + step[i] * N(0, 1), rounded.
    """

    def __init__(self, joint: Joint, rv: Variable):
        value = joint.model.rvs_to_values[rv]
        shape, size = joint.example[value].shape, joint.shape_of(rv)
        super().__init__(value, shape)
        parts = list(density_parts(joint, rv))
        colours = colouring([indices for _, indices in parts], int(np.prod(shape)))
        self.all_meet = colours.max() + 1 == colours.size
        turn, rate = self.remember(0), self.remember(0.0)
        self.stats[acceptance_name([rv])] = rate
        active = pt.eq(self.remember(colours.reshape(shape)), turn)

        if (classes := number_of_classes(rv)) is None:
            new = value + pt.round(self.step * noise(pt.random.normal, 0.0, 1.0, size=size))
        else:
            classes = joint.of_values(classes)
            others = pt.floor(noise(pt.random.uniform, 0.0, 1.0, size=size) * (classes - 1))
            new = (value + 1 + others.astype("int64")) % classes
        proposal = {value: as_value(value, pt.switch(active, new, value))}
        one_by_one = has_separate_prior(rv)
        proposal, possible = within_support(joint, [rv], proposal, one_by_one)

        changes = [substituted(part, proposal) - part for part, _ in parts]
        if any(indices is None for _, indices in parts):  # then only one element is active
            log_ratio = pt.add(*(change.sum() for change in changes))
        else:
            flags = pt.concatenate([active.ravel(), [np.False_]])  # the index -1 is no element
            bins = pt.zeros(flags.shape)
            for change, (_, indices) in zip(changes, parts, strict=True):
                owners = [pt.switch(flags[index], index, -1) for index in indices or ()]
                bins = bins[spread(reduce(pt.maximum, owners), change)].inc(change)
            log_ratio = bins[:-1].reshape(value.shape)
        u = noise(pt.random.uniform, 0.0, 1.0, size=size)
        accept = active & possible & (u < pt.sigmoid(log_ratio)) & (log_ratio < np.inf)
        moved = accept & pt.neq(proposal[value], value)
        update = {value: pt.switch(accept, proposal[value], value), turn: turn + 1}
        # Step sizes are tuned to the rate at which Metropolis's rule would accept.
        update[self.accepted] = self.accepted + (active & possible & (pt.log(u) < log_ratio))
        update[rate] = rate + moved.mean(dtype="float64")
        self.updates = [
            Update({turn: 0, rate: 0.0}),
            Update(update, times=self.remember(colours.max() + 1)),
        ]


def number_of_classes(rv: Variable) -> Variable | None:
    if family(rv) == "Categorical":
        return shape_of(stored_parameters(rv)[0])[-1]
    return pt.constant(2, dtype="int64") if family(rv) == "Bernoulli" else None


def density_parts(joint: Joint, rv: Variable) -> Iterator[Part]:
    model = joint.model
    # A variable whose bounds involve `rv` moves with it, and so hides which elements a term reads.
    hidden = bool(bounded_by(model, rv))
    for owner, term in joint.involving([rv], joint.terms).items():
        if hidden:
            yield term, None
        elif owner is rv:
            yield term, [positions_in(rv)] if has_separate_prior(rv) else None
        elif owner in model.potentials:
            for addend in addends(owner):
                yield (
                    stabilised(joint.of_values(addend)).astype("float64"),
                    element_indices(addend, rv, model.basic_RVs),
                )
        else:
            yield term, entry_indices(model, owner, rv)


def addends(total: Variable) -> list[Variable]:
    """Tensors whose entries add up to those of `total`, with its last sums undone."""
    if is_a(total, (Sum, ViewOp)) or (is_a(total, ps.Add) and total.ndim == 0):
        return [x for inner in total.owner.inputs for x in addends(inner)]
    return [total]


def colouring(involved: list[list[Variable] | None], size: int) -> np.ndarray:
    """Give each element in turn the first colour that none of its neighbours has."""
    if None in involved:
        return np.arange(size)
    pairs = [np.zeros((2, 0), int)]
    for indices in filter(None, involved):
        arrays = np.broadcast_arrays(*interpret([], indices)())
        pairs += [np.reshape(pair, (2, -1)) for pair in permutations(arrays, 2)]
    ends = np.hstack(pairs) % (size + 1)  # the index -1 goes to a spare element
    neighbours = sparse.coo_array((np.ones(ends.shape[1]), ends), (size + 1, size + 1)).tolil().rows
    colours = np.full(size + 1, -1)
    for k in range(size):
        taken = set(colours[neighbours[k]])
        colours[k] = next(colour for colour in count() if colour not in taken)
    return colours[:-1]
