"""Chapter 2e's samplers against exact answers, in Monte Carlo standard errors."""

from scipy import stats
from tests.mcse import assert_agrees

# The check
assert np.ptp(gaps["shape 2 + n / 2"]) < 1e-6
assert np.ptp(gaps["shape 2 + n"]) > 1
assert "shape" in complaint

# Both models of the measurements, against a grid
grid_mu, grid_sigma = np.meshgrid(np.linspace(6, 14, 401), np.linspace(0.02, 12, 600))
rest = stats.norm.pdf(y[:, None, None], grid_mu, grid_sigma).prod(0) * stats.norm.pdf(grid_mu, 10)
for run, spread, prior in [
    (result, sigmas, stats.gamma.pdf(grid_sigma**-2, 2) / grid_sigma**3),
    (mixed, mixed.posterior["sigma"], stats.expon.pdf(grid_sigma)),
]:
    length = np.average(grid_mu, weights=rest * prior)
    assert round(length, 1) == 10.4
    assert_agrees(run.posterior["mu"], mean=length)
    assert_agrees(spread, mean=np.average(grid_sigma, weights=rest * prior))

diagnostics = az.summary(result, round_to="none")
assert diagnostics.r_hat.max() < 1.005
assert diagnostics.ess_bulk.min() > 2000
assert az.ess(mixed)["sigma"] < az.ess(mixed)["mu"]

# The drawer
for name, (values, truth) in answers.items():
    assert_agrees(values, mean=truth, name=name)
assert max(az.ess(thetas), az.ess(makes)) < thetas.size / 2
