"""One example run by the command, and by JAGS."""

import json
import os
import resource
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

CHAINS, TUNE, DRAWS, ENOUGH = 2, 1000, 5000, 400
TRIAL = 2000  # the draws of a first run of JAGS, which stands if a longer one would take too long
LONGEST = 120  # CPU seconds, after which a run of JAGS is given up


def cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def limited(command, seconds, **options):
    """Run a command for at most so many CPU seconds."""

    def limit():
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    options |= {"capture_output": True, "text": True, "stdin": subprocess.DEVNULL}
    return subprocess.run(command, preexec_fn=limit, **options)


def arguments(example, folder):
    Path(folder, "model.bug").write_text(example.program, "utf-8")
    words = [Path(folder, "model.bug"), *example.data, "--json", "--seed", "1"]
    words += ["--inits", *example.inits] if example.inits else []
    return [*map(str, words), *(["--monitor", *example.monitors] if example.monitors else [])]


def ours(example, seconds, timed):
    """The command's answer at its default length, from an empty compile cache.

    If it is to be `timed` against JAGS, a second run has the same length as JAGS's.
    """
    with tempfile.TemporaryDirectory() as scratch:
        found = _ours(example, scratch, seconds)
        for thin in (1, 10) if timed and found.get("converged") else ():
            length = f"--chains {CHAINS} --tune {TUNE} --draws {DRAWS} --thin {thin}"
            found["timed"] = run = _ours(example, scratch, seconds, *length.split())
            if run.get("converged", True):
                break
    return found


def _ours(example, scratch, seconds, *options):
    flags = {"PYTENSOR_FLAGS": f"base_compiledir={scratch}", "NUMBA_CACHE_DIR": scratch}
    command = [sys.executable, "-m", "cookbook.bugs", *arguments(example, scratch), *options]
    began = cpu_of_children()
    done = limited(command, seconds, env=os.environ | flags)
    found = {"status": done.returncode, "seconds": cpu_of_children() - began}
    complaint = done.stderr.strip().rpartition("\n")[2].replace(f"{scratch}/", "")
    return found | {"complaint": complaint} | json.loads(done.stdout or "{}")


def jags(example, seconds):
    """JAGS without `glm` and with it. A run is made longer until it has enough draws."""
    found = {}
    for modules in ([], ["glm"]):
        sweeps = TRIAL
        while run := _jags(example, [*example.modules, *modules], sweeps):
            found["glm" if modules else "plain"] = run
            least = min(x["ess"] for x in run["parameters"].values() if x["ess"])
            wanted = sweeps * min(1.5 * ENOUGH / least, 20) if least < ENOUGH else sweeps
            affordable = (TUNE + sweeps) * seconds / run["sampling_cpu_seconds"] - TUNE
            longer = int(min(max(wanted, DRAWS), affordable)) // DRAWS * DRAWS
            if longer < 2 * sweeps:
                break
            sweeps = longer
    # One example has initial values that JAGS refuses.
    return found if found or not example.inits else jags(replace(example, inits=[]), seconds)


def _jags(example, modules, sweeps):
    thin = max(sweeps // DRAWS, 1)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "model.bug").write_text(example.program)
        script = [*(f"load {x}" for x in ["dic", *modules]), "model in model.bug"]
        script += [*(f'data in "{x}"' for x in example.data), f"compile, nchains({CHAINS})"]
        script += [f'parameters in "{x}"' for x in example.inits]
        for chain in range(1, CHAINS + 1):
            seed = f'".RNG.name" <- "base::Mersenne-Twister"\n".RNG.seed" <- {chain}\n'
            (folder / f"{chain}.R").write_text(seed)
            script.append(f'parameters in "{chain}.R", chain({chain})')
        # JAGS notes its own CPU time, since compiling and writing the draws must not count.
        clock = "system cat /proc/$PPID/schedstat >> clock"
        script += ["initialize", clock, f"update {TUNE}"]
        script += [f"monitor {x}, thin({thin})" for x in example.monitors]
        script += [f"update {sweeps}", clock, "coda *", "exit\n"]
        (folder / "script").write_text("\n".join(script))
        limited(["jags", "script"], LONGEST, cwd=folder)
        if not (folder / f"CODAchain{CHAINS}.txt").exists():
            return None
        began, ended = np.loadtxt(folder / "clock", usecols=0) / 1e9
        names = pd.read_csv(folder / "CODAindex.txt", sep=" ", header=None)[0]
        chains = [pd.read_csv(x, sep=r"\s+", header=None)[1] for x in folder.glob("CODAchain*")]
    draws = np.reshape(chains, (CHAINS, len(names), -1)).swapaxes(0, 1)
    parameters = {name: _summary(x) for name, x in zip(names, draws, strict=True)}
    return {"sampling_cpu_seconds": ended - began, "parameters": parameters}


def _summary(chains):
    moves = np.ptp(chains) > 0
    return {
        "mean": chains.mean(),
        "sd": chains.std(),
        "mcse": float(array_stats.mcse(chains, method="mean")) if moves else 0.0,
        "ess": float(array_stats.ess(chains, method="bulk")) if moves else None,
    }
