"""How often `regression` remarks on a true line: python -m tests.foundations.line_alarms"""

from collections import Counter

import numpy as np

from cookbook import regression
from cookbook.foundations.line import Priors
from cookbook.foundations.line_checks import check_line

TOPICS = ["slope", "root", "sigma", "curve"]


def alarms(points, runs, rng, fanning=False):
    """The share of data sets with each remark, when their lines come from the lecture's priors."""
    priors, found = regression.LECTURE, Counter()
    guess, worth = priors.sigma
    for _ in range(runs):
        x = rng.uniform(0, 4, points)
        sigma = guess * np.sqrt(worth / rng.chisquare(worth)) * (x if fanning else 1)
        y = rng.normal(rng.normal(*priors.slope) * (x - rng.normal(*priors.root)), sigma)
        found.update(each.topic for each in check_line(x, y, Priors() if fanning else priors))
    return {topic: found[topic] / runs for topic in TOPICS}


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    for points in 5, 15, 30, 200:
        shares = alarms(points, 2000, rng)
        shares["curve, with scatter in proportion to x"] = alarms(points, 2000, rng, True)["curve"]
        print(points, "points:", ", ".join(f"{name} {share:.1%}" for name, share in shares.items()))
