"""What every move has: its updates, its memory, and hooks for tuning."""

import numpy as np
import pytensor.tensor as pt
from numpy.typing import ArrayLike
from pytensor.graph.basic import Variable

from cookbook.gibbs.compiler import State, Update


class Move:
    """Symbolic updates, written once for both drivers, and their tuning.

    A move holds nothing of any one chain. What it needs to remember lives in the chain's state.
    """

    def __init__(self) -> None:
        self.updates: list[Update] = []
        self.memory: State = {}
        self.stats: dict[str, Variable] = {}
        self.failures: dict[str, Variable] = {}  # messages, and the flags that call for them

    def remember(self, initial: ArrayLike) -> Variable:
        """A new variable in each chain's state, such as a step size, with this first value."""
        value = np.array(initial)
        variable = pt.tensor(dtype=value.dtype.name, shape=[None] * value.ndim)
        self.memory[variable] = value
        return variable

    def start(self, state: State, rng: np.random.Generator) -> None:
        """Tune to a chain's starting point."""

    def adapt(self, state: State, sweeps: int) -> None:
        """Tune, after a window of `sweeps` in warm-up."""

    def prepare(self, state: State, left: int) -> None:
        """Get ready for a window of warm-up, of which so many sweeps are left, or for the draws."""


def acceptance_name(rvs: list[Variable]) -> str:
    return "_".join(["accepted", *(rv.name for rv in rvs)])
