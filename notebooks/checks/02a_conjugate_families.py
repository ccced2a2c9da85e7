"""Chapter 2a's derivations against the grid, and the numbers that it quotes."""

assert np.allclose(rate_by_grid, rate_posterior.pdf(rates), rtol=1e-3)
assert np.allclose(mean_by_grid, mean_posterior.pdf(means), rtol=1e-3)
assert np.allclose(tau_by_grid, tau_posterior.pdf(taus), rtol=1e-3)

assert (rate_prior.mean(), round(rate_posterior.mean(), 2)) == (0.5, 0.31)
assert np.allclose([lengths.mean(), precision, round(mean, 2), squares], [10.5, 11, 10.45, 3.51])
