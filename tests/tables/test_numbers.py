import pytest

from tests.tables.files import BINOMIAL, NORMAL, POISSON, WARDS, load, notes, refusal, rows


def scores(delimiter, cells):
    return f"school{delimiter}score\n" + "".join(
        f'{label}{delimiter}"{cell}"\n' for label, cell in zip("ABC", cells, strict=False)
    )


def trials(delimiter, cells):
    lines = [HEADER, *([label, f'"{cell}"', "0"] for label, cell in zip("AB", cells, strict=True))]
    return "\n".join(map(delimiter.join, lines))


HEADER = ["ward", "operations", "deaths"]


@pytest.mark.parametrize(
    ("delimiter", "cells", "values"),
    [
        (";", ["1,5", "-2", "1.234,5"], [1.5, -2, 1234.5]),
        (";", ["85 %", "7,5%"], [85, 7.5]),
        (";", ["1.5", "1.234"], [1.5, 1.234]),
        (";", ["1,234", "50,125"], [1.234, 50.125]),
        (";", ["1.234", "1.234.567"], [1234, 1234567]),
        (",", ["1,234", "987"], [1234, 987]),
        (",", ["1.234", "987"], [1.234, 987]),
        (",", ["1,234", "0,987"], [1.234, 0.987]),
        (",", ["1,23,456", "1 234.5", "1'000"], [123456, 1234.5, 1000]),
        ("\t", ["1.234", "2.345"], [1.234, 2.345]),
        ("\t", ["1\u202f234,5", "\u22123", "1,5E-3"], [1234.5, -3, 0.0015]),
        (",", ["+.5", "5.", "0.1234567890123456789"], [0.5, 5, 0.1234567890123456789]),
    ],
)
def test_numbers_as_people_write_them(delimiter, cells, values):
    assert list(load(scores(delimiter, cells), NORMAL).value) == values


@pytest.mark.parametrize(
    ("delimiter", "cell"), [(";", "1.234"), (";", "1,234"), ("\t", "1,234"), ("\t", "1.234")]
)
def test_decimals_or_thousands_is_never_guessed(delimiter, cell):
    file = scores(delimiter, ["987", cell])
    assert f"row 3, column 'score': '{cell}' could have decimals or thousands" in refusal(
        file, NORMAL
    )
    assert load(file, NORMAL, decimal=cell[1]).value[1] == 1.234
    assert load(file, NORMAL, decimal=".,".replace(cell[1], "")).value[1] == 1234


@pytest.mark.parametrize(
    ("delimiter", "cells", "values"),
    [
        (";", ["1.234", "47"], [1234, 47]),
        ("\t", ["1,234", "47"], [1234, 47]),
        (",", ["12,000", "47,000"], [12000, 47000]),
        (",", ["12.000", "47.000"], [12, 47]),
        (",", ["1e3", "47.0"], [1000, 47]),
        (",", ["90000000001", "0"], [90000000001, 0]),
    ],
)
def test_counts(delimiter, cells, values):
    assert list(load(trials(delimiter, cells)).trials) == values


@pytest.mark.parametrize(("delimiter", "other"), [(";", "47.000"), (",", "47")])
def test_round_counts_can_be_doubtful(delimiter, other):
    assert "--decimal" in refusal(trials(delimiter, ["12.000", other]))


def test_one_column_settles_the_mark_for_another():
    file = "pump;time;failures\nA;1.234;1.000.000\nB;987;3\n"
    assert rows(file, POISSON) == [["A", 1234, 1000000], ["B", 987, 3]]
    assert "read numbers like 1.234 as 1234" in notes(file, POISSON)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("D,-5,0", "column 'operations': '-5' is negative"),
        ("D,5,1.5", "column 'deaths': '1.5' is not a whole number"),
        ("D,5,6", "column 'deaths': '6' is more than the trials, 5"),
        ("D,5,few", "column 'deaths': 'few' is missing or not a number"),
        ("D,5,<5", "column 'deaths': '<5' is missing or not a number"),
        ("D,5,1_0", "column 'deaths': '1_0' is missing or not a number"),
        ("D,inf,1", "column 'operations': 'inf' is missing or not a number"),
        ("D,5,NA", "column 'deaths': 'NA' is missing or not a number"),
        ("D,5,", "column 'deaths': the value is missing or not a number"),
        ("D,5", "column 'deaths': the value is missing or not a number"),
        (",5,1", "column 'ward': the value is missing"),
        ("D,1e19,1", "column 'operations': '1e19' is beyond 1e+11, which is the limit"),
    ],
)
def test_a_bad_cell_is_named_by_the_row_that_the_user_sees(row, message):
    assert refusal(f"Title\n\n{WARDS}\n{row}\nE,5,1\n").startswith(f"row 8, {message} (1 row); ")


@pytest.mark.parametrize(
    ("roles", "file", "cause"),
    [
        (POISSON, "pump,time,failures\nA,1,1\nB,0,2\n", "row 3, column 'failures': '2' is more"),
        (POISSON, "pump,time,failures\nA,1,1\nB,-1,0\n", "row 3, column 'time': '-1' is negative"),
        (POISSON, "pump,time,failures\nA,0,0\nB,0,0\n", "'time' is 0 in every row"),
        (BINOMIAL, "ward,n,r\nA,5,1\n", "row 2, column 'ward': 'A' is the only group"),
        (BINOMIAL, "ward,n,r\nA,9e10,1\nB,9e10,2\n", "adds up to more than"),
        (NORMAL, "school,score\nA,.1\nB,2\nB,2\n", "no variation within any group"),
        (NORMAL, "school,score\nA,2\nB,2\n", "no variation"),
        (NORMAL, "school,score\nA,2\nB,1e200\n", "beyond"),
        (
            NORMAL,
            "school;score\nA;1,5\nB;2.5\n",
            "'2.5' has an unusual decimal mark",
        ),
    ],
)
def test_data_that_cannot_be_fitted(roles, file, cause):
    assert cause in refusal(file, roles)


def test_empty_groups_and_groups_of_one_are_valid():
    assert rows(WARDS + "D,0,0\n")[-1] == ["D", 0, 0]
    assert rows("pump,time,failures\nA,0,0\nB,2,0\n", POISSON) == [["A", 0, 0], ["B", 2, 0]]
    assert rows("school,score\nA,1\nB,2\n", NORMAL) == [["A", 1], ["B", 2]]


def test_the_tidy_frame_s_types():
    assert list(map(str, load(WARDS).dtypes)) == ["category", "int64", "int64"]
    pumps = load("pump,time,failures\nA,1,1\nB,2,0\n", POISSON)
    assert list(map(str, pumps.dtypes)) == ["category", "float64", "int64"]
