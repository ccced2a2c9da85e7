"""Variables on which no data depend, simulated from their priors."""

from collections.abc import Sequence

import pymc as pm
from pymc.distributions.distribution import PartialObservedRV, SymbolicRandomVariable
from pytensor.graph.basic import Variable
from pytensor.graph.traversal import ancestors
from pytensor.scan.op import Scan

from cookbook.gibbs.graphs.families import NAMES, family, runs_users_code
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.operations import is_random
from cookbook.gibbs.graphs.structure import children, restriction
from cookbook.gibbs.moves.base import Move
from cookbook.gibbs.moves.draws import Draw
from cookbook.gibbs.step import Line, Step, flattened
from cookbook.gibbs.writing.arrays import array_names
from cookbook.gibbs.writing.formula import Writer
from cookbook.gibbs.writing.notation import Text


class Forward(Step):
    """Draw each variable from its prior, parents before children.

    That is their joint conditional if nothing else depends on them, as with predictions. They then
    integrate to one, so another step can leave them out: see `Step.ignoring`.

    Parameters
    ----------
    vars : free variable, or a list of them
        Every child of one of them must be among them too.
    reason : str, optional
        Shown by `explain`.
    """

    name = "forward"

    def __init__(
        self,
        vars: Variable | Sequence[Variable],
        *,
        reason: str | None = None,
        model: pm.Model | None = None,
    ):
        super().__init__(flattened(vars), reason, model)
        self.priors = {rv: prior_of(rv) for rv in self.model.free_RVs if rv in self.rvs}
        self.array_names = {
            k: v for x in self.priors.values() for k, v in array_names(x, self.model).items()
        }

    def verify(self, joint: Joint, *, check: bool | None = None) -> None:
        for rv in self.rvs:
            others = [x.name for x in children(self.model, rv) if x not in self.priors]
            if why := (others and f"{others[0]} depends on it") or obstacle_to_simulating(
                self.model, rv
            ):
                raise ValueError(f"{rv.name} cannot be simulated forward: {why}.")

    def moves(self, joint: Joint) -> list[Move]:
        return [Draw(joint, [rv], prior) for rv, prior in self.priors.items()]

    def describe(self, notation: Text) -> list[Line]:
        lines = []
        for rv, prior in self.priors.items():
            name = notation.name(rv.name)
            writer = Writer(notation, self.array_names)
            drawn = writer.distribution(prior) + writer.legend()
            lines.append(Line(self, name, f"{name} {notation.symbol('~')} {drawn}"))
        return lines


def prior_of(rv: Variable) -> Variable:
    """A copy of the variable, which has its distribution without being the variable."""
    return rv.owner.clone().outputs[rv.index]


def obstacle_to_simulating(model: pm.Model, rv: Variable) -> str:
    """Why the loop cannot draw `rv` from its prior, or "" if it can."""
    if not is_drawn_directly(rv):
        return f"its {family(rv)} prior is not drawn directly"
    return restriction(model, rv)


def is_drawn_directly(rv: Variable) -> bool:
    """Whether compiled code has this draw, or it is arithmetic on such draws with no loop."""
    op = rv.owner.op
    if NAMES.get(family(rv)) or type(op).__module__.startswith("pytensor."):
        return True
    if not isinstance(op, SymbolicRandomVariable) or runs_users_code(op):
        return False
    inner = [x for x in ancestors(op.inner_outputs) if x.owner]
    if any(isinstance(x.owner.op, Scan) for x in inner) or isinstance(op, PartialObservedRV):
        return False
    parts = [x for x in rv.owner.inputs if is_random(x) and x.name is None]  # as in a mixture
    return all(is_drawn_directly(x) for x in inner + parts if is_random(x))
