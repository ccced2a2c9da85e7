"""The numbers that chapter 1c quotes."""

# Three candidates, and the Beta
assert kinds["posterior"].round(3).tolist() == [0.668, 0.294, 0.037]
assert Beta(2, 6).update(y, n) == Beta(8, 10)
assert round(Beta(8, 10).mean, 2) == 0.44
assert np.round([above_half, lower, upper], 2).tolist() == [0.73, 0.31, 0.83]

# The simulation, whose runs are independent, in standard errors
for happened, chance in [(kept > 0.5, above_half), (np.isin(thetas, kept), 1 / 11)]:
    assert abs(happened.mean() - chance) < 4.5 * np.sqrt(chance * (1 - chance) / happened.size)

# The puzzles
assert np.isclose(in_eta, posterior.cdf(0.5))
assert np.allclose(experimenters.posterior, in_eta)

# The sharp hypothesis
factor = stats.binom.pmf(y, n, 0.5) * 11
assert (round(factor, 2), round(factor / (1 + factor), 2)) == (2.26, 0.69)
assert np.isclose(frequentist.against_null(y, n).posterior["theta = 0.5"], factor / (1 + factor))
assert sharp.p_value.max() < 0.05
assert sharp.posterior.iloc[-1] > 0.99
