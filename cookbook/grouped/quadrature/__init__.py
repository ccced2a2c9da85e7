"""Exact posteriors for families with two hyperparameters that have no closed form."""

from cookbook.grouped.quadrature.hyperprior import Hyperprior
from cookbook.grouped.quadrature.nested import Quadrature

__all__ = ["Hyperprior", "Quadrature"]
