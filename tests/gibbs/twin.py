"""The kernel's plain twin: the same updates, in order, evaluated by PyTensor with NumPy."""

import numpy as np

from cookbook.gibbs.compiler import Kernel
from cookbook.gibbs.compiler.updates import fitted
from cookbook.gibbs.graphs.evaluation import interpret


def plain_sweep(state, updates, recorded=()):
    """The state after one sweep, and what the sweep records."""
    state = dict(state)

    def values(expressions):
        return interpret(list(state), list(expressions))(*state.values())

    def apply(update):
        new = values(fitted(old, x) for old, x in update.changes.items())
        state.update(zip(update.changes, new, strict=True))

    for update in updates:
        for _ in range(1 if update.times is None else values([update.times])[0]):
            apply(update)
        while update.until is not None and not values([update.until])[0]:
            apply(update)
    return state, values(recorded)


def compiled_sweep(kernel, state, like):
    """The same from the kernel. `like` has the shapes of what is recorded."""
    state = {x: np.array(value, order="C") for x, value in state.items()}
    traces = [np.empty((1, *x.shape), x.dtype) for x in like]
    kernel.bind(state, np.random.default_rng(0), traces)(0, 1, 1)
    return state, [trace[0] for trace in traces]


def assert_twins(states, updates=(), recorded=(), rtol=1e-12):
    """Hold the kernel to its twin, from each of the states."""
    kernel = Kernel(states[0], updates, recorded)
    for state in states:
        plain, expected = plain_sweep(state, updates, recorded)
        compiled, got = compiled_sweep(kernel, state, expected)
        pairs = zip([*compiled.values(), *got], [*plain.values(), *expected], strict=True)
        for x, (ours, theirs) in zip([*state, *recorded], pairs, strict=True):
            if theirs.dtype.kind == "f":
                wrong = ~np.isclose(ours, theirs, rtol=rtol, atol=1e-300, equal_nan=True)
            else:
                wrong = ours != theirs
            where = f"at {np.argwhere(wrong)[:5].tolist()} of\n{x.dprint(file='str')}"
            assert not wrong.any(), f"{ours[wrong][:5]} is not {theirs[wrong][:5]} {where}"
    return kernel
