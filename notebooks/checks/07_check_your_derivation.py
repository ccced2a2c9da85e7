"""What chapter 7 says, held to its variables."""

from cookbook.gibbs.derivation import agrees

# The test by hand: two flat lines, and a straight one
assert (n, y[y < 0].tolist()) == (66, [-44, -2])
assert max(np.ptp(drift["mu"]), np.ptp(drift["tau"])) < 1e-8
assert np.allclose(np.diff(drift["first"]), drift["first"][1])
assert drift["first"][-1] > 0.5

# The diagnoses
assert "factor 1/2" in verdict(first_try)
assert len(verdict(first_try).splitlines()) == 3
assert verdict(steps) == "The conditionals agree with the model."
said = [
    "the variance was given",
    "the scale was given",
    "1 from the prior plus 33",
    "InverseGamma conditional",
]
for words, diagnosis in zip(said, diagnoses, strict=True):
    assert words in diagnosis

# What the mistake would have done
diagnostics = az.summary(wrong, var_names=names)
assert diagnostics.r_hat.max() < 1.005
assert diagnostics.ess_bulk.min() > 2000
assert errors.loc["corrected"].abs().max(axis=None) < 4.5
assert errors.loc["with the slip"].abs().max(axis=None) > 50
assert 0.65 < wrong.posterior["sigma"].mean() / right.posterior["sigma"].mean() < 0.7
assert 0.8 < wrong.posterior["mu"].std() / right.posterior["mu"].std() < 0.87

# Letting the library derive
assert all(agrees(steps).values())
kinds = [(row.variable, row.step) for row in cb.explain(wider_steps).rows]
assert kinds[0] == ("w", "Conjugate")
assert dict(kinds[1:]) == {"nu": "Metropolis", "mu": "Conjugate", "tau": "Conjugate"}

# With nu unknown, the grid has three dimensions. Two are even in the logs.
Nu, Mu, Tau = np.meshgrid(
    np.geomspace(0.6, 30, 30), np.linspace(24, 31, 30), np.geomspace(0.01, 0.4, 30)
)
logs = stats.t.logpdf(y.reshape(-1, 1, 1, 1), Nu, Mu, Tau**-0.5).sum(axis=0) + np.log(Nu * Tau)
logs += log_gamma(Nu, 2, 0.1) + stats.norm.logpdf(Mu, 0, 100) + log_gamma(Tau, 1, 10)
cube = {"nu": Nu, "mu": Mu, "tau": Tau}
truth = pd.DataFrame({"mean": {k: np.average(x, weights=np.exp(logs)) for k, x in cube.items()}})
assert errors_in_mcse(learnt, truth).abs().max(axis=None) < 4.5
assert abs(truth["mean"]["mu"] - exact["mean"]["mu"]) < 0.15
assert np.allclose(learnt.posterior["nu"].quantile([0.025, 0.975]), [1.5, 5], rtol=0.15)

# The answer
assert exact.upper["mu"] < 30
assert mean_weight[y < 0].max() < 0.15
