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

CHAINS, TUNE, DRAWS, ENOUGH = 2, 1000, 2000, 400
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


def ours(example, seconds):
    """The command's answer with its default length of run, from an empty compile cache."""
    with tempfile.TemporaryDirectory() as scratch:
        flags = {"PYTENSOR_FLAGS": f"base_compiledir={scratch}", "NUMBA_CACHE_DIR": scratch}
        command, began = [sys.executable, "-m", "cookbook.bugs"], cpu_of_children()
        done = limited([*command, *arguments(example, scratch)], seconds, env=os.environ | flags)
    found = {"status": done.returncode, "cold_seconds": cpu_of_children() - began}
    complaint = done.stderr.strip().rpartition("\n")[2].replace(f"{scratch}/", "")
    return found | {"complaint": complaint} | json.loads(done.stdout or "{}")


def jags(example, seconds):
    """JAGS without `glm` and with it. A run is thinned further until it has enough draws."""
    found = {}
    for modules in ([], ["glm"]):
        thin = 1
        while run := _jags(example, [*example.modules, *modules], thin, LONGEST):
            found["glm" if modules else "plain"] = run
            least = min(x["ess"] for x in run["parameters"].values() if x["ess"])
            longer = min(1.5 * ENOUGH / least, 20, seconds / run["sampling_cpu_seconds"])
            if least >= ENOUGH or longer < 2:
                break
            thin = int(thin * longer)
    # One example has initial values that JAGS refuses.
    return found if found or not example.inits else jags(replace(example, inits=[]), seconds)


def _jags(example, modules, thin, seconds):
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
        script += ["initialize", clock, f"update {TUNE * max(thin // 10, 1)}"]
        script += [f"monitor {x}, thin({thin})" for x in example.monitors]
        script += [f"update {DRAWS * thin}", clock, "coda *", "exit\n"]
        (folder / "script").write_text("\n".join(script))
        limited(["jags", "script"], seconds, cwd=folder)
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
