"""What Hamiltonian Monte Carlo learns between the windows of warm-up."""

from threading import Lock

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import Variable

from cookbook.gibbs.compiler import State
from cookbook.gibbs.graphs.evaluation import interpret
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.rebuilding import substituted
from cookbook.gibbs.hamiltonian import standardising
from cookbook.gibbs.hamiltonian.metric import Metric, marginal_scales
from cookbook.gibbs.hamiltonian.target import Target
from cookbook.gibbs.moves.base import Move

MOST_STEPS = 256
# So many draws and directions are kept, or fewer of a block that would need more numbers.
MOST_DRAWS, MOST_NUMBERS = 96, 2_000_000
# A stage of warm-up ends when the sweeps have grown by this factor since the last. It ends at once
# if the metric fits so badly that the steps are this short, or the trajectories this long.
GROWTH, SHORT_STEP, LONG_TIME = 1.6, 0.1, 4
SPACING = 160  # after every so many sweeps, the draws that are kept lie one further apart
TIME = 2.3  # a little over a quarter of an orbit, which takes 2 pi, since some steps are cut short


class Tuning:
    """The variables of a chain's state that set how it moves, and their updates.

    Warm-up runs in stages. Each ends with a new metric, and the early ones with new coordinates for
    the effects too. A trajectory lasts about a quarter of the slowest orbit, after which a Normal
    is independent of its start.
    """

    def __init__(self, move: Move, joint: Joint, target: Target):
        self.target, remember, size = target, move.remember, target.block.size
        kept = int(np.clip(MOST_NUMBERS // size, 10, MOST_DRAWS))
        self.scales, self.rank = remember(np.ones(size)), remember(0)
        # Any directions are valid, and in single precision they take half as long to read.
        self.directions = remember(np.zeros((min(kept, size), size), "float32"))
        self.stretches = remember(np.ones(min(kept, size)))
        self.step, self.time, self.most_steps = remember(0.25), remember(TIME), remember(1)
        # The last trajectory's end, the gradient there, and whether the chain is anywhere else.
        self.q, self.gradient = remember(np.zeros(size)), remember(np.zeros(size))
        self.stale, self.warming_up = remember(True), remember(False)
        # The latest draws and their gradients. The last row takes those that are not wanted.
        self.draws, self.gradients = (remember(np.zeros((kept + 1, size))) for _ in range(2))
        self.seen, self.stride = remember(0), remember(1)
        self.sweeps, self.left = remember(0), remember(0)  # of warm-up, made and still to come
        self.fitted_at, self.age = remember(0), remember(0)  # sweeps before this stage, and in it

        # Among thousands of effects, noise would hide how the few other numbers are correlated.
        others = np.ones(size, bool)
        for x in target.effects:
            others[target.block.slices[x.value]] = False
        self._subsets = [np.ones(size, bool)] + ([others] if 1 < others.sum() < size else [])
        self._inputs = [*joint.values, *(y for x in target.effects for y in (x.n, x.b))]
        self._given = [
            interpret([self.q, *self._inputs], substituted(x.given(), target.values(self.q)))
            for x in target.effects
        ]
        self._lock = Lock()

    def noting(self, accepted: Variable) -> dict[Variable, Variable]:
        """The changes that keep the end of a trajectory for the next fit of the metric."""
        wanted = accepted & self.warming_up & pt.eq(self.age % self.stride, 0)
        spare = self.draws.shape[0] - 1
        row = pt.switch(wanted, self.seen % spare, spare)
        return {
            self.draws: self.draws[row].set(self.q),
            self.gradients: self.gradients[row].set(self.gradient),
            self.seen: self.seen + wanted,
            self.age: self.age + 1,
        }

    def prepare(self, state: State, left: int) -> None:
        state[self.warming_up][...], state[self.left][...] = left > 0, left
        # Far from the posterior, long trajectories are wasted.
        most = np.clip(state[self.sweeps] // 4, 4, MOST_STEPS) if left else MOST_STEPS
        state[self.most_steps][...] = most
        state[self.stride][...] = 1 + state[self.sweeps] // SPACING

    def adapt(self, state: State, sweeps: int) -> None:
        state[self.sweeps] += sweeps
        done, left = int(state[self.sweeps]), int(state[self.left]) - sweeps
        due = done >= GROWTH * state[self.fitted_at] or state[self.step] < SHORT_STEP
        due |= state[self.time] > LONG_TIME
        if not due or left < 10:
            return
        draws, gradients = (state[x][:-1][: state[self.seen]] for x in (self.draws, self.gradients))
        if len(draws) > 2 and np.isfinite(gradients).all():
            self._fit_metric(state, draws, gradients)
            # New coordinates need a later stage to fit a metric to them.
            if left > done:
                state[self.scales] *= self._restandardise(state, draws, gradients)
        state[self.fitted_at][...], state[self.stale][...] = done, True
        state[self.seen][...] = state[self.age][...] = 0

    def _fit_metric(self, state: State, draws: np.ndarray, gradients: np.ndarray) -> None:
        directions, stretches, rank = (
            state[self.directions],
            state[self.stretches],
            state[self.rank],
        )
        scales = marginal_scales(draws, gradients, state[self.scales])
        metric = Metric(scales, directions[:rank].astype(float), stretches[:rank])
        for among in self._subsets:
            metric = metric.refined(draws, gradients, among)
        state[self.scales][...], rank[...] = scales, min(len(metric.stretches), len(stretches))
        directions[:rank], stretches[:rank] = metric.directions[:rank], metric.stretches[:rank]
        # Where other steps move the density, the draws spread further than any one orbit.
        slowest = 1 if self.target.coupled else (draws.var(0) / metric.variances()).max()
        # The widest of many coordinates looks this much wider than it is.
        slowest /= (1 + np.sqrt(np.log(len(scales)) / len(draws))) ** 2
        state[self.time][...] = TIME * np.sqrt(max(slowest, 1))

    def _restandardise(self, state: State, draws: np.ndarray, gradients: np.ndarray) -> np.ndarray:
        """Refit the effects' coordinates, and return the factor by which each coordinate grows."""
        sds = marginal_scales(draws, gradients, np.ones(draws.shape[1]))
        # The mean gradient would be zero, so it tells how far the mean of the draws is out.
        means, growth = draws.mean(0) + sds**2 * gradients.mean(0), np.ones(len(sds))
        with self._lock, np.errstate(all="ignore"):
            inputs = [draws.mean(0), *(state[x] for x in self._inputs)]
            given = [function(*inputs) for function in self._given]
            for x, known in zip(self.target.effects, given, strict=True):
                part = self.target.block.slices[x.value]
                mean, sd = (y[part].reshape(state[x.value].shape) for y in (means, sds))
                n, b, factor = standardising.refitted(known, mean, sd, len(draws))
                if np.isfinite([n, b, factor]).all():
                    state[x.n][...], state[x.b][...], growth[part] = n, b, factor.ravel()
        return growth
