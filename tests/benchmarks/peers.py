"""Each sampler as a function from (draws, seed) to its draws and the CPU seconds they took.

The seconds cover warm-up and sampling on one core, and not building or compiling the model.
A third argument replaces the length of the warm-up.
"""

import re
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pymc as pm
from pymc.step_methods.compound import BlockedStep

import cookbook as cb
from cookbook.gibbs import rounds

CHAINS, TUNE = 2, 1000
PROGRAMS = {path.stem: path.read_text() for path in Path(__file__).with_name("jags").glob("*.bug")}


@contextmanager
def timing(module, name):
    """Collect the CPU seconds spent in calls of `module.name`."""
    function, seconds = getattr(module, name), []

    def timed(*args, **kwargs):
        began = time.process_time()
        result = function(*args, **kwargs)
        seconds.append(time.process_time() - began)
        return result

    with patch.object(module, name, timed):
        yield seconds


def arrays(result, names):
    return {name: result["posterior"][name].to_numpy() for name in names}


def compiled(model, steps, names, tune=TUNE):
    def run(draws, seed, tune=tune):
        options = {"chains": CHAINS, "cores": 1, "progressbar": False, "var_names": names}
        options |= {"compute_convergence_checks": False}
        with timing(rounds, "run_chains") as seconds:
            result = cb.sample(
                steps, draws=draws, tune=tune, random_seed=seed, model=model, **options
            )
        return arrays(result, names), sum(seconds)

    return run


def under_pymc(model, make_steps, names):
    """`make_steps` may give None, for PyMC's NUTS."""

    def run(draws, seed, tune=TUNE):
        options = {"chains": CHAINS, "cores": 1, "progressbar": False, "nuts_sampler": "pymc"}
        options |= {"compute_convergence_checks": False, "var_names": names}
        with model, timing(pm.sampling.mcmc, "_sample_many") as seconds:
            result = pm.sample(draws, tune=tune, step=make_steps(), random_seed=seed, **options)
        return arrays(result, names), sum(seconds)

    return run


def nutpie(model, names, tune=None):
    """`tune` may be None, for nutpie's own default."""
    import nutpie

    code = nutpie.compile_pymc_model(model, var_names=names)

    def run(draws, seed, tune=tune):
        began = time.process_time()
        options = {"chains": CHAINS, "cores": 1, "progress_bar": False, "save_warmup": False}
        result = nutpie.sample(code, draws=draws, tune=tune, seed=seed, **options)
        return arrays(result, names), time.process_time() - began

    return run


class NumpyStep(BlockedStep):
    """A conjugate update as PyMC users write it: `update(point, rng)` gives the new values."""

    def __init__(self, rvs, update, **kwargs):
        self.vars = [pm.modelcontext(None).rvs_to_values[rv] for rv in rvs]
        self.update = update

    def step(self, point):
        return point | self.update(point, self.rng), [{}]


def jags(program, data, names, inits=None, module=None):
    def run(draws, seed, tune=TUNE):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "model.bug").write_text(program)
            (folder / "data.R").write_text(as_r(data))
            script = [f"load {module}"] if module else []
            script += ['model in "model.bug"', 'data in "data.R"', f"compile, nchains({CHAINS})"]
            for chain in range(1, CHAINS + 1):
                rng = '".RNG.name" <- "base::Mersenne-Twister"\n'
                given = (inits or {}) | {".RNG.seed": CHAINS * seed + chain}
                (folder / f"{chain}.R").write_text(rng + as_r(given))
                script += [f'parameters in "{chain}.R", chain({chain})']
            sample = [f"update {tune}", *(f"monitor {x}" for x in names), f"update {draws}"]
            # JAGS notes its own CPU time, since compiling and writing the draws must not count.
            clock = "system cat /proc/$PPID/schedstat >> clock"
            script += ["initialize", clock, *sample, clock, "coda *", "exit\n"]
            (folder / "script").write_text("\n".join(script))
            subprocess.run(["jags", "script"], cwd=folder, check=True, capture_output=True)
            began, ended = np.loadtxt(folder / "clock", usecols=0) / 1e9
            return read_coda(folder, draws), ended - began

    return run


def as_r(values):
    def text(x):
        numbers = ", ".join(map(repr, np.ravel(x, "F").tolist())).replace("nan", "NA")
        return f"structure(c({numbers}), .Dim = c{x.shape})" if np.ndim(x) > 1 else f"c({numbers})"

    return "".join(f'"{name}" <- {text(x)}\n' for name, x in values.items())


def read_coda(folder, draws):
    names = [
        re.split(r"[\[ ]", line)[0] for line in (folder / "CODAindex.txt").read_text().splitlines()
    ]
    chains = [np.loadtxt(path, usecols=1) for path in sorted(folder.glob("CODAchain*.txt"))]
    values = np.reshape(chains, (CHAINS, len(names), draws)).transpose(0, 2, 1)
    return {name: values[..., np.array(names) == name] for name in dict.fromkeys(names)}
