"""`pm.sample` as the recipes use it."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pymc as pm
from pymc.util import get_random_generator
from xarray import DataTree

from cookbook.gibbs.graphs.joint import Joint


def sample_with_pymc(options: dict[str, Any]) -> DataTree:
    """`pm.sample`, from dispersed starts, and never with a short run for a whole one."""
    if "step" in options and "initvals" not in options:
        options["initvals"] = dispersed_starts(
            options["model"], options["chains"], options["random_seed"]
        )
    with _interruptible():
        result = pm.sample(**options)
    sizes = result.posterior.sizes
    if (sizes["chain"], sizes["draw"]) != (options["chains"], options["draws"]):
        raise KeyboardInterrupt  # a callback, or a chain's own process, was interrupted
    return result


def dispersed_starts(model: pm.Model, chains: int, seed: Any) -> list[dict[str, Any]]:
    joint = Joint(model)
    points = [joint.start(rng) for rng in get_random_generator(seed).spawn(chains)]
    return [{value.name: x for value, x in point.items()} for point in points]


class _Stop(BaseException):
    """Ctrl-C in disguise: PyMC swallows a KeyboardInterrupt and goes on to the next chain."""


@contextmanager
def _interruptible() -> Iterator[None]:
    parent = os.getpid()

    def stop(*_: object) -> None:
        raise _Stop if os.getpid() == parent else KeyboardInterrupt  # a forked chain ends quietly

    if threading.current_thread() is not threading.main_thread():  # only that one hears signals
        yield
        return
    earlier = signal.signal(signal.SIGINT, stop)
    try:
        yield
    except _Stop:
        raise KeyboardInterrupt from None
    finally:
        signal.signal(signal.SIGINT, earlier)
