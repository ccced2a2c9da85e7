"""The Gibbs step and the Metropolis step, and the check of a list of steps."""

from collections.abc import Callable, Sequence
from functools import cache
from inspect import signature
from typing import Any

import pymc as pm
from pytensor.graph.basic import Variable

from cookbook.gibbs.checking.conditionals import check_conditional, check_form, claim
from cookbook.gibbs.checking.sites import check_sites
from cookbook.gibbs.graphs.dependence import dependents
from cookbook.gibbs.graphs.families import recognised
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.operations import GATHERS, is_a
from cookbook.gibbs.graphs.precision import in_double
from cookbook.gibbs.graphs.shapes import as_one, lengths_of
from cookbook.gibbs.graphs.sites import Loop, Scan, loops
from cookbook.gibbs.graphs.starts import Initvals
from cookbook.gibbs.graphs.structure import independent_elements
from cookbook.gibbs.moves.base import Move, acceptance_name
from cookbook.gibbs.moves.colours import ColourWalk, number_of_classes
from cookbook.gibbs.moves.draws import Draw
from cookbook.gibbs.moves.exchange import Exchange
from cookbook.gibbs.moves.noncentred import NonCentredWalk, scaled_effects
from cookbook.gibbs.moves.sites import SiteDraws, coloured
from cookbook.gibbs.moves.walks import BlockWalk, ElementWalk
from cookbook.gibbs.step import Line, Step, flattened, require_continuous
from cookbook.gibbs.writing.conditionals import statement, statements_of
from cookbook.gibbs.writing.notation import Text

SCALES = {"log": "log", "logodds": "logit"}  # PyMC's transforms, by their usual names


class Conjugate(Step):
    """Draw a variable from its full conditional.

    Parameters
    ----------
    var : free variable of the model, or a list of continuous ones
        A list is drawn as one vector, which holds all their elements in that order.
    conditional : distribution, or a function that gives one for each site
        Made with `.dist()`, from the model's other variables and the data. It is resized to
        `var`, with an independent draw for each element. If it reads other elements of `var`,
        they are drawn one site at a time. So they are if it is a function, which takes an index
        `t` and returns the conditional of `var[t]`.
    check : bool
        Hold the conditional to the model's joint density before the first draw. Turn it off
        only to see what a wrong one does.
    reason : str, optional
        Shown by `explain`.

    Examples
    --------
    >>> Conjugate(theta, pm.Gamma.dist(alpha + y, beta + t))  # doctest: +SKIP
    """

    name = "conjugate"

    def __init__(
        self,
        var: Variable | Sequence[Variable],
        conditional: Variable | Callable[[int], Variable],
        *,
        check: bool = True,
        reason: str | None = None,
        model: pm.Model | None = None,
    ):
        _refuse_a_part(var)
        super().__init__(flattened(var), reason, model)
        self.var, self.checked = as_one(self.rvs), check
        require_continuous(self.rvs if len(self.rvs) > 1 else [])
        self.loops: list[Loop] = []
        if callable(conditional) and not isinstance(conditional, type):
            if len(self.rvs) > 1 or not self.var.ndim:
                raise TypeError(f"A function gives the sites of one array, not of {self.var.name}.")
            sites = [self._given(conditional(t)) for t in range(lengths_of(self.var)[0])]
            self.loops, self.conditional = loops(sites, set(self.model.basic_RVs)), sites[0]
            index = next(iter(signature(conditional).parameters))
            self.statements = statements_of(self.loops, self.var, index, self.model)
        else:
            self.conditional = self._given(conditional)
        self.by_site = bool(self.loops) or self._reads_other_sites()
        if not self.loops:
            self.statements = [statement(self.rvs, self.conditional, self.by_site, self.model)]

    def _given(self, conditional: Any) -> Variable:
        is_expression = isinstance(conditional, Variable) and conditional.owner is not None
        if not is_expression or conditional in self.model.basic_RVs:
            raise TypeError(
                f"The conditional of {self.var.name} must be a distribution made with .dist(), "
                f"such as pm.Gamma.dist(shape, rate), not {conditional!r}."
            )
        return recognised(conditional)

    def _reads_other_sites(self) -> bool:
        core = getattr(self.conditional.owner.op, "ndim_supp", 0) or 0
        if len(self.rvs) > 1 or self.var.ndim <= core:
            return False
        return self.conditional in dependents([self.conditional], self.rvs, self.model.basic_RVs)

    def _scans(self) -> Sequence[Scan]:
        return self.loops or [coloured(self.model, self.var, self.conditional)]

    def moves(self, joint: Joint) -> list[Move]:
        if self.by_site:
            return [SiteDraws(joint, self.var, scan) for scan in self._scans()]
        return [Draw(joint, self.rvs, self.conditional)]

    def describe(self, notation: Text) -> list[Line]:
        return [Line(self, *one.written(notation)) for one in self.statements]

    def verify(self, joint: Joint, *, check: bool | None = None) -> None:
        names = self.statements[0].names
        checked = self.checked if check is None else check
        if self.by_site:
            for scan in self._scans():
                check_form(joint, self.rvs, scan.at(first := scan.order[0]), first, names)
                if checked:
                    check_sites(joint, self.var, scan)
        else:
            check_form(joint, self.rvs, self.conditional, names=names)
            if checked:
                check_conditional(claim(joint, self.rvs, self.conditional, names=names))

    def graphs(self) -> list[Variable]:
        return [*super().graphs(), self.conditional, *(loop.conditional for loop in self.loops)]


def _refuse_a_part(var: Any) -> None:
    for x in flattened(var):
        if isinstance(x, Variable) and is_a(x, GATHERS) and (name := x.owner.inputs[0].name):
            raise ValueError(
                f"A step updates the whole of {name}. To draw it one site at a time, write a "
                f"function that takes t and returns the conditional of {name}[t], and pass that: "
                f"Conjugate({name}, function)."
            )


class Metropolis(Step):
    """A random walk on PyMC's unconstrained scale, tuned in warm-up only.

    It evaluates just the terms of the joint density that involve the variable. The elements
    of an array are accepted one by one if they are conditionally independent or discrete; other
    arrays move as a whole. The share of proposals accepted is the statistic `accepted_<name>`.

    Parameters
    ----------
    vars : free variable, or a list of them
    blocked : bool
        Move the variables together, along their covariance, and not one after another.
    carrying : list of Normal arrays, optional
        Effects whose sd involves the one variable. A second proposal rescales them with it,
        which frees an sd that is near zero. They still need a step of their own.
    reason : str, optional
        Shown by `explain`.
    """

    name = "cookbook_metropolis"

    def __init__(
        self,
        vars: Variable | Sequence[Variable],
        *,
        blocked: bool = False,
        carrying: Sequence[Variable] = (),
        reason: str | None = None,
        model: pm.Model | None = None,
    ):
        self.blocked = blocked
        super().__init__(flattened(vars), reason, model)
        self.carrying = flattened(carrying)
        if self.carrying and (
            len(self.rvs) > 1 or set(self.carrying) - {*scaled_effects(self.model, self.rvs[0])}
        ):
            raise ValueError("`carrying` takes free Normal arrays whose sd involves the variable.")

    @property
    def blocks(self) -> list[list[Variable]]:
        return [self.rvs] if self.blocked else [[rv] for rv in self.rvs]

    def moves(self, joint: Joint) -> list[Move]:
        carried = [NonCentredWalk(joint, self.rvs[0], self.carrying)] if self.carrying else []
        return [*(move for rvs in self.blocks for move in walks(joint, rvs)), *carried]

    def describe(self, notation: Text) -> list[Line]:
        def scale(rv: Variable) -> str:
            transform, name = self.model.rvs_to_transforms[rv], notation.name(rv.name)
            function = transform and SCALES.get(transform.name, "unconstrained")
            return notation.call(function, [name]) if function else name

        effects = notation.listed(rv.name for rv in self.carrying)
        lines = []
        for rvs in self.blocks:
            names = notation.listed(rv.name for rv in rvs)
            how = notation.prose(": random walk on ") + ", ".join(map(scale, rvs))
            how += effects and notation.prose(", also rescaling ") + effects
            lines.append(Line(self, names, notation.given_rest(names) + how))
        return lines

    def stat_names(self) -> list[str]:
        return [acceptance_name(rvs) for rvs in self.blocks]


def walks(joint: Joint, rvs: list[Variable]) -> list[Move]:
    """Elements move singly where they are independent or discrete, and otherwise together."""
    rv, *more = rvs
    elements = independent_elements(joint.model, rv) if rv.ndim else {}
    if not more and elements is not None:
        return [ElementWalk(joint, rv, elements)]
    counts = all("int" in x.dtype and number_of_classes(x) is None for x in rvs)
    if more or "int" not in rv.dtype:
        return [BlockWalk(joint, rvs), Exchange(joint, rvs)] if counts else [BlockWalk(joint, rvs)]
    # No element can move alone under a total, and no pair under the two margins of a table.
    walk = ColourWalk(joint, rv)
    if counts:
        return [BlockWalk(joint, rvs), walk, Exchange(joint, rvs)]
    return [walk, Exchange(joint, rvs)] if walk.all_meet else [walk]


@in_double
def check(steps: Any, initvals: Initvals | None = None) -> None:
    """Hold each conditional to the model's joint density.

    With the rest fixed, the two log densities must differ by a constant, and be finite at the
    same values. Nothing is compiled or sampled. Steps other than the cookbook's are passed over.
    `initvals`, as in `sample`, give one of the points at which the rest is fixed.

    Raises
    ------
    ConditionalError
        Naming the variable and, for the standard families, the parameter and the likely slip.
    """
    joint_of = cache(lambda model: Joint(model, initvals))
    for step in flattened(steps):
        if isinstance(step, Step):
            step.verify(step.view(joint_of(step.model)), check=True)
