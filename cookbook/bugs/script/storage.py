"""Where each node is in the script: in an array of data, in a variable of its own, or in a tensor.

An array that is part known and part unknown has both a NumPy array and a tensor. A reference goes
straight to the smallest thing that holds its nodes, so the sampler sees no false dependence.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from cookbook.bugs.graph.arrays import Array
from cookbook.bugs.graph.graph import Graph
from cookbook.bugs.graph.pieces import Piece, Read
from cookbook.bugs.language.code import Code, listed, literal
from cookbook.bugs.language.distributions import DISTRIBUTIONS
from cookbook.bugs.language.syntax import (
    Call,
    Expr,
    Number,
    Ref,
    is_call,
    references,
    shifted,
    walk,
)
from cookbook.bugs.script.latest import Latest
from cookbook.bugs.script.page import Page
from cookbook.bugs.script.subscripts import View


class Storage:
    def __init__(
        self, graph: Graph, data: Mapping[str, np.ndarray], page: Page, reads: Iterable[Read]
    ):
        self.graph, self.data, self.page = graph, data, page
        self.loading: list[str] = []  # the lines that take arrays from the data
        self.fixed: dict[str, Code] = {}
        self.tensors: dict[str, Code] = {}
        self.boxes: dict[Piece, View] = {}
        self.latest: dict[str, Latest] = {}
        self.lists: dict[Piece, Code] = {}
        self.waiting: dict[str, list[tuple[str, Code]]] = {name: [] for name in graph.arrays}
        self.integers = _used_as_integers(graph.pieces)
        reads = list(reads)
        self.read_alone = {x.owners[0] for x in reads if len(x.owners) == 1 and not x.has_data}
        self.read_fixed = {
            y.array.name for x in reads if not (x.random or self.number(x)) for y in x.owners
        }
        for name in sorted(graph.arrays, key=lambda name: "." in name):
            self.name(name)

    def name(self, array: str) -> str:
        return self.page.name(array, array)

    def is_random(self, array: Array) -> bool:
        return any(piece.random for piece in self.graph.owners[array.name].pieces)

    def has_constants(self, array: Array) -> bool:
        """Whether it needs a NumPy array."""
        return array.given is not None or array.name in self.read_fixed or not self.is_random(array)

    def whole_view(self, array: Array, code: Code) -> View:
        return View(code, array.shape, (0,) * len(array.shape), (True,) * len(array.shape))

    def constants_name(self, array: Array) -> str:
        if self.is_random(array):
            return self.page.name(("known", array.name), f"{array.name}_known")
        return self.name(array.name)

    def is_integer(self, array: Array) -> bool:
        """Whether to hold its constants as integers, in which a node that is never read is 0."""
        if array.name not in self.integers or (self.is_random(array) and not array.known.all()):
            return False
        values = array.values[array.known]
        return bool((abs(values) < 2**31).all() and not (values % 1).any())

    def constants(self, name: str) -> View:
        array = self.graph.arrays[name]
        if name not in self.fixed:
            own, kind = self.constants_name(array), int if self.is_integer(array) else float
            if array.given is not None:
                self.loading.append(f"{own} = {self._loaded(array, kind)}")
            elif kind is int:
                self.page.write(f"{own} = np.zeros({self.shape(array)}, int)")
            else:
                self.page.write(f"{own} = np.full({self.shape(array)}, np.nan)")
            self.fixed[name] = Code(own, kind=kind, weak=not array.shape)
        limits = np.nan_to_num(array.values[array.known])
        between = limits.min(initial=np.inf), limits.max(initial=-np.inf)
        return self.whole_view(array, replace(self.fixed[name], between=between))

    def _loaded(self, array: Array, kind: type) -> str:
        given, same = f'data["{array.name}"]', self.data[array.name].shape == array.shape
        if kind is int and np.isnan(self.data[array.name]).any():
            shape = f".reshape({listed(array.shape)})" * (not same)
            return f"np.nan_to_num(np.array({given}, float)).astype(int){shape}"
        if not array.shape:
            return f"{kind.__name__}({given if same else f'np.squeeze({given})'})"
        return f"np.array({given}, {kind.__name__})" + f".reshape({listed(array.shape)})" * (
            not same
        )

    def tensor(self, name: str) -> View:
        """The array as a tensor, with every piece that has been written so far."""
        own, array = self.name(name), self.graph.arrays[name]
        if name not in self.tensors or self.waiting[name]:
            self.page.write(f"{own} = {self.assembled(array)}")
        return self.whole_view(array, self.tensors[name])

    def assembled(self, array: Array) -> str:
        """The tensor with the waiting pieces put in. The caller must give it the array's name."""
        own, waiting = self.name(array.name), self.waiting[array.name]
        text = own if array.name in self.tensors else self._blank(array)
        for k, (place, value) in enumerate(waiting):
            if k:
                self.page.write(f"{own} = {text}")
            text = f"{own if k else text}{place}.set({value})" if place else f"{value}"
        waiting.clear()
        return text

    def _blank(self, array: Array) -> str:
        self.tensors[array.name] = code = self.tensor_code(array)
        dtype = ', "int64"' * (code.kind is int)
        if array.known.any() and self.has_constants(array):
            known = f"np.nan_to_num({self.constants(array.name).code})"
            return f"pt.as_tensor({known}{'.astype(int)' * (code.kind is int)})"
        return f"pt.zeros({self.shape(array)}{dtype})"

    def tensor_code(self, array: Array) -> Code:
        """The name of the tensor, with what is known of its values before all are written."""
        known = array.values[array.known]
        ends, whole = [known.min(initial=np.inf), known.max(initial=-np.inf)], not (known % 1).any()
        ends = ends if known.size else []
        for piece in (x for x in self.graph.owners[array.name].pieces if x.random):
            family = (
                DISTRIBUTIONS[piece.relation.distribution.name] if piece.is_stochastic else None
            )
            whole &= bool(family and family.support.discrete)
            ends += family.support.between if family else (-np.inf, np.inf)
        kind = int if whole else float
        return Code(self.name(array.name), kind=kind, random=True, between=(min(ends), max(ends)))

    def number(self, read: Read) -> Code | None:
        """The number itself, where that spares an array of unknowns its NumPy twin."""
        if len(read.owners) != 1 or read.has_data or read.elements.shape[1] != 1:
            return None
        piece = read.owners[0]
        value = piece.relation.value
        return (
            literal(value.value)
            if isinstance(value, Number) and self.is_random(piece.array)
            else None
        )

    def view(self, ref: Ref, read: Read, reader: Piece) -> View:
        if not read.random:
            return self.constants(ref.name)
        if (latest := self.latest.get(ref.name)) and latest.holds(ref, read, reader):
            return latest.view
        box = self.boxes.get(read.owners[0]) if not read.has_data and not read.owners[1:] else None
        return box if box and read.fixed and box.takes(ref) else self.tensor(ref.name)

    def same_rows(self, read: Read) -> Code | None:
        """The variable of a piece whose listed turns are just those that are read."""
        if len(read.owners) != 1 or read.owners[0] not in self.lists or read.elements.shape[1] != 1:
            return None
        same = np.array_equal(read.elements[read.which].ravel(), read.owners[0].elements)
        return self.lists[read.owners[0]] if same and read.fixed else None

    def shape(self, array: Array) -> str:
        """The shape, in the program's own terms where a loop's limit gives a length."""
        lengths: list[object] = list(array.shape)
        for piece in self.graph.owners[array.name].pieces:
            tops = {
                x.counter: x.over.parts[1] for x in piece.relation.loops if is_call(x.over, ":")
            }
            for axis, index in enumerate(piece.relation.target.indices):
                name, more = shifted(index) or ("", 0)
                top = index.parts[1] if index and is_call(index, ":") else tops.get(name)
                given = self.graph.arrays[top.name].given if isinstance(top, Ref) else None
                if (
                    top
                    and given is not None
                    and not given.shape
                    and given + more == array.shape[axis]
                ):
                    lengths[axis] = self.constants(references(top)[0].name).code.plus(more)
        return listed(lengths) if lengths else "()"


def _used_as_integers(pieces: list[Piece]) -> set[str]:
    """The arrays that are read in an index, in the limits of a loop, or as a number of trials."""
    places: list[Expr] = []
    for piece in pieces:
        relation = piece.relation
        places += [loop.over for loop in relation.loops]
        for x in walk(relation.target, *relation.inputs):
            places += x.parts if isinstance(x, Ref) or is_call(x, ":") else ()
            if isinstance(x, Call) and x.name in DISTRIBUTIONS:
                named = zip(DISTRIBUTIONS[x.name].names, x.args, strict=True)
                places += [arg for name, arg in named if name == "total"]
    return {ref.name for ref in references(*places)}
