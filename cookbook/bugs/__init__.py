"""BUGS and JAGS programs as PyMC: ``from cookbook import bugs``. See docs/bugs.md."""

from importlib import import_module
from typing import Any

_HOMES = {
    "translation": "translate model",
    "data": "read_data",
    "fitting": "fit",
    "summary": "summarize",
    "files": "write",
    # What a translated script may call.
    "runtime.arrays": (
        "by_column element index interpolated joined mean normalized order ranks recurrence "
        "rounded sd spans symmetric times"
    ),
    "runtime.densities": "cdf density deviance drawn fractional log_between logp quantile value",
    "runtime.families": (
        "ExtremeValue F GeneralizedGamma GeneralizedPareto Hypergeometric "
        "NoncentralChiSquared NoncentralT"
    ),
    "runtime.spatial": "IntrinsicCAR",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}
__all__ = list(_HOME_OF)


def __getattr__(name: str) -> Any:
    # Imported on first use, so that a translation does not wait for PyMC.
    if name in _HOME_OF:
        return getattr(import_module(f"{__name__}.{_HOME_OF[name]}"), name)
    raise AttributeError(f"module 'cookbook.bugs' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
