"""Values for all the turns of some loops, and the nodes that indices pick."""

from dataclasses import dataclass, replace

import numpy as np

from cookbook.bugs import limits
from cookbook.bugs.graph.arrays import Array, Rows, Slip
from cookbook.errors import InputError


@dataclass(frozen=True)
class Value:
    """Each array starts with an axis for the turns, which has length 1 if they are all alike.

    Vectors of different lengths are padded, and `mask` is then true of their real entries.
    """

    array: np.ndarray
    known: np.ndarray
    mask: np.ndarray | None = None

    @property
    def core(self) -> tuple[int, ...]:
        return self.array.shape[1:]

    def take(self, which: np.ndarray) -> "Value":
        if len(self.array) == 1:
            return self
        check_size(len(which), self.core)
        mask = None if self.mask is None else self.mask[which]
        return Value(self.array[which], self.known[which], mask)


def check_size(turns: int, core: tuple[float, ...]) -> None:
    limits.at_most(limits.READS, turns * np.prod(core, dtype=float), "it reads too many elements")


def certain(array: np.ndarray) -> Value:
    return Value(array, np.ones(len(array), bool))


def as_integers(value: Value, rows: Rows, purpose: str) -> Value:
    known = value.known.reshape(-1, *[1] * len(value.core))
    array = np.where(known, value.array, 1.0)
    with np.errstate(invalid="ignore"):
        wrong = np.argwhere(~(abs(array - np.rint(array)) < 1e-8) | (abs(array) > 1e12))
    if len(wrong):
        message = f"{purpose} is {array[*wrong[0]]:g}, which is not a whole number in range"
        raise Slip(message, rows.at(wrong[0][0]))
    return replace(value, array=np.rint(array).astype(int))


def positions(array: Array, indices: list[Value], rows: Rows) -> Value:
    """The flat positions that these indices pick, with an axis for each that is a vector."""
    core = tuple(n for index in indices for n in index.core)
    if any(len(index.core) > 1 for index in indices):
        raise InputError(f"an index of {array.name} is a matrix")
    turns = max((len(index.array) for index in indices), default=1)
    check_size(turns, core)
    flat, known = np.zeros((turns, *core), int), np.ones(turns, bool)
    mask, axis = None, 0
    for k, (index, length) in enumerate(zip(indices, array.shape, strict=True)):
        outside = (index.array < 1) | (index.array > length)
        wrong = np.argwhere(outside if index.mask is None else outside & index.mask)
        if len(wrong) and (array.sized or array.complete):
            which = f"index {k + 1}" if len(indices) > 1 else "the index"
            message = f"{which} of {array.name} is {index.array[*wrong[0]]}"
            raise Slip(f"{message}, out of the range 1 to {length}", rows.at(wrong[0][0]))
        known &= index.known & ~np.isin(np.arange(len(index.array)), wrong[:, 0])
        shape = [-1, *[1] * len(core)]
        if index.core:
            shape[axis := axis + 1], shape[0] = index.core[0], len(index.array)
        flat = flat * length + np.where(outside, 0, index.array - 1).reshape(shape)
        mask = mask if index.mask is None else index.mask
    return Value(flat, known, mask)
