"""Whatever the precision, the state of the cache or the size of the model, it runs."""

import gc
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pymc as pm
import pytensor
import pytest
from pytensor.graph.basic import Apply

import cookbook as cb
from cookbook import pumps
from cookbook.gibbs.chain import Sweep
from cookbook.gibbs.compiler import caching
from cookbook.gibbs.graphs.joint import Joint
from tests.bugs import MODELS
from tests.bugs.published import PUBLISHED
from tests.derivation.test_bugs import errors
from tests.gibbs.models import assert_is_pumps, plain_pumps
from tests.mcse import assert_agrees

SCRIPT = """
import pymc as pm, cookbook as cb
with pm.Model():
    pm.Poisson("y", pm.Gamma("rate", 2, 1), observed=3)
    result = cb.sample(draws=50, chains=1, random_seed=1, compute_convergence_checks=False)
print(result.posterior["rate"].values.sum())
"""


def run(folder, flags="", **environment):
    environment |= {"PYTENSOR_FLAGS": f"base_compiledir={folder},{flags}"}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT],
        env=os.environ | {"NUMBA_CACHE_DIR": str(folder)} | environment,
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return float(done.stdout)


def test_a_damaged_cache_is_mended_and_none_is_needed(tmp_path):
    answer = run(tmp_path)
    indexes, code = ([*tmp_path.rglob(pattern)] for pattern in ("*.nbi", "*.nbc"))
    assert len(indexes) > 2
    for file in indexes[::2] + code:
        file.write_bytes(file.read_bytes()[:40])
    code[0].unlink()
    code[0].mkdir()  # so that it cannot be written, even by root
    assert run(tmp_path) == answer
    assert all(file.stat().st_size > 40 for file in indexes)
    # With only this locator, Numba finds no folder, as for a user who has no home.
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    assert run(tmp_path, "numba__cache=False", **nowhere) == answer
    assert run(indexes[0] / "under_a_file", **nowhere) == answer


def test_single_precision():
    with pytensor.config.change_flags(floatX="float32"):
        model, steps = plain_pumps()
        assert model["theta"].dtype == "float32"
        assert_is_pumps(cb.sample(steps, draws=5000, random_seed=1))
        rate = 1.01 + model["theta"].sum()
        with model, pytest.raises(cb.ConditionalError):
            cb.check(cb.Conjugate(model["beta"], pm.Gamma.dist(0.1 + 10 * model["alpha"], rate)))


@pytest.mark.parametrize("name", ["dyes", "seeds", "eyes"])
def test_published_examples_in_single_precision(name):
    with pytensor.config.change_flags(floatX="float32"):
        posterior = cb.sample(model=MODELS[name](), random_seed=1).posterior
    for variable, published in PUBLISHED[name].items():
        assert errors(posterior[variable].values, *published)[0] < 4, variable


def test_repeated_fits_keep_no_graphs_and_load_no_code():
    def held():
        pumps.fit(sampler="collapsed", draws=20, chains=1, random_seed=1)
        cb.derive(pumps.model())
        gc.collect()
        return sum(type(x) is Apply for x in gc.get_objects()), len(caching.LOADED)

    held()
    before = held()
    assert (np.array(held()) <= before).all()


def in_a_loop(counts):
    with pm.Model() as model:
        rate = pm.Gamma("rate", 1, 1)
        for i, count in enumerate(counts):
            pm.Poisson(f"y{i}", pm.Gamma(f"theta{i}", 2, rate), observed=count)
    return model


def test_forty_variables_made_in_a_loop():
    y = np.arange(40) % 5
    draws = cb.sample(model=in_a_loop(y), random_seed=1).posterior["rate"]
    b = np.linspace(0.01, 5, 5000)
    weights = np.exp(-b + 80 * np.log(b) - (80 + y.sum()) * np.log1p(b))
    assert_agrees(draws, mean=np.average(b, weights=weights))


def test_more_variables_need_no_more_code():
    def code(count):
        joint = Joint(in_a_loop(np.arange(count) % 5))
        steps = [cb.Metropolis(rv, model=joint.model) for rv in joint.model.free_RVs]
        return len(Sweep(joint, [m for step in steps for m in step.moves(joint)]).kernel.text)

    assert code(120) < 1.2 * code(60)
