"""What chapter 9 says, held to its variables. No exact answer here has a latent variable."""

from scipy.special import log_ndtr


def agrees(draws, values, logs):
    """Whether the mean and mean square of draws are those of `values` on a grid of log density."""
    weights = np.exp(logs - logs.max())
    mean = np.average(values, weights=weights)
    pairs = [
        (draws, mean),
        ((draws - mean) ** 2, np.average((values - mean) ** 2, weights=weights)),
    ]
    return all(abs(found.mean() - exact) < 4.5 * az.mcse(found) for found, exact in pairs)


# The grid is in the line's height at 80 degrees, its slope, and log tau.
height, B1, T = np.meshgrid(
    np.linspace(46, 54, 40), np.linspace(0.1, 0.95, 40), np.geomspace(0.015, 0.25, 30)
)
B0 = height - 80 * B1
prior = -((B0 / 100) ** 2 + (B1 / 10) ** 2) / 2 - 10 * T + np.log(T)
line, sd = B0[..., None] + B1[..., None] * x, T[..., None] ** -0.5
seen = stats.norm.logpdf(y, line, sd)
unlabelled = stats.norm.logpdf(y, height[..., None], np.hypot(sd, 10 * B1[..., None]))
log_complete = prior + seen.sum(-1)
log_censored = prior + np.where(survived, log_ndtr((line - limit) / sd), seen).sum(-1)
log_missing = prior + np.where(lost, unlabelled, seen).sum(-1)

for run, logs in [(complete, log_complete), (censored, log_censored), (missing, log_missing)]:
    assert run.attrs["converged"]
    assert agrees(run.posterior["beta"].values[..., 0], B0, logs)
    assert agrees(run.posterior["beta"].values[..., 1], B1, logs)
    assert agrees(run.posterior["tau"].values, T, logs)
assert not agrees(censored.posterior["beta"].values[..., 1], B1, log_complete)

# The samplers by hand
assert agrees(chains["as a block"][None, 10:, 1], B1, log_complete)
assert az.ess(chains["as a block"][None, :, 1]) > 3000
assert az.ess(chains["one at a time"][None, :, 1]) < 150

# Censoring
assert all(fitted[0] < slopes["all the data"][0] - 0.08 for fitted in list(slopes.values())[1:])

# Probit
middle, G1 = np.meshgrid(np.linspace(-1.5, 1.5, 80), np.linspace(0, 0.35, 80))
G0 = middle - 80 * G1
log_probit = log_ndtr(np.where(held, 1, -1) * (G0[..., None] + G1[..., None] * x)).sum(-1)
log_probit -= ((G0 / 100) ** 2 + (G1 / 10) ** 2) / 2
assert agrees(probit.posterior["gamma"].values[..., 0], G0, log_probit)
assert agrees(probit.posterior["gamma"].values[..., 1], G1, log_probit)
assert az.ess(probit.posterior["gamma"].values[..., 1]) < 4000

# Missing values
assert ((low < x[lost]) & (x[lost] < high)).mean() > 0.75

# The answer
sound, width = answers.iloc[[0, 1, 3, 5]], answers.upper - answers.lower
assert ((sound.lower < 0.5) & (sound.upper > 0.5)).all()
assert (width[sound.index[1:]] > width["complete data"]).all()
assert width["censored, written as 53"] < width["complete data"]
assert width.idxmax() == "pass or fail, augmented"
assert answers.upper["censored, written as 53"] < 0.4
assert abs(answers["median"]["lost labels, rows dropped"] - 0.5) < 0.03
assert 0.44 < repeats.mean() < 0.465
