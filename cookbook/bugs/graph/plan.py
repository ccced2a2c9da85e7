"""The order in which to write the pieces, and a way to write those that depend on each other."""

import heapq
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import islice, product

import numpy as np

from cookbook.bugs import limits
from cookbook.bugs.graph.arrays import located
from cookbook.bugs.graph.cycles import Nodes, groups_of
from cookbook.bugs.graph.graph import Graph
from cookbook.bugs.graph.linear import Linear, linear_recurrence
from cookbook.bugs.graph.pieces import Piece, Role
from cookbook.bugs.language.distributions import DISTRIBUTIONS
from cookbook.bugs.language.syntax import references

# A stochastic recurrence gets a variable for each step only if it is this short. Each costs time
# to compile, but can be freed of its funnel, or simulated forward if no data depend on it.
FEW_STEPS, FEW_STEPS_FORWARD = 5, 100
MOST_CLOCKS = 64


@dataclass(frozen=True)
class Clock:
    """A counter for each piece, such that each node reads only nodes of its own turn or before."""

    counters: dict[Piece, str]
    times: np.ndarray  # in the order in which they come


@dataclass(frozen=True)
class Task:
    """Pieces to write, one after another.

    They are written once, or in a loop over a `clock`, or a number of `times` until every node is
    right. A `linear` recurrence needs no loop. A `flat` piece is declared without its density.
    """

    pieces: list[Piece]
    clock: Clock | None = None
    times: int = 0
    linear: Linear | None = None
    flat: bool = False


@dataclass
class Plan:
    graph: Graph
    flat: list[Piece] = field(default_factory=list)
    solved: dict[Piece, Linear] = field(default_factory=dict)

    def parents(self, piece: Piece) -> list[Piece]:
        if piece in self.flat:
            return [x for x in piece.parents if not x.random]
        if piece in self.solved:
            return self.solved[piece].parents
        # A loop's limit is also read in turns for which an inner loop is empty.
        names = [x.name for x in references(*(loop.over for loop in piece.relation.loops))]
        limiting = [x for name in names for x in self.graph.owners[name].pieces]
        return piece.parents + [x for x in limiting if not x.random and x.array is not piece.array]

    def tasks(self) -> list[Task]:
        informed = self.graph.informed
        for group in filter(self._is_recurrence, self._groups()):
            if not self._suits_a_loop(group, bool(informed & set(group))):
                self.flat += [x for x in group if x.role is Role.UNKNOWN]
        for group in filter(self._is_recurrence, self._groups()):
            if group[0].random and (linear := linear_recurrence(group, self.graph)):
                self.solved[linear.piece] = linear
        return [self._task(group) for group in self._in_order(self._groups(), informed)]

    def _groups(self) -> list[list[Piece]]:
        return groups_of(self.graph.pieces, self.parents)

    def _is_recurrence(self, group: list[Piece]) -> bool:
        return len(group) > 1 or group[0] in self.parents(group[0])

    def _suits_a_loop(self, group: list[Piece], informed: bool) -> bool:
        unknown = [x for x in group if x.role is Role.UNKNOWN]
        if not unknown or not (task := self._stepped(group)) or not task.clock:
            return False
        names = {x.relation.distribution.name for x in unknown}
        if not informed or names & {
            "dmulti",
            "dwish",
        }:  # Those two cannot move an element at a time.
            return len(task.clock.times) <= FEW_STEPS_FORWARD
        discrete = any(DISTRIBUTIONS[name].support.discrete for name in names)
        return len(task.clock.times) <= FEW_STEPS and not discrete

    def _task(self, group: list[Piece]) -> Task:
        if not self._is_recurrence(group):
            return Task(group, flat=group[0] in self.flat, linear=self.solved.get(group[0]))
        task = self._stepped(group)
        if not (task and task.clock):
            nodes = Nodes(group, self.graph.owners, lambda piece: list(piece.reads))
            task = Task(
                group, times=nodes.depth(limits.RANDOM_STEPS if group[0].random else limits.STEPS)
            )
        steps = len(task.clock.times) if task.clock else task.times
        with located(group[0].relation):
            most = limits.RANDOM_STEPS if group[0].random else limits.STEPS
            limits.at_most(most, steps, "its recurrence has too many steps")
        return task

    def _in_order(self, groups: list[list[Piece]], informed: set[Piece]) -> list[list[Piece]]:
        """Constants, then the model from its priors down to its data, then what follows from it."""
        place = {piece: k for k, group in enumerate(groups) for piece in group}
        before = {
            k: {place[y] for x in group for y in self.parents(x)} - {k}
            for k, group in enumerate(groups)
        }
        sorter, ready, found = TopologicalSorter(before), list[tuple[int, ...]](), []
        levels: dict[int, int] = {}
        sorter.prepare()
        while sorter.is_active():
            for k in sorter.get_ready():
                first = groups[k][0]
                alike = [levels[j] for j in before[k] if groups[j][0].random == first.random]
                levels[k] = 1 + max(alike, default=0)
                late = first.random and first not in informed
                heapq.heappush(ready, (first.random, late, levels[k], first.relation.line, k))
            sorter.done(k := heapq.heappop(ready)[-1])
            found.append(groups[k])
        return found

    def _stepped(self, group: list[Piece]) -> Task | None:
        """A loop that takes the pieces in step, if they have a clock."""
        shared = [
            name for name in group[0].rows.counters if all(name in x.rows.counters for x in group)
        ]
        choices = [[name] * len(group) for name in shared]
        choices += map(list, islice(product(*(x.rows.counters for x in group)), MOST_CLOCKS))
        for names, direction in product(choices, (1, -1)):
            counters = dict(zip(group, names, strict=True))
            times = {x: direction * x.rows.counters[name] for x, name in counters.items()}
            if order := self._within_a_step(times):
                ticks = direction * np.unique(np.concatenate(list(times.values())))
                return Task(order, Clock(counters, ticks))
        return None

    def _within_a_step(self, times: dict[Piece, np.ndarray]) -> list[Piece] | None:
        before: dict[Piece, list[Piece]] = {piece: [] for piece in times}
        for piece, now in times.items():
            for ref, read in piece.reads.items():
                owners = self.graph.owners[ref.name]
                for parent in (x for x in read.owners if x in times):
                    mine = owners.piece[read.elements] == owners.pieces.index(parent)
                    then = times[parent][owners.turn[read.elements] * mine]
                    latest = np.where(mine, then, -np.inf).max(axis=1)[read.which]
                    if (latest > now).any():
                        return None
                    before[piece] += [parent] * bool((latest == now).any())
        try:
            return list(TopologicalSorter(before).static_order())
        except CycleError:
            return None
