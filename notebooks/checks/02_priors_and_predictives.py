"""The numbers that chapter 2 quotes."""

# Prediction
assert np.allclose(averaged, predictive.pmf(counts))
assert predictive.sd > stats.binom.std(future, 0.5)
exact = averaged[target:].sum()
assert (round(exact, 3), round(plugged_in[target:].sum(), 3)) == (0.221, 0.126)
assert abs(np.mean(ups >= target) - exact) < 4.5 * np.sqrt(exact * (1 - exact) / ups.size)

# Elicitation
assert np.allclose([Beta(14, 6).mean, Beta(14, 6).sd], [0.7, 0.1])
assert sureness.max() < stats.binom.pmf([13, 14, 15], 20, 0.7).sum() < 0.535
assert (round(owner.a), round(owner.b, 1), round(owner.sample_size)) == (15, 6.4, 21)

# The mixture
assert np.allclose(makes["posterior weight"], drawer.update(y, n).weights)
assert round(makes["posterior weight"]["long stem"], 2) == 0.14
assert round(np.divide(*makes["marginal likelihood"])) == 2
assert [round(chance_of_winning(p), 2) for p in (FLAT, owner, drawer)] == [0.22, 0.35, 0.31]
