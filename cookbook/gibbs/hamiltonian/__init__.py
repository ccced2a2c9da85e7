"""A gradient step for many continuous variables at once.

`leapfrog` is the move. It follows the `target` in coordinates that `standardising` frees of
funnels, and that the `metric` frees of correlations.
"""

from collections.abc import Sequence

import pymc as pm
from pytensor.graph.basic import Variable

from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.hamiltonian.leapfrog import Leapfrog
from cookbook.gibbs.moves.base import Move, acceptance_name
from cookbook.gibbs.step import Line, Step, flattened, require_continuous
from cookbook.gibbs.writing.notation import Text


class Hamiltonian(Step):
    """Hamiltonian Monte Carlo on continuous variables together, tuned in warm-up only.

    It learns their scales and correlations, and how far to centre each Normal effect. So it does
    not matter whether a model is written centred or not, or whether its covariates are centred.

    Parameters
    ----------
    vars : continuous free variable, or a list of them
    reason : str, optional
        Shown by `explain`.
    """

    name = "cookbook_hamiltonian"

    def __init__(
        self,
        vars: Variable | Sequence[Variable],
        *,
        reason: str | None = None,
        model: pm.Model | None = None,
    ):
        super().__init__(flattened(vars), reason, model)
        require_continuous(self.rvs)

    def moves(self, joint: Joint) -> list[Move]:
        return [Leapfrog(joint, self.rvs)]

    def describe(self, notation: Text) -> list[Line]:
        names = notation.listed(rv.name for rv in self.rvs)
        how = notation.prose(": Hamiltonian Monte Carlo, along the gradient of the log density")
        return [Line(self, names, notation.given_rest(names) + how)]

    def stat_names(self) -> list[str]:
        return [acceptance_name(self.rvs)]
