"""What chapter 4 says, held to its variables."""

# The data, and the two simple answers
assert (len(y), len(n), n.max(), (n == 1).sum()) == (1978, 38, 198, 4)
assert by_school.loc[["31", "17"]].round(2).values.tolist() == [[1, -0.84], [57, -0.79]]
assert abs(y.mean()) < 0.05

# The graph
assert diagrams.SCHOOLS.neighbours("mu0") == {"mu", "tau0"}
assert diagrams.SCHOOLS.neighbours("tau") == {"mu", "y"}

# The three samplers against quadrature
ours = az.from_dict({"posterior": {x: by_hand[:, 50:, k] for k, x in enumerate(names)}})
assert errors_in_mcse(ours, exact.loc[names]).abs().max(axis=None) < 4.5
assert abs(by_hand[:, 10:20, 0]).max() < 0.4
for run in (result, by_pymc):
    assert errors_in_mcse(run, exact).abs().max(axis=None) < 4.5
assert result.attrs["converged"]

# The lecture's numbers
assert (slide - exact.loc[names])[["lower", "upper"]].abs().max(axis=None) < 0.01
assert exact.loc[names, "median"].round(2).tolist() == [-0.01, 0.93, 0.09]
assert round(exact.loc["sigma0_2", "mean"], 2) == 0.1

# Borrowing strength
assert round(exact["median"]["sigma2"] / exact["median"]["sigma0_2"]) == 10
assert pairs["observations"].tolist() == [1, 57, 1, 73]
assert np.allclose(pairs["median"], [-0.09, -0.67, 0.05, 0.49], atol=0.04)

# Does the model fit?
assert unevenness(y) > np.quantile(simulated, 0.99)
assert checks.index[checks.misfit].tolist() == [
    "unequal spread within groups",
    "kurtosis within groups",
]

# The answer
assert 0.08 < share.median() < 0.1
for limit, level in zip(report.new_group(fit).iloc[0][columns], levels, strict=True):
    below = 1.0 * (new_school <= limit)
    assert abs(below.mean() - level) < 4.5 * az.mcse(below)
