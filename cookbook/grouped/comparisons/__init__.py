"""Answers about the groups. Each function takes a recipe's fit and returns a DataFrame."""

from cookbook.grouped.comparisons.leave_out import outliers
from cookbook.grouped.comparisons.other_models import pooling, sensitivity
from cookbook.grouped.comparisons.predictions import funnel_limits, new_group, predict
from cookbook.grouped.comparisons.reference import differences
from cookbook.grouped.comparisons.replicates import checks
from cookbook.grouped.comparisons.standings import compare, groups, rank_probabilities

__all__ = [
    "checks",
    "compare",
    "differences",
    "funnel_limits",
    "groups",
    "new_group",
    "outliers",
    "pooling",
    "predict",
    "rank_probabilities",
    "sensitivity",
]
