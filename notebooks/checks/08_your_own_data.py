"""What chapter 8 says, held to its variables."""

from cookbook.grouped.summary import errors_in_mcse

# Loading, and the first look
assert "see email" in complaint
assert [len(data), data.exposure.sum(), data.events.sum()] == [14, *total[2:]]
assert league.group.iloc[[0, -1]].tolist() == ["Yew", "Larch"]
assert first_look["gap in sds"]["Larch"] > 7
assert (first_look["gap in sds"] < -2).sum() == 2

# The fit
exact = pumps.exact(data)
assert result.attrs["converged"]
assert errors_in_mcse(result, exact).abs().max(axis=None) < 4.5
assert round(exact["median"]["beta"], -3) == 1000

# Speaking to the committee
assert flags.index[flags.flag != "no"].tolist() == ["Larch"]
assert (flags.alert == "no").all()
assert exact.lower["theta[Larch]"] > 0.008
assert data.group[data.exposure.idxmax()] == "Oak"
gaps = report.differences(fit, reference="Oak")
assert np.allclose(1000 * gaps.loc["Larch", ["median", "lower", "upper"]], limits, atol=0.01)
assert "case mix" in " ".join(findings)

# The truth
assert 0.4 < miss["median"] / miss["raw"] < 0.6
assert wards["median"]["Larch"] < wards.raw["Larch"] < truth["Larch"]

# The command
assert sorted(path.name for path in written.iterdir()) == [
    "groups.csv",
    "posterior.nc",
    "report.html",
]
pd.testing.assert_frame_equal(report.groups(reopened), report.groups(fit))
