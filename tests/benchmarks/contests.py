"""The posteriors of the benchmark, and the samplers that meet on each."""

import numpy as np
import pymc as pm
from scipy import special

import cookbook as cb
from cookbook import pumps, schools, surgical
from tests import bugs
from tests.benchmarks import peers, regressions
from tests.benchmarks.kinds import KINDS, probit_by_hand
from tests.benchmarks.peers import PROGRAMS, TUNE
from tests.grouped import cases

GROUPS = 2000
# Draws a chain in the regressions and the kinds, the same for every sampler of a contest.
DRAWS = 2000
FEWER_DRAWS = dict.fromkeys(["VerbAgg", "InstEval", "guImmun", "gaussian_process"], 1000)
# Each would take minutes, and is not the best peer.
LEFT_OUT = {"InstEval": ("nutpie non-centred", "JAGS with glm")}


def simulated(recipe, groups=GROUPS):
    """Data like the lecture's, with many groups."""
    rng = np.random.default_rng(0)
    if recipe is schools:
        return cases.scores(rng.integers(2, 40, groups), between=0.3)
    if recipe is surgical:
        trials = rng.integers(40, 800, groups)
        return cases.binomial(trials, rng.binomial(trials, rng.beta(8, 95, groups)))
    exposure = np.exp(rng.uniform(0, 5, groups))
    return cases.poisson(exposure, rng.poisson(exposure * rng.gamma(0.7, 1.1, groups)))


def hierarchy(recipe, large):
    """Name -> (how to build the sampler, draws a chain), under the lecture's priors."""
    data = simulated(recipe) if large else recipe.load()
    model = recipe.model(data, "lecture")
    names = [rv.name for rv in model.free_RVs]
    many, few = (4000, 1000) if large else (100_000, 10_000)
    special_peers = {schools: schools_peers, surgical: surgical_peers, pumps: pumps_peers}[recipe]
    samplers = {
        "collapsed": (
            lambda: peers.compiled(model, recipe.RECIPE.collapsed(model), names, 200),
            many,
        ),
        "lecture steps": (lambda: peers.compiled(model, recipe.steps(model), names), many),
        "nutpie": (lambda: peers.nutpie(model, names), many // 2),
    }
    others, numpy_steps = special_peers(data, model, names, many // 2, few)
    if not large:
        others |= {
            "lecture steps in pm.sample": (
                lambda: peers.under_pymc(model, lambda: recipe.steps(model), names),
                few,
            ),
            "NumPy steps in pm.sample": (lambda: peers.under_pymc(model, numpy_steps, names), few),
            "PyMC NUTS": (lambda: peers.under_pymc(model, lambda: None, names), few // 2),
        }
    return samplers | others


def schools_peers(data, model, names, many, few):
    y, school = data.value.to_numpy(), data.group.cat.codes.to_numpy()
    n = np.bincount(school)
    ybar = np.bincount(school, y) / n
    ss, sizes = ((y - ybar[school]) ** 2).sum(), {"N": len(y), "J": len(n)}

    def sweep(point, rng):
        tau, mu0, tau0 = np.exp(point["tau_log__"]), point["mu0"], np.exp(point["tau0_log__"])
        p = n * tau + tau0
        mu = (n * ybar * tau + mu0 * tau0) / p + rng.standard_normal(len(n)) / np.sqrt(p)
        tau = rng.gamma(0.001 + len(y) / 2) / (0.001 + (ss + n @ (ybar - mu) ** 2) / 2)
        p0 = len(n) * tau0 + 1e-4
        mu0 = rng.normal(mu.sum() * tau0 / p0, p0**-0.5)
        tau0 = rng.gamma(0.001 + len(n) / 2) / (0.001 + ((mu - mu0) ** 2).sum() / 2)
        scalars = {"mu0": mu0, "tau_log__": np.log(tau), "tau0_log__": np.log(tau0)}
        return {"mu": mu} | {name: np.array(x) for name, x in scalars.items()}

    with pm.Model() as summarised:
        tau, tau0 = pm.Gamma("tau", 0.001, 0.001), pm.Gamma("tau0", 0.001, 0.001)
        mu = pm.Normal("mu", pm.Normal("mu0", 0, 100), tau=tau0, shape=len(n))
        pm.Normal("ybar", mu, tau=n * tau, observed=ybar)
        pm.Gamma("ss", (len(y) - len(n)) / 2, tau / 2, observed=ss)
    by_pupil = sizes | {"y": y, "school": school.astype(int) + 1}
    by_school = sizes | {"ybar": ybar, "n": n, "ss": ss}
    return {
        "JAGS": (lambda: peers.jags(PROGRAMS["schools"], by_pupil, names), few),
        "JAGS, by summaries": (
            lambda: peers.jags(PROGRAMS["schools_summaries"], by_school, names),
            many,
        ),
        "nutpie, by summaries": (lambda: peers.nutpie(summarised, names), many),
    }, lambda: [peers.NumpyStep(model.free_RVs, sweep)]


def surgical_peers(data, model, names, many, few):
    n, r = data.trials.to_numpy(), data.events.to_numpy()

    def theta(point, rng):
        mu, phi = special.expit(point["mu_logodds__"]), np.exp(point["phi_log__"])
        return {"theta_logodds__": special.logit(rng.beta(mu * phi + r, (1 - mu) * phi + n - r))}

    def steps():
        walks = [pm.Metropolis([model[name]]) for name in ("mu", "phi")]
        return [peers.NumpyStep([model["theta"]], theta), *walks]

    given = {"J": len(n), "n": n, "r": r}
    return {"JAGS": (lambda: peers.jags(PROGRAMS["surgical"], given, names), many)}, steps


def pumps_peers(data, model, names, many, few):
    t, y = data.exposure.to_numpy(), data.events.to_numpy()

    def sweep(point, rng):
        alpha, beta = np.exp(point["alpha_log__"]), np.exp(point["beta_log__"])
        theta = rng.standard_gamma(alpha + y) / (beta + t)
        beta = rng.gamma(0.1 + len(y) * alpha) / (1 + theta.sum())
        return {"theta_log__": np.log(theta), "beta_log__": np.array(np.log(beta))}

    def steps():
        conjugate = peers.NumpyStep([model["theta"], model["beta"]], sweep)
        return [conjugate, pm.Metropolis([model["alpha"]])]

    given = {"J": len(t), "t": t, "y": y}
    return {"JAGS": (lambda: peers.jags(PROGRAMS["pumps"], given, names), many)}, steps


def example(name):
    """A BUGS example: `derive` beside JAGS, with and without its glm module."""
    model, table = bugs.MODELS[name](), bugs.table(name)
    names = [rv.name for rv in model.free_RVs if rv.dtype == "float64"]
    data = {column: values.to_numpy() for column, values in table.items()}
    inits = {x: 1 for x in names if x.startswith(("tau", "sigma"))}
    if name in ("dyes", "rats"):
        data = {"y": table.to_numpy(float)}
        data |= {"x": table.columns.to_numpy(float)} if name == "rats" else {}
    if name == "eyes":
        data["z"] = np.r_[1, np.full(46, np.nan), 2]
        inits = {"lambda1": 535, "shift": 5, "tau": 0.1}
    return {
        "derive": (lambda: peers.compiled(model, cb.derive(model), names), 50_000),
        "JAGS": (lambda: peers.jags(PROGRAMS[name], data, names, inits), 20_000),
        "JAGS with glm": (lambda: peers.jags(PROGRAMS[name], data, names, inits, "glm"), 20_000),
    }


def regression(name):
    """Both forms under `derive` and nutpie, and JAGS. All are judged on the centred variables."""
    data = regressions.load(name)
    centred, noncentred = (regressions.model_of(data, form) for form in (True, False))
    names = [rv.name for rv in centred.free_RVs]
    samplers = {
        "derive centred": lambda: peers.compiled(centred, cb.derive(centred), names),
        "derive non-centred": lambda: peers.compiled(noncentred, cb.derive(noncentred), names),
        "nutpie centred": lambda: peers.nutpie(centred, names, TUNE),
        "nutpie non-centred": lambda: peers.nutpie(noncentred, names, TUNE),
        "JAGS with glm": lambda: peers.jags(*regressions.in_jags(data), names, module="glm"),
    }
    draws, left_out = FEWER_DRAWS.get(name, DRAWS), LEFT_OUT.get(name, ())
    return {label: (build, draws) for label, build in samplers.items() if label not in left_out}


def kind(name):
    """`derive` beside the peers that can run the model. Discrete arrays are not judged."""
    model = KINDS[name]()
    names = [rv.name for rv in model.free_RVs if rv.dtype == "float64" or not rv.ndim]
    samplers = {"derive": lambda: peers.compiled(model, cb.derive(model), names)}
    if name == "probit":
        samplers["by hand"] = lambda: peers.compiled(*probit_by_hand(), names)
    if not model.discrete_value_vars:
        samplers["nutpie"] = lambda: peers.nutpie(model, names, TUNE)
    if name in PROGRAMS:
        data = {x.name: x.get_value() for x in model.data_vars}
        data |= {rv.name: model.rvs_to_values[rv].eval() for rv in model.observed_RVs}
        inits = {rv.name: x for rv, x in model.rvs_to_initial_values.items() if x is not None}
        samplers["JAGS"] = lambda: peers.jags(PROGRAMS[name], data, names, inits)
        samplers["JAGS with glm"] = lambda: peers.jags(PROGRAMS[name], data, names, inits, "glm")
    return {label: (build, FEWER_DRAWS.get(name, DRAWS)) for label, build in samplers.items()}


RECIPES = {"schools": schools, "surgical": surgical, "pumps": pumps}
CONTESTS = (
    {name: (hierarchy, recipe, False) for name, recipe in RECIPES.items()}
    | {f"{name} x {GROUPS}": (hierarchy, recipe, True) for name, recipe in RECIPES.items()}
    | {name: (example, name) for name in ("rats", "dyes", "seeds", "eyes")}
    | {name: (regression, name) for name in regressions.STUDIES}
    | {name: (kind, name) for name in KINDS}
)
