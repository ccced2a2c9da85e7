"""Random-walk Metropolis (Metropolis et al. 1953), on the unconstrained scale."""

from collections.abc import Sequence

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import Variable

from cookbook.gibbs.compiler import State, Update
from cookbook.gibbs.graphs.families import noise
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.ratios import Proposal, log_ratios, within_support
from cookbook.gibbs.graphs.rebuilding import substituted
from cookbook.gibbs.moves.base import Move, acceptance_name
from cookbook.gibbs.moves.block import Block, Moments, as_value, product

# The best step for a normal target, in sds, and the rates at which it is accepted in one
# dimension and in many (Gelman, Roberts and Gilks 1996).
BEST_STEP, BEST_RATE, BEST_RATE_FOR_MANY = 2.38, 0.44, 0.234
# A covariance costs the square of the size to learn and to use.
LARGEST_COVARIANCE = 50
# A block takes a step for each element, up to a limit, and more while it learns its shape.
MOST_STEPS, WARM_UP_FACTOR = 10, 5


def accepts(log_ratio: Variable, size: Sequence[Variable] | None = None) -> Variable:
    """The Metropolis decision. A ratio that is NaN or overflows is a rejection."""
    return (-noise(pt.random.exponential, 1.0, size=size) < log_ratio) & (log_ratio < np.inf)


def rescaling(accepted: np.ndarray, tried: np.ndarray | int, target: float) -> np.ndarray:
    """The factor that would bring the acceptance rate to `target`.

    A step of s sds on a normal target is accepted at the rate (2 / pi) arctan(2 / s).
    """
    rate = (accepted + target) / (tried + 1)
    return np.tan(np.pi / 2 * rate) / np.tan(np.pi / 2 * target)


def retuned(
    step: np.ndarray, accepted: np.ndarray, tried: np.ndarray | int, distance: np.ndarray
) -> np.ndarray:
    """New step sizes for walks in one dimension, which have come `distance` in this window.

    On a long slope half of all steps are accepted, however short they are. A walk that has gone
    nearly straight therefore takes a step size like the distance that it came.
    """
    straight = (abs(distance) > 0.6 * step * accepted) & (3 * accepted > tried)
    tuned = step * rescaling(accepted, tried, BEST_RATE)
    return np.where(straight, np.maximum(tuned, abs(distance)), tuned)


def metropolis(joint: Joint, rvs: list[Variable], proposal: Proposal) -> tuple[Proposal, Variable]:
    """A symmetric proposal for `rvs`, made safe for their children, and the decision on it."""
    proposal, possible = within_support(joint, rvs, proposal, one_by_one=False)
    old = joint.log_density_of(rvs)
    return proposal, possible & accepts(substituted(old, proposal) - old)


class SingleWalk(Move):
    """Walks in one dimension, each with a step size that is tuned by its own acceptances."""

    def __init__(self, value: Variable, shape: tuple[int, ...] = ()):
        super().__init__()
        self.value, self.origin = value, self.remember(np.zeros(shape))
        self.step, self.accepted = self.remember(np.ones(shape)), self.remember(np.zeros(shape))

    def prepare(self, state: State, left: int) -> None:
        state[self.origin][...], state[self.accepted][...] = state[self.value], 0

    def adapt(self, state: State, sweeps: int) -> None:
        distance = state[self.value] - state[self.origin]
        state[self.step][...] = retuned(state[self.step], state[self.accepted], sweeps, distance)


class ElementWalk(SingleWalk):
    """A step for each element, with its own size and its own decision.

        x'[i] = x[i] + step[i] * N(0, 1),  accepted with probability min(1, p(x'[i]) / p(x[i]))

    The elements must be independent given the rest. `elements` says which element each entry of a
    child's log density involves.
    """

    def __init__(self, joint: Joint, rv: Variable, elements: dict[Variable, Variable]):
        value = joint.model.rvs_to_values[rv]
        super().__init__(value, joint.example[value].shape)
        size = joint.shape_of(rv) if rv.ndim else None
        rate = self.stats[acceptance_name([rv])] = self.remember(0.0)

        jump = self.step * noise(pt.random.normal, 0.0, 1.0, size=size)
        proposal, possible = within_support(
            joint, [rv], {value: as_value(value, value + jump)}, one_by_one=True
        )
        accept = possible & accepts(log_ratios(joint, rv, elements, proposal), size)
        # An integer's step may round to nothing. Tuning counts that as accepted, and so widens it.
        moved = accept & pt.neq(proposal[value], value)
        self.updates = [
            Update(
                {
                    value: pt.switch(accept, proposal[value], value),
                    self.accepted: self.accepted + accept,
                    rate: moved.mean(dtype="float64"),
                }
            )
        ]


class BlockWalk(Move):
    """Adaptive Metropolis (Haario, Saksman and Tamminen 2001), for all the elements together.

        x' = x + step * N(0, C),  accepted with probability min(1, p(x') / p(x))

    C is the covariance of the chain's own draws in warm-up, and is fixed after that.

    One step covers little ground in several dimensions, so a sweep takes several, and more in
    warm-up. There, every other step moves one element alone, by a step size of its own: that
    finds scales that differ a thousandfold, and undoes a covariance learnt on the way downhill.
    Integers keep those steps, since a joint step may be too short ever to change a rare one.
    """

    def __init__(self, joint: Joint, rvs: list[Variable]):
        super().__init__()
        block = self.block = Block(joint, rvs)
        self.best_step = BEST_STEP / np.sqrt(block.size)
        self.target = BEST_RATE_FOR_MANY + (BEST_RATE - BEST_RATE_FOR_MANY) / block.size
        # The last slot is for the joint step, and the others for each element's own.
        self.steps = self.remember(np.append(np.ones(block.size), self.best_step))
        self.tried, self.accepted = (self.remember(np.zeros(block.size + 1)) for _ in range(2))
        rate = self.stats[acceptance_name(rvs)] = self.remember(0.0)
        self.times = self.remember(1)
        self.origin = self.remember(np.zeros(block.size))
        self.singly, turn = self.remember(True), self.remember(0)
        self.has_integers = any("int" in rv.dtype for rv in rvs)

        size = block.vector.shape[0]
        slot = pt.switch(self.singly & pt.eq(turn % 2, 0), (turn // 2) % size, size)
        jump = noise(pt.random.normal, 0.0, 1.0, size=[size])
        alone = jump * pt.eq(pt.arange(size), slot)
        self.moments = None
        if block.size <= LARGEST_COVARIANCE:
            self.factor = self.remember(np.eye(block.size))
            jump = product(self.factor, jump)
        jump = self.steps[slot] * pt.switch(slot < size, alone, jump)
        proposal, accept = metropolis(joint, rvs, block.split(block.vector + jump))
        changes = {value: pt.switch(accept, new, value) for value, new in proposal.items()}
        moved = accept & pt.stack([pt.neq(new, x).any() for x, new in proposal.items()]).any()
        changes |= {rate: rate + moved, turn: turn + 1}
        changes |= {
            self.tried: self.tried[slot].inc(1),
            self.accepted: self.accepted[slot].inc(accept),
        }
        if block.size <= LARGEST_COVARIANCE:
            self.moments = Moments(self, block, moved=moved)
            changes |= self.moments.changes
        self.updates = [
            Update({rate: 0.0}),
            Update(changes, self.times),
            Update({rate: rate / self.times}),
        ]

    def start(self, state: State, rng: np.random.Generator) -> None:
        if self.moments:
            self.moments.restart(state)

    def adapt(self, state: State, sweeps: int) -> None:
        steps, tried, accepted = state[self.steps], state[self.tried], state[self.accepted]
        distance = self.block.read(state) - state[self.origin]
        steps[:-1] = retuned(steps[:-1], accepted[:-1], tried[:-1], distance)
        # The rate falls faster in many dimensions than in one, so go half the way.
        steps[-1] *= np.sqrt(rescaling(accepted[-1], tried[-1], self.target))
        if self.moments and (learnt := self.moments.take(state)):
            state[self.factor][...] = learnt[1]
            steps[-1] = self.best_step

    def prepare(self, state: State, left: int) -> None:
        state[self.times][...] = min(self.block.size, MOST_STEPS) * (WARM_UP_FACTOR if left else 1)
        state[self.singly][...] = left > 0 or self.has_integers
        state[self.origin][...] = self.block.read(state)
        state[self.tried][...] = state[self.accepted][...] = 0
