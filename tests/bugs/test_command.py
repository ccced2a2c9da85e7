"""The command and `fit`, with draws held to exact answers."""

import itertools
import json
import re
import runpy

import arviz as az
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cookbook import bugs
from cookbook.bugs.command import main
from cookbook.errors import InputError
from cookbook.gibbs.graphs.evaluation import interpret
from tests.bugs.examples import PROGRAMS, data_of
from tests.mcse import assert_agrees

# Two means with known precision, so that the posterior, DIC and LOO are all in closed form.
PROGRAM = """model {
  for (j in 1:2) {
    for (i in 1:N) { Y[i, j] ~ dnorm(mu.col[j], 4) }
    mu.col[j] ~ dnorm(0, 1.0E-6)
  }
  gap[2, 1] <- mu.col[2] - mu.col[1]
  gap[1, 1] <- 0
  gap[2, 2] <- step(gap[2, 1])
}"""
Y = np.random.default_rng(0).normal([1, 1.1], 0.5, (20, 2)).round(2)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{a} {b}" for a, b in Y]
    (tmp_path / "model.bug").write_text(PROGRAM)
    (tmp_path / "y.txt").write_text("\n".join(["Y[,1] Y[,2]", *rows, "NA NA", "END"]))
    (tmp_path / "n.txt").write_text("list(N = 21, spare = 1)")
    (tmp_path / "inits.R").write_text("mu.col <- c(NA, 3)\ngap <- 1")
    return ["model.bug", "y.txt", "n.txt"]


def test_a_whole_run(files, tmp_path, capsys):
    assert main([*files, "--dic", "--seed", "1", "--out", "out", "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    names = ["gap[2,1]", "gap[2,2]", "mu.col[1]", "mu.col[2]", "Y[21,1]", "Y[21,2]", "deviance"]
    assert list(answer["parameters"]) == names
    assert answer["converged"]
    assert 0 < answer["sampling_cpu_seconds"] < 5
    assert [x["step"] for x in answer["steps"]] == ["Conjugate", "Forward"]
    assert answer["notes"] == ["The program does not use these data: spare."]

    result = az.from_netcdf(tmp_path / "out" / "posterior.nc")
    posterior, sd = result["posterior"], 0.5 / np.sqrt(20)
    assert_agrees(posterior["mu.col"].sel({"mu.col_dim_0": 2}), mean=Y[:, 1].mean(), sd=sd)
    assert_agrees(posterior["Y"][..., 20, 0], mean=Y[:, 0].mean(), sd=np.hypot(0.5, sd))
    assert np.isnan(posterior["gap"][..., 0, 1]).all()
    pd.testing.assert_frame_equal(bugs.summarize(result), pd.DataFrame(answer["parameters"]).T)

    # The deviance is its least value plus a chi-squared with 2 degrees of freedom.
    least, dic = -2 * stats.norm(Y.mean(0), 0.5).logpdf(Y).sum(), answer["dic"]
    assert_agrees(posterior["deviance"], mean=least + 2, sd=2)
    error = 4.5 * answer["parameters"]["deviance"]["mcse"]
    assert dic["pD"] == pytest.approx(2, abs=error)
    assert dic["DIC"] == pytest.approx(least + 4, abs=2 * error)
    others = stats.norm((Y.sum(0) - Y) / 19, 0.5 * np.sqrt(20 / 19))
    assert dic["LOOIC"] == pytest.approx(-2 * others.logpdf(Y).sum(), abs=2 * error)

    index = pd.read_csv("out/CODAindex.txt", sep=" ", header=None, index_col=0)
    first, last = index.loc["mu.col[2]"]
    coda = np.loadtxt("out/CODAchain3.txt")[first - 1 : last]
    assert coda[:, 1] == pytest.approx(posterior["mu.col"][2, :, 1].to_numpy(), rel=1e-9)
    assert coda[0, 0] == answer["tune"] + answer["thin"]
    assert (tmp_path / "out" / "trace.png").read_bytes().startswith(b"\x89PNG")

    # A run that fails says so, and leaves the earlier one. A good one replaces all of it.
    again = [*files, "--dic", "--seed", "1", "--out", "out", "--chains", "2", "--inits", "inits.R"]
    assert main([*again, "--draws", "20"]) == 3
    shown = capsys.readouterr()
    assert not re.search(r"\[0|\d, \d+\]", shown.err)  # The verdict counts from 1 too.
    assert "The earlier fit in out is left as it was" in shown.err
    assert "The initial values of gap are not used" in shown.out
    assert main(again) == 0
    header = next(x for x in capsys.readouterr().out.splitlines() if "ESS" in x)
    assert " ".join(header.split()) == "node mean sd MC error 2.5% median 97.5% ESS R-hat"
    assert sorted(x.name for x in tmp_path.glob("out/CODAchain*")) == [
        "CODAchain1.txt",
        "CODAchain2.txt",
    ]


def test_the_printed_script_builds_the_model(files, tmp_path, capsys):
    assert main([*files, "--pymc"]) == 0
    script = capsys.readouterr().out
    assert script == bugs.translate("model.bug", files[1:])
    assert 'mu_col = pm.Normal("mu.col", 0, tau=1e-06, shape=2)' in script
    assert "build(bugs.read_data('y.txt', 'n.txt'))" in script
    (tmp_path / "model.py").write_text(script)
    built = runpy.run_path("model.py")["build"]({"N": 21, "Y": [*Y, [np.nan, np.nan]]})
    assert built.str_repr() == bugs.model(PROGRAM, files[1:]).str_repr()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--monitor", "mu"], "cannot monitor mu: the program has no such node"),
        (["--monitor", "mu.col[3]"], "the index of mu.col is 3, out of the range 1 to 2"),
        (["--monitor", "Y[1,1]"], "it is data"),
        (["--monitor", "mu.col[N]"], "its indices must be numbers"),
        (["--inits", "absent.R"], "cannot read absent.R"),
        (["--inits", "bad.R"], "the initial value of mu.col must be a vector of 2"),
        (["--draws", "1000000000"], "Ask for at most"),
        (["--out", "."], "will not overwrite model.py"),
        (["bad.R", "n.txt", "--pymc"], "line 4, mu.col[2]: the index of mu.col is 2"),
    ],
)
def test_bad_input(words, message, files, tmp_path, capsys):
    (tmp_path / "bad.R").write_text("mu.col <- 1")
    (tmp_path / "model.py").write_text("mine")
    assert main([*files, *words]) == 2
    shown = capsys.readouterr()
    assert (shown.out, shown.err.count("\n")) == ("", 1)
    assert message in shown.err


def test_a_program_of_constants_is_worked_out():
    result = bugs.fit(
        "model { for (i in 1:3) { s[i] <- sum(x[1:i]) } }", {"x": [1, 2, 4]}, monitor="s[2:3]"
    )
    assert bugs.summarize(result)["mean"].to_dict() == {"s[2]": 3, "s[3]": 7}


@pytest.mark.parametrize(
    ("name", "node", "values"),
    [
        ("mixture", "class", [np.nan] * 3 + [3, 1, np.nan, 2, 2]),
        ("curves", "b", np.arange(16).reshape(2, 8) / 10),
        (
            "network",
            "delta",
            np.where(np.isnan(data_of("network")["r"]), np.nan, [np.nan, 1, 2, 3]),
        ),
    ],
)
def test_initial_values_reach_their_nodes(name, node, values):
    model = bugs.model(PROGRAMS[name], data_of(name), inits={node: values})
    starts = {rv: x for rv, x in model.rvs_to_initial_values.items() if x is not None}
    found, given = interpret(list(starts), model[node])(*starts.values()), ~np.isnan(values)
    assert found[given] == pytest.approx(np.array(values)[given])


def test_long_recurrences_and_censoring_have_their_exact_posteriors():
    program = """model {
      x[1] ~ dnorm(0, 1);  z[1] ~ dbern(0.5)
      for (t in 2:8) {
        x[t] ~ dnorm(0.8 * x[t - 1], 2)
        z[t] ~ dbern(ifelse(z[t - 1], 0.9, 0.2))
      }
      for (t in 1:8) {
        y[t] ~ dnorm(x[t], 1);  w[t] ~ dnorm(z[t], 2)
        time[t] ~ dexp(rate) C(limit[t], )
      }
      rate ~ dgamma(2, 1)
    }"""
    y, time = np.linspace(-1, 2, 8), np.array([1, 2, np.nan, 0.5, np.nan, 3, 1, 2])
    data = {"y": y, "w": y[::-1], "time": time, "limit": np.isnan(time) * 4}
    posterior = bugs.fit(program, data, random_seed=1, progressbar=False)["posterior"]

    steps = (np.eye(8) - 0.8 * np.eye(8, k=-1)) * np.sqrt([1, *[2] * 7])[:, None]
    covariance = np.linalg.inv(steps.T @ steps + np.eye(8))
    assert_agrees(posterior["x"][..., 3], mean=(covariance @ y)[3], sd=covariance[3, 3] ** 0.5)
    paths = np.array(list(itertools.product([0, 1], repeat=8)))
    weights = stats.bernoulli(np.where(paths[:, :-1], 0.9, 0.2)).pmf(paths[:, 1:]).prod(1)
    weights *= stats.norm(paths, 2**-0.5).pdf(y[::-1]).prod(1)
    assert_agrees(posterior["z"][..., 4], mean=weights @ paths[:, 4] / weights.sum())
    rate = stats.gamma(2 + 6, scale=1 / (1 + np.nansum(time) + 8))
    assert_agrees(posterior["rate"], mean=rate.mean(), sd=rate.std())
    assert_agrees(posterior["time"][..., 2], mean=4 + rate.expect(lambda x: 1 / x))


def test_impossible_starts_are_set_aside_and_impossible_data_are_named():
    program = "model { s ~ dunif(0, 1)  y ~ dunif(0, s) }"
    with pytest.raises(InputError, match=r"density of .*y is zero.* give initial values"):
        bugs.fit(program, {"y": 2}, {"s": 3})
    result = bugs.fit(program, {"y": 0.5}, {"s": 0.2}, random_seed=1, progressbar=False)
    assert "initial values are not used, since there the density of y" in result.attrs["notes"]
    assert_agrees(result["posterior"]["s"], mean=0.5 / np.log(2))
