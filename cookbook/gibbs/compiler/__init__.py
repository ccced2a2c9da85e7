"""From symbolic updates to one Numba function.

PyTensor's own Numba back end compiles a function, and allocates an array, for every operation.
A Gibbs sweep is hundreds of small operations, so the common ones are written out here as plain
loops in a single function, and PyTensor compiles the rest.
"""

from cookbook.gibbs.compiler.kernel import Data, Kernel, State, Sweeper
from cookbook.gibbs.compiler.updates import Update

__all__ = ["Data", "Kernel", "State", "Sweeper", "Update"]
