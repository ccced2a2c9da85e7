"""The line that `explain` gives to a Gibbs step."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.basic import Constant, Variable
from pytensor.graph.traversal import ancestors

from cookbook.gibbs.graphs.rebuilding import retyped
from cookbook.gibbs.graphs.sites import Loop
from cookbook.gibbs.writing.arrays import Names, array_names, merged, scopes
from cookbook.gibbs.writing.formula import Writer
from cookbook.gibbs.writing.notation import Text


class Statement(NamedTuple):
    """`variables | rest ~ conditional`. If they are one site, `t` takes the values `sites`."""

    variables: Sequence[Variable]
    conditional: Variable
    names: Names
    remark: str = ""
    t: Variable | None = None
    sites: Sequence[int] = ()

    def written(self, notation: Text) -> tuple[str, str]:
        """The variables, and the whole line."""
        writer = Writer(notation, self.names)
        drawn = ", ".join(map(writer, self.variables))
        line = f"{notation.given_rest(drawn)} {notation.symbol('~')} "
        line += writer.distribution(self.conditional) + (
            self.remark and notation.prose(self.remark)
        )
        if self.t is not None:
            sites = [*map(str, self.sites)]
            sites = sites if len(sites) < 5 else [*sites[:2], notation.dots, sites[-1]]
            line += f"{writer(self.t)} = {', '.join(sites)}"
        return drawn, line + writer.legend()


def statement(
    rvs: Sequence[Variable], conditional: Variable, by_site: bool, model: pm.Model
) -> Statement:
    remark = ", one site at a time" if by_site else ""
    return Statement(rvs, conditional, array_names(conditional, model), remark)


def statements_of(loops: list[Loop], rv: Variable, index: str, model: pm.Model) -> list[Statement]:
    """One for each formula, with `y[t]` and `x[t - 1]` put back for the numbers that they gave."""
    arrays, t, found = merged(scopes(model)), pt.lscalar(index), []
    for loop in sorted(_with_ends_apart(loops), key=lambda loop: loop.sites[0]):
        alone = len(loop.sites) == 1
        site, tables = pt.constant(loop.sites[0]) if alone else t, loop.tables
        if alone:
            parts = ancestors([loop.first], loop.leaves)
            tables = {x: x.data[None] for x in parts if isinstance(x, Constant) and _is_datum(x)}
        entries, unknown = {}, count(1)
        for x, table in tables.items():
            if (entry := _entry(table, loop.sites, site, arrays)) is not None:
                entries[x] = entry
            elif not alone:
                entries[x] = pt.constant(table, name=f"data{next(unknown)}")[t]
        conditional = retyped(loop.first, entries, loop.leaves)
        scope = () if alone else (", for ", t, loop.sites.tolist())
        found.append(Statement([rv[site]], conditional, array_names(conditional, model), *scope))
    return found


def _with_ends_apart(loops: list[Loop]) -> Iterator[Loop]:
    """The two ends of a chain may share a loop, but each is clearer by itself."""
    for loop in loops:
        if len(loop.sites) > 2:
            yield loop
        else:
            yield from (Loop({k: x}, len(loop.turns), loop.leaves) for k, x in loop.each.items())


def _is_datum(x: Constant) -> bool:
    """Whether it is unlike a number that was typed, and so may have been picked from an array."""
    return getattr(x, "dtype", None) == "float64" and bool((x.data % 0.5).any())


def _entry(
    table: np.ndarray, sites: np.ndarray, site: Variable, arrays: dict[str, np.ndarray]
) -> Variable | None:
    """The expression in `site` that has these values at the `sites`, if one is found."""

    def shifted(by: int) -> Variable:
        return site + by if by else site

    if table.ndim == 1 and table.dtype.kind == "i" and np.ptp(table - sites) == 0:
        return shifted(int(table[0] - sites[0]))
    for by in (0, -1, 1):
        for name, array in arrays.items():
            for axis, length in enumerate(array.shape):
                inside = 0 <= sites[0] + by <= sites[-1] + by < length
                if inside and np.array_equal(np.moveaxis(array, axis, 0)[sites + by], table):
                    return pt.constant(array, name=name)[(*[slice(None)] * axis, shifted(by))]
    return None
