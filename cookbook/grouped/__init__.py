"""Grouped data: the families, their posteriors and the comparisons, all of which return values."""
