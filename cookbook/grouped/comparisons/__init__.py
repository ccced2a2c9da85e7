"""Answers about the groups. Each function takes a recipe's fit and returns a DataFrame."""

from cookbook.grouped.comparisons.adjustment import coefficients, moves
from cookbook.grouped.comparisons.flags import outliers
from cookbook.grouped.comparisons.other_models import pooling, sensitivity
from cookbook.grouped.comparisons.predictions import between_sd, funnel_limits, new_group, predict
from cookbook.grouped.comparisons.reference import differences
from cookbook.grouped.comparisons.replicates import checks
from cookbook.grouped.comparisons.standings import compare, groups, rank_probabilities

__all__ = [
    "between_sd",
    "checks",
    "coefficients",
    "compare",
    "differences",
    "funnel_limits",
    "groups",
    "moves",
    "new_group",
    "outliers",
    "pooling",
    "predict",
    "rank_probabilities",
    "sensitivity",
]
