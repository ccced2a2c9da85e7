import json
import shlex
from html import unescape

import numpy as np
import pandas as pd
import pytest

from cookbook import pumps, schools, surgical
from cookbook.cli import grouped_findings, grouped_sections
from cookbook.cli.grouped import main
from cookbook.grouped.recipe import Recipe
from tests.grouped.cases import scores

FIELDS = ["mean", "sd", "lower", "median", "upper", "ess", "r_hat"]
PUMPS = "pump;hours;failures\n007;94,3;5\n[b]NA\x1b[2J;15,7;1\nidle;0;0\nC;62,9;5\nTotal;172,9;11\n"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pumps.csv").write_text(PUMPS)

    def run(recipe, words=""):
        status = main(recipe.RECIPE, shlex.split(words))
        out, err = capsys.readouterr()
        return status, json.loads(out) if "--json" in words and out else out, err

    return run


def test_the_lecture_fits_on_a_screen_with_the_slide_s_errata(run):
    status, out, err = run(schools, "--seed 1")
    assert (status, err) == (0, "")
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert len(lines) <= 40
    assert max(map(len, out.splitlines())) <= 120
    assert "group = school, value = score" in lines[0]
    assert "cookbook.derive finds the same conditionals from the model alone." in lines
    sampled, slide = (line for line in lines if line.startswith("sigma0_2"))
    assert sampled.endswith("0.0923 (0.0507, 0.174)")
    assert slide.startswith("sigma0_2 0.10 (0.05, 0.17) 0.092 0.097")
    assert "The model fails 2 of its 8 checks" in out
    assert "32 groups between the lowest and highest; --json" in out


def test_json_is_the_fit_s_summary(run):
    status, result, _ = run(surgical, "--json --seed 1 --draws 4000 --threshold 0.1")
    draws = surgical.fit(random_seed=1, draws=4000, progressbar=False).posterior.theta
    row = result["parameters"]["theta[H]"]
    assert (status, result["converged"], result["slide"]) == (0, True, None)
    assert list(result["parameters"]) == ["mu", "phi", *(f"theta[{x}]" for x in "ABCDEFGHIJKL")]
    assert list(result["parameters"]["mu"]) == FIELDS
    assert row["upper"] == pytest.approx(np.quantile(draws.sel(group="H"), 0.975))
    assert row["p_above_threshold"] == (draws.sel(group="H") > 0.1).mean()
    assert result["exact"]["mu"]["median"] == pytest.approx(0.0777, abs=1e-4)
    assert result["derive_agrees"] == {"theta": True, "mu": True, "phi": True}


def test_a_user_s_file_gets_weak_priors_and_labels_stay_text(run):
    status, out, _ = run(pumps, "pumps.csv --seed 1")
    assert status == 0
    assert "\x1b" not in out
    for words in ["theta[[b]NA\\x1b[2J]", "theta[007]", "exposure = hours", "Left out row 6"]:
        assert words in out
    assert "Weak priors, with their scale taken from the data" in out
    assert "Collapsed" in out


def test_the_options_shape_the_findings_and_leave_the_parameters(run):
    options = "--reference C --better low --per 100 --threshold 10% --title 'Fleet\x1b'"
    _, out, _ = run(pumps, f"pumps.csv --seed 1 {options}")
    assert out.startswith("Fleet\\x1b\n")
    order = ["differs from pump C", "threshold of 10 per 100 hours", "chance better", "Weak priors"]
    assert sorted(order, key=" ".join(out.split()).index) == order
    _, result, _ = run(pumps, f"pumps.csv --seed 1 --json {options}")
    _, usual, _ = run(pumps, "pumps.csv --seed 1 --json --threshold 0.1")
    assert result["parameters"] == usual["parameters"]
    assert (result["findings"][0]["topic"], result["failed_checks"]) == ("reference", [])
    row = result["differences"]["007"]
    assert row["p_better"] == 1 - row["p_higher"] > 0.5 > 0 > row["median"]
    assert (usual["title"], usual["differences"]) == ("Failures per hour, by pump", None)


def test_moments_that_do_not_exist_are_null(run):
    _, result, _ = run(pumps, "pumps.csv --seed 1 --json")
    rows = result["parameters"]
    assert [name for name in rows if rows[name]["mean"] is None] == ["alpha", "beta", "theta[idle]"]
    assert all(row["median"] > 0 for row in rows.values())


def test_many_groups_show_their_extremes_and_some_are_diagnosed(run, monkeypatch):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"pump": range(60), "time": 100.0, "failures": rng.poisson(30, 60)})
    frame.loc[7, "failures"] = 200
    frame.loc[[20, 21], ["time", "failures"]] = 0
    frame.to_csv("many.csv", index=False)
    monkeypatch.setattr(grouped_sections, "DIAGNOSIS_BUDGET", 1000)
    monkeypatch.setattr("cookbook.gibbs.convergence.SUSPECTS", 10)
    _, out, _ = run(pumps, "many.csv --seed 1")
    assert [line.split()[0] for line in out.splitlines() if line.startswith("theta[")][
        -1
    ] == "theta[7]"
    assert "Unusually high: pump 7." in out
    _, result, _ = run(pumps, "many.csv --seed 1 --json")
    assert "highest group" in result["failed_checks"]
    assert result["findings"][1]["caution"]
    assert result["findings"][1]["headline"] in out
    assert 10 <= result["groups_diagnosed"] <= 10 + 6  # the suspects, and the groups shown
    assert f"hyperparameters and {result['groups_diagnosed']} groups" in " ".join(out.split())
    rows = result["parameters"]
    assert sum(row["ess"] is not None for row in rows.values()) == 2 + result["groups_diagnosed"]
    assert rows["theta[20]"]["mean"] is rows["theta[21]"]["mean"] is None


def test_the_screen_says_when_it_has_not_looked_for_outliers(run, monkeypatch):
    monkeypatch.setattr(grouped_findings, "MOST_JUDGED", 3)
    _, out, _ = run(pumps, "pumps.csv --seed 1")
    assert "checks the model and looks for groups that are out of line. The comparison" in " ".join(
        out.split()
    )


def test_a_short_run_says_so_and_exits_3(run):
    status, out, err = run(pumps, "--draws 20 --seed 1")
    assert status == 3
    assert "NOT CONVERGED" in out
    assert "did not converge" in err
    status, result, _ = run(pumps, "--draws 1 --chains 1 --json")
    assert (status, result["converged"], result["parameters"]["alpha"]["r_hat"]) == (3, False, None)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("absent.csv", "No such file"),
        ("pumps.csv --events deaths", "no column 'deaths'"),
        ("--events failures", "needs a file"),
        ("pumps.csv --sampler lecture", "lecture's prior families"),
        ("--draws 0", "--draws"),
        ("--draws 1000000000", "GB"),
        ("--chains 1000000000", "GB"),
        ("--threshold -1", "threshold"),
        ("pumps.csv --reference c", "none called 'c'; the labels include 'C'"),
        ("--per 0", "per must be a positive number"),
        ("--per 1000 --threshold 800", "for 800 per 1,000, give 0.8"),
        ("--better up", "--better"),
        ("--out pumps.csv/report", "pumps.csv"),
    ],
)
def test_bad_input_is_one_line_before_sampling(run, monkeypatch, words, cause):
    monkeypatch.setattr("cookbook.gibbs.sample", lambda *_, **__: pytest.fail("sampled"))
    status, out, err = run(pumps, words)
    assert (status, out) == (2, "")
    [line] = err.splitlines()
    assert cause in line


def test_an_interrupted_run_prints_no_result(run, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(Recipe, "fit", interrupt)
    assert run(pumps, "--json")[:2] == (130, "")


def test_the_report_holds_a_command_that_repeats_the_run(run, tmp_path):
    _, result, _ = run(pumps, "pumps.csv --json --out 'my report'")
    words = f"pumps.csv --json --out 'my report' --seed {result['seed']}"
    page = (tmp_path / result["report"]).read_text(encoding="utf-8")
    assert f"python -m cookbook.pumps {words}" in unescape(page)
    _, again, _ = run(pumps, f"pumps.csv --json --seed {result['seed']}")
    assert again["parameters"] == result["parameters"]

    status, short, err = run(pumps, "pumps.csv --json --draws 20 --out 'my report'")
    assert (status, short["report"]) == (3, None)
    assert "earlier report in my report is left as it was" in err
    assert (tmp_path / result["report"]).read_text(encoding="utf-8") == page


def test_a_chain_that_mixes_well_in_one_of_two_modes_has_not_converged(run):
    """mu0 has a mode by the prior and one by the data, and plain Gibbs never crosses over."""
    scores([4] * 22, 1500, 40, 10).to_csv("yields.csv", index=False)
    words = "yields.csv --priors lecture --sampler lecture --chains 1 --draws 8000 --seed 1"
    status, _, err = run(schools, words)
    assert status == 3
    assert "miss its exact" in err
