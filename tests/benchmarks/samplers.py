"""Effective draws per CPU second, side by side."""

from typing import NamedTuple

import numpy as np
from arviz_stats.base import array_stats

from tests.benchmarks.contests import CONTESTS
from tests.mcse import LIMIT


class Outcome(NamedTuple):
    agreed: bool  # all the samplers, on the posterior
    lead: float | None  # the worse of our forms over the best peer, if both ran


def measure(sampler, draws, seeds):
    """The median rate over seeds, and each scalar's draws from the last."""
    sampler(10, 0, 10)  # compile
    rates = []
    for seed in range(1, seeds + 1):
        posterior, seconds = sampler(draws, seed)
        elements = {
            k: np.moveaxis(x.reshape(*x.shape[:2], -1), -1, 0) for k, x in posterior.items()
        }
        rates.append(min(array_stats.ess(x).min() for x in elements.values()) / seconds)
    return np.median(rates), {name: x[0] for name, x in elements.items()}


def disagreement(draws, reference):
    """The largest gap between two samplers at a variable's median, in standard errors."""
    gaps = []
    for name, x in reference.items():
        below = [(y <= np.median(x)).astype(float) for y in (x, draws[name])]
        error = np.sqrt(sum(0.25 / array_stats.ess(y, method="mean") for y in below))
        gaps.append(abs(below[0].mean() - below[1].mean()) / error)
    return max(gaps)


def show(contest, seeds, only=""):
    """Print one contest, ours first."""
    make, *arguments = CONTESTS[contest]
    print(f"\n{contest:28}{'ESS / CPU s':>12}{'ours / this':>13}{'gap in MCSE':>13}")
    first, gaps, ours, others = None, [], [], []
    for name, (build, draws) in make(*arguments).items():
        if only in name:
            rate, scalars = measure(build(), draws, seeds)
            first = first or (rate, scalars)
            gaps.append(disagreement(scalars, first[1]))
            if name != "by hand":  # shown beside the rest, but neither our default nor a peer
                (ours if name.startswith("derive") else others).append(rate)
            print(f"  {name:26}{rate:12,.1f}{first[0] / rate:13.1f}{gaps[-1]:13.1f}", flush=True)
    lead = min(ours) / max(others) if ours and others else None
    if lead is not None:
        print(f"  {'our worse / best peer':38}{lead:13.2f}", flush=True)
    return Outcome(all(gap < LIMIT for gap in gaps), lead)


def show_group(group, contests, seeds, only=""):
    """Print several contests, and the geometric mean of our leads in them."""
    outcomes = {contest: show(contest, seeds, only) for contest in contests}
    leads = {contest: x.lead for contest, x in outcomes.items() if x.lead is not None}
    mean, worst = None, min(leads, key=leads.get, default=None)
    if leads:
        mean = np.exp(np.log(list(leads.values())).mean())
        print(f"\n{group}: geometric mean {mean:.2f}, least {leads[worst]:.2f} ({worst})")
    return Outcome(all(x.agreed for x in outcomes.values()), mean)
