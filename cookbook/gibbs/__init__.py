"""The step library. It knows nothing of the rest of the package."""

from cookbook.gibbs.checking.errors import ConditionalError
from cookbook.gibbs.collapsed import Collapsed
from cookbook.gibbs.derivation import derive
from cookbook.gibbs.explanation import explain
from cookbook.gibbs.failure import ConvergenceError
from cookbook.gibbs.forward import Forward
from cookbook.gibbs.graphs.inverse_wishart import InverseWishart
from cookbook.gibbs.hamiltonian import Hamiltonian
from cookbook.gibbs.sampling import sample
from cookbook.gibbs.steps import Conjugate, Metropolis, check

__all__ = [
    "Collapsed",
    "ConditionalError",
    "Conjugate",
    "ConvergenceError",
    "Forward",
    "Hamiltonian",
    "InverseWishart",
    "Metropolis",
    "check",
    "derive",
    "explain",
    "sample",
]
