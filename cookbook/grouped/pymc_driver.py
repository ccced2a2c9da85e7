"""`pm.sample` as the recipes use it."""

import os
from typing import Any

import pymc as pm
from pymc.util import get_random_generator
from xarray import DataTree

from cookbook.gibbs.graphs.joint import Joint
from cookbook.interrupts import handled_by


def sample_with_pymc(options: dict[str, Any]) -> DataTree:
    """`pm.sample`, from dispersed starts. Ctrl-C raises, and never returns a shortened run."""
    if "step" in options and "initvals" not in options:
        options["initvals"] = dispersed_starts(
            options["model"], options["chains"], options["random_seed"]
        )
    parent = os.getpid()

    def stop(*_: object) -> None:
        raise _Stop if os.getpid() == parent else KeyboardInterrupt  # a forked chain ends quietly

    try:
        with handled_by(stop):
            result = pm.sample(**options)
    except _Stop:
        raise KeyboardInterrupt from None
    sizes = result.posterior.sizes
    if (sizes["chain"], sizes["draw"]) != (options["chains"], options["draws"]):
        raise KeyboardInterrupt  # a callback, or a chain's own process, was interrupted
    return result


def dispersed_starts(model: pm.Model, chains: int, seed: Any) -> list[dict[str, Any]]:
    joint = Joint(model)
    points = [joint.start(rng) for rng in get_random_generator(seed).spawn(chains)]
    return [{value.name: x for value, x in point.items()} for point in points]


class _Stop(BaseException):
    """Raised for Ctrl-C, because PyMC swallows a KeyboardInterrupt and starts the next chain."""
