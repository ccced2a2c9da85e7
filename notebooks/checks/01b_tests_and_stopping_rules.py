"""The numbers that chapter 1b quotes."""

# The test
assert at_least[9] / 1024 < 0.05 < at_least[8] / 1024
assert round(stats.binom.sf(8, n, 0.7), 2) == 0.15

# The p-values, by counting and by the cookbook
by_counting = [at_least[6] / 1024, at_least[6] / 1024, (84 + 36 + 9 + 1) / 512]
assert np.allclose(p_values.p_value.iloc[:3], by_counting)
assert np.allclose([results.sf(y - 1) for results in plans.values()], by_counting[1:])
assert np.round(by_counting, 3).tolist() == [0.377, 0.377, 0.254]
assert p_values.p_value.min() > 0.05

# The likelihood principle
for curve in likelihoods.values():
    assert np.allclose(curve / curve.max(), likelihoods["A"] / likelihoods["A"].max())
assert np.allclose(lumped.iloc[:, 0], 5 / 7)
assert np.ptp(lumped.iloc[:, 1]) > 0.5
