"""The loop's log density beside PyMC's, for every distribution that PyMC ships and the usual links.

The suite takes the common ones. This takes them all, against PyMC's own compiled code, and also
samples each model with the derived steps:

    uv run --with polyagamma python -m tests.gibbs.densities [NAME ...]
"""

import logging
import sys
import warnings

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor import scalar as ps
from pytensor.compile.mode import Mode
from pytensor.graph.traversal import ancestors

import cookbook as cb
from cookbook.gibbs.compiler import Kernel
from cookbook.gibbs.graphs.evaluation import interpret
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.operations import is_a
from tests.gibbs.twin import compiled_sweep

# How far the states lie from a valid one, on the unconstrained scale.
NEAR, FAR = (0, 0.3, 1, 1), (4, 4, 15, 15, 50, 50, 300, 900)
# A log density below this is one of zero, and a change of order in a product may overflow it.
ENORMOUS = 1e150
WITHOUT_NUMBA = Mode(linker="py", optimizer="fast_run").excluding("fusion", "inplace", "BlasOpt")

X = np.array([-1.3, 0.2, 2.1])
COVARIANCE = np.array([[2.0, 0.6, 0.1], [0.6, 0.9, -0.2], [0.1, -0.2, 1.5]])
NEIGHBOURS = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
REAL, POSITIVE, SHARES = [0.7, -1.2, 2.9], [0.7, 1.2, 2.9], [0.2, 0.1, 0.7]
COUNTS, CLASSES = [3, 0, 4], [2, 0, 1]
START = {"init_dist": pm.Normal.dist(0, 2)}
STARTS = {"init_dist": pm.MvNormal.dist(np.zeros(3), COVARIANCE)}

# Data, and the arguments in m (real), s and t (positive), p (a probability) and w (weights).
DISTRIBUTIONS = {
    "Normal": (REAL, lambda m, s: {"mu": m * X, "tau": s}),
    "StudentT": (REAL, lambda m, s, t: {"nu": t, "mu": m, "sigma": s}),
    "Cauchy": (REAL, lambda m, s: {"alpha": m, "beta": s}),
    "Laplace": (REAL, lambda m, s: {"mu": m, "b": s}),
    "Logistic": (REAL, lambda m, s: {"mu": m, "s": s}),
    "Gumbel": (REAL, lambda m, s: {"mu": m, "beta": s}),
    "Moyal": (REAL, lambda m, s: {"mu": m, "sigma": s}),
    "AsymmetricLaplace": (REAL, lambda m, s, t: {"kappa": t, "mu": m, "b": s}),
    "ExGaussian": (REAL, lambda m, s, t: {"mu": m, "sigma": s, "nu": t}),
    "SkewNormal": (REAL, lambda m, s: {"mu": m, "sigma": s, "alpha": m}),
    "SkewStudentT": (REAL, lambda m, s, t: {"a": t, "b": s, "mu": m, "sigma": s}),
    "TruncatedNormal": (REAL, lambda m, s: {"mu": m, "sigma": s, "lower": -2, "upper": 3}),
    "Truncated": (POSITIVE, lambda s, t: {"dist": pm.Gamma.dist(t, s), "upper": 3}),
    "Censored": (REAL, lambda m, s: {"dist": pm.Normal.dist(m, s), "lower": -1.2, "upper": 2.9}),
    "Uniform": (REAL, lambda s: {"lower": -2, "upper": 3 + s}),
    "Triangular": (REAL, lambda p: {"lower": -2, "c": p, "upper": 3}),
    "VonMises": (REAL, lambda m, s: {"mu": m, "kappa": s}),
    "Interpolated": (REAL, lambda: {"x_points": 3 * X, "pdf_points": np.array(SHARES)}),
    "Flat": (None, lambda: {}),
    "HalfFlat": (None, lambda: {}),
    "DiracDelta": (None, lambda: {"c": 2}),
    "Gamma": (POSITIVE, lambda s, t: {"alpha": t, "beta": s}),
    "InverseGamma": (POSITIVE, lambda s, t: {"alpha": t, "beta": s}),
    "Exponential": (POSITIVE, lambda m: {"lam": pt.exp(m * X)}),
    "ChiSquared": (POSITIVE, lambda t: {"nu": t}),
    "HalfNormal": (POSITIVE, lambda s: {"sigma": s}),
    "HalfCauchy": (POSITIVE, lambda s: {"beta": s}),
    "HalfStudentT": (POSITIVE, lambda s, t: {"nu": t, "sigma": s}),
    "LogNormal": (POSITIVE, lambda m, s: {"mu": m, "sigma": s}),
    "Weibull": (POSITIVE, lambda s, t: {"alpha": t, "beta": s}),
    "Wald": (POSITIVE, lambda s, t: {"mu": s, "lam": t}),
    "Rice": (POSITIVE, lambda s, t: {"nu": t, "sigma": s}),
    "Pareto": (POSITIVE, lambda p, t: {"alpha": t, "m": 0.7 * p}),
    "PolyaGamma": (POSITIVE, lambda m, t: {"h": t, "z": m}),
    "Beta": (SHARES, lambda p, s: {"alpha": p * s, "beta": (1 - p) * s}),
    "Kumaraswamy": (SHARES, lambda s, t: {"a": s, "b": t}),
    "LogitNormal": (SHARES, lambda m, s: {"mu": m, "sigma": s}),
    "Bernoulli": ([1, 0, 1], lambda m: {"logit_p": m * X}),
    "Binomial": (COUNTS, lambda p: {"n": 4, "p": p}),
    "BetaBinomial": (COUNTS, lambda s, t: {"n": 4, "alpha": s, "beta": t}),
    "Poisson": (COUNTS, lambda s: {"mu": s * np.array(POSITIVE)}),
    "NegativeBinomial": (COUNTS, lambda m, t: {"mu": pt.exp(m * X), "alpha": t}),
    "Geometric": ([3, 1, 4], lambda p: {"p": p}),
    "HyperGeometric": (COUNTS, lambda: {"N": 12, "k": 6, "n": 5}),
    "DiscreteUniform": (COUNTS, lambda: {"lower": 0, "upper": 4}),
    "DiscreteWeibull": (COUNTS, lambda p, t: {"q": p, "beta": t}),
    "Categorical": (CLASSES, lambda m: {"logit_p": m * X}),
    "OrderedLogistic": (CLASSES, lambda m, s: {"eta": m * X, "cutpoints": pt.stack([0, s])}),
    "OrderedProbit": (CLASSES, lambda m, s: {"eta": m * X, "cutpoints": pt.stack([0, s])}),
    "ZeroInflatedPoisson": (COUNTS, lambda p, s: {"psi": p, "mu": s}),
    "ZeroInflatedBinomial": (COUNTS, lambda p, m: {"psi": p, "n": 4, "p": pt.sigmoid(m)}),
    "ZeroInflatedNegativeBinomial": (COUNTS, lambda p, s, t: {"psi": p, "mu": s, "alpha": t}),
    "HurdlePoisson": (COUNTS, lambda p, s: {"psi": p, "mu": s}),
    "HurdleNegativeBinomial": (COUNTS, lambda p, s, t: {"psi": p, "mu": s, "alpha": t}),
    "HurdleGamma": ([0.0, 1.2, 2.9], lambda p, s, t: {"psi": p, "alpha": t, "beta": s}),
    "HurdleLogNormal": ([0.0, 1.2, 2.9], lambda p, m, s: {"psi": p, "mu": m, "sigma": s}),
    "NormalMixture": (REAL, lambda w, m, s: {"w": w, "mu": m * X, "sigma": s}),
    "Mixture": (
        COUNTS,
        lambda p, s: {"w": [p, 1 - p], "comp_dists": [pm.Poisson.dist(s), pm.Poisson.dist(2)]},
    ),
    "CustomDist": (REAL, lambda: {"logp": lambda x: -pt.log(pt.exp(x) + pt.exp(-x))}),
    "Dirichlet": (SHARES, lambda w, s: {"a": w * s}),
    "StickBreakingWeights": (SHARES, lambda s: {"alpha": s, "K": 2}),
    "Multinomial": (COUNTS, lambda w: {"n": 7, "p": w}),
    "DirichletMultinomial": (COUNTS, lambda w, s: {"n": 7, "a": w * s}),
    "OrderedMultinomial": (COUNTS, lambda m, s: {"eta": m, "cutpoints": pt.stack([0, s]), "n": 7}),
    "MvNormal": (REAL, lambda m, s: {"mu": m * X, "cov": s * COVARIANCE}),
    "MvStudentT": (REAL, lambda m, s, t: {"nu": t, "mu": m * X, "scale": s * COVARIANCE}),
    "ZeroSumNormal": ([1.0, 2, -3], lambda s: {"sigma": s}),
    "CAR": (REAL, lambda m, p, s: {"mu": m * X, "W": NEIGHBOURS, "alpha": p, "tau": s}),
    "ICAR": (REAL, lambda s: {"W": NEIGHBOURS, "sigma": s}),
    "KroneckerNormal": (
        REAL,
        lambda m, s: {"mu": m * X, "covs": [COVARIANCE, [[2.0]]], "sigma": s},
    ),
    "MatrixNormal": (
        COVARIANCE,
        lambda m, s: {"mu": m * COVARIANCE, "rowcov": s * COVARIANCE, "colcov": COVARIANCE},
    ),
    "Wishart": (COVARIANCE, lambda: {"nu": 5, "V": COVARIANCE}),
    "LKJCorr": (None, lambda: {"n": 3, "eta": 2, "shape": None}),
    "LKJCholeskyCov": (
        None,
        lambda s: {"n": 3, "eta": 2, "sd_dist": pm.Exponential.dist(s), "shape": None},
    ),
    "GaussianRandomWalk": (REAL, lambda m, s: {"mu": m, "sigma": s} | START),
    "RandomWalk": (REAL, lambda m, s: {"innovation_dist": pm.Laplace.dist(m, s)} | START),
    "MvGaussianRandomWalk": (COVARIANCE, lambda m: {"mu": m * X, "cov": COVARIANCE} | STARTS),
    "MvStudentTRandomWalk": (
        COVARIANCE,
        lambda m, t: {"nu": t, "mu": m * X, "scale": COVARIANCE} | STARTS,
    ),
    "AR": (REAL, lambda p, s: {"rho": pt.stack([p]), "sigma": s} | START),
    "GARCH11": (REAL, lambda p, s: {"omega": s, "alpha_1": p, "beta_1": 0.2, "initial_vol": 1.0}),
    "EulerMaruyama": (
        REAL,
        lambda m: {"dt": 0.1, "sde_fn": lambda x, a: (a * x, 1.5), "sde_pars": (m,)} | START,
    ),
    "Simulator": (
        REAL,
        lambda m: {"fn": lambda rng, m, size: rng.normal(m, 1, size), "params": [m]},
    ),
}
# Other names for those, and classes that are not distributions.
OTHERS = (
    "Lognormal DensityDist WishartBartlett Continuous Discrete Distribution SymbolicRandomVariable"
)

# Probabilities as people write them out.
LINKS = {
    "logistic": lambda x: 1 / (1 + pt.exp(-x)),
    "odds": lambda x: pt.exp(x) / (1 + pt.exp(x)),
    "complement": lambda x: 1 - 1 / (pt.exp(x) + 1),
    "tanh": lambda x: 0.5 * (1 + pt.tanh(x / 2)),
    "invlogit by group": lambda x: pm.math.invlogit(x)[[2, 0, 0]],
    "erf": lambda x: 0.5 * (1 + pt.erf(x / np.sqrt(2))),
    "erfc": lambda x: pt.erfc(-x / np.sqrt(2)) / 2,
    "invprobit": pm.math.invprobit,
    "cloglog": lambda x: 1 - pt.exp(-pt.exp(x)),
    "loglog": lambda x: pt.exp(-pt.exp(-x)),
    "cauchit": lambda x: 0.5 + pt.arctan(x) / np.pi,
    "softmax": lambda x: pt.exp(x) / pt.exp(x).sum(),
    "two exponentials": lambda x: pt.exp(x - pt.log(pt.exp(x) + pt.exp(0.3 * x))),
    "log sum": lambda x: pt.exp(x - pt.log(pt.exp(x).sum())),
    "softplus": lambda x: pt.exp(-pt.log(1 + pt.exp(x))),
    "guessing": lambda x: 0.25 + 0.75 / (1 + pt.exp(-x)),
    "product": lambda x: pt.exp(-(x**2)) * pt.exp(x**2 - abs(x)),
}

# Known differences, which the full run prints. All lie where the log density is below -25.
ROUNDED = {
    "Triangular": "a value within 1e-16 of a bound rounds to it",
    "Wishart": "a matrix is singular to 16 digits",
    "softmax": "both lose digits in 1 - p",
    "guessing": "both lose digits in 1 - p",
}

HYPERPRIORS = {
    "m": lambda: pm.Normal("m", 0.3, 1),
    "s": lambda: pm.Gamma("s", 4, 3),
    "t": lambda: pm.LogNormal("t", 1, 0.3),
    "p": lambda: pm.Beta("p", 3, 4),
    "w": lambda: pm.Dirichlet("w", [2, 3, 4]),
}


def model_of(names):
    """Each distribution as a prior and as a likelihood, and each link in a Bernoulli likelihood."""
    with pm.Model() as model:

        def given(build):
            wanted = build.__code__.co_varnames[: build.__code__.co_argcount]
            return build(*(model[k] if k in model.named_vars else HYPERPRIORS[k]() for k in wanted))

        for name in names:
            if name in LINKS:
                p = LINKS[name](given(lambda m: m * X))
                pm.Bernoulli(name, p, observed=[[0, 0, 0], [1, 1, 1]])
                continue
            data, build = DISTRIBUTIONS[name]
            shape = {"shape": np.shape(data) or 3}
            getattr(pm, name)(name, **shape | given(build))
            if data is not None:
                getattr(pm, name)(f"{name} data", **shape | given(build), observed=data)
    return model


def addends_in(term):
    sums = [x for x in ancestors([term]) if is_a(x, (ps.Add, ps.Sub)) and x.dtype == "float64"]
    return [addend.astype("float64") for x in sums for addend in x.owner.inputs]


def disagreements(model, mode=None, terms=None):
    """Where the loop's log density is not PyMC's.

    Far out, the loop may be finite where PyMC has overflowed, but never the other way round.
    """
    joint, rng = Joint(model), np.random.default_rng(0)
    terms = terms or joint.terms
    reference = model.compile_logp(list(terms), sum=False, mode=mode)
    kernel = Kernel(joint.values, [], list(terms.values()))
    addends = [interpret(joint.values, addends_in(term)) for term in terms.values()]
    found = []
    for distance in NEAR + FAR:
        point = {}
        for value, x in joint.example.items():
            step = rng.normal(0, distance, x.shape)
            point[value] = np.asarray(x + (step if x.dtype.kind == "f" else step.round()), x.dtype)
        theirs = reference({value.name: x for value, x in point.items()})
        _, ours = compiled_sweep(kernel, point, theirs)
        for owner, a, b, parts in zip(terms, ours, theirs, addends, strict=True):
            # Where large terms cancel, the order of the sum decides the last digits.
            sizes = [np.nan_to_num(abs(x), posinf=0).max() for x in parts(*point.values())]
            close = np.isclose(a, b, rtol=1e-7, atol=1e-7 + 1e-14 * max(sizes, default=0))
            same = np.where(abs(b) < ENORMOUS, close, distance in FAR or ~np.isfinite(a))
            if not same.all():
                found.append(
                    f"{owner.name} at {distance}: {a[~same][0]:.9g}, not {b[~same][0]:.9g}"
                )
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    failed = False
    for name in sys.argv[1:] or [*DISTRIBUTIONS, *LINKS]:
        try:
            found = disagreements(model := model_of([name]))
            cb.sample(model=model, draws=100, tune=100, chains=1, random_seed=1, progressbar=False)
        except Exception as error:
            refused = isinstance(error, ValueError) and name in str(error)
            print(f"{name}: {'refused' if refused else 'FAILED'}: {error!r:.300}", flush=True)
            failed |= not refused
        else:
            known = f" (known: {ROUNDED[name]})" if found and name in ROUNDED else ""
            print(f"{name}: {'; '.join(found) or 'agrees'}{known}", flush=True)
            failed |= bool(found) and not known
    sys.exit(failed)
