"""An expression as a person would write it."""

import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
from pymc.distributions.truncated import TruncatedRV
from pytensor import scalar as ps
from pytensor.graph.basic import Constant, Variable
from pytensor.graph.traversal import graph_inputs
from pytensor.tensor.basic import Alloc, Join, MakeVector, ScalarFromTensor, TensorFromScalar
from pytensor.tensor.elemwise import CAReduce, DimShuffle
from pytensor.tensor.shape import Reshape, Shape
from pytensor.tensor.subtensor import (
    Subtensor,
    unflatten_index_variables,
)

from cookbook.gibbs.graphs import families
from cookbook.gibbs.graphs.algebra import as_power, number
from cookbook.gibbs.graphs.evaluation import parents
from cookbook.gibbs.graphs.families import noise
from cookbook.gibbs.graphs.operations import GATHERS, SCATTERS, Kind, classify, is_a, is_random
from cookbook.gibbs.writing.notation import Text

# How tightly each kind of expression holds together.
RELATION, SUM, PRODUCT, POWER, ATOM = range(5)
Written = tuple[str, int]

RELATIONS = {
    "LT": "<", "GT": ">", "LE": "<=", "GE": ">=", "EQ": "==", "NEQ": "!=", "AND": "and", "OR": "or",
}  # fmt: skip
FUNCTIONS = {
    "MatrixInverse": "inverse", "GammaLn": "lgamma", "Sigmoid": "invlogit", "Switch": "where",
    "ARange": "range", "Invert": "not", "AllocDiag": "diag", "CumOp": "cumsum",
}  # fmt: skip
BOOKKEEPING = (Alloc, Reshape, ScalarFromTensor, TensorFromScalar, ps.Cast, DimShuffle)
LONGEST = 600  # characters; a longer part is written f(its variables)


def callers_scope() -> dict[str, Any]:
    """The names in use where the library was called. NumPy arrays have none of their own."""
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith("cookbook.gibbs."):
        frame = frame.f_back
    return {**frame.f_globals, **frame.f_locals} if frame else {}


def array_names(x: Variable, model: pm.Model) -> dict[Variable, str]:
    """Names for the arrays in `x`: the caller's, or else those of observed variables."""
    arrays = [c for c in graph_inputs([x]) if isinstance(c, Constant) and np.size(c.data) > 1]
    if not arrays:
        return {}
    own = {
        name: np.asarray(array)
        for name, array in callers_scope().items()
        if isinstance(array, np.ndarray | pd.Series) and not name.startswith("_")
    }
    values = {rv.name: model.rvs_to_values[rv] for rv in model.observed_RVs}
    observed = {name: value.data for name, value in values.items() if isinstance(value, Constant)}
    return {c: name for c in arrays if (name := _name_of(c.data, own, observed))}


def _name_of(data: np.ndarray, *scopes: dict[str, np.ndarray]) -> str | None:
    """Of equal arrays, only the one that holds this very memory is known to be the one meant."""
    for scope in scopes:
        if equal := [name for name, array in scope.items() if np.array_equal(array, data)]:
            same = [name for name in equal if np.may_share_memory(scope[name], data)]
            alone = all(scope[name] is scope[equal[0]] for name in equal)
            return same[0] if same else equal[0] if alone else None
    return None


class Writer:
    """`names` stand for parts that have no name of their own; numbers stand for themselves."""

    def __init__(self, notation: Text, names: Mapping[Variable, str | float]):
        self.notation = notation
        self.written: dict[Variable, Written] = {
            x: (notation.name(name), ATOM) if isinstance(name, str) else self.number(name)
            for x, name in names.items()
        }

    def distribution(self, x: Variable) -> str:
        name, node = families.family(x), x.owner
        if isinstance(node.op, TruncatedRV):
            *own, lower, upper = [i for i in node.inputs if hasattr(i, "dtype")]
            base = noise(node.op.base_rv_op, *own[-len(node.op.base_rv_op.ndims_params) :])
            return self.notation.call(
                "Truncated", [self.distribution(base), self(lower), self(upper)]
            )
        if name in families.NAMES:
            given = families.parameters(x).items()
            return self.notation.call(
                name, [f"{self.notation.word(k)} = {self(v)}" for k, v in given]
            )
        if not is_random(x):
            return self(x)
        return self.notation.call(name, [self(i) for i in node.inputs if hasattr(i, "dtype")])

    def __call__(self, x: Variable, within: int = RELATION) -> str:
        text, binding = self.write(x)
        return text if binding >= within else self.notation.bracket(text)

    def write(self, x: Variable) -> Written:
        if x not in self.written:
            text, binding = self.compose(x)
            if len(text) > LONGEST:
                text, binding = self.notation.call("f", [*map(self, parents([x]))]), ATOM
            self.written[x] = text, binding
        return self.written[x]

    def number(self, value: float) -> Written:
        text = self.notation.number(value)
        return text, SUM if value < 0 else PRODUCT if " " in text else ATOM

    def compose(self, x: Variable) -> Written:
        notation = self.notation
        if is_a(x, DimShuffle) and (order := [*x.owner.op.shuffle]) != sorted(order):
            return notation.transpose(self(x.owner.inputs[0], ATOM)), POWER
        if x.name:
            return notation.name(x.name), ATOM
        if isinstance(x, Constant):
            values = np.ravel(x.data)
            if len(values) and (values == values[0]).all():
                return self.number(values[0])
            shown = [*map(notation.number, values[:3]), *[notation.dots] * (len(values) > 3)]
            return f"[{', '.join(shown)}]", ATOM
        if x.owner is None:
            return notation.word("data"), ATOM
        if is_random(x):
            return self.distribution(x), ATOM
        kind, operands = classify(x.owner)
        if kind is Kind.COPY or is_a(x, BOOKKEEPING):
            return self.write(x.owner.inputs[operands.start])
        return self.arithmetic(x) or self.selection(x) or (self.function(x), ATOM)

    def arithmetic(self, x: Variable) -> Written | None:
        notation, inputs = self.notation, x.owner.inputs
        if raised := as_power(x):
            return self.power(*raised)
        if is_a(x, ps.Pow):
            return notation.power(self(inputs[0], ATOM), self(inputs[1], ATOM)), POWER
        if is_a(x, ps.Add):
            terms = [i for i in inputs if number(i) != 0] or inputs[:1]
            if len(terms) == 1:
                return self.write(terms[0])
            return " + ".join(self(i, SUM) for i in terms).replace("+ -", "- "), SUM
        if is_a(x, ps.Sub):
            return f"{self(inputs[0], SUM)} - {self(inputs[1], PRODUCT)}", SUM
        if is_a(x, ps.Neg):
            return f"-{self(inputs[0], PRODUCT)}", SUM
        if is_a(x, ps.Mul):
            factors = [self(i, PRODUCT) for i in inputs]
            digits_meet = any(factor[0].isdigit() for factor in factors[1:])
            sign = r" \cdot " if notation.stacks_fractions and digits_meet else notation.times
            return sign.join(factors), PRODUCT
        if is_a(x, ps.TrueDiv):
            if not notation.stacks_fractions:
                return self.fraction(self(inputs[0], PRODUCT), inputs[1])
            if number(inputs[1]) == 2:
                return rf"\tfrac{{1}}{{2}}\,{self(inputs[0], PRODUCT)}", PRODUCT
            return self.fraction(self(inputs[0]), inputs[1])
        if classify(x.owner)[0] is Kind.MATRIX_PRODUCT:
            return notation.matrix_times.join(self(i, POWER) for i in inputs), PRODUCT
        if symbol := RELATIONS.get(operation(x)):
            return f" {notation.symbol(symbol)} ".join(self(i, SUM) for i in inputs), RELATION
        return None

    def fraction(self, top: str, bottom: Variable) -> Written:
        below = self(bottom, RELATION if self.notation.stacks_fractions else POWER)
        return self.notation.fraction(top, below), PRODUCT

    def power(self, base: Variable, exponent: float) -> Written:
        notation = self.notation
        if exponent == -1:
            return self.fraction("1", base)
        if abs(exponent) == 0.5:
            root = notation.call("sqrt", [self(base)])
            return (root, ATOM) if exponent > 0 else (notation.fraction("1", root), PRODUCT)
        return notation.power(self(base, ATOM), notation.number(exponent)), POWER

    def selection(self, x: Variable) -> Written | None:
        notation, (first, *rest) = self.notation, x.owner.inputs
        if is_a(x, MakeVector | Join):
            return f"[{', '.join(map(self, x.owner.inputs))}]", ATOM
        if is_a(x, Subtensor) and is_a(first, Shape) and x.ndim == 0:
            axis = [] if number(rest[0]) == 0 else [self(rest[0])]
            return notation.call(
                "size" if axis else "len", [self(first.owner.inputs[0]), *axis]
            ), ATOM
        if is_a(x, GATHERS):
            return f"{self(first, ATOM)}[{self.index(x, rest)}]", ATOM
        if is_a(x, SCATTERS):
            index = self.index(x, rest[1:])
            if x.owner.op.set_instead_of_inc:
                return notation.call("replace", [self(first), index, self(rest[0])]), ATOM
            total = notation.call("sum", [f"{self(rest[0])} {notation.symbol('by')} {index}"])
            return (total, ATOM) if self(first) == "0" else (f"{self(first, SUM)} + {total}", SUM)
        return None

    def index(self, x: Variable, indices: list[Variable]) -> str:
        def entry(key: Any) -> str:
            if not isinstance(key, slice):
                return self(key)
            ends = [key.start, key.stop, *([] if key.step is None else [key.step])]
            return ":".join("" if end is None else self(end) for end in ends)

        return ", ".join(map(entry, unflatten_index_variables(indices, x.owner.op.idx_list)))

    def function(self, x: Variable) -> str:
        name, op = operation(x), x.owner.op
        arguments = [self(i) for i in x.owner.inputs if hasattr(i, "dtype")]
        if isinstance(op, CAReduce) and x.ndim:
            arguments.append(f"{self.notation.word('axis')} = {', '.join(map(str, op.axis))}")
        return self.notation.call(FUNCTIONS.get(name, name.lower()), arguments)


def operation(x: Variable) -> str:
    op = x.owner.op
    inner = op if isinstance(op, CAReduce) else getattr(op, "scalar_op", getattr(op, "core_op", op))
    return type(inner).__name__
