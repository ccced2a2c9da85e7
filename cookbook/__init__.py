"""Checked Gibbs steps for PyMC, and two Bayesian lectures as working recipes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cookbook.interrupts import guard_command
from cookbook.series import let_series_meet_variables

guard_command()  # before a recipe's slow imports
let_series_meet_variables()

if TYPE_CHECKING:
    from cookbook.gibbs import *  # noqa: F403

__all__ = [  # noqa: F405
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


def __getattr__(name: str) -> Any:
    # Imported on first use, so that a closed-form answer does not wait for PyMC.
    if name in __all__:
        return getattr(import_module("cookbook.gibbs"), name)
    raise AttributeError(f"module 'cookbook' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
