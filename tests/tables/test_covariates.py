"""Columns to adjust for, and rows that are summaries."""

import pandas as pd
import pytest

from cookbook.tables import EVENTS, GROUP, TRIALS, VALUE, Roles, read
from tests.tables.files import load, notes, refusal, rows

COUNTS = Roles((GROUP, TRIALS, EVENTS), covariates=True)
VALUES = Roles((GROUP, VALUE), summaries=True, covariates=True)
CASES = "ward,age,sex,died\nA,71,F,1\nA,50,M,0\nB,64,M,0\nB,80,F,1\n"
STRATA = "ward,band,operations,deaths\nA,young,40,1\nA,old,30,6\nB,young,90,3\nB,old,10,2\n"


def test_cases_keep_their_rows_and_each_covariate_its_kind():
    data = load(CASES, COUNTS, adjust=["AGE", "sex"])
    assert data.to_numpy().tolist()[:2] == [["A", 1, 1, 71, "F"], ["A", 1, 0, 50, "M"]]
    assert (data.age.dtype, data.sex.dtype) == (float, "category")
    assert data.attrs["adjust"] == ["age", "sex"]
    again = read(data, COUNTS)
    assert again.equals(data)
    assert again.attrs == data.attrs


def test_covariates_tell_strata_apart_and_their_totals_are_left_out():
    assert "may count 'operations' twice" in refusal(STRATA, COUNTS)
    clean = rows(STRATA, COUNTS, adjust="band")
    assert len(clean) == 4
    assert rows(STRATA + "A,All,70,7\nB,All,100,5\n", COUNTS, adjust="band") == clean


def test_a_frequency_table_is_counted():
    table = "ward,sex,died,count\nA,F,1,3\nA,F,0,9\nA,M,1,2\nA,M,0,5\nB,F,1,1\nB,F,0,8\n"
    sums = load(table, COUNTS, adjust="sex").groupby(["group", "sex"]).sum()
    assert sums.to_numpy().tolist() == [[12, 3], [7, 2], [9, 1]]


@pytest.mark.parametrize(
    ("cells", "options", "levels"),
    [
        (["0", "1", "2", "3+"], {}, ["0", "1", "2", "3+"]),
        (["1", "2", "2", "7"], {"categorical": "kind"}, ["1", "2", "7"]),
        (["Male", "male ", "FEMALE", "unknown"], {}, ["Male", "FEMALE", "unknown"]),
    ],
)
def test_categories(cells, options, levels):
    lines = [
        f"{ward},{cell},{k % 2}" for k, (ward, cell) in enumerate(zip("AABB", cells, strict=True))
    ]
    data = load("\n".join(["ward,kind,died", *lines]), COUNTS, adjust="kind", **options)
    assert list(data.kind.cat.categories) == levels


def test_a_frame_s_categories_stay_categories_and_a_role_s_name_is_free():
    frame = pd.DataFrame({"ward": list("AABB"), "group": [1, 2, 1, 2], "died": [0, 1, 1, 0]})
    data = load(frame.astype({"group": "category"}), COUNTS, adjust="group")
    assert data.group.tolist() == list("AABB")
    assert data["group (covariate)"].dtype == "category"


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        (CASES, {"adjust": "height"}, "--adjust: there is no column 'height'"),
        (CASES, {"adjust": "ward", "group": "ward"}, "'ward' is the group, so --adjust cannot"),
        (CASES, {"adjust": "age", "categorical": "sex"}, "'sex' is not among the columns of"),
        (CASES.replace("50", ""), {"adjust": "age"}, "row 3, column 'age': the value is missing"),
        (CASES.replace("50", "5O"), {"adjust": "age"}, "as labels with --categorical age"),
        (CASES.replace("50,M", "50,NA"), {"adjust": "sex"}, "row 3, column 'sex': 'NA' is missing"),
    ],
)
def test_refusals(file, options, message):
    assert message in refusal(file, COUNTS, **options)


def test_a_row_without_its_covariate_is_dropped_only_on_request():
    file = CASES.replace("50", "")
    assert "'A' 1 of 2" in notes(file, COUNTS, adjust="age", drop_missing=True)


@pytest.mark.parametrize(
    ("header", "used"),
    [
        ("school,score,se", "school,score,se"),
        ("study,yi,sei", "study,yi,sei"),
        ("Study,Year,Estimate,Std. Error,lower,upper", "Study,Estimate,Std. Error"),
        ("trial,log OR,Standard error,patients", "trial,log OR,Standard error"),
        ("school,n,mean,sd", "school,mean,n,sd"),
        ("school,pupils,mean_score,sd_score", "school,mean_score,pupils,sd_score"),
        ("ward,Sample size,Average,Std Dev,SEM", "ward,Average,Sample size,Std Dev"),
    ],
)
def test_clear_headers_of_summaries_need_no_option(header, used):
    numbers = range(header.count(","))
    lines = [[label, *(str(90 - 10 * i + k) for i in numbers)] for k, label in enumerate("ABC")]
    data = load("\n".join([header, *map(",".join, lines)]), VALUES)
    assert ",".join(data.attrs["names"].values()) == used
    assert read(data, VALUES).attrs == data.attrs


def test_other_headers_take_options_and_one_value_needs_no_sd():
    file = "lab,level,k,scatter\nA,4.5,3,0.2\nB,4.1,1,\n"
    assert "use --se NAME, or --n NAME with --sd NAME" in refusal(file, VALUES, value="level")
    assert rows(file, VALUES, n="k", sd="scatter") == [["A", 4.5, 3, 0.2], ["B", 4.1, 1, 0]]


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        ("study,effect,se\nA,1,0\nB,2,1\n", {}, "row 2, column 'se': '0' is not above 0"),
        (
            "study,arm,effect,se\nA,x,1,1\nA,y,2,1\n",
            {"group": "study"},
            "--group study arm to keep",
        ),
        ("study,effect,se\nA,1,1\nB,2,1\nOverall,1.5,0.7\n", {}, "looks like a total"),
        ("lab,mean,n,sd\nA,1,2.5,1\nB,2,3,1\n", {}, "is not a whole number"),
        ("lab,mean,n,sd\nA,1,2,-1\nB,2,3,1\n", {}, "is negative"),
        ("lab,mean,n,sd\nA,1,2,0\nB,2,3,0\n", {}, "no variation within any group"),
        ("lab,mean,sd\nA,1,1\nB,2,1\n", {"sd": "sd"}, "--n and --sd go together; add --n NAME"),
        ("lab,mean,n,se\nA,1,2,1\nB,2,3,1\n", {"se": "se", "n": "n"}, "needs no size or sd"),
    ],
)
def test_refused_summaries(file, options, message):
    assert message in refusal(file, VALUES, **options)


def test_a_code_for_a_missing_covariate_is_not_read_as_a_number():
    def ages(*first):
        cases = enumerate([*first, *range(40, 70)])
        return "ward,age,died\n" + "".join(
            f"{'AB'[k % 2]},{age},{k % 3 // 2}\n" for k, age in cases
        )

    assert "row 2, column 'age': '999' is far from all" in refusal(ages(999), COUNTS, adjust="age")
    dropped = load(ages(999, -99), COUNTS, adjust="age", drop_missing=True)
    assert dropped.age.tolist() == list(range(40, 70))
    assert load(ages(99, 20), COUNTS, adjust="age").age.max() == 99
