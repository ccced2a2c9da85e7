"""The BUGS command on programs that others wrote: python -m tests.benchmarks.classic FOLDER

FOLDER is JAGS's classic-bugs, which is compared with JAGS, or the text of MultiBUGS, which is
compared with its published tables. Each run is saved, so a second call goes on where one stopped.
"""

import argparse
import json
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.classic import runs
from tests.benchmarks.classic.corpus import examples
from tests.mcse import LIMIT


def saved(path, run, again=False):
    if again or not path.exists():
        path.write_text(json.dumps(run()))
    return json.loads(path.read_text())


def table_of(run):
    return pd.DataFrame(run["parameters"], dtype=float).T


def speed(run, nodes):
    return table_of(run).ess.reindex(nodes).min() / run["sampling_cpu_seconds"]


def compared(ours, reference):
    """The largest difference of means, in Monte Carlo errors of the two together, and its node."""
    ours = ours.reindex(reference.index).dropna(subset="mean")
    reference = reference.loc[ours.index]
    # Six digits are printed, and a node that never moves has no error of its own.
    floor = 1e-5 * abs(reference["mean"]) + 1e-3 * np.maximum(ours.sd, reference.sd) + 1e-12
    errors = np.sqrt(ours.mcse.fillna(0) ** 2 + reference.mcse**2 + floor**2)
    z = (abs(ours["mean"] - reference["mean"]) / errors).dropna()
    return {"z": z.max(), "node": z.idxmax()}


def row_of(example, ours, theirs):
    row = {"example": example.name, "cold": ours["seconds"]}
    if "parameters" not in ours:
        outcome = {2: "refused", -9: "too slow", -24: "too slow"}.get(ours["status"], "failed")
        return row | {"outcome": outcome, "note": ours["complaint"][:110]}
    table, reference = table_of(ours), example.published
    row |= {"outcome": "converged" if ours["converged"] else "not converged"}
    if theirs:
        row["JAGS"] = max(speed(run, table.index) for run in theirs.values())
        timed = ours["timed"] if "parameters" in ours.get("timed", {}) else ours
        row["ESS/s"] = speed(timed, table.index)
        row["ratio"] = row["ESS/s"] / row["JAGS"]
        row["default ratio"] = speed(ours, table.index) / row["JAGS"]
        reference = max(map(table_of, theirs.values()), key=lambda x: x.ess.min())
    return row if reference is None else row | compared(table, reference)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="examples to run again; by default those not run")
    parser.add_argument("--saved", type=Path, default=Path("classic-runs"), metavar="DIR")
    parser.add_argument("--seconds", type=int, default=60, help="CPU seconds for one of our runs")
    parser.add_argument("--jags-seconds", type=int, default=4, help="for a longer run of JAGS")
    args = parser.parse_args()
    args.saved.mkdir(exist_ok=True)
    rows = []
    for x in examples(args.folder.resolve()):
        if args.names and x.name not in args.names:
            continue
        theirs = {}
        if x.published is None and x.monitors:
            run = partial(runs.jags, x, args.jags_seconds)
            theirs = saved(args.saved / f"{x.name}.jags.json", run)
        run = partial(runs.ours, x, args.seconds, timed=bool(theirs))
        ours = saved(args.saved / f"{x.name}.json", run, again=x.name in args.names)
        rows.append(row_of(x, ours, theirs))
        cells = (f"{k}={v:.3g}" if isinstance(v, float) else v for k, v in rows[-1].items())
        print(*cells, flush=True)
    table = pd.DataFrame(rows).reindex(columns=["outcome", "cold", "z", "ratio", "default ratio"])
    print("\n", table.outcome.value_counts().to_dict())
    print(f"{(table.z < LIMIT).sum()} of {table.z.count()} agree within {LIMIT} Monte Carlo errors")
    print(f"median first answer: {table.cold[table.outcome != 'refused'].median():.1f} CPU seconds")
    for name in ("ratio", "default ratio"):
        if len(ratios := table[name].dropna()):
            mean, slow = np.exp(np.log(ratios).mean()), (ratios < 0.5).sum()
            print(f"{name} of ESS a second to JAGS's: geometric mean {mean:.2f}, {slow} below half")


if __name__ == "__main__":
    main()
