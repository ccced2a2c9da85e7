"""Grouped data: quadrature and comparisons, both of which return values."""
