"""The source code of one part of a sweep. Most sweeps have only one."""

import math
from collections.abc import Container, Sequence

import numpy as np
from pytensor.graph.basic import Variable
from pytensor.graph.traversal import ancestors

from cookbook.gibbs.compiler.expressions import is_plain
from cookbook.gibbs.compiler.loops import Loops
from cookbook.gibbs.compiler.runtime import HANDLE
from cookbook.gibbs.compiler.source import Source, element
from cookbook.gibbs.compiler.storage import rank
from cookbook.gibbs.compiler.updates import Update
from cookbook.gibbs.graphs.algebra import number
from cookbook.gibbs.graphs.evaluation import fixed_parts
from cookbook.gibbs.graphs.operations import SCATTERS, is_a

# These shape the code. Every other number is an argument, so new data or priors compile nothing.
LITERALS = {0, 1, 2, 0.5, math.inf}

TEMPLATE = """\
def part(table, done, thin, sweeps):
    rng = generator(table[0], table[1], table[2], table[3], table[4])
    bits = rng.bit_generator
    work = 0
{body}
    return work
"""


class Part:
    """A function that applies `updates` in order, sweep after sweep, and fills traces.

    Its arrays come in one table of addresses and lengths, so that all parts are called alike.

    Parameters
    ----------
    recorded
        For each trace, an expression in the state as it is before the last update.

    Attributes
    ----------
    arguments
        What the table holds, in order: state variables, results of the data alone, and traces.
    """

    def __init__(
        self,
        state: Container[Variable],
        updates: Sequence[Update],
        recorded: dict[Variable, Variable],
        with_literals: bool,
    ):
        written = list(dict.fromkeys(old for update in updates for old in update.changes))
        outputs = [*(x for update in updates for x in update.changes.values()), *recorded.values()]
        variables = [x for x in ancestors([*outputs, *written]) if x in state]
        self.fixed = fixed_parts(outputs, state)
        names = {x: text for x in self.fixed if with_literals and (text := literal(x))}
        self.fixed = [x for x in self.fixed if x not in names]
        self.arguments = [*variables, *self.fixed, *recorded]

        source = self.source = Source()
        position, arrays = HANDLE, {}
        for x in self.arguments:
            arrays[x] = source.argument(x.dtype, x.ndim if rank(x) else 0, position)
            names[x] = arrays[x] if rank(x) else source.once(f"{arrays[x]}[()]")
            position += 1 + (x.ndim if rank(x) else 0)
        source.data |= {arrays[x] for x in self.fixed if rank(x)}
        source.unchanging |= {*arrays.values(), *(names[x] for x in self.fixed)}

        with source.loop(["sweeps"]) as (sweep,):
            for update in updates:
                last = update is updates[-1]
                with source.repeat(names[update.until] if update.until is not None else None):
                    write_update(source, names, update, recorded if last else {}, sweep)
        for x in written:
            if not rank(x):
                source.write(f"{arrays[x]}[()] = {names[x]}")
        self.text = TEMPLATE.format(body=source.text())


def literal(x: Variable) -> str | None:
    value = number(x)
    if value is None or abs(value) not in LITERALS:
        return None
    return f"({np.array(value).astype(x.dtype).item()})".replace("inf", "math.inf")


def write_update(
    source: Source,
    names: dict[Variable, str],
    update: Update,
    recorded: dict[Variable, Variable],
    sweep: str,
) -> None:
    # A change to a few elements is made in place, after everything that reads the old ones.
    outputs = [*update.changes.values(), *recorded.values()]
    read = {x for y in ancestors(outputs, blockers=names) if y.owner for x in y.owner.inputs}
    in_place = {
        old: new.owner
        for old, new in update.changes.items()
        if is_a(new, SCATTERS) and is_plain(new.owner) and new.owner.inputs[0] is old and rank(old)
        if new not in read and outputs.count(new) == 1 and old not in outputs
    }
    parts = [x for node in in_place.values() for x in node.inputs[1:]]
    in_place = {old: node for old, node in in_place.items() if old not in parts}
    changes = {old: new for old, new in update.changes.items() if old not in in_place}
    loops = Loops(source, [*changes.values(), *recorded.values(), *parts], names)
    # Each sweep writes over the last until the row moves on, so a row keeps every `thin`th.
    row = source.let(f"switch(thin, (done + {sweep}) // thin, 0)") if recorded else ""
    for trace, x in recorded.items():
        with source.loop(source.agreed(loops.shapes[x], loops.shapes[trace][1:])) as index:
            source.write(f"{element(names[trace], [row, *index])} = {loops.at(x, index)}")

    # Set aside first: one variable's new value may be another's old one.
    aside = {
        old: loops.copy(new) if rank(new) else source.let(loops.at(new, ["0"] * new.ndim))
        for old, new in changes.items()
        if not rank(old) or (new in changes and new is not old)
    }
    for old, node in in_place.items():
        loops.scatter(node, names[old])
    for old, new in changes.items():
        with source.loop(source.agreed(loops.shapes[old], loops.shapes[new])) as index:
            kept = element(aside[old], index) if old in aside and rank(new) else aside.get(old)
            source.write(f"{loops.at(old, index)} = {kept or loops.at(new, index)}")
