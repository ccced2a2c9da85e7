"""The numbers that chapter 1a quotes."""

# Mean squared error: the sums, the algebra and the cookbook agree
assert np.allclose(errors.mse, errors.bias**2 + errors.variance)
assert errors.mse.round(4).tolist()[:2] == [0.021, 0.0157]
assert np.allclose(mse.proportion, grid * (1 - grid) / n)
assert np.allclose(mse.cautious, (n * grid * (1 - grid) + (1 - 2 * grid) ** 2) / (n + 2) ** 2)
assert grid[mse.cautious < mse.proportion][[0, -1]].round(2).tolist() == [0.14, 0.86]
assert mse.idxmin(axis=1).iloc[480] == "stubborn"

# Intervals
assert round(margin[y], 3) == 0.304
assert round(weights[caught].sum(), 3) == 0.886
assert np.isclose(weights[caught].sum(), frequentist.coverage("wald", n, 0.2).item())
assert weights[0] > 0.9 * weights[~caught].sum()
assert np.allclose([lowest, highest], frequentist.interval("clopper-pearson", y, n))
assert (round(lowest, 2), round(highest, 2)) == (0.26, 0.88)
assert (coverage.wald < 0.95).mean() > 0.95
assert coverage.wilson.min() < 0.95 <= coverage["clopper-pearson"].min()
assert coverage.mean().round(2).tolist()[1:] == [0.95, 0.98]
