"""Regression: y ~ Normal(beta1 (x - root), 1 / tau), with priors on the slope and on the root.

Quadrature gives the answer, so PyMC is imported only by the functions that build or sample.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import cookbook as cb
from cookbook.errors import InputError
from cookbook.foundations.line import FullPrior, Priors, Sums
from cookbook.foundations.line_checks import Remark, check_line
from cookbook.foundations.line_quadrature import Line
from cookbook.tables import Role, Roles, Source, read

if TYPE_CHECKING:
    import pymc as pm
    from numpy.typing import ArrayLike
    from xarray import DataTree

ROLES = Roles((Role("x", "x predictor"), Role("y", "y response outcome")))

# The lecture writes the root's prior as N(-1, 3), taken here as a variance, and gives sigma none.
LECTURE = Priors(slope=(5, 1), root=(-1, 3**0.5), sigma=(2, 4))
SEED = 2014
SLOPE, ROOT, SIGMA = 4, -0.5, 2  # the line behind the example


def load(source: Source | None = None, **columns: Any) -> pd.DataFrame:
    """A user's `x` and `y` or, as the lecture has no data, 20 simulated points."""
    if source is not None:
        return read(source, ROLES, **columns)
    if columns:
        raise InputError(f"{min(columns)!r} says how to read a file, and no file was given")
    x = np.linspace(0.2, 4, 20).round(1)
    y = np.random.default_rng(SEED).normal(SLOPE * (x - ROOT), SIGMA).round(2)
    data = pd.DataFrame({"x": x, "y": y})
    note = f"The data are simulated, with seed {SEED}: slope {SLOPE}, root {ROOT}, sigma {SIGMA}."
    data.attrs = {"names": {"x": "x", "y": "y"}, "notes": [note]}
    return data


def posterior(data: Source | None = None, *, priors: Priors | str | None = None) -> Line:
    """The posterior by quadrature, which can summarise, predict, simulate and give its prior.

    Parameters
    ----------
    priors : Priors, "lecture" or "weak"
        By default the lecture's for the example, and weak for any other data.
    """
    return Line(*_settle(data, priors)[1:])


def exact(data: Source | None = None, *, priors: Priors | str | None = None) -> pd.DataFrame:
    """The `posterior` of beta0, beta1, root and sigma, as a summary table."""
    return posterior(data, priors=priors).summary()


def remarks(
    data: Source | None = None, *, priors: Priors | str | None = None, at: ArrayLike = ()
) -> list[Remark]:
    """Any prior that the data contradict, any curve, and any x in `at` that is far from them."""
    frame = load(data)
    return check_line(frame.x, frame.y, _stated(frame, priors), at)


def model(data: Source | None = None, *, priors: Priors | str | None = None) -> pm.Model:
    """The PyMC model: in slope and root if the root has a prior, else in slope and level."""
    import pymc as pm

    frame, constants, _ = _settle(data, priors)
    with pm.Model(coords={"row": frame.index}) as line:
        x = pm.Data("x", frame.x.to_numpy(), dims="row")
        response = pm.Data("response", frame.y.to_numpy(), dims="row")
        # Data, not an expression, so that it stays put when x is set to new values.
        centre = pm.Data("centre", frame.x.mean())

        def normal(name: str, prior: Any) -> Any:
            mean, sd = map(float, prior)
            return pm.Normal(name, pm.Data(f"{name}_mean", mean), pm.Data(f"{name}_sd", sd))

        beta1 = normal("beta1", constants.slope)
        if constants.root:
            root = normal("root", constants.root)
            mean = beta1 * (x - root)
        else:
            level = normal("level", constants.level)
            root = pm.Deterministic("root", centre - level / beta1)
            mean = level + beta1 * (x - centre)
        tau = pm.Gamma("tau", pm.Data("a", constants.shape), pm.Data("b", constants.rate))
        pm.Normal("y", mean, tau=tau, observed=response, dims="row")
        pm.Deterministic("beta0", -beta1 * root)
        pm.Deterministic("sigma", tau**-0.5)
    return line


def steps(model: pm.Model, *, collapsed: bool = False) -> list[Any]:
    """Three conjugate steps: given the others, the mean of y is linear in the slope and the root.

    If the root is far from the data, the two are highly correlated and mix slowly. `collapsed`
    then moves the slope with the root integrated out. Slope and level are uncorrelated.
    """
    import pymc as pm

    x, y, beta1, tau = (model[name] for name in ("x", "response", "beta1", "tau"))
    n, x_mean, y_mean = x.size, x.mean(), y.mean()
    sxx, sxy = ((x - x_mean) ** 2).sum(), ((x - x_mean) * (y - y_mean)).sum()
    rss = ((y - y_mean - sxy / sxx * (x - x_mean)) ** 2).sum()
    n.name, x_mean.name, y_mean.name = "n", "x_mean", "y_mean"  # for `explain`
    sxx.name, sxy.name, rss.name = "Sxx", "Sxy", "RSS"

    def normal(name: str, information: Any, weighted_sum: Any) -> Any:
        """Precisions add, and the mean is weighted by precision."""
        mean, sd = model[f"{name}_mean"], model[f"{name}_sd"]
        precision = sd**-2 + tau * information
        centre = (mean / sd**2 + tau * weighted_sum) / precision
        return cb.Conjugate(model[name], pm.Normal.dist(centre, tau=precision))

    with model:
        if "level" in model.named_vars:
            level = model["level"]
            line = [normal("beta1", sxx, sxy), normal("level", n, n * y_mean)]
        else:
            gap = x_mean - model["root"]
            level = beta1 * gap
            root = normal("root", n * beta1**2, n * beta1 * (beta1 * x_mean - y_mean))
            if collapsed:
                line = [cb.Collapsed(beta1, over=root)]
            else:
                line = [normal("beta1", sxx + n * gap**2, sxy + n * gap * y_mean), root]
        squares = rss + sxx * (beta1 - sxy / sxx) ** 2 + n * (level - y_mean) ** 2
        noise = pm.Gamma.dist(model["a"] + n / 2, model["b"] + squares / 2)
        return [*line, cb.Conjugate(tau, noise)]


def fit(
    data: Source | None = None,
    *,
    priors: Priors | str | None = None,
    known: pd.DataFrame | None = None,
    **sampling: Any,
) -> DataTree:
    """Sample the model, collapsed unless it is the example. Keywords go to `cookbook.sample`.

    The verdict holds the draws to the table from `exact`. Pass it as `known` if it is at hand.
    """
    from cookbook.grouped.verdict import sample_against

    frame = load(data)
    line = model(frame, priors=priors)
    sweep = steps(line, collapsed=not frame.equals(load()))

    def table() -> pd.DataFrame:
        return exact(frame, priors=priors) if known is None else known

    return sample_against(table, line, sweep, len(line.unobserved_RVs), **sampling)


def _settle(
    data: Source | None, priors: Priors | str | None
) -> tuple[pd.DataFrame, FullPrior, Sums]:
    frame = load(data)
    stated, sums = _stated(frame, priors), Sums.of(frame.x, frame.y)
    return frame, FullPrior.of(stated, sums), sums


def _stated(frame: pd.DataFrame, priors: Priors | str | None) -> Priors:
    named = {"lecture": LECTURE, "weak": Priors()}
    if priors is None:
        priors = "lecture" if frame.equals(load()) else "weak"
    if not isinstance(priors, Priors):
        if priors not in named:
            raise InputError(f"priors must be 'lecture', 'weak' or a Priors(...), not {priors!r}")
        priors = named[priors]
    return priors


if __name__ == "__main__":
    from cookbook.cli.line import main

    raise SystemExit(main(ROLES, load, posterior, fit, LECTURE))
