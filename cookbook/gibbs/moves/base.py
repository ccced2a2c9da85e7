"""The shape that every update has, and the simplest of them."""

import numpy as np
import pytensor.tensor as pt
from numpy.typing import ArrayLike
from pytensor.graph.basic import Variable

from cookbook.gibbs.compiler import State, Update
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.stability import stabilised
from cookbook.gibbs.moves.draws import unconstrained_draw, valid_parameters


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
        value = np.array(initial)
        variable = pt.tensor(dtype=value.dtype.name, shape=[None] * value.ndim)
        self.memory[variable] = value
        return variable

    def start(self, state: State, rng: np.random.Generator) -> None:
        """Tune to a chain's starting point."""

    def adapt(self, state: State, sweeps: int) -> None:
        """Tune, after a window of `sweeps` in warm-up."""

    def prepare(self, state: State, warming_up: bool) -> None:
        """Get ready for a window of warm-up, or for the draws."""


class Draw(Move):
    """A draw from the full conditional. Where its parameters are invalid, the value stays."""

    def __init__(self, joint: Joint, rv: Variable, conditional: Variable):
        super().__init__()
        value, failed = joint.model.rvs_to_values[rv], self.remember(False)
        message = f"A draw of {rv.name} was NaN: its parameters or support are invalid."
        self.failures[message] = failed
        distribution = joint.conditional(rv, conditional)
        draw = stabilised(unconstrained_draw(joint, rv, distribution))
        if draw.dtype.startswith("float"):
            valid = pt.eq(draw, draw)
            changes = {value: pt.switch(valid, draw, value), failed: failed | ~valid.all()}
            self.updates = [Update(changes)]
        else:
            # An integer has no NaN, and NumPy's algorithms may never end on one. So ask PyMC first.
            valid, proceed = stabilised(valid_parameters(distribution)), self.remember(True)
            self.updates = [
                Update({proceed: valid, failed: failed | ~valid}),
                Update({value: draw}, times=proceed),
            ]


def acceptance_name(rvs: list[Variable]) -> str:
    return "_".join(["accepted", *(rv.name for rv in rvs)])
