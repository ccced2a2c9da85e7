"""The arithmetic in which the catalogue is written."""

from dataclasses import dataclass
from typing import Any

import pytensor.tensor as pt
from pytensor.graph.basic import Variable

from cookbook.gibbs.graphs.algebra import bare, minus, number, or_zero, plus, power, times


@dataclass(frozen=True)
class Term:
    """A number, vector or matrix (`core` 0, 1 or 2) for each entry of a child.

    It is kept as a product, so that the factors common to all entries can stay outside a sum.
    """

    factors: tuple[Variable, ...]
    core: int = 0

    @property
    def tensor(self) -> Variable:
        product = or_zero(times(*self.factors))
        return pt.atleast_Nd(product, n=self.core) if self.core else product

    @property
    def T(self) -> "Term":
        return Term((pt.swapaxes(self.tensor, -1, -2),), 2) if self.core == 2 else self

    def padded(self, core: int) -> tuple[Variable, ...]:
        extra = core - self.core
        return tuple(pt.shape_padright(x, extra) if x.ndim and extra else x for x in self.factors)

    def __add__(self, other: Any) -> "Term":
        return term(plus(self.tensor, term(other).tensor), self.core)

    def __sub__(self, other: Any) -> "Term":
        return term(minus(self.tensor, term(other).tensor), self.core)

    def __rsub__(self, other: Any) -> "Term":
        return term(other) - self

    def __mul__(self, other: Any) -> "Term":
        core = max(self.core, term(other).core)
        return Term(self.padded(core) + term(other).padded(core), core)

    def __truediv__(self, other: Any) -> "Term":
        return self * term(other) ** -1

    def __pow__(self, exponent: float) -> "Term":
        return Term(tuple(power(x, exponent) for x in self.factors), self.core)

    def __matmul__(self, other: "Term") -> "Term":
        """The matrix product, in which a number stands for that multiple of the identity."""
        if not (self.core and other.core):
            return self * other
        left, right = self.tensor, other.tensor
        if other.core == 2 or (left.ndim, right.ndim) == (2, 1):
            return term(left @ right, other.core)
        return term((left * right[..., None, :]).sum(axis=-1), 1)


def term(x: Any, core: int = 0) -> Term:
    if isinstance(x, Term):
        return x
    x = x if isinstance(x, Variable) else pt.constant(x or 0, dtype="float64")
    return Term(() if number(x) == 1 else (bare(x),), core)


def quadratic(vector: Term, matrix: Term) -> Term:
    """The number v' M v."""
    return term((vector * (matrix @ vector)).tensor.sum(axis=-1))


def outer(vector: Term) -> Term:
    """The matrix v v'."""
    x = vector.tensor
    return Term((x[..., :, None], x[..., None, :]), 2)
