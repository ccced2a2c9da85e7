"""Chapter 2c's samplers against exact answers, in Monte Carlo standard errors."""

from tests.mcse import LIMIT, assert_agrees, errors


def moments(values, weights):
    mean = np.average(values, weights=weights)
    return {"mean": mean, "sd": np.sqrt(np.average((values - mean) ** 2, weights=weights))}


# Monte Carlo, and the Gibbs sampler against the grid
assert round(stats.beta.sf(0.5, 7, 5), 3) == 0.726
assert_agrees([independent], mean=7 / 12)
assert_agrees([draws[500:, 0]], **moments(mus, density))
assert_agrees([draws[500:, 1]], **moments(taus, density))

# A right move leaves the cloud as it was, and the wrong one does not
length = moments(mus, density)
assert_agrees([clouds["After a Gibbs move"]], **length)
assert errors([(clouds["After a wrong move"] - length["mean"]) ** 2], length["sd"] ** 2) < -LIMIT

# The correlated pair, whose start has faded after 50 sweeps
pair = gibbs_pair(0.95, 0, 20_000)
assert_agrees([pair[:, 0]], mean=0, sd=1)
assert_agrees([pair.prod(axis=1)], mean=0.95)
assert max(starts) * 0.95**100 < 0.1

# Metropolis
assert np.exp(log_posterior(np.array([0, 1]))).round(6).tolist() == [0.000977, 0.000484]
assert round(np.exp(log_posterior(1) - log_posterior(0)), 2) == 0.5
assert_agrees([walks[1.3]], **moments(phis, exact))
assert round(2.4 * moments(phis, exact)["sd"], 1) == 1.3
assert accepted[0.03] > 0.95
assert 0.4 < accepted[1.3] < 0.5
assert accepted[30] < 0.05
assert np.allclose(flows, flows.T)
assert np.allclose(crowd["after 10"], target, atol=5e-4)

# Metropolis within Gibbs, against a grid of its own
grid_mu, grid_sigma = np.meshgrid(np.linspace(6, 14, 401), np.linspace(0.02, 12, 600))
weights = stats.norm.pdf(grid_mu, 10, 1) * stats.expon.pdf(grid_sigma)
weights *= stats.norm.pdf(y[:, None, None], grid_mu, grid_sigma).prod(axis=0)
assert_agrees([mixed[:, 0]], **moments(grid_mu, weights))
assert_agrees([mixed[:, 1]], mean=moments(grid_sigma, weights)["mean"])
assert round(length["mean"], 1) == round(moments(grid_mu, weights)["mean"], 1) == 10.4
