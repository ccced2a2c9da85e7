"""The numbers that chapter 2b quotes."""

from cookbook.foundations import discrete

# A finite space, by hand and by the cookbook
assert np.round(list(fair.values()), 2).tolist() == [0.23, 0.7]
for name, weights in finite_priors.items():
    assert np.isclose(discrete(values, weights).update(y, n).atoms[0.5], fair[name])

# Flat and Jeffreys's priors
assert abs(np.mean(1 / flat < 10) - 0.9) < 4.5 * np.sqrt(0.9 * 0.1 / flat.size)
assert np.allclose(invariance.iloc[:, 0], invariance.iloc[:, 1])
assert [reference.jeffreys_beta(family) for family in plans.values()] == [JEFFREYS, Beta(0, 0.5)]

# Sensitivity
assert sensitivity["P(theta > 0.5)"].round(2).tolist()[:3] == [0.73, 0.74, 0.75]
assert sensitivity["P(theta > 0.5)"]["owner"] > 0.9
assert means.loc[10_000].round(2).tolist() == [0.6, 0.4, 0.4]

# Empirical Bayes
assert eight_pins.mean() == 6
assert 5 < best < 1000
assert marginal[worth >= 6].min() > marginal.max() / 2
