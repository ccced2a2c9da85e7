"""Simulation-based calibration of each recipe and sampler (Talts et al. 2018).

Draw parameters from the prior and data from the model. Under a right sampler the rank of each
true value among its posterior draws is uniform. At full size:

    uv run python -m tests.calibration
"""

import argparse
import sys

import numpy as np
import pandas as pd
import pymc as pm
from scipy import stats

from cookbook import pumps, schools, surgical
from cookbook.gibbs.chain import Chain, Sweep
from cookbook.gibbs.graphs.evaluation import interpret, simulate
from cookbook.gibbs.graphs.joint import Joint
from cookbook.grouped.multilevel import Design
from tests.grouped.cases import binomial, estimates, family_of, poisson, scores

# The lecture's own constants are too vague to simulate from. The weak priors of schools and
# pumps take their scale from the data, so only those of surgical are a prior to draw from.
DESIGNS = {
    "schools": (schools, scores([1, 2, 3, 5, 8]), schools.Priors(3, 2, 0.5, 4, 4, 1.5), "score"),
    "surgical": (
        surgical,
        binomial([5, 9, 20, 40], [0] * 4),
        surgical.Priors(2, 3, 4, 0.3),
        "events",
    ),
    "surgical, weak": (surgical, binomial([5, 9, 20, 40], [0] * 4), None, "events"),
    "pumps": (pumps, poisson([0.4, 1, 3, 9], [0] * 4), pumps.Priors(0.4, 5, 2), "events"),
}
RUNS = [
    (design, sampler)
    for design in DESIGNS
    for sampler in ("lecture", "collapsed")
    if (design, sampler) != ("surgical, weak", "lecture")
]


def rows(data, varied=False):
    """Five groups of these rows, with a covariate whose mix differs between them and a category."""
    rng, group = np.random.default_rng(0), np.arange(len(data)) % 5
    labels = pd.Categorical.from_codes(group, list("ABCDE"))
    kind = pd.Categorical(rng.choice(["a", "b"], len(data)))
    data = data.assign(group=labels, age=rng.normal(group), kind=kind)
    data.attrs = {"adjust": [] if varied else ["age", "kind"], "varied": varied}
    return data


# The centre and scale that the multilevel priors take from the data are held fixed.
MULTILEVEL = {
    "schools, adjusted": (schools, rows(scores([30])), ["dy", "ss", "ybar"]),
    "surgical, adjusted": (surgical, rows(binomial([6] * 30, [2] * 30)), ["events"]),
    "pumps, adjusted": (pumps, rows(poisson([2] * 30, [2] * 30)), ["events"]),
    "surgical, varied": (surgical, rows(binomial([60] * 20, [20] * 20), True), ["events"]),
    "pumps, varied": (pumps, rows(poisson([2] * 20, [9] * 20), True), ["events"]),
}
DESIGNS["estimates"] = (
    schools,
    estimates([0.0] * 4, [0.3, 1, 1, 2]),
    DESIGNS["schools"][2],
    "ybar",
)
FURTHER = [
    ("estimates", "lecture"),
    ("estimates", "collapsed"),
    *((x, "hamiltonian") for x in MULTILEVEL),
]
DRAWS, THIN = 49, {"lecture": 100, "collapsed": 5, "hamiltonian": 10, "nuts": 10}
LEVEL = 1e-4  # for each of about 180 statistics


def model_of(design):
    """The recipe, its model, the quantities to watch, and the names of the observed data."""
    if design in MULTILEVEL:
        recipe, data, observed = MULTILEVEL[design]
        model = recipe.multilevel(
            Design.of(data, recipe.RECIPE.family, merge=not data.attrs["varied"])
        )
        effect, watched = model["effect"], {x.name: x.ravel()[0] for x in model.free_RVs}
        del watched["effect"]
    else:
        recipe, data, priors, *observed = DESIGNS[design]
        model, family = recipe.build(data, priors), family_of(data)
        effect, watched = model[family.effect], {name: model[name] for name in family.hyper}
    return recipe, model, watched | {"first": effect[0], "last": effect[-1]}, observed


def calibrate(design, sampler, replicates, fault=None):
    """P-values of uniformity, for each hyperparameter and the first and last group."""
    recipe, model, watched, observed = model_of(design)
    joint, rng, thin = Joint(model), np.random.default_rng(0), THIN[sampler]
    from_prior = simulate([], [*model.observed_RVs, *watched.values()])
    values = model.replace_rvs_by_values(list(watched.values()))

    if sampler == "nuts":
        posterior = nuts(joint, values)
    else:
        steps = (recipe.RECIPE.collapsed if sampler == "collapsed" else recipe.steps)(model)
        steps = fault(model, steps) if fault else steps
        # The loop that `cookbook.sample` runs, built once for all the data sets.
        sweep = Sweep(joint, [move for step in steps for move in step.moves(joint)], values)

        def posterior(rng, draws):
            traces = np.empty((len(values), draws))
            chain = Chain(sweep, joint.example, rng, list(traces))
            chain.begin(tune=300)
            chain.advance(300 + draws)
            return traces

    ranks = []
    for _ in range(replicates):
        truth = list(from_prior(rng))
        for name in observed:
            model[name].set_value(np.array(truth.pop(0), float))
        draws, truth = posterior(rng, DRAWS * thin)[:, ::thin], np.array(truth)[:, None]
        # Rates near 0 or 1 can round to a tie, which is broken at random.
        below, tied = (draws < truth).sum(1), (draws == truth).sum(1)
        ranks.append((below + (tied + 1) * rng.random(len(below))) / (DRAWS + 1))
    ranks = pd.DataFrame(ranks, columns=list(watched))
    # The second test sees a posterior that is too wide or too narrow.
    tests = {"location": ranks, "spread": abs(2 * ranks - 1)}
    return pd.DataFrame(
        {k: stats.kstest(u, "uniform").pvalue for k, u in tests.items()}, ranks.columns
    )


def nuts(joint, values):
    step, read = pm.NUTS(model=joint.model, target_accept=0.9), interpret(joint.values, values)

    def posterior(rng, draws):
        step.setup_chain(rng, 300, draws)
        step.reset_tuning()
        point, kept = {x.name: value for x, value in joint.example.items()}, []
        for k in range(300 + draws):
            if k == 300:
                step.stop_tuning()
            point, _ = step.step(point)
            kept.append([point[x.name] for x in joint.values])
        return np.array([read(*point) for point in kept[300:]]).T

    return posterior


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replicates", type=int, default=2000)
    parser.add_argument("--nuts-replicates", type=int, default=200)
    parser.add_argument("--only", default="", help="run the designs whose names hold this")
    args = parser.parse_args()
    smallest = []
    runs = RUNS + FURTHER + [(name, "nuts") for name in ("schools", "surgical", "pumps")]
    for design, sampler in (run for run in runs if args.only in " ".join(run)):
        replicates = {"nuts": args.nuts_replicates, "hamiltonian": args.replicates // 4}.get(
            sampler, args.replicates
        )
        smallest.append(calibrate(design, sampler, replicates).min(axis=None))
        print(f"{design:18} {sampler:11} {replicates} data sets, smallest p {smallest[-1]:.4f}")
    sys.exit(bool(min(smallest) < LEVEL))
