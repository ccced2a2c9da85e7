"""The numbers that chapter 1 quotes."""

# The models
assert round(stats.binom.pmf(6, 10, 0.5), 3) == 0.205
assert np.isclose(jar @ counts, 5)
assert jar[2] > jar[5] < jar[8]

# The likelihood
assert np.allclose(likelihood(grid), table[:, y])
assert np.isclose(grid[likelihood(grid).argmax()], ours.maximum)
assert round(likelihood(0.6) / likelihood(0.5), 2) == 1.22
assert 6.5 < ours.ratio(0.6, 0.3) < 7

# Its areas, by hand and by the cookbook
areas = [below_half / total, above_two / her_total]
assert np.round(areas, 3).tolist() == [0.274, 0.5]
assert np.allclose(areas, [ours.area(0, 0.5), ours.area(0, 0.5, RECIPROCAL)])
