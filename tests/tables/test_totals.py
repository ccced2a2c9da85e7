import io

import pandas as pd
import pytest

from tests.tables.files import CLEAN, NORMAL, POISSON, WARDS, XY, notes, refusal, rows

SCHOOLS = "school,score\nA,1\nA,2.5\nB,4\nB,3\nC,7\nC,5\n"


@pytest.mark.parametrize(
    "label", ["Total", "TOTAL:", "Grand total", "All", "All wards", "Sum", "Gesamt", "", "UK total"]
)
def test_a_totals_row_is_left_out(label):
    assert rows(f"{WARDS}{label},1646,26\n") == CLEAN
    assert "Left out row 5: totals" in notes(f"{WARDS}{label},1646,26\n")
    assert rows(f"{SCHOOLS}{label},22.5\n", NORMAL) == rows(SCHOOLS, NORMAL)


@pytest.mark.parametrize(
    "file",
    [
        WARDS + "Total,,26\n",
        WARDS + "Total,1646,26\nMean,548.7,8.7\n\nSource: audit\n",
        WARDS.replace("\nA", "\nAll wards,1646,26\nA"),
        WARDS.replace("\nC", "\nNorth total,1527,18\nC") + "South total,119,8\nTotal,1646,26\n",
    ],
)
def test_totals_in_other_places(file):
    assert rows(file) == CLEAN


@pytest.mark.parametrize(
    "end",
    ["Average,3.75", "Average score,3.75", "Overall,3.8", "Total,3.75", ",3.75"],
)
def test_an_average_under_the_scores(end):
    assert rows(SCHOOLS + end, NORMAL) == rows(SCHOOLS, NORMAL)


def test_a_last_score_that_lost_its_label_is_no_average():
    assert refusal(SCHOOLS + ",4", NORMAL).startswith(
        "row 8, column 'school': the value is missing"
    )


def test_a_total_of_rounded_exposures():
    assert len(rows("pump,time,failures\nA,94.3,5\nB,15.7,1\nTotal,110.1,6\n", POISSON)) == 2


@pytest.mark.parametrize(
    "label",
    [
        *("Total", "All", "Sum", "Total (n=3)", "All wards", "All operations"),
        *("England total", "Total 2023/24", "Total for England", "National average"),
    ],
)
def test_a_total_that_does_not_add_up_is_refused(label):
    assert f"row 5, column 'ward': '{label}' looks like" in refusal(f"{WARDS}{label},1700,26\n")


@pytest.mark.parametrize(
    "label", ["All Saints", "Total Care Clinic", "Summit", "SD", "Mean Street"]
)
def test_a_group_with_such_a_word_in_its_name_stays(label):
    assert rows(f"{WARDS}{label},50,2\n") == [*CLEAN, [label, 50, 2]]
    assert rows(f"{SCHOOLS}{label},3.75\n", NORMAL)[-1] == [label, 3.75]


def test_a_group_of_many_scores_is_no_total():
    assert len(rows(SCHOOLS + "All,22.5\nAll,3\n", NORMAL)) == 8


def test_a_group_may_equal_the_sum_of_two_others_by_chance():
    assert len(rows("ward,n,deaths\nA,10,1\nB,20,2\nC,30,3\n")) == 3


@pytest.mark.parametrize("before", ["A,", "B,", "C,"])
def test_a_sum_under_an_ordinary_label_is_refused_wherever_it_stands(before):
    file = WARDS.replace(before, f"England,1646,26\n{before}")
    assert "'England' is the sum" in refusal(file)
    assert rows(file, where="ward!=England") == CLEAN
    assert len(rows(file, separate_rows=True)) == 4


@pytest.mark.parametrize("mark", ["Total", "Total ", "TOTAL:", "All years", "Ward total", "Summe"])
def test_a_group_s_own_total_is_not_counted_twice(mark):
    file = f"ward,year,n,deaths\nA,2019,5,1\nA,2020,6,2\nA,{mark},11,3\nB,{mark},9,1\n"
    assert rows(file) == rows(pd.read_csv(io.StringIO(file))) == [["A", 11, 3], ["B", 9, 1]]
    assert "looks like a total" in refusal(file.replace("11", "12"))


def test_a_total_under_plain_numbers():
    assert rows("name,x,y\na,1,2\nb,3,5\nTotal,4,7\n", XY) == [[1, 2], [3, 5]]


PUPILS = "school,pupil,score\nA,Ann,1\nA,Bo,2\nA,Cy,4\nA,{0},{1}\nB,Di,5\nB,Ed,8\nB,{0},6.5\n"


@pytest.mark.parametrize("mark", ["Average", "mean", "Class average"])
def test_a_group_s_own_average_is_no_observation(mark):
    assert [score for _, score in rows(PUPILS.format(mark, 2.33), NORMAL)] == [1, 2, 4, 5, 8]
    assert f"row 5, column 'pupil': '{mark}' looks like" in refusal(
        PUPILS.format(mark, 2.5), NORMAL
    )


def test_averages_under_plain_numbers():
    file = "name,x,y\na,1,2\nb,3,5\nTotal,4,7\nMean,2,3.5\n"
    assert rows(file, XY) == [[1, 2], [3, 5]]
    assert "--where 'name!=SD'" in refusal(file + "SD,1.4,2.1\n", XY)


def test_average_may_be_a_grade():
    file = "school,effort,score\nA,Average,4\nA,Good,9\nA,Average,9\nB,Poor,2\nB,Good,6\n"
    assert len(rows(file, NORMAL)) == 5
