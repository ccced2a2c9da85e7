"""An array that is drawn one site at a time. A site is an element, or a row of a matrix."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import Constant, Variable
from pytensor.graph.traversal import toposort
from pytensor.tensor.random.type import RandomType

from cookbook.gibbs.graphs.rebuilding import retyped


@dataclass
class Scan:
    """Sites that are drawn in turns, from one formula. No two sites of a turn read each other.

    Attributes
    ----------
    conditional
        A distribution for every site. Each turn keeps the draws of its own sites.
    turns
        The turn in which each site is drawn, or -1 if it belongs to another scan.
    """

    conditional: Variable
    turns: np.ndarray
    turn: Variable = field(default_factory=pt.lscalar)

    @property
    def order(self) -> list[tuple[int, ...]]:
        """The index of each of its sites, in the order of their turns."""
        sites = np.argwhere(self.turns >= 0)[np.argsort(self.turns[self.turns >= 0], kind="stable")]
        return [*map(tuple, sites.tolist())]

    def drawn(self, array: Variable) -> Variable:
        """The part of the array that `conditional` draws."""
        return array

    def placed(self, array: Variable, draw: Variable) -> Variable:
        """The array after this turn."""
        active = pt.eq(self.turns, self.turn)
        return pt.switch(pt.shape_padright(active, array.ndim - active.ndim), draw, array)

    def at(self, site: tuple[int, ...]) -> Variable:
        """The conditional that the user gave for this site."""
        return self.conditional


class Loop(Scan):
    """One site a turn. Their conditionals differ only in constants, which a table holds.

    So the formula is compiled once, however many sites there are.
    """

    def __init__(self, each: dict[int, Variable], length: int, leaves: Collection[Variable]):
        self.each, self.sites, self.leaves = each, np.array([*each]), leaves
        self.first = each[self.sites[0]]
        self.turn, self.turns = pt.lscalar(), np.full(length, -1)
        self.turns[self.sites] = range(len(each))
        self.site = pt.constant(self.sites)[self.turn]
        columns = zip(*(_form(x, leaves)[1] for x in each.values()), strict=True)
        self.tables = {
            first: np.array([x.data for x in [first, *rest]])
            for first, *rest in columns
            if not all(x.data is first.data or np.array_equal(x.data, first.data) for x in rest)
        }
        entries = {x: pt.constant(table)[self.turn] for x, table in self.tables.items()}
        self.conditional = retyped(self.first, entries, leaves)

    def drawn(self, array: Variable) -> Variable:
        return array[self.site]

    def placed(self, array: Variable, draw: Variable) -> Variable:
        return array[self.site].set(draw)

    def at(self, site: tuple[int, ...]) -> Variable:
        return self.each[site[0]]


def loops(conditionals: Sequence[Variable], leaves: Collection[Variable]) -> list[Loop]:
    """A loop for each formula among the conditionals of the sites."""
    groups: dict[Hashable, dict[int, Variable]] = defaultdict(dict)
    for site, conditional in enumerate(conditionals):
        groups[_form(conditional, leaves)[0]][site] = conditional
    return [Loop(each, len(conditionals), leaves) for each in groups.values()]


def _form(x: Variable, leaves: Collection[Variable]) -> tuple[Hashable, list[Variable]]:
    """What two expressions share if they differ only in their constants, and those constants."""
    keys: dict[Variable, Hashable] = {}
    constants: list[Variable] = []

    def key(leaf: Variable) -> Hashable:
        if leaf in keys:
            return keys[leaf]
        if not isinstance(leaf, Constant):
            return "stream" if isinstance(leaf.type, RandomType) else leaf
        if not hasattr(leaf, "dtype"):
            return leaf.signature()
        constants.append(leaf)
        keys[leaf] = len(constants), np.dtype(leaf.dtype).kind, np.shape(leaf.data)
        return keys[leaf]

    form = []
    for node in toposort([x], blockers=leaves):
        shapes = [getattr(out.type, "shape", None) for out in node.outputs]
        form.append((node.op, *map(key, node.inputs), *shapes))
        keys |= {out: (len(form), k) for k, out in enumerate(node.outputs)}
    return tuple(form), constants
