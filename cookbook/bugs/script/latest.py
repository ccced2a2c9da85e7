"""In a Python loop, the nodes of the latest step in a variable of their own.

Read from the whole array instead, each step would seem to depend on all those before it.
"""

from dataclasses import dataclass

import numpy as np

from cookbook.bugs.graph.pieces import Piece, Read
from cookbook.bugs.language.syntax import Ref, shifted
from cookbook.bugs.script.subscripts import View


@dataclass
class Latest:
    """The `view` lacks the `axis` along which the loop goes.

    Along that axis it holds the index that is `lead` more than the loop's counter.
    """

    view: View
    axis: int
    lead: int
    direction: int
    counters: dict[Piece, str]

    def holds(self, ref: Ref, read: Read, reader: Piece) -> bool:
        if not (read.fixed and ref.indices and self.view.takes(ref)):
            return False
        if shifted(ref.indices[self.axis]) != (self.counters.get(reader), self.lead):
            return False
        shape = reader.evaluator.arrays[ref.name].shape
        places = np.unravel_index(read.elements[read.elements >= 0], shape)
        return all(
            axis == self.axis or ((first <= x) & (x < first + length)).all()
            for axis, (x, first, length) in enumerate(
                zip(places, self.view.corner, self.view.shape, strict=True)
            )
        )
