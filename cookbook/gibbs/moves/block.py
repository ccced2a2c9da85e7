"""Several variables as one vector, and a running estimate of its mean and covariance."""

from collections.abc import Sequence

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import Variable

from cookbook.gibbs.compiler import State
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.shapes import end_to_end
from cookbook.gibbs.moves.base import Move


class Block:
    """The unconstrained values of `rvs`, end to end."""

    def __init__(self, joint: Joint, rvs: Sequence[Variable]):
        self.values = [joint.model.rvs_to_values[rv] for rv in rvs]
        ends = np.cumsum([0, *(joint.example[value].size for value in self.values)]).tolist()
        self.slices = dict(zip(self.values, map(slice, ends, ends[1:]), strict=True))
        self.size, self.vector = ends[-1], end_to_end(self.values)

    def read(self, state: State) -> np.ndarray:
        return np.concatenate([state[value].ravel() for value in self.values]).astype(float)

    def split(self, vector: Variable) -> dict[Variable, Variable]:
        parts = {}
        for value, where in self.slices.items():
            part = vector[where] if value.ndim else vector[where.start]
            parts[value] = as_value(value, part.reshape(value.shape) if value.ndim > 1 else part)
        return parts


def as_value(value: Variable, x: Variable) -> Variable:
    """`x` as a value of the variable. Rounding keeps a proposal for an integer symmetric."""
    x = pt.round(x) if "float" in x.dtype and "float" not in value.dtype else x
    return value.type.filter_variable(x.astype(value.dtype))


def product(matrix: Variable, vector: Variable) -> Variable:
    """`matrix @ vector`, written as a sum so that the compiler can fuse it with its neighbours."""
    return (matrix * vector).sum(-1)


class Moments:
    """Running sums of a block's draws, from which to estimate their mean and covariance."""

    MOVES_PER_DIMENSION = 15

    def __init__(self, move: Move, block: Block, moved: Variable):
        self.block = block
        self.origin = move.remember(np.zeros(block.size))
        self.first = move.remember(np.zeros(block.size))
        self.second = move.remember(np.zeros((block.size, block.size)))
        self.count, self.moves = move.remember(0.0), move.remember(0.0)
        offset = block.vector - self.origin
        self.changes = {
            self.first: self.first + offset,
            self.second: self.second + offset[:, None] * offset,
            self.count: self.count + 1,
            self.moves: self.moves + moved,
        }

    def restart(self, state: State) -> None:
        state[self.origin][...] = self.block.read(state)
        for total in self.changes:
            state[total][...] = 0

    def take(self, state: State) -> tuple[np.ndarray, np.ndarray] | None:
        """The mean and a square root of the covariance, once the chain has moved enough."""
        if state[self.moves] < self.MOVES_PER_DIMENSION * self.block.size:
            return None
        shift = state[self.first] / state[self.count]
        covariance = state[self.second] / state[self.count] - np.outer(shift, shift)
        mean, variances = state[self.origin] + shift, np.diag(covariance)
        self.restart(state)
        if not (variances > 0).all():
            return None
        return mean, np.linalg.cholesky(covariance + 1e-6 * np.diag(variances))
