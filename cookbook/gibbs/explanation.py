"""Steps and priors in words and formulas."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from pymc.util import get_untransformed_name, is_transformed_name
from pytensor.graph.basic import Variable

from cookbook.gibbs.graphs import families
from cookbook.gibbs.graphs.evaluation import fixed_parts, interpret
from cookbook.gibbs.step import Line, Step, flattened
from cookbook.gibbs.writing.formula import Writer
from cookbook.gibbs.writing.notation import Latex, Text


class Row(NamedTuple):
    variable: str
    step: str
    formula: str
    reason: str
    latex: str


@dataclass(frozen=True, repr=False)
class Explanation:
    """One row for each update: text when printed, mathematics in Jupyter."""

    rows: list[Row]

    def __repr__(self) -> str:
        width = max((len(row.step) for row in self.rows), default=0)
        lines = []
        for row in self.rows:
            lines.append(f"{row.step:{width}}  {row.formula}")
            lines += [f"{'':{width}}    {row.reason}"] if row.reason else []
        return "\n".join(lines)

    def _repr_markdown_(self) -> str:
        def escaped(text: str) -> str:
            return re.sub(r"[^\w\s,.:;()'=+/-]|_", lambda mark: f"&#{ord(mark[0])};", text)

        return "\n\n".join(
            rf"{k}. **{row.step}:** $\displaystyle {row.latex}$"
            + (f"<br>{escaped(row.reason)}" if row.reason else "")
            for k, row in enumerate(self.rows, 1)
        )


def explain(steps: Any) -> Explanation:
    """Each variable's step, formula and reason, written from the step's own expression.

    Examples
    --------
    >>> print(explain(steps))  # doctest: +SKIP
    Conjugate   theta | rest ~ Gamma(shape = alpha + y, rate = beta + t)
    Metropolis  alpha | rest: random walk on log(alpha)
    """
    text, latex = (
        [line for step in flattened(steps) for line in _lines(step, notation)]
        for notation in (Text(), Latex())
    )
    return Explanation(
        [
            Row(x.variables, type(x.step).__name__, x.formula, _reason(x.step), same.formula)
            for x, same in zip(text, latex, strict=True)
        ]
    )


def _lines(step: Any, notation: Text) -> list[Line]:
    if isinstance(step, Step):
        return step.describe(notation)
    names = [x.name for x in step.vars]
    listed = notation.listed(
        get_untransformed_name(x) if is_transformed_name(x) else x for x in names
    )
    return [Line(step, listed, notation.given_rest(listed) + notation.prose(": PyMC's own step"))]


def _reason(step: Any) -> str:
    return Text().name(getattr(step, "reason", None) or "")


def prior(rv: Variable) -> str:
    """The variable's distribution in the model, with its constants as numbers."""
    given = list(families.parameters(rv).values())
    parts = [x for x in fixed_parts(given, []) if x.type.broadcastable.count(False) == 0]
    numbers = {x: value.item() for x, value in zip(parts, interpret([], parts)(), strict=True)}
    return f"{rv.name} ~ {Writer(Text(), numbers).distribution(rv)}"
