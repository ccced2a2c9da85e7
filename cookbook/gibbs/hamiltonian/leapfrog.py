"""Hamiltonian Monte Carlo (Duane et al. 1987; Neal 2011)."""

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import Variable

from cookbook.gibbs.compiler import State, Update
from cookbook.gibbs.graphs.families import noise
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.hamiltonian.standardising import hierarchical_effects
from cookbook.gibbs.hamiltonian.target import Target
from cookbook.gibbs.hamiltonian.tuning import Tuning
from cookbook.gibbs.moves.base import Move, acceptance_name
from cookbook.gibbs.moves.block import product
from cookbook.gibbs.moves.walks import accepts

ACCEPTANCE = 0.86
LONGEST_STEP = 1.6  # a quarter of an orbit
# For so many trajectories with a new metric, an error in the energy below this lengthens the step.
SEARCH, SMALL_ERROR = 6, 0.15
DIVERGENT = 50  # an error in the energy


class Leapfrog(Move):
    """Draw a momentum p ~ N(0, I), and make a number of leapfrog steps of size h:

        p += tan(h/2) S' grad log f(q);    q += sin(h) S p;    p += tan(h/2) S' grad log f(q)

    The end is accepted with probability min(1, exp(H - H')), where H = p'p / 2 - log f(q), and S
    is the `Metric`. h is random, so that no orbit comes back to its start every time, and a narrow
    region is sometimes met with short steps.

    The textbook's step has h/2 and h. With the tangent and the sine it follows a standard Normal
    exactly, so its error comes only from what the metric has missed, and steps can be longer.
    """

    def __init__(self, joint: Joint, rvs: list[Variable]):
        super().__init__()
        self.joint, self.rvs = joint, rvs
        target = Target(joint, rvs, hierarchical_effects(joint, rvs, self))
        tuned = self.tuned = Tuning(self, joint, target)
        q, (p, force) = tuned.q, (self.remember(np.zeros(target.block.size)) for _ in range(2))
        h, log_f, first_log_f, kinetic = (self.remember(0.0) for _ in range(4))
        steps, rate = self.remember(0), self.remember(0.0)
        self.stats[acceptance_name(rvs)] = rate

        def stretched(v: Variable) -> Variable:
            directions = tuned.directions[: tuned.rank]
            along = (tuned.stretches[: tuned.rank] - 1) * product(directions, v)
            return v + (along[:, None] * directions).sum(0)

        def uniform() -> Variable:
            return noise(pt.random.uniform, 0.0, 1.0)

        # The density and the force are kept from the last trajectory, if the chain is still at its
        # end. If not, they are stale, and a first step of length zero works them out.
        position, stale = target.position, tuned.stale
        elsewhere = ~(abs(position - q) < 1e-9 * tuned.scales).all()
        is_stale = pt.as_tensor(np.True_) if target.coupled else stale | elsewhere
        momentum = noise(pt.random.normal, 0.0, 1.0, size=[q.shape[0]])
        count = pt.clip(pt.floor(tuned.time / tuned.step + uniform()), 1, tuned.most_steps)
        begin = {q: position, p: momentum, kinetic: pt.sqr(momentum).sum() / 2, first_log_f: log_f}
        begin |= {
            h: 1.3 * tuned.step * uniform() ** (1 / 3),
            stale: is_stale,
            steps: count + is_stale,
        }

        kick, drift = (pt.switch(stale, 0.0, x) for x in (pt.tan(h / 2), pt.sin(h)))
        half_way = pt.switch(stale, p, p + kick * force)
        new_q = q + drift * tuned.scales * stretched(half_way)
        new_log_f, gradient = target.at(new_q)
        # The step is valid with any force, so one that comes out as 0 * inf can count as 0.
        gradient = pt.switch(pt.eq(gradient, gradient), gradient, 0.0)
        new_force = stretched(tuned.scales * gradient)
        leap = {q: new_q, p: half_way + kick * new_force, force: new_force, log_f: new_log_f}
        leap |= {tuned.gradient: gradient, stale: np.False_}
        leap[first_log_f] = pt.switch(stale, new_log_f, first_log_f)

        log_ratio = log_f - first_log_f + kinetic - pt.sqr(p).sum() / 2
        accept = accepts(log_ratio)
        end = {old: pt.switch(accept, new, old) for old, new in target.values(q).items()}
        end |= {rate: accept, stale: ~accept}
        # Robbins-Monro steps towards the acceptance rate, and away from divergence.
        chance = pt.switch(abs(log_ratio) < np.inf, pt.exp(pt.minimum(log_ratio, 0)), 0)
        penalty = 4 * (~(log_ratio > -DIVERGENT) & (tuned.age > 20))
        gain = tuned.warming_up * 2 / (1 + tuned.age) ** 0.7
        change = gain * (chance - ACCEPTANCE - penalty)
        # Those are slow to lengthen a step, but the size of the error says how far it could go.
        leeway = pt.clip(pt.log(SMALL_ERROR / abs(log_ratio)) / 3, 0, 1)
        search = tuned.warming_up & (tuned.age < SEARCH) & (abs(log_ratio) < SMALL_ERROR)
        step = tuned.step * pt.exp(change + pt.switch(search, leeway, 0))
        end[tuned.step] = pt.minimum(step, LONGEST_STEP)
        end |= tuned.noting(accept)
        self.updates = [Update(begin), Update(leap, times=steps), Update(end)]

    def start(self, state: State, rng: np.random.Generator) -> None:
        # A trajectory gains little in a step, and a vague prior can start a chain at exp(-1e20).
        point = {value: state[value] for value in self.joint.values}
        for value, x in self.joint.starts.within_reach(point, self.rvs).items():
            state[value][...] = x

    def prepare(self, state: State, left: int) -> None:
        self.tuned.prepare(state, left)

    def adapt(self, state: State, sweeps: int) -> None:
        self.tuned.adapt(state, sweeps)
