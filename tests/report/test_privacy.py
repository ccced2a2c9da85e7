"""By default, nothing in a report's folder is about a single case."""

import io
import json

import arviz as az
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from cookbook import pumps, report, schools, surgical
from cookbook.cli.answer import Answer
from cookbook.cli.grouped import main
from cookbook.cli.grouped_findings import add_withheld
from cookbook.errors import InputError
from cookbook.grouped.fitted import Fitted
from cookbook.grouped.privacy import without_cases
from cookbook.report.view import View
from tests.grouped.cases import binomial, lecture, normal
from tests.grouped.false_alarms import patients
from tests.grouped.fits import draw

USUAL = list(np.random.default_rng(0).normal(50, 10, (6, 7)))


def numbers(tree):
    arrays = [x.values for node in tree.subtree for x in node.data_vars.values()]
    return np.concatenate([x.ravel() for x in arrays if x.dtype.kind in "fi"])


def test_rows_are_kept_only_on_request(tmp_path, no_pictures, capsys):
    data = normal(*USUAL, [61.234567], [33.456789, 44.567891])
    data.to_csv(file := tmp_path / "marks.csv", index=False)
    for folder, more in ("safe", []), ("whole", ["--keep-rows"]):
        words = [str(file), "--seed", "1", "--json", "--out", str(tmp_path / folder), *more]
        assert main(schools.RECIPE, words) == 0
    safe, whole = (az.from_netcdf(tmp_path / name / "posterior.nc") for name in ("safe", "whole"))
    assert safe.attrs["format"] == whole.attrs["format"] == 2
    assert np.isin(data.value, numbers(whole)).all()
    assert not np.isclose(data.value.to_numpy()[:, None], numbers(safe), rtol=1e-9, atol=0).any()
    # A pair's sum of squares, or the overall mean, would give values away as surely.
    assert abs(safe["group_totals"]["squares"].values[-1] - data.value[-2:].var()) > 1
    assert f"{data.value.mean():.3f}"[:-1] in whole.attrs["priors_text"]
    assert f"{data.value.mean():.3f}"[:-1] not in safe.attrs["priors_text"]
    for name in "groups.csv", "report.html":
        assert "61.2" in (tmp_path / "whole" / name).read_text() or "html" in name
        assert "61.23" not in (tmp_path / "safe" / name).read_text()
    assert "One group is a single case" in (tmp_path / "safe" / "report.html").read_text()
    assert report.checks(safe).observed[-3:].equals(report.checks(whole).observed[-3:])


@pytest.mark.parametrize(
    "cases",
    [
        [normal(*USUAL, [value]) for value in (20, 90)],
        [binomial([40, 55, 70, 1], [3, 9, 8, died]) for died in (0, 1)],
    ],
)
def test_a_group_of_one_looks_the_same_whatever_its_case(cases):
    fits = [Fitted(draw(data)) for data in cases]
    first, second = (without_cases(fit) for fit in fits)
    assert first.result["group_data"].identical(second.result["group_data"])
    np.testing.assert_array_equal(first.effects[:, -1], second.effects[:, -1])
    np.testing.assert_array_equal(first.effects[:, :-1], fits[0].effects[:, :-1])
    assert report.groups(first).raw.isna().tolist()[-2:] == [False, True]
    assert not np.isnan(report.groups(fits[0]).raw.iloc[-1])


def test_one_patient_s_follow_up_is_a_single_case_and_one_pump_s_is_not():
    follow_up = "ward,days,died\nA,30,1\nA,90,0\nB,12,1\nB,60,0\nC,41,1\n"
    assert pumps.load(io.StringIO(follow_up)).attrs["alone"] == ["C"]
    falls = "ward,patient,days,falls\nA,1,30,2\nA,2,90,0\nB,3,12,1\nB,4,60,0\nC,5,41,1\n"
    assert pumps.load(io.StringIO(falls)).attrs["alone"] == ["C"]
    risks = "ward,risk,deaths\nA,0.3,1\nA,0.3,0\nB,0.1,1\nB,0.6,0\nC,0.4,1\n"
    assert surgical.load(io.StringIO(risks), expected="risk").attrs["alone"] == ["C"]
    assert "alone" not in pumps.load().attrs


def test_a_patient_with_no_label_is_still_a_single_case():
    stays = pd.DataFrame({"ward": [*"AB" * 15, "C"], "days": range(10, 41), "falls": 2})
    numbered = stays.rename_axis("patient").reset_index()
    assert pumps.load(numbered).attrs["alone"] == ["C"]
    assert pumps.load(stays, separate_rows=True).attrs["alone"] == ["C"]
    assert pumps.load(stays.assign(age=range(50, 81)), adjust="age").attrs["alone"] == ["C"]
    years = stays.assign(year=2000 + stays.index // 2)
    assert "alone" not in pumps.load(years, adjust="year").attrs


def test_the_screen_gives_a_check_that_the_report_fails(capsys):
    fit = without_cases(Fitted(draw(normal(*USUAL, 50 + 99 * np.resize([1, -1], 7), [60]))))
    add_withheld(answer := Answer(), View(fit))
    answer.deliver(False)
    said = " ".join(capsys.readouterr().out.split())
    assert "its figures differ a little from these. In the report: The model fails" in said


def test_pointwise_values_and_quoted_cells_are_left_out():
    result = draw(normal(*USUAL))
    result["log_likelihood"] = xr.Dataset(
        {"y": (("chain", "draw", "y_dim_0"), np.ones((4, 500, 42)))}
    )
    result.attrs["notes"] = json.dumps(["In 'pay', read numbers like 31,250 as 31250."])
    safe = without_cases(Fitted(result)).result
    assert "log_likelihood" not in safe.children
    assert "like 99,999 as 99999." in safe.attrs["notes"]


def test_an_adjusted_fit_keeps_no_patient_and_no_category_of_one():
    data, _ = patients(np.random.default_rng(0), hospitals=6, each=101)
    data.loc[0, "admission"] = "transfer"
    fit = Fitted(
        surgical.fit(
            data, adjust=["severity", "admission"], draws=200, random_seed=1, progressbar=False
        )
    )
    safe = Fitted(without_cases(fit).result)
    assert np.isin(data.severity, numbers(fit.result)).all()
    assert {dim for node in safe.result.subtree for dim in node.dims} <= {
        "chain",
        "draw",
        "group",
        "term",
        "direction",
        "feature",
    }
    assert "transfer" not in f"{safe.attrs} {safe.result['terms']['level'].values}"
    pd.testing.assert_frame_equal(
        report.coefficients(safe), report.coefficients(fit).drop("admission = transfer")
    )
    assert report.findings(safe) == report.findings(fit)


def test_the_lecture_s_schools_are_public_and_one_real_group_is_too_few():
    assert without_cases(Fitted(draw(lecture("schools")))).withheld == []
    with pytest.raises(InputError, match="add --keep-rows"):
        without_cases(Fitted(draw(normal([1, 2, 3], [4], [5]))))
