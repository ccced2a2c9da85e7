"""What chapter 11 says, held to its variables."""

from scipy import stats
from scipy.special import softmax


def close(draws, mean):
    draws = np.asarray(draws, float)
    return abs(draws.mean() - mean) < 4.5 * az.mcse(draws)


# City and County
assert np.allclose(
    np.array([[4 / 200, 96 / 800], [27 / 900, 18 / 100]]) @ [0.55, 0.45], [0.065, 0.0975]
)

# Our model by quadrature. Given b, m and sigma0, each hospital's effect is a separate integral.
effects = np.linspace(-5, -1.3, 150)
slopes = np.stack(np.meshgrid(np.linspace(0.25, 0.75, 18), np.linspace(0.9, 1.8, 18)), -1).reshape(
    -1, 2
)
M, S = (grid.ravel() for grid in np.meshgrid(np.linspace(-4, -2, 40), np.geomspace(0.06, 1.5, 30)))
risk = expit(effects[:, None, None] + slopes @ x.T)  # effect, slopes, cell
likelihood = stats.binom.logpmf(cells["sum"], cells["size"], risk) @ np.eye(12)[where]
likelihood = np.exp(likelihood - likelihood.max(axis=(0, 1)))
population = stats.norm.pdf(effects, M[:, None], S[:, None])
marginal = np.tensordot(population, likelihood, 1) + 1e-300  # population, slopes, hospital
logs = np.log(marginal).sum(-1) - ((slopes / 2.5) ** 2).sum(-1) / 2
mass = softmax(logs + (np.log(S) - S**2 / 2 - (M / 5) ** 2 / 2)[:, None])
theta = np.average(risk, axis=-1, weights=cells["size"])[..., None]
means = np.tensordot(mass, np.tensordot(population, likelihood * theta, 1) / marginal, 2)
assert all(close(standardised[..., i], means[i]) for i in range(12))
assert all(close(b_draws[..., k], mass.sum(0) @ slopes[:, k]) for k in range(2))
assert close(ours.posterior["sigma0"], mass.sum(1) @ S)
assert [type(step).__name__ for step in steps] == ["Hamiltonian"]

# The two stories, in our model and in the recipe's
assert raw.died.rank()["C"] >= 10
assert raw.died.rank()["J"] <= 3
recipe = report.groups(fit)["median"]
for found in (table.adjusted, recipe):
    assert found.rank()["C"] <= 2
    assert found.idxmax() == "J"
assert (abs(recipe - table.adjusted) < (table.upper - table.lower) / 4).all()
assert 1.7 < (0.5 - b_draws[..., 0].mean()) / b_draws[..., 0].std() < 2.5
shift = np.log(odds_ratios.ratio) * [10, 1] - b_draws.mean(axis=(0, 1))
assert ((shift > 0) & (shift < b_draws.std(axis=(0, 1)))).all()

# The meta-analysis, on a grid of our own
scale = np.sqrt(y.var() + np.median(s**2))
M, S = np.meshgrid(np.linspace(-2.5, 1, 141), np.geomspace(0.1, 4, 120))
logs = stats.norm.logpdf(y, M[..., None], np.hypot(s.to_numpy(), S[..., None])).sum(-1)
mass = softmax(
    logs + stats.norm.logpdf(M, y.mean(), 2.5 * scale) + stats.t.logpdf(S / scale, 3) + np.log(S)
)
assert np.isclose(exact["mean"]["mu0"], (mass * M).sum(), atol=0.001)
assert close(meta.draws("mu0").reshape(4, -1), (mass * M).sum())
assert close(meta.draws("sigma0_2").reshape(4, -1) ** 0.5, (mass * S).sum())
assert np.exp(y[[4, 8]]).round(2).tolist() == [0.24, 1.01]
assert round(given["trial 8's weight"][0], 1) == 0.4
assert ratios["median"].round(1).tolist() == [0.5, 0.5]
assert ratios.upper["the average trial"] < 0.8
assert 0.1 < ratios.lower["a new trial"] < 0.15
assert 1.7 < ratios.upper["a new trial"] < 2
