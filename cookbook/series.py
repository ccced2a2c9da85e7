"""Lets a pandas Series stand on the left of a PyMC variable, as in `exposure * rate`.

pandas hands an operator over to any operand with a higher `__pandas_priority__`. PyTensor's
variables have none, so they are given one here, whichever library is imported first.
"""

import sys
from typing import Any

PRIORITY = 5000  # a DataFrame's is 4000


class _OnImportOfPymc:
    """A finder that finds nothing. Importing PyTensor here would cost every command a second."""

    @staticmethod
    def find_spec(name: str, *_: Any) -> None:
        if name.startswith("pymc."):
            _give_priority()


def let_series_meet_variables() -> None:
    if not _give_priority():
        sys.meta_path.insert(0, _OnImportOfPymc)  # type: ignore[arg-type]


def _give_priority() -> bool:
    tensor = getattr(sys.modules.get("pytensor.tensor.variable"), "TensorVariable", None)
    if tensor is not None:
        tensor.__pandas_priority__ = PRIORITY
    return tensor is not None
