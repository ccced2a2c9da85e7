"""From a fit to answers, pictures and a page: ``from cookbook import report``.

Each function takes the result of a grouped recipe's ``fit``, or a ``posterior.nc``
reopened with ``az.from_netcdf``. See docs/reports.md.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "cookbook.grouped.comparisons": (
        "between_sd checks coefficients compare differences funnel_limits groups moves new_group "
        "outliers pooling predict rank_probabilities sensitivity"
    ),
    "cookbook.grouped.fitted": "Fitted",
    "cookbook.report.options": "Options",
    "cookbook.report.sentences": "findings",
    "cookbook.report.estimate_plots": "caterpillar difference_plot shrinkage",
    "cookbook.report.forest_plots": "forest move_plot",
    "cookbook.report.league_plots": "funnel rank_distributions",
    "cookbook.report.sampler_plots": "marginals trace_plot rank_plot",
    "cookbook.report.files": "check_folder page_in write",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}
__all__ = list(_HOME_OF)


def __getattr__(name: str) -> Any:
    # Imported on first use, so that a command with no picture does not wait for Matplotlib.
    if name in _HOME_OF:
        return getattr(import_module(_HOME_OF[name]), name)
    raise AttributeError(f"module 'cookbook.report' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
