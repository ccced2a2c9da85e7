"""Models of the rows themselves, for covariates and for counts that vary by more than chance.

`design` prepares the rows, and `model` holds what the recipes' models share. After sampling,
`standardising` gives each group the whole file's case mix, and `equivalent` sums it up as plain
data, which the comparisons already know how to read.
"""

from cookbook.grouped.multilevel.condensing import condensed
from cookbook.grouped.multilevel.design import Design
from cookbook.grouped.multilevel.model import (
    gradient_steps,
    is_multilevel,
    linear_predictor,
    row_variance,
    within_groups,
)

__all__ = [
    "Design",
    "condensed",
    "gradient_steps",
    "is_multilevel",
    "linear_predictor",
    "row_variance",
    "within_groups",
]
