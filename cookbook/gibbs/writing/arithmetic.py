"""Sums, products and powers, with only the brackets that they need."""

from abc import ABC, abstractmethod
from functools import reduce

import pytensor.tensor as pt
from pytensor import scalar as ps
from pytensor.graph.basic import Variable
from pytensor.tensor.elemwise import CAReduce, DimShuffle
from pytensor.tensor.linalg import Solve

from cookbook.gibbs.graphs.algebra import as_power, bare, number
from cookbook.gibbs.graphs.operations import (
    Kind,
    classify,
    is_a,
    is_blockwise,
)
from cookbook.gibbs.writing.notation import Text

# How tightly each kind of expression holds together.
RELATION, SUM, PRODUCT, POWER, ATOM = range(5)
Written = tuple[str, int]

RELATIONS = {
    "LT": "<", "GT": ">", "LE": "<=", "GE": ">=", "EQ": "==", "NEQ": "!=", "AND": "and", "OR": "or",
}  # fmt: skip


class Arithmetic(ABC):
    notation: Text

    @abstractmethod
    def write(self, x: Variable) -> Written:
        """The text of any expression, and how tightly it holds together."""

    def __call__(self, x: Variable, within: int = RELATION) -> str:
        text, binding = self.write(x)
        return text if binding >= within else self.notation.bracket(text)

    def number(self, value: float) -> Written:
        text = self.notation.number(value)
        return text, SUM if value < 0 else PRODUCT if " " in text else ATOM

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
            return self.product([f for i in inputs for f in _factors(i)])
        if is_a(x, ps.TrueDiv):
            if not notation.stacks_fractions:
                return self.quotient(*inputs)
            if number(inputs[1]) == 2:
                return rf"\tfrac{{1}}{{2}}\,{self(inputs[0], PRODUCT)}", PRODUCT
            return self.fraction(self(inputs[0]), inputs[1])
        if classify(x.owner)[0] is Kind.MATRIX_PRODUCT:
            return self.matrix_product(*inputs), PRODUCT
        if is_blockwise(x, Solve):
            inverse = notation.call("inverse", [self(inputs[0])])
            return notation.matrix_product(inverse, self.operand(inputs[1])), PRODUCT
        if symbol := RELATIONS.get(operation(x)):
            return f" {notation.symbol(symbol)} ".join(self(i, SUM) for i in inputs), RELATION
        return None

    def product(self, factors: list[Variable]) -> Written:
        notation = self.notation
        if len(factors) == 2 and (outer := _outer(*factors)):
            return notation.call("outer", [*map(self, outer)]), ATOM
        below = [x for x in factors if _divisor(x) is not None]
        if below and (above := [x for x in factors if x not in below]):
            return self.fraction(self.product(above)[0], reduce(pt.mul, map(_divisor, below)))
        # w * X @ b would read as (w * X) @ b, which is another thing unless w is one number.
        arrays = [x for x in factors if not all(x.broadcastable)]
        apart = [x for x in arrays[1:] if _is_matrix_product(x)]
        texts = [self(x, POWER if x in apart else PRODUCT) for x in factors]
        digits_meet = any(text[0].isdigit() for text in texts[1:])
        sign = r" \cdot " if notation.stacks_fractions and digits_meet else notation.times
        return sign.join(texts), PRODUCT

    def matrix_product(self, left: Variable, right: Variable) -> str:
        """PyTensor makes a vector into a row or a column first. A row is written as a transpose."""
        scaled = (
            is_a(left, ps.Mul) and sum(not all(i.broadcastable) for i in left.owner.inputs) == 1
        )
        first = self(left, PRODUCT) if scaled else self.operand(left)
        return self.notation.matrix_product(first, self.operand(right))

    def operand(self, x: Variable) -> str:
        if is_a(x, DimShuffle) and x.owner.op.new_order == ("x", 0) and not all(x.broadcastable):
            return self.notation.transpose(self(x, ATOM))
        return self(x, PRODUCT if _is_matrix_product(x) else POWER)

    def quotient(self, top: Variable, bottom: Variable) -> Written:
        if is_a(top, ps.Neg) and not top.name:
            return self.fraction(self(top), bottom)[0], SUM
        return self.fraction(self(top, PRODUCT), bottom)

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


def _factors(x: Variable) -> list[Variable]:
    inner = bare(x)
    if is_a(inner, ps.Mul) and not inner.name and not as_power(inner):
        return [factor for i in inner.owner.inputs for factor in _factors(i)]
    return [x]


def _divisor(factor: Variable) -> Variable | None:
    """What a factor divides by, if it is 1/2 or a reciprocal."""
    if number(factor) == 0.5:
        return pt.constant(2)
    base, exponent = as_power(bare(factor)) or (None, 1)
    return base if exponent == -1 and not bare(factor).name else None


def _outer(column: Variable, row: Variable) -> list[Variable]:
    """The two stacks of vectors, if these are the factors of an outer product for each."""
    if column.ndim > 2 and column.broadcastable[-2:] == row.broadcastable[:-3:-1] == (False, True):
        return [column, row]
    return []


def _is_matrix_product(x: Variable) -> bool:
    while is_a(x, DimShuffle) and [*x.owner.op.shuffle] == sorted(x.owner.op.shuffle):
        x = x.owner.inputs[0]
    return bool(x.owner) and classify(x.owner)[0] is Kind.MATRIX_PRODUCT


def operation(x: Variable) -> str:
    op = x.owner.op
    inner = op if isinstance(op, CAReduce) else getattr(op, "scalar_op", getattr(op, "core_op", op))
    return type(inner).__name__
