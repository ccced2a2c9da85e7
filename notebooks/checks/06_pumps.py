"""What chapter 6 says, held to its variables."""

from pymc.model.transform.conditioning import remove_value_transforms

# The data, and the update by hand
assert (y / t)[[0, 8, 9]].round(2).tolist() == [0.05, 1.9, 2.1]
assert ((0.7 + y) / (0.9 + t))[8:].round(2).tolist() == [1.57, 1.99]

# The conditional of alpha differs from the joint density by a constant.
log_joint = remove_value_transforms(model).compile_logp(mode="FAST_COMPILE")
points = [{"alpha": value, "beta": 0.8, "theta": y / t} for value in (0.1, 0.7, 3.0)]
assert np.ptp([log_joint(point) - log_alpha_conditional(**point) for point in points]) < 1e-6

# Sampling and collapsing
for run in (gibbs, collapsed):
    assert errors_in_mcse(run, exact).abs().max(axis=None) < 4.5
assert 0.05 < ess["lecture"] / 40_000 < 0.15
assert ess["collapsed"] > 20_000
assert np.allclose(means, exact["mean"][hyper], rtol=1e-4)
assert fleets.loc[300, "lecture"] < 200
assert fleets["collapsed"].min() > 10_000

# The answer
assert np.allclose(chance[["7", "8", "9", "10"]], [1 / 3, 1 / 3, 3 / 4, 1], atol=0.03)
above = 1.0 * (new_pump > 1)
expected = report.new_group(fit, threshold=1).p_above_threshold.item()
assert abs(above.mean() - expected) < 4.5 * az.mcse(above)
assert limits[1] < exact["median"]["theta[1]"] < exact["median"]["theta[10]"] < limits[2]
