"""The arrays that a program names, with the data that are given for them."""

from collections.abc import Mapping

import numpy as np

from cookbook.bugs.graph.arrays import Array, located
from cookbook.bugs.language.code import described
from cookbook.bugs.language.syntax import Program, references
from cookbook.errors import InputError


def arrays_of(program: Program, data: Mapping[str, np.ndarray]) -> dict[str, Array]:
    """An array for each name in the program, holding its data."""
    ranks: dict[str, int] = {}
    relations = program.data + program.model
    for relation in relations:
        for ref in references(relation.target, *relation.layout, *relation.inputs):
            if ref.indices and ranks.get(ref.name, 0) not in (0, len(ref.indices)):
                with located(relation):
                    counts = f"{len(ref.indices)} here, and {ranks[ref.name]} earlier"
                    raise InputError(f"the number of indices of {ref.name} is {counts}")
            ranks[ref.name] = ranks.get(ref.name) or len(ref.indices)
    for declaration in (x for x in program.declared if x.target.name in ranks):
        ranks = {x.name: 0 for x in references(*declaration.target.parts)} | ranks
    arrays = {name: Array(name, n, _fitted(name, data.get(name), n)) for name, n in ranks.items()}
    defined = {relation.target.name for relation in relations}
    for name, array in arrays.items():
        array.complete = name not in defined
    return arrays


def _fitted(name: str, given: np.ndarray | None, rank: int) -> np.ndarray | None:
    """The data with as many axes as the program gives it, where only axes of length 1 differ."""
    if given is None:
        return None
    if given.dtype != float:
        raise InputError(f"{name} in the data is not numbers; number any categories from 1")
    if given.size == 1:
        return given.reshape([1] * rank)
    if rank in (0, given.ndim):
        return given
    if given.squeeze().ndim != rank:
        indices = "1 index" if rank == 1 else f"{rank} indices"
        raise InputError(f"the program gives {name} {indices}, but it is {described(given.shape)}")
    return given.squeeze()
