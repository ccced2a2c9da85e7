"""A run of several chains, made longer round by round until its draws have converged."""

import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from pytensor.graph.basic import Variable
from xarray import DataTree

from cookbook.gibbs.chain import Chain, Sweep
from cookbook.gibbs.convergence import MIN_ESS, Verdict, judge
from cookbook.gibbs.failure import ConvergenceError, explain_failure
from cookbook.gibbs.graphs.density import Point
from cookbook.gibbs.graphs.evaluation import interpret
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.stability import stabilised
from cookbook.gibbs.moves.base import Move
from cookbook.gibbs.result import as_tree
from cookbook.gibbs.running import run_chains

DRAWS = TUNE = 1000
# A sweep that reads more numbers than this is slow, so a run starts with the least that may do.
LARGE, DRAWS_IF_LARGE, TUNE_IF_LARGE = 2_000_000, 300, 150
# The operations that a chain may spend on converging, or so many times its first round if more.
BUDGET, BUDGET_IN_ROUNDS = 10_000_000_000, 5
MOST_GROWTH = 16  # of the thinning, from one round to the next


class Run:
    """The chains of one call. Each round of warm-up and draws writes over the last one's."""

    def __init__(
        self,
        joint: Joint,
        moves: Sequence[Move],
        kept: Sequence[Variable],
        starts: Sequence[Point],
        rngs: Sequence[np.random.Generator],
        draws: int | None,
        cores: int | None,
        progressbar: bool,
    ):
        self.joint, self.model, self.starts = joint, joint.model, starts
        self.options = cores, progressbar
        stats = {name: x for move in moves for name, x in move.stats.items()}
        self.names = [x.name for x in kept], list(stats)
        # Deterministics often share most of their graph, so they are rewritten together.
        free = [stabilised(joint.of_values(x)) for x in kept if x in self.model.free_RVs]
        values = free + stabilised([joint.of_values(x) for x in kept[len(free) :]])
        sweep = Sweep(joint, moves, [*values, *stats.values()])
        data = sweep.kernel.data(starts[0] | sweep.memory)
        large = draws is None and sum(x.size for x in data.fixed.values()) > LARGE
        self.tune = TUNE_IF_LARGE if large else TUNE
        self.draws = draws = draws or (DRAWS_IF_LARGE if large else DRAWS)

        with np.errstate(all="ignore"):
            examples = interpret(joint.values, values)(*joint.example.values())
        self.traces = [np.empty((len(starts), draws, *x.shape), x.dtype) for x in examples]
        self.traces += [np.empty((len(starts), draws)) for _ in stats]
        self.chains = [
            Chain(sweep, start, quicker(rng), [trace[k] for trace in self.traces], data)
            for k, (start, rng) in enumerate(zip(starts, rngs, strict=True))
        ]
        self.sweeps, self.thin, self.seconds = 0, 1, 0.0

    @property
    def work(self) -> int:
        return max(chain.work for chain in self.chains)

    def round(self, tune: int, thin: int) -> DataTree:
        began = time.perf_counter()
        run_chains(self.chains, tune, self.draws, thin, *self.options)
        self.seconds += time.perf_counter() - began
        warm_up, self.thin = self.sweeps + tune, thin
        self.sweeps = warm_up + self.draws * thin
        traces = iter(self.traces)
        posterior, stats = ({name: next(traces) for name in names} for names in self.names)
        attrs = {"sampling_time": self.seconds, "tuning_steps": warm_up, "thin": thin}
        attrs["sampling_cpu_seconds"] = sum(chain.cpu_seconds for chain in self.chains)
        return as_tree(self.model, posterior, stats, attrs)

    def judged(self, result: DataTree) -> dict[str, Any]:
        """The draws, and those of any variable that is locked, which `var_names` must not hide."""
        shape = len(self.chains), self.draws
        locked = {name: np.broadcast_to(x, (*shape, *x.shape)) for name, x in self.locked().items()}
        return locked | {name: result["posterior"][name] for name in self.names[0]}

    def locked(self) -> dict[str, np.ndarray]:
        """The discrete variables that no chain has moved from one start, though others exist."""
        state, found = self.chains[0].state, {}
        point = {value: state[value] for value in self.joint.values}
        for rv, (value, x) in zip(self.model.free_RVs, point.items(), strict=True):
            others = [*self.starts, *(chain.state for chain in self.chains)]
            unmoved = x.dtype.kind != "f" and all((other[value] == x).all() for other in others)
            if unmoved and self.joint.starts.is_locked(rv, point):
                found[rv.name] = x
        return found

    def judge(self, result: DataTree) -> Verdict:
        """Judge the draws, and store the verdict with them."""
        discrete = [rv for rv in self.model.free_RVs if not rv.dtype.startswith("float")]
        may_rest = {x.name for x in discrete + self.model.deterministics} - self.locked().keys()
        verdict = judge(self.judged(result), may_rest)
        verdict.store(result)
        return verdict


def quicker(rng: np.random.Generator) -> np.random.Generator:
    """A generator seeded from `rng`, of the fastest kind that NumPy has."""
    return np.random.Generator(np.random.SFC64(rng.integers(2**63, size=4)))


def until_converged(run: Run, result: DataTree) -> DataTree:
    """Go on in longer rounds while the verdict and the budget call for it."""
    budget = max(BUDGET, BUDGET_IN_ROUNDS * run.work)
    while (verdict := run.judge(result)).problems:
        # A round keeps one sweep in every `thin`, and warms up for half as many again.
        affordable = (budget - run.work) * run.sweeps / run.work / (1.5 * run.draws)
        growth = np.clip(2 * MIN_ESS / max(verdict.table.ess.min(), 1), 2, MOST_GROWTH)
        thin = math.floor(min(growth * run.thin, affordable))
        if thin < 1.5 * run.thin:
            break
        result = run.round(run.draws * thin // 2, thin)
    if len(verdict.failed):
        raise ConvergenceError(explain_failure(verdict, run.judged(result), run.sweeps), result)
    verdict.warn(
        f"The default budget is spent. To go on, try draws={run.draws}, thin={4 * run.thin}."
    )
    return result
