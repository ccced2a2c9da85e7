"""Metropolis-Hastings with proposals from a mixture that is fitted to the whole density."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import Variable

from cookbook.gibbs.collapsed import proposal
from cookbook.gibbs.collapsed.proposal import DEGREES, TMixture
from cookbook.gibbs.compiler import Kernel, State, Update
from cookbook.gibbs.graphs.families import noise
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.rebuilding import substituted
from cookbook.gibbs.moves.base import Move, acceptance_name
from cookbook.gibbs.moves.block import Block, Moments, product
from cookbook.gibbs.moves.walks import BEST_STEP, accepts

# Each sweep makes enough proposals to stay put no more often than this.
STAYING, MOST_PROPOSALS = 0.1, 60
FAINT = 0.01  # the power of the prior in the search for a second mode


class IndependenceMetropolis(Move):
    """Independence Metropolis-Hastings (Hastings 1970), whose proposal q is fitted to the target p.

        x' ~ q,  accepted with probability min(1, p(x') q(x) / (p(x) q(x')))

    A share of the proposals are random walks instead, accepted with min(1, p(x') / p(x)), so that
    a poor fit cannot hold the chain still. If the move is `coupled`, other steps change p. Then
    half are walks, and q is one t distribution that follows the chain's draws in warm-up.
    """

    def __init__(self, joint: Joint, rvs: list[Variable], log_density: Variable, coupled: bool):
        super().__init__()
        block = self.block = Block(joint, rvs)
        x, size = block.vector, block.size
        self.mixture = [
            self.remember(a) for a in self._arrays(TMixture.single(np.zeros(size), np.eye(size)))
        ]
        thresholds, heights, centres, factors, inverses = self.mixture
        self.proposals, self.accepted = self.remember(4), self.remember(0.0)
        rate = self.stats[acceptance_name(rvs)] = self.remember(0.0)
        # p(x) and q(x) are kept between proposals. If another step has made them stale, an extra
        # first pass proposes x itself, which works them out again.
        log_p, log_q = self.remember(0.0), self.remember(0.0)
        known_at = self.remember(np.full(size, np.nan))
        stale, passes = self.remember(True), self.remember(0)

        u, walk_share = noise(pt.random.uniform, 0.0, 1.0), 0.5 if coupled else 0.05
        walking = u < walk_share
        k = (thresholds < noise(pt.random.uniform, 0.0, 1.0)).sum()
        offset = product(factors[k], noise(pt.random.normal, 0.0, 1.0, size=[size]))
        walk_step = BEST_STEP / np.sqrt(size) * (u / walk_share)
        t_step = pt.sqrt(DEGREES / 2 / noise(pt.random.gamma, DEGREES / 2, None, 1.0))
        moved = pt.switch(walking, x + walk_step * offset, centres[k] + t_step * offset)
        new = pt.switch(stale, x, moved)

        distances = DEGREES + pt.sqr(product(inverses, (new - centres)[:, None])).sum(-1)
        new_log_q = pt.log((heights * distances ** (-(DEGREES + size) / 2)).sum())
        parts = block.split(new)
        new_log_p = substituted(log_density, parts)
        accept = ~stale & accepts(new_log_p - log_p + pt.switch(walking, 0, log_q - new_log_q))
        carried = parts | {log_p: new_log_p, log_q: new_log_q}
        is_stale = np.array(True) if coupled else pt.neq(x, known_at).any()
        self.updates = [
            Update({stale: is_stale, passes: self.proposals + is_stale, rate: 0.0}),
            Update(
                {old: pt.switch(accept | stale, now, old) for old, now in carried.items()}
                | {stale: np.array(False), rate: rate + accept},
                times=passes,
            ),
            Update({known_at: x, rate: rate / self.proposals}),
            Update({self.accepted: self.accepted + rate}),
        ]
        self.moments = Moments(self, block, moved=rate > 0) if coupled else None
        if self.moments:
            self.updates.append(Update(self.moments.changes))
        self.many_points = ManyPoints(
            joint, block, log_density, pt.add(*(joint.terms[rv].sum() for rv in rvs))
        )

    @staticmethod
    def _arrays(mixture: TMixture) -> list[np.ndarray]:
        heights = np.exp(mixture.log_heights() - mixture.log_heights().max())
        thresholds = np.append(mixture.shares.cumsum()[:-1], 1.0)
        arrays = [thresholds, heights, mixture.centres, mixture.factors, mixture.inverses()]
        return [np.array(array, order="C") for array in arrays]

    def start(self, state: State, rng: np.random.Generator) -> None:
        density = self.many_points.bind(state, rng)
        mixture = proposal.fit(
            partial(density, 1), partial(density, FAINT), self.block.read(state), rng
        )
        state.update(zip(self.mixture, self._arrays(mixture), strict=True))
        if self.moments:
            self.moments.restart(state)

    def prepare(self, state: State, left: int) -> None:
        state[self.accepted][...] = 0

    def adapt(self, state: State, sweeps: int) -> None:
        rate = (state[self.accepted] + 0.5) / (sweeps + 1)
        # A shape that needed more components has more corners that they cover badly.
        fitted = len(state[self.mixture[0]]) - 1
        needed = fitted * np.ceil(np.log(STAYING) / np.log1p(-rate))
        state[self.proposals][...] = min(needed, MOST_PROPOSALS)
        if self.moments and (learnt := self.moments.take(state)):
            for variable, array in zip(
                self.mixture, self._arrays(TMixture.single(*learnt)), strict=True
            ):
                state[variable][...] = array  # every component becomes this one


class ManyPoints:
    """Compiled code for the target at many points at once, with the prior raised to some power."""

    def __init__(self, joint: Joint, block: Block, log_density: Variable, log_prior: Variable):
        self.size, self.points, self.row = block.size, pt.matrix(), pt.lscalar()
        self.kernel = Kernel(
            [*joint.values, self.points, self.row],
            [Update({self.row: self.row + 1})],
            substituted([log_density, log_prior], block.split(self.points[self.row])),
        )

    def bind(
        self, state: State, rng: np.random.Generator
    ) -> Callable[[float, np.ndarray], np.ndarray]:
        log_ps, priors = np.empty((2, proposal.BATCH))
        points, row = np.zeros((proposal.BATCH, self.size)), np.array(0)
        run = self.kernel.bind(state | {self.points: points, self.row: row}, rng, [log_ps, priors])

        def log_density(power: float, x: np.ndarray) -> np.ndarray:
            points[: len(x)], row[...] = x, -1
            run(0, 1, len(x))
            with np.errstate(all="ignore"):
                return log_ps[: len(x)] - (1 - power) * priors[: len(x)]

        return log_density
