"""What chapter 12 says, held to its variables."""

from scipy.special import softmax


def close(draws, exact):
    return abs(draws.mean() - exact) < 4.5 * az.mcse(np.asarray(draws))


# The two translations have the same density.
point = {"mu": 19.0, "b": 2.5, "a": np.linspace(16, 24, 10), "tau_log__": -0.5, "tau_a_log__": -2.0}
theirs = {value.name: point[value.name.replace(".", "_")] for value in model.value_vars}
ours = by_hand.compile_logp(mode="FAST_COMPILE")(point)
assert np.isclose(model.compile_logp(mode="FAST_COMPILE")(theirs), ours)
assert {row.step for row in cb.explain(cb.derive(model)).rows} == {"Conjugate"}
assert bugs.read_data(winbugs)["y"].tolist() == [[1, 2, 3], [4, 5, 6]]
assert bugs.read_data(r_dump)["y"].tolist() == [[1, 3, 5], [2, 4, 6]]


def exactly(columns, levels):
    """Given the two precisions, the heights are jointly normal. So the precisions go on a grid."""
    grids = np.meshgrid(np.geomspace(0.03, 1.5, 40), np.geomspace(0.005, 3, 25))
    within, between = (grid.reshape(-1, 1, 1) for grid in grids)
    same_plant = levels * np.kron(np.eye(10), np.ones((6, 6)))
    P = np.linalg.inv(1e4 * columns @ columns.T + same_plant / between + np.eye(60) / within)
    pull, own = P @ y.ravel(), np.diagonal(P, axis1=1, axis2=2)
    within, between = within.ravel(), between.ravel()
    logs = (np.linalg.slogdet(P)[1] - pull @ y.ravel()) / 2
    mass = softmax(logs + np.log(within * between) - within - between)
    squares = (pull**2).sum(1) / within + 60 - own.sum(1) / within
    return {
        "mu": mass @ (1e4 * pull @ columns[:, 0]),
        "b": mass @ (1e4 * pull @ columns[:, 1]),
        "tau": mass @ within,
        "sigma": mass @ within**-0.5,
        "sigma.a": mass @ between**-0.5,
        "deviance": mass @ (60 * np.log(2 * np.pi / within) + squares),
        "LOO": 2 * np.log(mass @ (1 / stats.norm.pdf(pull / own, 0, own**-0.5))).sum(),
    }


powers = np.tile(week - 3.5, 10)[:, None] ** np.arange(3)
exact = [exactly(powers[:, :2], 0), exactly(powers[:, :2], 1), exactly(powers, 1)]
for (name, fit), truth in zip(fits.items(), exact, strict=True):
    for node in ("mu", "b", "tau", "deviance"):
        assert close(fit.posterior[node], truth[node])
    weights = np.exp(-fit.log_likelihood["data"].values)
    error = 2 * az.mcse((weights / weights.mean(axis=(0, 1))).sum(axis=-1))
    assert abs(criteria.LOOIC[name] - truth["LOO"]) < 4.5 * error

# The command's table
cells = {line.split()[0]: line.split()[1:] for line in printed.splitlines() if line.strip()}
for node, simulated in {"mu": 20, "b": 3, "sigma": 1.5, "sigma.a": 2.5}.items():
    mean, _, error, lower, _, upper = map(float, cells[node][:6])
    assert abs(mean - exact[1][node]) < 4.5 * error
    assert lower < simulated < upper

# Our calculations, and the comparison
assert np.isclose(deviance.mean() + p_D, criteria.DIC["own levels"])
assert abs(-2 * np.log(left_out).sum() - criteria.LOOIC["own levels"]) < 0.5
assert 11 < p_D < 12
assert verdict["worse by"]["one line"] > 3 * verdict["standard error"]["one line"]
assert 2 < verdict["worse by"]["own levels, curved"] < 3.3
