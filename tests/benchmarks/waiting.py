"""Wall time to a converged answer, at the default settings on two cores."""

import os
import tempfile
import time
from functools import partial
from unittest.mock import patch

import numpy as np
import pymc as pm
from scipy.special import expit

import cookbook as cb
from cookbook.gibbs.convergence import judge
from tests.benchmarks import regressions
from tests.benchmarks.functions import in_own_processes, peak_gigabytes
from tests.benchmarks.kinds import KINDS

FIRST = ("line", "slopes_lkj", "Contraception", "epil")
SAMPLERS = {"cb.sample": cb.sample, "nutpie": partial(pm.sample, nuts_sampler="nutpie")}


def wait(model, sampler, seed):
    """The seconds of one call, and whether its draws have converged."""
    began = time.perf_counter()
    try:
        result = SAMPLERS[sampler](
            model=model, chains=4, cores=2, random_seed=seed, progressbar=False
        )
    except cb.ConvergenceError as error:
        result = error.result
    seconds = time.perf_counter() - began
    draws = {rv.name: result["posterior"][rv.name] for rv in model.free_RVs}
    return seconds, not judge(draws).problems


def first_call(name, sampler, seed):
    return wait(KINDS[name]() if name in KINDS else regressions.model(name, False), sampler, seed)


def with_empty_cache(name, sampler, seed):
    with tempfile.TemporaryDirectory() as cache:
        empty = {"PYTENSOR_FLAGS": f"base_compiledir={cache}", "NUMBA_CACHE_DIR": cache}
        with patch.dict(os.environ, empty):
            (outcome,) = in_own_processes(first_call, [name], [sampler], [seed])
    return outcome


def show_first(seeds, names=FIRST):
    print(f"\n{'Empty cache':28}{'seconds':>9}{'ours / this':>13}{'converged':>11}")
    for name in names:
        ours = None
        for sampler in SAMPLERS:
            runs = [with_empty_cache(name, sampler, seed) for seed in range(1, seeds + 1)]
            seconds, converged = np.median([x for x, _ in runs]), sum(ok for _, ok in runs)
            ours = ours or seconds
            row = f"{seconds:9.1f}{ours / seconds:13.2f}{f'{converged} of {seeds}':>11}"
            print(f"  {name:15}{sampler:11}{row}", flush=True)


def large_logistic(rows, groups):
    rng = np.random.default_rng(0)
    design, group = rng.normal(size=(rows, 20)), rng.integers(groups, size=rows)
    eta = design @ rng.normal(0, 0.3, 20) + rng.normal(-1, 0.5, groups)[group]
    data = regressions.Data("logit", rng.binomial(1, expit(eta)), design, {"group": group})
    return *wait(regressions.model_of(data, True), "cb.sample", 1), peak_gigabytes()


def show_million(sizes=(10**5, 10**6), groups=2000):
    print(f"\n{f'Logistic, {groups:,} groups':28}{'seconds':>9}{'peak GB':>9}{'converged':>11}")
    runs = in_own_processes(partial(large_logistic, groups=groups), sizes)
    for rows, (seconds, converged, peak) in zip(sizes, runs, strict=True):
        row = f"{seconds:9.1f}{peak:9.1f}{'yes' if converged else 'no':>11}"
        print(f"  {f'{rows:,} rows':26}{row}", flush=True)
