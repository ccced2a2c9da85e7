import io
from datetime import date
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cookbook.errors import InputError
from cookbook.tables import read, sources, table
from cookbook.tables.cells import text
from tests.tables.files import (
    BINOMIAL,
    CLEAN,
    NORMAL,
    POISSON,
    WARDS,
    XY,
    load,
    notes,
    refusal,
    rows,
)

SAVED = {
    "windows": WARDS.replace("\n", "\r\n"),
    "old mac": WARDS.replace("\n", "\r"),
    "no last line end": WARDS.rstrip(),
    "tabs": WARDS.replace(",", "\t"),
    "semicolons": WARDS.replace(",", ";"),
    "bars": WARDS.replace(",", " | "),
    "aligned": WARDS.replace(",", "    "),
    "stray spaces": WARDS.replace(",", " , ").replace("\n", " \n "),
    "capitals": WARDS.upper(),
    "title": "Deaths, by ward; 2020\n\n" + WARDS,
    "details": "Exported,2020-01-01\nYear,2020\nWard,all\n" + WARDS,
    "separator line": "sep=;\n" + WARDS.replace(",", ";"),
    "blank rows": WARDS.replace("\n", "\n\n  \n,,\n"),
    "last separators": WARDS.replace("\n", ",\n"),
    "last separators in data": WARDS.replace("\n", ",\n").replace("deaths,", "deaths"),
    "units": WARDS.replace("\nA", "\n,(n),(n)\nA"),
    "dashes for units": WARDS.replace("\nA", "\n,-,-\nA"),
    "footnotes": WARDS + "\nSource: audit, 2020, page 4, table 2\n* provisional\n",
    "quotes": '"ward","operations","deaths"\n"A" ,"47","0"\n"B","1,480","18"\n"C","119","8"\n',
    "extras": "deaths,note,ward,operations,death rate\n0,,A,47,0\n18,x,B,1480,1\n8,,C,119",
    "row names": ",ward,operations,deaths\n0,A,47,0\n1,B,1480,18\n2,C,119,8\n",
    "unnamed labels": WARDS.removeprefix("ward"),
    "two-line note": WARDS.replace("deaths", "deaths,note").replace(",18", ',18,"a,\nb"'),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(form):
    assert rows(SAVED[form]) == CLEAN


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("label", ["Zürich", "São João", "Ø €"])
def test_encodings(encoding, label):
    data = load(WARDS.replace("B", label).encode(encoding))
    assert list(data.group) == ["A", label, "C"]
    assert data.attrs["names"]["group"] == "ward"


def test_other_code_pages_are_named():
    file = WARDS.replace("B", "Школа").encode("cp1251")
    assert "--encoding" in notes(file)
    assert rows(file, encoding="windows-1251")[1][0] == "Школа"
    assert "not text in klingon" in refusal(file, encoding="klingon")
    assert "not text in utf-8" in refusal(file, encoding="utf-8")


@pytest.mark.parametrize(
    ("saved", "named"), [("utf-8-sig", "utf-8-sig"), ("utf-8-sig", "utf8"), ("utf-16-le",) * 2]
)
def test_a_named_encoding_is_taken_at_its_word(saved, named):
    assert rows(SAVED["quotes"].encode(saved), encoding=named) == CLEAN


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=8))
def test_any_label_in_utf8_stays_as_typed(label):
    label = text(f"x{label}")
    frame = pd.DataFrame({"ward": ["A", label, "C"], "operations": [3, 4, 5], "deaths": 1})
    assert rows(frame.to_csv(index=False))[1] == [label, 4, 1]


def test_labels_stay_as_typed_in_file_order():
    labels = ["St. Mary's", "007", "NA", "7", "nan", "1.0", "=1+1", "a", "A"]
    data = load("school,score\n" + "".join(f"{x},{i}\n" for i, x in enumerate(labels)), NORMAL)
    assert list(data.group.cat.categories) == labels
    assert data.attrs["notes"] == ["Kept 'a', 'A' as different groups."]


def test_stray_spaces_and_the_way_an_accent_is_stored_make_no_new_group():
    file = "school,score\nSt Zoë's,1\n St\u00a0Zoe\u0308's ,2\nSt  Zoë's,3\nB,4\n"
    assert list(load(file, NORMAL).group) == ["St Zoë's"] * 3 + ["B"]


def test_labels_that_only_look_alike_are_kept_apart_with_a_note():
    labels = ["A-1", "A\u20131", "O'Neil", "O\u2019Neil", "Elm", "Elm."]
    data = load(pd.DataFrame({"school": labels, "score": [1, 5, 2, 4, 3, 6]}), NORMAL)
    assert list(data.group) == labels
    assert data.attrs["notes"] == [f"Kept {', '.join(map(repr, labels))} as different groups."]


@pytest.mark.parametrize("label", ["Exported goods", "Generated text", "\nExported by sea", "*D"])
def test_a_last_row_with_its_numbers_is_no_footnote(label):
    assert rows(f"{WARDS}{label},120,3\n") == [*CLEAN, [label.strip(), 120, 3]]


@pytest.mark.parametrize("credit", ["Source: audit, 2020", "Generated on March 3, 2024"])
def test_a_credit_may_end_in_a_year(credit):
    assert rows(f"school,score\nA,1\nB,2\n{credit}\n", NORMAL) == [["A", 1], ["B", 2]]


def test_rows_that_are_left_out_are_named():
    said = notes("Audit\n" + WARDS.replace("\nB", "\n\nB") + "Source: x\n")
    assert "row 1: above the header" in said
    assert "row 4: blank" in said
    assert "row 7: notes below" in said


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("", "empty"),
        ("ward,operations,deaths\n", "no data"),
        ("A,47,0\nB,148,18\nC,n/a,n/a\n", "no header"),
        ("Ward A,47,0\nWard B,148,18\n", "no header"),
        (WARDS + "Ward 3: east,,\n", "row 5, column 'operations': the value is missing"),
        (WARDS.replace("1480", "1,480"), "row 3 has more cells"),
        ("ward,operations,deaths,note\nA,47,0,\nB,1,480,18,\n", "row 3 has more cells"),
        ('ward,operations,deaths,note\nA,47,0,\nB,9,1,\nC,9,1,"big\nD,9,2,\n', "line 4 opens"),
        ('ward,operations,deaths\nA,47,0\n"B,9,1\n"C",9,1\nD,9,2\n', "line 3 opens"),
        (WARDS + "\nD,,\n", "row 6, column 'operations': the value is missing"),
        (WARDS + "\nRoyal Free Hospital,NA,NA\n", "row 6, column 'operations': 'NA' is missing"),
        (WARDS + "Exported goods,1,480,18\n", "row 5 has more cells"),
        (b"PK\x03\x04 broken", "not a workbook"),
        (bytes(range(256)), "is not text"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(file, cause):
    assert cause in refusal(file)


def test_paths_and_standard_input(tmp_path, monkeypatch):
    path = tmp_path / "wards.txt"
    path.write_text(WARDS)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(WARDS.encode())))
    for source in (path, str(path), "-", io.StringIO(WARDS)):
        assert read(source, BINOMIAL).to_numpy().tolist() == CLEAN
    assert "No such file" in refusal(tmp_path / "absent.csv")
    monkeypatch.chdir(tmp_path)
    assert read(path.rename("~$wards.txt"), BINOMIAL).to_numpy().tolist() == CLEAN
    assert "directory" in refusal(tmp_path)
    assert "not list" in refusal([1, 2])


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for row in cells:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


HEADER = ["ward", "operations", "deaths"]


def test_a_workbook_is_read_from_the_only_sheet_that_fits():
    offset = [[], [None, "Audit"], *([None, *row] for row in [HEADER, *CLEAN])]
    file = workbook(Notes=[["Made by hand"]], Data=offset)
    assert rows(file) == CLEAN
    assert "sheet 'Data'" in notes(file)


def test_two_sheets_that_fit_need_a_choice():
    file = workbook(Old=[HEADER, *CLEAN[:2]], New=[HEADER, *CLEAN])
    assert "['Old', 'New']; use --sheet" in refusal(file)
    assert rows(file, sheet="New") == CLEAN
    doubtful = [[*HEADER, "infections"], ["A", 9, 1, 2], ["B", 9, 2, 1]]
    assert "use --sheet" in refusal(workbook(Raw=doubtful, Sample=[HEADER, *CLEAN]))
    assert "no sheet 'Newer'" in refusal(file, sheet="Newer")


def test_a_workbook_s_cells_keep_their_meaning():
    cells = [
        ["pump", "time", "failures"],
        [7, 1.234, 1],
        ["007", "2,5", 2],
        [date(2020, 1, 2), 3, 0],
    ]
    expected = [["7", 1.234, 1], ["007", 2.5, 2], ["2020-01-02", 3, 0]]
    assert rows(workbook(S=cells), POISSON) == expected
    cells[2][1] = "2.500"
    assert "row 4, column 'time': '2.500' could" in refusal(workbook(S=[[], *cells]), POISSON)


def test_a_merged_label_stands_for_each_of_its_rows():
    book = openpyxl.Workbook()
    for row in [HEADER, ["A", 40, 0], [None, 7, 0], *CLEAN[1:]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(file := io.BytesIO())
    assert rows(file.getvalue(), separate_rows=True) == CLEAN


def test_a_frame_may_have_its_labels_in_the_index():
    frame = pd.DataFrame(CLEAN, columns=HEADER)
    indexed = frame.set_index("ward")
    for form in (frame, indexed, indexed.rename_axis(None), frame.convert_dtypes(), frame.map(str)):
        assert rows(form) == CLEAN
    assert "is clearly group" in refusal(frame.drop(columns="ward"))


def test_a_frame_s_errors_go_by_its_index():
    frame = pd.DataFrame(CLEAN, columns=HEADER, index=[10, 20, 30]).convert_dtypes()
    frame.loc[20, "deaths"] = pd.NA
    assert refusal(frame).startswith("row 20, column 'deaths': the value is missing")


def test_a_frame_s_categories_go_by_appearance():
    groups = pd.Categorical([2.0, 1.0, 2.0], categories=[1.0, 2.0, 3.0])
    data = load(pd.DataFrame({"school": groups, "score": [1, 2, 3]}), NORMAL)
    assert list(data.group.cat.categories) == ["2", "1"]


@pytest.mark.parametrize(
    ("file", "roles"),
    [
        (WARDS + "D,3,1\nTotal,1649,27\n", BINOMIAL),
        ("ward,died\nA,1\nA,0\nB,0\n", BINOMIAL),
        ("Title\nclass,mark\nA,1\nB,2\nA,4\n", NORMAL),
        ("X,response\n1,2\n3,4\n", XY),
    ],
)
def test_a_tidy_frame_reads_as_itself(file, roles):
    first = load(file, roles)
    first.attrs["lecture"] = False
    second = load(first, roles)
    pd.testing.assert_frame_equal(first, second)
    assert second.attrs == first.attrs


def test_a_tidy_frame_is_checked_again():
    data = load(WARDS)
    assert list(load(data.iloc[1:]).group.cat.categories) == ["B", "C"]
    data.loc[1, "events"] = -1
    assert "is negative" in refusal(data)


def test_the_caller_s_frame_is_left_alone():
    frame = pd.DataFrame({"school": list("ABA"), "score": [1.0, 2.0, 4.0]})
    data = load(frame, NORMAL)
    data.loc[0, "value"] = 9
    assert frame.score[0] == 1
    assert frame.attrs == {}


def test_a_long_file_keeps_every_row_and_its_number():
    values = np.arange(120_000) / 8
    lines = ["school,score", *(f"s{i % 7},{value}" for i, value in enumerate(values))]
    np.testing.assert_array_equal(load("\n".join(lines), NORMAL).value, values)
    lines[700], lines[110_000] = "", "s1,oops"
    assert refusal("\n".join(lines), NORMAL).startswith("row 110001, column 'score': 'oops'")


def test_the_limits(monkeypatch):
    def groups(count):
        return pd.DataFrame({"ward": np.arange(count), "operations": 5, "deaths": 1})

    assert len(load(groups(100_000))) == 100_000
    assert "more than 100,000 groups" in refusal(groups(100_001))
    assert "more than 10,000,000 rows" in refusal(b"school,score\n" + b"A,1\n" * 10_002_000, NORMAL)
    monkeypatch.setattr(table, "MAX_ROWS", 2)
    assert "more than 2 rows" in refusal(WARDS)
    monkeypatch.setattr(sources, "MAX_BYTES", 10)
    assert "larger than" in refusal(WARDS)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(
    st.sampled_from([NORMAL, BINOMIAL, POISSON, XY]),
    st.sampled_from(["school,score\n", "ward,n,time,deaths\n", "x;y\n", ""]),
    st.lists(st.sampled_from([*',,,;\n\n\n"01-. A', "Total", "yes", "1,0\n", "* a"]), max_size=30),
)
def test_any_file_is_read_or_refused_in_one_line(roles, header, pieces):
    try:
        outcome = tuple(load(header + "".join(pieces), roles).columns) == roles.options
    except InputError as error:
        outcome = "\n" not in str(error)
    assert outcome


@pytest.mark.parametrize("separator", " ,\t")
def test_as_r_writes_a_table(separator):
    file = '"ward" "n" "deaths"\n"1" "A" 47 0\n"2" "B" 1480 18\n"3" "C" 119 8\n'
    assert rows(file.replace(" ", separator)) == CLEAN


@pytest.mark.parametrize("dtype", [object, "str", "string", "category"])
def test_a_total_is_found_in_a_column_of_any_dtype(dtype):
    cells = [["A", "2019", 5, 1], ["A", "2020", 6, 2], ["A", "Total", 11, 3], ["B", "2019", 9, 1]]
    frame = pd.DataFrame(cells, columns=["ward", "year", "n", "deaths"])
    assert rows(frame.astype({"ward": dtype, "year": dtype})) == [["A", 11, 3], ["B", 9, 1]]


def test_cells_of_any_type_in_unused_columns():
    extras = {"tags": [[1], [], {}], "seen": pd.date_range("2020", periods=3), "z": 1j}
    assert rows(pd.DataFrame(CLEAN, columns=HEADER).assign(**extras)) == CLEAN


def test_exact_numbers_stay_exact():
    wards = pd.array([2**60, 2**60 + 1, None], "Int64")
    frame = pd.DataFrame({"ward": wards, "hours": map(Decimal, ["1.234", "987", "1"]), "falls": 1})
    expected = [[str(2**60), 1.234, 1], [str(2**60 + 1), 987, 1]]
    assert rows(frame, POISSON, drop_missing=True) == expected


def test_a_polars_frame():
    frame = pl.DataFrame([*CLEAN, ["D", 5, None]], HEADER, orient="row")
    frame = frame.with_columns(
        pl.col("ward").cast(pl.Categorical), pair=pl.struct("ward", "deaths")
    )
    assert "not LazyFrame" in refusal(frame.lazy())
    assert refusal(frame).startswith("row 3, column 'deaths': the value is missing")
    assert rows(frame, drop_missing=True) == CLEAN


@pytest.mark.parametrize("error", ["#REF!", "#N/A"])
def test_a_workbook_s_row_of_errors_is_not_blank(error):
    file = workbook(S=[HEADER, *CLEAN, [error] * 3])
    assert refusal(file).startswith(f"row 5, column 'operations': '{error}' is missing")
    assert rows(file, drop_missing=True) == CLEAN


@pytest.mark.parametrize("corner", ["ZZ50000", "XFD1048576"])
def test_a_stray_cell_in_a_far_corner(corner):
    def with_stray(sheet):
        book = openpyxl.load_workbook(io.BytesIO(workbook(Data=[HEADER, *CLEAN], Other=[])))
        book[sheet][corner] = "x"
        book.save(file := io.BytesIO())
        return file.getvalue()

    assert rows(with_stray("Other")) == CLEAN
    assert f"sheet 'Data': a stray cell stretches it to {corner}" in refusal(with_stray("Data"))


def test_a_nul_in_a_label_is_refused():
    assert "NUL" in refusal(WARDS.replace("B", "B\0"))
    assert "NUL" in refusal(pd.DataFrame([*CLEAN, ["D\0", 5, 1]], columns=HEADER))


def test_a_million_rows_give_the_numbers_that_were_written():
    values = np.random.default_rng(0).normal(size=1000)
    body = "".join(f"0{i % 7},{value}\n" for i, value in enumerate(values)) * 1001
    data = load(f"school,score\n{body}Source: audit\n", NORMAL)
    np.testing.assert_array_equal(data.value, np.tile(values, 1001))
    assert data.group[1] == "01"
