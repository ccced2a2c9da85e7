"""Pins: y ~ Binomial(n, theta), under any prior from `cookbook.foundations`.

The answer has a closed form, so PyMC is imported only by the functions that build or sample.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import cookbook as cb
from cookbook.errors import InputError
from cookbook.foundations import (
    FLAT,
    REFERENCE,
    Beta,
    Mixture,
    Point,
    Prior,
    Truncated,
    discrete,
)

if TYPE_CHECKING:
    import pymc as pm
    from xarray import DataTree

EVENTS, TRIALS = 6, 10
LECTURE_PRIORS = {
    **REFERENCE,
    "uniform:0.6,1": Truncated(0.6, 1),
    "values:0.7,0.8,0.9": discrete([0.7, 0.8, 0.9]),
}


def exact(events: int = EVENTS, trials: int = TRIALS, *, prior: Prior = FLAT) -> pd.DataFrame:
    """The posterior of theta in closed form, as a summary table."""
    return prior.update(events, trials).table()


def model(events: int = EVENTS, trials: int = TRIALS, *, prior: Prior = FLAT) -> pm.Model:
    """The PyMC model. An improper posterior is refused."""
    import pymc as pm

    prior.update(events, trials)
    with pm.Model() as pins:
        # As floats, because PyMC wraps integer data at 32 bits.
        y, n = pm.Data("events", float(events)), pm.Data("n", float(trials))
        if isinstance(prior, Beta) and prior.proper:
            theta = pm.Beta("theta", pm.Data("a", float(prior.a)), pm.Data("b", float(prior.b)))
        elif isinstance(prior, Beta | Truncated):
            # PyMC has no improper Beta and cannot truncate one far in its tail: give the kernel.
            a, b = pm.Data("a", float(prior.a)), pm.Data("b", float(prior.b))
            if isinstance(prior, Beta):
                theta = pm.Beta("theta", 1, 1)
            else:
                limits = pm.Data("limits", np.array([prior.lower, prior.upper], float))
                theta = pm.Uniform("theta", limits[0], limits[1])
            pm.Potential("prior", (a - 1) * pm.math.log(theta) + (b - 1) * pm.math.log1p(-theta))
        else:
            theta = _mixture(Mixture([prior]), y, n)
        pm.Binomial("y", n.astype(int), theta, observed=y)
    return pins


def _mixture(prior: Mixture, y: Any, n: Any) -> Any:
    """Theta is the candidate of the chosen `part`: a fixed value, or a draw from that part's Beta.

    A candidate that is not chosen does not enter the likelihood, so it may have any pseudo-prior.
    Using the part's posterior lets the chain move between parts however far apart they are.
    """
    import pymc as pm

    if any(isinstance(part, Truncated) for part in prior.parts):
        raise InputError("a mixture with a truncated part has an exact answer, but is not sampled")
    shapes = [(part.a, part.b) if isinstance(part, Beta) else (1, 1) for part in prior.parts]
    values = [part.value if isinstance(part, Point) else 0.5 for part in prior.parts]
    pm.modelcontext(None).add_coord("parts", range(len(prior.parts)))

    def data(name: str, column: Any, dtype: type = float) -> Any:
        return pm.Data(name, np.array(column, dtype), dims="parts")

    a, b = data("a", [a for a, _ in shapes]), data("b", [b for _, b in shapes])
    fixed = data("fixed", [isinstance(part, Point) for part in prior.parts], int)
    part = pm.Categorical("part", data("weights", prior.weights))
    idle = pm.math.neq(data("position", range(len(values)), int), part) | (fixed > 0)
    candidate = pm.Beta("candidate", a + idle * y, b + idle * (n - y), dims="parts")
    return pm.Deterministic("theta", pm.math.where(fixed, data("value", values), candidate)[part])


def steps(model: pm.Model) -> list[Any]:
    """Beta(a + y, b + n - y) for theta; a mixture's part is drawn by weight x evidence."""
    import pymc as pm

    with model:
        if "limits" in model.named_vars:
            return [cb.Metropolis(model["theta"])]
        a, b, y, n = (model[name] for name in ("a", "b", "events", "n"))
        posterior = pm.Beta.dist(a + y, b + (n - y))
        if "part" not in model.named_vars:
            return [cb.Conjugate(model["theta"], posterior)]
        log_evidence = pm.math.where(
            model["fixed"],
            pm.logp(pm.Binomial.dist(n.astype(int), model["value"]), y),
            pm.logp(pm.BetaBinomial.dist(alpha=a, beta=b, n=n.astype(int)), y),
        )
        log_weights = pm.math.log(model["weights"]) + log_evidence
        return [
            cb.Conjugate(model["part"], pm.Categorical.dist(logit_p=log_weights)),
            cb.Conjugate(model["candidate"], posterior),
        ]


def fit(
    events: int = EVENTS, trials: int = TRIALS, *, prior: Prior = FLAT, **sampling: Any
) -> DataTree:
    """Sample with `steps`, and hold the draws to `exact`. Keywords go to `cookbook.sample`."""
    from cookbook.grouped.verdict import sample_against

    pins = model(events, trials, prior=prior)
    table = partial(exact, events, trials, prior=prior)
    width = 2 + len(pins.coords.get("parts", ()))  # theta, the part, and a candidate for each part
    return sample_against(table, pins, steps(pins), width, **sampling)


if __name__ == "__main__":
    from cookbook.cli.proportion import main

    raise SystemExit(main(fit, (EVENTS, TRIALS), LECTURE_PRIORS))
