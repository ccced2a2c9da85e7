"""The collapsed Gibbs sampler (Liu 1994): p(vars, effect) as p(vars) p(effect | vars).

`density` gives p(vars), `proposal` fits a mixture to it, and `independence` draws from it.
"""

from collections.abc import Sequence

import pymc as pm
from pytensor.graph.basic import Variable

from cookbook.gibbs.collapsed.density import collapsed_density
from cookbook.gibbs.collapsed.independence import IndependenceMetropolis
from cookbook.gibbs.graphs.evaluation import mentions
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.moves.base import Move, acceptance_name
from cookbook.gibbs.moves.walks import LARGEST_COVARIANCE
from cookbook.gibbs.step import Line, Step, flattened, require_continuous
from cookbook.gibbs.steps import Conjugate
from cookbook.gibbs.writing.notation import Text


class Collapsed(Step):
    """Metropolis on `vars` with another variable integrated out, then a fresh draw of that one.

    Proposals come from a mixture of t distributions fitted to the marginal posterior of `vars`,
    so successive draws are nearly independent, even where the plain Gibbs sweep crawls.

    Parameters
    ----------
    vars : continuous free variable, or a list of a few
    over : Conjugate
        The step of the variable to integrate out. Leave it out of the list of steps.
    reason : str, optional
        Shown by `explain`.
    """

    name = "collapsed"

    def __init__(
        self,
        vars: Variable | Sequence[Variable],
        over: Conjugate,
        *,
        reason: str | None = None,
        model: pm.Model | None = None,
    ):
        if not isinstance(over, Conjugate) or len(over.rvs) > 1:
            raise TypeError(f"`over` must be a Conjugate step of one variable, not {over!r}.")
        if over.by_site:
            raise TypeError(f"`over` must draw all of {over.var.name} at once, not site by site.")
        self.over = over
        super().__init__([*flattened(vars), over.var], reason, model or over.model)
        self.ignoring = over.ignoring
        if not self.hyper or len(set(self.rvs)) < len(self.rvs):
            raise ValueError(f"Collapsed needs distinct variables other than {over.var.name}.")
        require_continuous(self.hyper)

    @property
    def hyper(self) -> list[Variable]:
        return self.rvs[:-1]

    def moves(self, joint: Joint) -> list[Move]:
        size = sum(joint.example[value].size for value in self.vars[:-1])
        if size > LARGEST_COVARIANCE:
            raise ValueError(
                f"Collapsed moves at most {LARGEST_COVARIANCE} numbers together, and "
                f"{', '.join(rv.name for rv in self.hyper)} hold {size:,}."
            )
        density = collapsed_density(joint, self.hyper, self.over.var, self.over.conditional)
        others = [value for value in joint.values if value not in self.vars]
        return [
            IndependenceMetropolis(joint, self.hyper, density, mentions(density, others)),
            *self.over.moves(joint),
        ]

    def describe(self, notation: Text) -> list[Line]:
        names, effect = (
            notation.listed(rv.name for rv in self.hyper),
            notation.name(self.over.var.name),
        )
        how = (
            notation.prose(": Metropolis-Hastings with ")
            + effect
            + notation.prose(" integrated out")
        )
        return [Line(self, names, names + how), *self.over.describe(notation)]

    def stat_names(self) -> list[str]:
        return [acceptance_name(self.hyper)]

    def verify(self, joint: Joint, *, check: bool | None = None) -> None:
        self.over.verify(joint, check=check)

    def graphs(self) -> list[Variable]:
        return self.over.graphs()
