"""`python -m cookbook.pins` and `python -m cookbook.regression`."""

import json
import subprocess
import sys

import arviz as az
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from cookbook import pins, regression
from cookbook.cli import line, proportion
from cookbook.cli.prior_text import parse_prior
from cookbook.foundations import FLAT, Beta, Mixture, Truncated, discrete, elicit, point_null
from cookbook.gibbs.convergence import judge
from cookbook.report.proportion import plot_predictive, plot_priors, plot_update

KEYS = ["mean", "sd", "lower", "median", "upper", "ess", "r_hat"]


def run_pins(arguments):
    return proportion.main(pins.fit, (6, 10), pins.LECTURE_PRIORS, arguments.split())


def run_line(*arguments):
    recipe = regression.load, regression.posterior, regression.fit, regression.LECTURE
    return line.main(regression.ROLES, *recipe, [str(argument) for argument in arguments])


@pytest.mark.parametrize(("recipe", "row"), [("pins", "0.308 to 0.833"), ("regression", "8.89")])
def test_the_example_needs_neither_pymc_nor_matplotlib(recipe, row):
    command = [sys.executable, "-X", "importtime", "-m", f"cookbook.{recipe}"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {text.rpartition("|")[2].strip() for text in done.stderr.splitlines()}
    assert "scipy" in imported
    assert not imported & {"pymc", "pytensor", "matplotlib"}
    assert row in done.stdout


def test_json_is_for_the_chosen_prior(capsys):
    assert run_pins("--events 0 --trials 20 --prior 2,3 --prior null:0.5 --future 1 --json") == 0
    result = json.loads(capsys.readouterr().out)
    theta = result["parameters"]["theta"]
    assert list(theta) == KEYS
    assert (theta["mean"], theta["ess"], theta["r_hat"]) == (2 / 25, None, None)
    assert result["predictive"]["posterior"]["pmf"] == pytest.approx([23 / 25, 2 / 25])
    assert list(result["priors"]) == ["2,3", "null:0.5", "flat", "jeffreys"]
    assert "Not haldane" in result["notes"][0]


def test_a_billion_trials_get_enough_digits(capsys):
    assert run_pins("--events 400000000 --trials 1000000000") == 0
    assert "0.3999696 to 0.4000304" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "prior"),
    [
        ("1/2,1/2", Beta(0.5, 0.5)),
        (" Beta(2, 3.5)", Beta(2, 3.5)),
        ("uniform:0.6,1", Truncated(0.6, 1)),
        ("truncated:0.1,0.9,2,3", Truncated(0.1, 0.9, 2, 3)),
        ("values:0.7,0.8", discrete([0.7, 0.8])),
        ("null:0.4", point_null(0.4)),
        ("mean:0.25,8", Beta(2, 6)),
        ("mode:0.25,10", Beta(3, 7)),
        ("quantiles:0.05,0.3,0.95,0.8", elicit.from_quantiles({0.05: 0.3, 0.95: 0.8})),
        ("future:20,12,7,16,0.9", elicit.from_future(20, 12, (7, 16), 0.9)),
        ("3@1e+1,2+1@flat", Mixture([Beta(10, 2), FLAT], [3, 1])),
    ],
    ids=str,
)
def test_priors_as_typed(text, prior):
    assert parse_prior(text).summary() == prior.summary()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--events 3", "both"),
        ("--events 11 --trials 10", "cannot come from"),
        ("--events 0 --trials 10 --prior haldane", "infinite mass near 0"),
        ("--prior vague", "is not a prior"),
        ("--prior 1,2,3", "beta:A,B"),
        ("--prior 1,1/0", "not a finite number"),
        ("--prior 0.5@flat+jeffreys", "needs a weight"),
        ("--null 50", "strictly between"),
        ("--draws 1000000000", "GB"),
        ("--chains 1000000000", "GB"),
        pytest.param(f"--draws {10**400}", "GB", id="too many for a float"),
    ],
)
def test_bad_input_is_one_line(arguments, message, capsys):
    assert run_pins(arguments) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


@pytest.mark.parametrize(("shapes", "status"), [((7, 5), 0), ((6, 5), 3)])
def test_draws_are_held_to_the_exact_answer(shapes, status, capsys, monkeypatch):
    seeds = []

    def sample(*_, random_seed, **__):
        seeds.append(random_seed)
        draws = {"theta": np.random.default_rng(1).beta(*shapes, (4, 2000))}
        result = az.from_dict({"posterior": draws})
        judge(draws).store(result)
        return result

    monkeypatch.setattr("cookbook.gibbs.sample", sample)
    assert run_pins("--sample --json") == status
    result = json.loads(capsys.readouterr().out)
    assert result["parameters"]["theta"]["ess"] > 6000
    assert result["exact"]["theta"]["mean"] == pytest.approx(7 / 12)
    assert [int(result["seed"])] == seeds
    assert result["converged"] == (not result["problems"]) == (status == 0)
    run_pins("--sample")
    assert f"seed {seeds[1]}" in capsys.readouterr().out


def test_pictures_are_saved_but_not_over_a_users_file(tmp_path):
    assert run_pins(f"--prior haldane --out {tmp_path}") == 0
    assert [Image.open(path).format for path in tmp_path.iterdir()] == ["PNG", "PNG"]
    (tmp_path / "predictive.png").write_text("mine")
    assert run_pins(f"--out {tmp_path}") == 2
    assert (tmp_path / "predictive.png").read_text() == "mine"


def test_pictures_show_the_distributions():
    density, masses = plot_priors(point_null(0.4, Beta(2, 1))).axes
    theta, height = density.lines[0].get_data()
    assert height == pytest.approx(theta)
    assert masses.lines[0].get_xydata().tolist() == [[0.4, 0.5]]
    *_, close_up = plot_update(Truncated(0.6, 1), 4 * 10**8, 10**9).axes
    assert close_up.get_xlim() == pytest.approx((0.6, 0.6), abs=2e-8)
    for ax in plot_predictive(FLAT, 6, 10, 10**6).axes:
        assert sum(bar.get_height() for bar in ax.patches) == pytest.approx(1)


def test_a_users_file_gets_weak_priors_but_for_those_stated(tmp_path, capsys):
    path = tmp_path / "line.csv"
    data = pd.DataFrame({"cost $": [1.5, 2, 3, 4, 5], "sales $": [-9, -21, -29, -41, -49.5]})
    data.to_csv(path, sep=";", decimal=",", index=False)
    columns = ["--x", "cost $", "--y", "sales $", "--json"]
    assert run_line(path, *columns) == 0
    weak = json.loads(capsys.readouterr().out)
    assert list(weak["parameters"]["beta1"]) == KEYS
    least_squares = np.polyfit(*data.to_numpy().T, 1)[0]
    assert weak["parameters"]["beta1"]["median"] == pytest.approx(least_squares, rel=1e-3)
    assert weak["parameters"]["root"]["mean"] is None

    assert run_line(path, *columns, "--slope", -10, 0.01, "--at", 7, "--out", tmp_path) == 0
    stated = json.loads(capsys.readouterr().out)
    assert stated["parameters"]["beta1"]["median"] == pytest.approx(-10, abs=0.01)
    assert ["weak" in text for text in stated["priors"]] == [False, True, True]
    assert stated["predictive"]["posterior"][0]["median"] == pytest.approx(-68.9, abs=0.1)
    assert Image.open(tmp_path / "posterior.png").format == "PNG"


def test_a_line_with_too_many_draws_is_refused_in_one_line(capsys):
    assert run_line("--draws", 10**9) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert "800 GB. Ask for at most 40,000,000 draws" in err


def test_a_prior_that_the_data_contradict_is_pointed_out(capsys):
    assert run_line("--root", "-3e1", 1, "--slope", 1, 5, "--sigma", 0.1, 10, "--json") == 0
    result = json.loads(capsys.readouterr().out)
    assert [remark["topic"] for remark in result["remarks"]] == ["root", "sigma"]
    assert result["notes"][1:] == [remark["text"] for remark in result["remarks"]]


def test_a_distant_prediction_is_pointed_out_on_the_screen(capsys):
    assert run_line("--at", 40) == 0
    assert "Caution: x = 40 is far beyond the data" in capsys.readouterr().out
