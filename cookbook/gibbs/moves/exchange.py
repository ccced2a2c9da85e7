"""A move for counts that must keep their total."""

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import Variable

from cookbook.gibbs.compiler import State, Update
from cookbook.gibbs.graphs.families import noise
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.moves.base import Move
from cookbook.gibbs.moves.block import Block
from cookbook.gibbs.moves.walks import BEST_RATE, metropolis, rescaling

MOST_EXCHANGES = 200  # in a sweep


class Exchange(Move):
    """Metropolis on two counts at random, of which one gives d units to the other:

        x'[i] = x[i] + d,  x'[j] = x[j] - d,  accepted with probability min(1, p(x') / p(x))

    d is a rounded Normal, and never zero. In an array of Multinomials, the two are in one row.
    """

    def __init__(self, joint: Joint, rvs: list[Variable]):
        super().__init__()
        block = Block(joint, rvs)
        by_row = len(rvs) == 1 and getattr(rvs[0].owner.op, "ndim_supp", 0) == 1
        width = self.remember(joint.example[block.values[0]].shape[-1] if by_row else block.size)
        self.times = min(block.size, MOST_EXCHANGES)
        self.step, self.accepted = self.remember(1.0), self.remember(0.0)

        def below(n: Variable) -> Variable:
            return pt.floor(noise(pt.random.uniform, 0.0, 1.0) * n).astype("int64")

        size = block.vector.shape[0]
        i = below(size)
        j = i - i % width + (i + 1 + below(width - 1)) % width
        d = self.step * noise(pt.random.normal, 0.0, 1.0)
        d = pt.sign(d) * pt.ceil(abs(d))
        new = block.split(block.vector[i].inc(d)[j].inc(-d))
        proposal, accept = metropolis(joint, rvs, new)
        changes = {value: pt.switch(accept, x, value) for value, x in proposal.items()}
        changes[self.accepted] = self.accepted + accept
        self.updates = [Update(changes, times=self.remember(self.times))]

    def prepare(self, state: State, left: int) -> None:
        state[self.accepted][...] = 0

    def adapt(self, state: State, sweeps: int) -> None:
        factor = rescaling(state[self.accepted], sweeps * self.times, BEST_RATE)
        state[self.step][...] = np.clip(state[self.step] * factor, 0.5, 1e15)
