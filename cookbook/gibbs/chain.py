"""One chain's progress through warm-up and sampling, under either driver."""

import time
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from pytensor.graph.basic import Variable

from cookbook.gibbs.compiler import Data, Kernel, Sweeper
from cookbook.gibbs.graphs.density import Point
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.moves.base import Move

SHORTEST_WINDOW = 10


class Sweep:
    """Moves compiled together. All chains share one."""

    def __init__(self, joint: Joint, moves: Sequence[Move], recorded: Sequence[Variable] = ()):
        self.moves = moves
        self.memory = {x: value for move in moves for x, value in move.memory.items()}
        updates = [update for move in moves for update in move.updates]
        self.kernel = Kernel(joint.example | self.memory, updates, recorded)


def windows(tune: int) -> list[int]:
    """Lengths that add up to `tune`: short ones to find the scale, then longer to refine it."""
    lengths: list[int] = []
    done = 0
    while done < tune:
        length = max(SHORTEST_WINDOW, done // 5)
        lengths.append(length if done + 2 * length <= tune else tune - done)
        done += lengths[-1]
    return lengths


class Chain:
    """A chain has its own state, generator and tuning.

    `begin` starts a round of warm-up and draws from where the chain stands, and `advance` takes it
    forward. The draws do not depend on how the sweeps are divided among calls of `advance`.
    """

    def __init__(
        self,
        sweep: Sweep,
        start: Point,
        rng: np.random.Generator,
        traces: Sequence[np.ndarray] = (),
        data: Data | None = None,
    ):
        self.sweep, self.rng, self.traces, self.data = sweep, rng, traces, data
        self.state = {x: np.array(v, x.dtype, order="C") for x, v in (start | sweep.memory).items()}
        self.work = 0  # operations so far, as the kernel counts them
        self.cpu_seconds = 0.0  # so far, without the compile
        self._failures = [
            (text, self.state[x]) for move in sweep.moves for text, x in move.failures.items()
        ]

    @cached_property
    def _kernel(self) -> Sweeper:
        began = time.thread_time()
        for move in self.sweep.moves:
            move.start(self.state, self.rng)
        self.cpu_seconds += time.thread_time() - began
        return self.sweep.kernel.bind(self.state, self.rng, self.traces, self.data)

    def begin(self, tune: int, thin: int = 1) -> None:
        self._run, self._thin = self._kernel, thin
        self._windows = windows(tune)[::-1]
        self._next_stage()

    def _next_stage(self) -> None:
        """Start a window of warm-up or, when there are no more, the draws."""
        self._done = 0  # sweeps of this stage
        for move in self.sweep.moves:
            move.prepare(self.state, left=sum(self._windows))
        for _, failed in self._failures:  # far from the posterior, a conditional may underflow
            failed[...] = False

    def advance(self, sweeps: int) -> None:
        while sweeps and self._windows:
            window = self._windows[-1]
            now = min(sweeps, window - self._done)
            self.work += self._run(0, 0, now)
            self._done += now
            sweeps -= now
            if self._done == window:
                for move in self.sweep.moves:
                    move.adapt(self.state, self._done)
                self._windows.pop()
                self._next_stage()
        if sweeps:
            self.work += self._run(self._done, self._thin, sweeps)
            self._done += sweeps
            for message, failed in self._failures:
                if failed:
                    raise FloatingPointError(message)
