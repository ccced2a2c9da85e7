"""Finding Gibbs steps from the structure of a model."""

from cookbook.gibbs.derivation.agreement import agrees
from cookbook.gibbs.derivation.rules import derive

__all__ = ["agrees", "derive"]
