import arviz_stats
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import signal

from cookbook.grouped.summary import convergence_problems, errors_in_mcse, summarize


def draws(*shape):
    return np.random.default_rng(0).normal(size=shape)


def test_the_table_is_arviz_s(monkeypatch):
    monkeypatch.setattr("cookbook.gibbs.convergence.BLOCK", 4000)
    posterior = xr.Dataset(
        {
            "mu": (("chain", "draw"), draws(4, 500)),
            "theta": (("chain", "draw", "g"), draws(4, 500, 3)),
        },
        coords={"g": ["007", "A", "NA"]},
    )
    fit = xr.DataTree.from_dict({"posterior": posterior})
    ours = summarize(fit)
    theirs = arviz_stats.summary(fit, ci_prob=0.95, ci_kind="eti", round_to="none")
    assert list(ours.index) == ["mu", "theta[007]", "theta[A]", "theta[NA]"]
    columns = ["mean", "sd", "eti95_lb", "eti95_ub", "ess_bulk", "r_hat"]
    np.testing.assert_allclose(ours.drop(columns="median"), theirs[columns].astype(float))
    np.testing.assert_allclose(ours["median"][1:], posterior.theta.median(["chain", "draw"]))
    assert convergence_problems(ours) == []


@pytest.mark.parametrize(
    ("where", "value"),
    [(np.s_[:], 1.0), (np.s_[2], 0.0), (np.s_[1, 7], np.nan), (np.s_[1, 7], np.inf)],
)
def test_a_constant_or_broken_chain_has_not_converged(where, value):
    x = draws(4, 500, 2)
    x[..., 1][where] = value
    [problem] = convergence_problems(summarize({"x": x}, diagnose=[]))
    assert problem == "a chain is constant, not finite or too short for x[1]"


@pytest.mark.parametrize("length", [1, 3, 7, 8, 50])
def test_a_short_run_has_not_converged(length):
    assert convergence_problems(summarize({"x": draws(1, length)}))


def test_one_chain_gets_a_split_r_hat():
    steady = draws(1, 2001)
    assert convergence_problems(summarize({"x": steady})) == []
    assert "R-hat" in convergence_problems(summarize({"x": steady + np.linspace(0, 1, 2001)}))[0]


def test_only_the_chosen_elements_are_diagnosed():
    table = summarize({"a": draws(2, 500), "b": draws(2, 500, 3)}, diagnose=[1])
    assert list(table.ess.notna()) == [True, False, True, False]
    assert table["median"].notna().all()


def test_chance_alone_does_not_fail_many_groups_but_a_stray_chain_does():
    x = draws(4, 150, 200)
    table = summarize({"x": x})
    assert table.r_hat.max() > 1.01
    assert convergence_problems(table) == []
    x[0, :, 5] += 1
    assert "x[5]" in convergence_problems(summarize({"x": x[..., :60]}))[0]


def test_errors_in_mcse_are_standard_normal_only_for_right_draws():
    def errors(values, exact):
        posterior = xr.Dataset({"x": (("chain", "draw", "g"), values)})
        return errors_in_mcse(xr.DataTree.from_dict({"posterior": posterior}), exact)

    # Standard normal chains that are worth a ninth of their length.
    chains = signal.lfilter([0.6], [1, -0.8], draws(4, 2100, 100), axis=1)[:, 100:]
    normal = {"mean": 0.0, "sd": 1.0, "lower": -1.96, "median": 0.0, "upper": 1.96}
    exact = pd.DataFrame(normal, index=[f"x[{g}]" for g in range(100)])
    right = errors(chains, exact)
    assert list(right) == ["mean", "lower", "median", "upper"]
    assert right.std().between(0.75, 1.25).all()

    few = exact.head(3)
    assert (errors(chains + 0.4, few)[["mean", "median"]] > 5).all(axis=None)
    assert (errors(chains * 1.5, few)["lower"] < -5).all()
    assert (errors(chains * 0, few)["upper"] < -5).all()
    assert errors(chains, few.assign(mean=np.nan, upper=np.nan)).count().tolist() == [0, 3, 3, 0]
    with pytest.raises(ValueError, match=r"no draws of x\[2\]"):
        errors(chains[:, :, :2], few)
