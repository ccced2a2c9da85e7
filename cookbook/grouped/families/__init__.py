"""The three kinds of data, each with its algebra, its words and its quadrature."""

from cookbook.grouped.families.binomial import Binomial
from cookbook.grouped.families.normal import Normal
from cookbook.grouped.families.poisson import Poisson

__all__ = ["Binomial", "Normal", "Poisson"]
