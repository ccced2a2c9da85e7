import pymc as pm
import pytest

import cookbook as cb
from tests.calibration import LEVEL, RUNS, calibrate

REPLICATES = 100


@pytest.mark.parametrize(("design", "sampler"), [*RUNS, ("surgical, adjusted", "hamiltonian")])
def test_ranks_are_uniform(design, sampler):
    assert calibrate(design, sampler, REPLICATES).min(axis=None) > LEVEL


def test_a_planted_fault_is_seen():
    def scale_for_rate(model, steps):
        shape, rate = model["a1"] + 4 * model["alpha"], 1 / model["b1"] + model["theta"].sum()
        wrong = cb.Conjugate(model["beta"], pm.Gamma.dist(shape, rate), model=model)
        return [steps[0], wrong, steps[2]]

    assert calibrate("pumps", "lecture", REPLICATES, scale_for_rate).min(axis=None) < LEVEL
