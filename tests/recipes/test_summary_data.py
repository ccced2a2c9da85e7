"""Means with n and sd, estimates with standard errors, and counts with expected numbers."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cookbook import pumps, report, schools, surgical
from cookbook.cli.grouped import main
from cookbook.errors import InputError
from tests.grouped.cases import estimates, scores
from tests.grouped.fits import draw
from tests.recipes.agreement import assert_matches

# Rubin's eight schools.
EIGHT = estimates([28.0, 8, -3, 7, -1, 1, 18, 12], [15.0, 10, 16, 11, 9, 11, 10, 18])
ROWS = scores([1, 2, 3, 5, 8, 13], centre=40)


def summarised(rows, by="group"):
    return rows.groupby(by).value.agg(["size", "mean", "std"]).reset_index()


@pytest.mark.parametrize("priors", ["weak", "lecture"])
def test_n_and_sd_give_the_posterior_of_the_rows(priors):
    exact = schools.exact(ROWS, priors=priors)
    pd.testing.assert_frame_equal(schools.exact(summarised(ROWS), priors=priors), exact, rtol=1e-7)
    halves = summarised(ROWS.assign(sex=np.arange(len(ROWS)) % 2), ["group", "sex"])
    pd.testing.assert_frame_equal(schools.exact(halves, priors=priors), exact, rtol=1e-7)


def test_the_draws_from_n_and_sd_match_the_rows():
    result = schools.fit(summarised(ROWS), random_seed=1, progressbar=False)
    assert_matches(result, schools.exact(ROWS), moments=False)


def test_the_conditionals_for_summaries_agree_with_their_models():
    import cookbook as cb

    for data, count in (summarised(ROWS), 4), (EIGHT, 3):
        cb.check(steps := schools.steps(schools.model(data, "lecture")))
        assert len(steps) == count


def on_a_grid(y, se):
    """The weights of (mu0, sigma0) under the weak priors, with no code of the package."""
    s = np.sqrt(y.var(ddof=1) + np.median(se**2))
    mu0, sd = np.meshgrid(np.linspace(-80, 100, 601), np.arange(0.025, 120, 0.05), sparse=True)
    log = stats.norm.logpdf(mu0, y.mean(), 2.5 * s) + stats.t.logpdf(sd, 3, scale=s)
    log += sum(stats.norm.logpdf(a, mu0, np.hypot(sd, b)) for a, b in zip(y, se, strict=True))
    return mu0, sd, np.exp(log) / np.exp(log).sum()


def test_the_eight_schools_match_a_dense_grid():
    mu0, sd, weights = on_a_grid(EIGHT.value.to_numpy(), EIGHT.se.to_numpy())
    exact, fit = schools.exact(EIGHT), report.Fitted(draw(EIGHT))
    share = sd**2 / (sd**2 + 15**2)
    first = stats.norm(mu0 + share * (28 - mu0), np.sqrt(share) * 15)
    assert exact["mean"]["mu0"] == pytest.approx((weights * mu0).sum(), abs=0.01)
    assert exact["mean"]["mu[g0]"] == pytest.approx((weights * first.mean()).sum(), abs=0.01)
    new, between = report.new_group(fit).iloc[0], report.between_sd(fit).iloc[0]
    for name, p in {"lower": 0.025, "median": 0.5, "upper": 0.975}.items():
        assert (weights * first.cdf(exact[name]["mu[g0]"])).sum() == pytest.approx(p, abs=1e-3)
        assert (weights * stats.norm.cdf(new[name], mu0, sd)).sum() == pytest.approx(p, abs=1e-3)
        assert (weights * (sd < between[name])).sum() == pytest.approx(p, abs=3e-3)
    assert report.pooling(fit).complete_median.iloc[0] == pytest.approx(7.686, abs=1e-3)


def test_estimates_follow_their_units_and_origin():
    moved = schools.exact(EIGHT.assign(value=1e-6 * EIGHT.value + 3, se=1e-6 * EIGHT.se))
    exact = schools.exact(EIGHT).drop(index="sigma0_2")
    np.testing.assert_allclose((moved["upper"][exact.index] - 3) * 1e6, exact["upper"], rtol=1e-3)


def test_the_command_pools_estimates_with_no_option(tmp_path, capsys):
    EIGHT.set_axis(["study", "effect", "SE"], axis=1).to_csv(tmp_path / "e.csv", index=False)
    assert main(schools.RECIPE, [str(tmp_path / "e.csv"), "--seed", "1", "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert [item["topic"] for item in answer["findings"][:2]] == ["average", "spread"]
    assert answer["between_sd"]["median"] ** 2 == pytest.approx(
        answer["exact"]["sigma0_2"]["median"]
    )
    assert answer["prediction_interval"]["upper"] > answer["exact"]["mu0"]["upper"]
    result = schools.fit(EIGHT, random_seed=1, progressbar=False)
    assert_matches(result, schools.exact(EIGHT), moments=False)


def test_the_forest_plot_draws_each_estimate_and_both_summaries():
    fit = report.Fitted(draw(EIGHT))
    [axes] = report.forest(fit).axes
    assert [x.get_text() for x in axes.get_yticklabels()[-2:]] == ["Average", "A new group"]
    _, own, new = (np.array(lines.get_segments())[..., 0] for lines in axes.collections)
    np.testing.assert_allclose(own[0], [28 - 1.96 * 15, 28 + 1.96 * 15], atol=0.01)
    np.testing.assert_allclose(new, report.new_group(fit)[["lower", "upper"]])


RISKS = "hospital,operations,deaths,risk\nA,300,31,20.5\nB,200,9,12\nC,500,22,25.1\nD,90,7,4\n"


def test_expected_counts_give_ratios_in_both_recipes_and_are_called_an_adjustment():
    exact = pumps.exact(io.StringIO(RISKS), exposure="risk")
    for recipe in surgical, pumps:
        data = recipe.load(io.StringIO(RISKS), expected="risk")
        pd.testing.assert_frame_equal(recipe.exact(data), exact)
    result = surgical.fit(
        io.StringIO(RISKS), expected="risk", trials="operations", progressbar=False
    )
    assert report.groups(result).raw["A"] == 31 / 20.5
    said = " ".join(report.findings(result))
    assert "is adjusted for case mix by the expected numbers" in said
    assert "not adjusted" not in said
    with pytest.raises(InputError, match="per is for rates"):
        report.findings(result, per=100)


def test_a_column_called_expected_is_used_or_pointed_out():
    file = RISKS.replace("risk", "Expected deaths")
    assert pumps.load(io.StringIO(file)).attrs["expected"]
    for text in file, "hospital,observed,Expected deaths\nA,3,2.5\nB,9,12\n":
        with pytest.raises(InputError, match="--expected 'Expected deaths'"):
            surgical.load(io.StringIO(text))


@pytest.mark.parametrize("factor", [100, 1 / 300])
def test_expected_numbers_that_are_percentages_or_risks_are_refused(factor):
    table = pd.read_csv(io.StringIO(RISKS)).assign(risk=lambda t: factor * t.risk)
    with pytest.raises(InputError, match="against 69 observed; give each row's expected number"):
        surgical.load(table, expected="risk")
    assert pumps.load(table, exposure="risk").events.sum() == 69


def test_a_meta_analysis_is_not_a_league_table():
    said = " ".join(report.findings(draw(EIGHT)))
    assert "prediction interval" in said
    assert not any(word in said for word in ("rank", "case mix"))


def test_a_meta_regression_predicts_from_its_own_model():
    """Three covariates of eight studies leave the spread much less certain than it looks."""
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 3)), columns=list("uvw"))
    studies = pd.concat([EIGHT.assign(se=1.0), x], axis=1)
    fit = report.Fitted(schools.fit(studies, adjust=list(x), random_seed=1, progressbar=False))
    model, new = stats.norm(fit.draws("mu0"), fit.draws("sigma0_2") ** 0.5), report.new_group(fit)
    assert model.cdf(new.upper.item()).mean() == pytest.approx(0.975, abs=0.002)
    assert model.cdf(fit.posterior.new_group().upper.item()).mean() < 0.96
    assert report.predict(fit, 1e9).upper.item() == pytest.approx(new.upper.item(), rel=1e-3)
    said = " ".join(report.findings(fit))
    assert "at the mean of “u”, “v” and “w”" in said
    assert not any(word in said for word in ("rank", "case mix", "place", "quality"))


def test_studies_that_luck_would_seldom_spread_so_far_are_not_called_alike():
    values = np.array([-2.1, -1.5, -0.9, -0.3, 0.3, 0.9, 1.5, 2.1])
    assert stats.chi2.sf(values @ values, 7) < 0.05
    said = report.findings(draw(estimates(values, np.ones(8))))
    assert "There is some sign that the groups really differ" in " ".join(said)


def test_a_refusal_in_python_names_the_keyword(tmp_path, capsys):
    (file := tmp_path / "w.csv").write_text(RISKS.replace(",9,", ",see email,"))
    with pytest.raises(InputError, match=r"--drop-missing \(in Python: drop_missing=True\)$"):
        surgical.load(file, expected="risk")
    assert main(surgical.RECIPE, [str(file), "--expected", "risk"]) == 2
    assert capsys.readouterr().err.endswith("--drop-missing\n")
