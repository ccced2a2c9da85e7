"""The loop's own exp and log, against NumPy's."""

import numpy as np
import pytensor.tensor as pt
import pytest

from cookbook.gibbs.compiler import Kernel, Update

EDGES = [0.0, 5e-324, 2.2e-308, 1e-17, 0.5, 1.0, 2.0, 709.78, 709.79, 745.1, 746, 1.7e308, np.inf]


@pytest.mark.parametrize("name", ["exp", "expm1", "log", "log1p"])
def test_it_is_within_four_units_in_the_last_place(name):
    rng = np.random.default_rng(0)
    sizes = [EDGES, 10 ** rng.uniform(-323, 308, 20_000), rng.uniform(0, 750, 20_000)]
    sizes.append(1 + rng.normal(size=20_000) * 10 ** rng.uniform(-16, -0.7, 20_000))
    given = np.concatenate([*sizes, -np.concatenate(sizes), [np.nan]])
    x = pt.dvector()
    kernel, state = Kernel([x], [Update({x: getattr(pt, name)(x)})]), {x: given.copy()}
    assert f"math.{name}" not in kernel.text
    kernel.bind(state, rng)(0, 0, 1)
    with np.errstate(all="ignore"):
        exact = getattr(np, name)(given)
    finite = np.isfinite(exact)
    np.testing.assert_array_equal(state[x][~finite], exact[~finite])
    np.testing.assert_array_max_ulp(state[x][finite], exact[finite], 4)
