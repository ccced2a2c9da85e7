"""What chapter 5 says, held to its variables."""

from cookbook.foundations.empirical import empirical_prior
from pymc.model.transform.conditioning import remove_value_transforms

# The model, and the update by hand
assert data.set_index("group").loc[["A", "D", "H"]].values.tolist() == [
    [47, 0],
    [810, 46],
    [215, 31],
]
assert n.min() == 47
assert held["theta"][[0, 3]].round(3).tolist() == [0.054, 0.059]
low, high = stats.beta.ppf([0.1, 0.9], 0.08 * 20, 0.92 * 20)
assert 8 < high / low < 12

# The conditionals without a name differ from the joint density by a constant.
log_joint = remove_value_transforms(model).compile_logp(mode="FAST_COMPILE")
for name, (conditional, grid) in slices.items():
    points = [held | {name: value} for value in grid[::40]]
    assert np.ptp([log_joint(point) - conditional(**point) for point in points]) < 1e-6

# Both samplers against quadrature
ours = az.from_dict({"posterior": {"mu": by_hand[None, 500:, 0], "phi": by_hand[None, 500:, 1]}})
assert errors_in_mcse(ours, exact.loc[["mu", "phi"]]).abs().max(axis=None) < 4.5
assert errors.max(axis=None) < 4.5
for name in ("mu", "phi"):
    assert 0.3 < result.sample_stats[f"accepted_{name}"].mean() < 0.6
    assert 0.05 < az.ess(result, var_names=name)[name] / 80_000 < 0.2

# The league table
assert round(exact.loc["theta[A]", "median"], 2) == 0.05
assert (table["worst plausible"] - table["best plausible"] + 1).median() >= 8
assert (ranks[["H", "B", "K"]] > 6).mean().min() > 0.93

# Is anyone out of line? The table counts half of a tie, and both sides.
tail = (predicted > 31) + (predicted == 31) / 2
assert abs(tail.mean() - flags.p_value["H"] / 2) < 4.5 * az.mcse(tail)
assert 0.022 < (predicted >= 31).mean() < 0.035
assert (flags.flag == "no").all()
assert np.isclose(flags.p_adjusted.min(), 12 * flags.p_value.min())
assert set(flags.p_value.nsmallest(2).index) == {"A", "H"}
assert {text.get_text() for text in report.funnel(fit).axes[0].texts} >= set(data.group)

# Empirical against full Bayes
assert np.isclose(shapes.sum(), empirical_prior(data).sample_size, rtol=0.01)
assert (shortfall > 0).all()
assert (set(shortfall.nlargest(2).index), shortfall.idxmin()) == ({"A", "H"}, "D")
assert round(exact.upper["phi"] / exact.lower["phi"]) == 10

# The answer
assert (table["P(highest)"].idxmax(), table["P(lowest)"].idxmax()) == ("H", "A")
assert table.loc["A", "P(lowest)"] < 0.5 < table.loc["H", "P(highest)"] < 0.7
