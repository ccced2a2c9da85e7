"""The kinds of data, each with its algebra, its words and its quadrature."""

from cookbook.grouped.families.binomial import Binomial
from cookbook.grouped.families.estimates import Estimates
from cookbook.grouped.families.normal import Normal
from cookbook.grouped.families.poisson import Poisson, Ratios

__all__ = ["Binomial", "Estimates", "Normal", "Poisson", "Ratios"]
