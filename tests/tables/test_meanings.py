"""Tables that could be taken for something else are read rightly, or refused with a way forward."""

import re
import shlex

import pytest

from cookbook.cli.columns import add_column_options, column_options
from cookbook.cli.command import Parser
from cookbook.tables import GROUP, Role, Roles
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


def parse(words, roles):
    parser = Parser()
    add_column_options(parser, roles)
    return parser.parse_args(words)


def typed(options, roles):
    return column_options(parse(shlex.split(options), roles), roles)


def lines(file):
    return re.sub(r" */ +", "\n", file)


# The roles, a file with " / " for each line end, the options that its refusals name in turn, and
# what they then give. A name in braces stands for the message's NAME.
FORWARD = {
    "row numbers beside an unclear header": (
        BINOMIAL,
        "#,ward,operations,mortality / 1,A,47,0 / 2,B,1480,18 / 3,C,119,8",
        ["--events {mortality}"],
        CLEAN,
    ),
    "suppressed counts beside other numbers": (
        BINOMIAL,
        "ward,beds,operations,SSIs / A,30,100,<5 / B,50,200,7 / C,60,150,12",
        ["--events {SSIs}", "--drop-missing"],
        [["B", 200, 7], ["C", 150, 12]],
    ),
    "counts suppressed in words": (
        BINOMIAL,
        "ward,beds,operations,SSIs / A,3,10,Too few / B,5,20,x / C,6,15,9 / D,2,30,6",
        ["--events {SSIs}", "--drop-missing"],
        [["C", 15, 9], ["D", 30, 6]],
    ),
    "a suppressed last row": (
        BINOMIAL,
        WARDS + "\nSt Mary General Hospital,<5,<5",
        ["--drop-missing"],
        CLEAN,
    ),
    "a total over suppressed rows": (
        BINOMIAL,
        WARDS + "D,20,* / Total,1666,29",
        ["--drop-missing"],
        CLEAN,
    ),
    "a rate": (
        BINOMIAL,
        "county,population,deaths/100k,fatal / A,200000,7,14 / B,300000,9,27",
        ["--events {fatal}"],
        [["A", 200000, 14], ["B", 300000, 27]],
    ),
    "an outcome in words": (
        BINOMIAL,
        "ward,outcome / A,Alive / A,Dead / A,Alive / B,Dead / B,Alive / B,dead / B,NA",
        ["--event-value Dead", "--drop-missing"],
        [["A", 3, 1], ["B", 3, 2]],
    ),
    "an outcome in codes": (
        POISSON,
        "ward,days,outcome / A,30,1 / A,12,2 / B,7,2 / B,9,2",
        ["--event-value 1"],
        [["A", 42, 1], ["B", 16, 0]],
    ),
    "frequencies of an outcome in words": (
        BINOMIAL,
        "ward,outcome,Freq / A,Dead,3 / A,Alive,40 / B,Dead,5 / B,Alive,20",
        ["--event-value Dead"],
        [["A", 43, 3], ["B", 25, 5]],
    ),
    "frequencies under an unfamiliar header": (
        BINOMIAL,
        "ward,died,Anzahl / A,1,3 / A,0,40 / B,1,5 / B,0,20",
        ["--weights Anzahl"],
        [["A", 43, 3], ["B", 25, 5]],
    ),
    "frequencies under a header for trials": (
        BINOMIAL,
        "ward,died,patients / A,1,3 / A,0,40 / B,1,5 / B,0,20",
        ["--weights patients"],
        [["A", 43, 3], ["B", 25, 5]],
    ),
    "frequencies of scores": (
        NORMAL,
        "school,score,count / A,1,2 / A,3,1 / B,5,0 / B,4,1",
        ["--weights count"],
        [["A", 1], ["A", 1], ["A", 3], ["B", 4]],
    ),
    "frequencies of points": (
        XY,
        "x,y,n / 1,2,2 / 3,5,1",
        ["--weights n"],
        [[1, 2], [1, 2], [3, 5]],
    ),
    "standard errors": (
        NORMAL,
        "school,score,Std. Error / A,28,15 / B,8,10",
        ["--ignore 'Std. Error'"],
        [["A", 28], ["B", 8]],
    ),
    "the sizes behind averages": (
        NORMAL,
        "school,pupils,mean score / A,30,28 / B,200,8",
        ["--ignore pupils"],
        [["A", 28], ["B", 8]],
    ),
    "expected counts": (
        BINOMIAL,
        "ward,n,deaths,expected deaths / A,50,3,2.5 / B,70,1,4.1",
        ["--ignore 'expected deaths'"],
        [["A", 50, 3], ["B", 70, 1]],
    ),
    "a column for each group": (
        NORMAL,
        "Before,Treatment / 11,22 / 14,25 / 16,",
        ["--value Before Treatment"],
        [["Before", 11], ["Before", 14], ["Before", 16], ["Treatment", 22], ["Treatment", 25]],
    ),
    "a column for each arm": (
        NORMAL,
        "Control,Treatment / 11,22 / 14,25",
        ["--value Control Treatment"],
        [["Control", 11], ["Control", 14], ["Treatment", 22], ["Treatment", 25]],
    ),
    "two arms in each study": (
        BINOMIAL,
        "study,arm,events,total / 1,new,4,120 / 1,old,11,139 / 2,new,6,306",
        ["--group arm study"],
        [["new / 1", 120, 4], ["old / 1", 139, 11], ["new / 2", 306, 6]],
    ),
    "one name in two towns": (
        BINOMIAL,
        "hospital,town,n,deaths / Mercy,York,50,3 / Mercy,Hull,70,1",
        ["--group hospital town"],
        [["Mercy / York", 50, 3], ["Mercy / Hull", 70, 1]],
    ),
    "one name at two addresses": (
        BINOMIAL,
        "ward,street,n,deaths / A,High,50,3 / A,Low,70,1 / B,High,9,1 / C,Mill,8,0",
        ["--group ward street"],
        [["A / High", 50, 3], ["A / Low", 70, 1], ["B / High", 9, 1], ["C / Mill", 8, 0]],
    ),
    "a population repeated for each cause": (
        POISSON,
        "county,cause,deaths,population / N,heart,30,500 / N,lung,20,500 / S,heart,25,500",
        ["--where cause=heart"],
        [["N", 500, 30], ["S", 500, 25]],
    ),
    "running hours repeated for each fault": (
        POISSON,
        "pump,part,hours,failures / A,seal,90,3 / A,motor,90,1 / B,seal,40,2 / B,motor,40,0",
        ["--where part=seal"],
        [["A", 90, 3], ["B", 40, 2]],
    ),
    "a whole and one part": (
        BINOMIAL,
        "ward,kind,n,deaths / A,All PCI,76,9 / A,Planned,61,5 / B,All PCI,40,6 / B,Planned,33,2",
        ["--where 'kind=All PCI'"],
        [["A", 76, 9], ["B", 40, 6]],
    ),
    "a whole under an ordinary name": (
        BINOMIAL,
        "ward,sex,n,r / A,F,5,1 / A,M,6,2 / A,Persons,11,3 / B,F,7,0 / B,M,2,1 / B,Persons,9,1",
        ["--where 'sex!=Persons'"],
        [["A", 11, 3], ["B", 9, 1]],
    ),
    "regions above their hospitals": (
        BINOMIAL,
        "ward,n,deaths / North,30,5 / A,10,2 / B,20,3 / South,25,7 / C,15,6 / D,10,1",
        ["--where 'ward!=North' --where 'ward!=South'"],
        [["A", 10, 2], ["B", 20, 3], ["C", 15, 6], ["D", 10, 1]],
    ),
    "regions below their hospitals": (
        BINOMIAL,
        "ward,n,deaths / A,10,2 / B,20,3 / North,30,5 / C,15,6 / D,10,1 / South,25,7",
        ["--where 'ward!=North' --where 'ward!=South'"],
        [["A", 10, 2], ["B", 20, 3], ["C", 15, 6], ["D", 10, 1]],
    ),
    "a total that does not add up": (
        BINOMIAL,
        WARDS + "Total,1700,26",
        ["--where 'ward!=Total'"],
        CLEAN,
    ),
    "a group that is named like a total": (
        BINOMIAL,
        WARDS + "Total,70,2",
        ["--separate-rows"],
        [*CLEAN, ["Total", 70, 2]],
    ),
    "a spread below a mean": (
        BINOMIAL,
        WARDS + "Mean,548.7,8.7 / SD,807,9",
        ["--where 'ward!=SD'"],
        CLEAN,
    ),
    "a code for a missing count": (BINOMIAL, WARDS + "D,50,-9", ["--where 'deaths!=-9'"], CLEAN),
    "more events than trials": (BINOMIAL, WARDS + "D,5,9", ["--where 'ward!=D'"], CLEAN),
    "a stray separator": (BINOMIAL, WARDS + "D,1,480,9", ["--drop-missing"], CLEAN),
    "a margin in a frequency table": (
        BINOMIAL,
        "ward,sex,died,Freq / A,F,1,3 / A,F,0,9 / A,All,1,3 / A,All,0,9 / B,F,1,2 / B,F,0,4",
        ["--where 'sex!=All'"],
        [["A", 12, 3], ["B", 6, 2]],
    ),
    "parts that may overlap": (
        BINOMIAL,
        "ward,age,n,deaths / A,18+,76,9 / A,65+,61,5 / B,18+,40,6 / B,65+,33,2",
        ["--where age=18+"],
        [["A", 76, 9], ["B", 40, 6]],
    ),
    "periods that overlap": (
        BINOMIAL,
        "ward,period,n,r / A,2018-2020,76,9 / A,2019-2021,61,5 / B,2018-2020,40,6",
        ["--where period=2018-2020"],
        [["A", 76, 9], ["B", 40, 6]],
    ),
    "rows that nothing tells apart": (
        BINOMIAL,
        "ward,n,deaths / A,10,2 / A,20,3 / B,9,1",
        ["--separate-rows"],
        [["A", 30, 5], ["B", 9, 1]],
    ),
    "regions together at the end": (
        BINOMIAL,
        "ward,n,deaths / A,10,2 / B,20,3 / C,15,6 / D,11,1 / North,25,8 / South,31,4",
        ["--where 'ward!=North' --where 'ward!=South'"],
        [["A", 10, 2], ["B", 20, 3], ["C", 15, 6], ["D", 11, 1]],
    ),
    "a country over suppressed rows": (
        BINOMIAL,
        WARDS + "D,20,<5 / England,1666,28",
        ["--where 'ward!=England'", "--drop-missing"],
        CLEAN,
    ),
    "estimates beside an unfamiliar number": (
        NORMAL,
        "school,score,s / A,28,15 / B,8,10",
        ["--ignore s"],
        [["A", 28], ["B", 8]],
    ),
    "several measures in one column": (
        NORMAL,
        "school,variable,value / A,maths,5 / A,height,170 / B,maths,7 / B,height,160",
        ["--where variable=maths"],
        [["A", 5], ["B", 7]],
    ),
    "no header": (
        NORMAL,
        "A,4 / A,6 / B,9",
        ["--header 0"],
        [["A", 4], ["A", 6], ["B", 9]],
    ),
}


@pytest.mark.parametrize("kind", FORWARD)
def test_a_refusal_names_an_option_that_then_works(kind):
    roles, file, steps, expected = FORWARD[kind]
    given = ""
    for step in steps:
        message = refusal(lines(file), roles, **typed(given, roles))
        assert re.sub("{.*}", "NAME", step) in message
        assert all(repr(name) in message for name in re.findall("{(.*)}", step))
        given += " " + re.sub("[{}]", "", step)
    assert rows(lines(file), roles, **typed(given, roles)) == expected


@pytest.mark.parametrize(
    "header", ["deaths/100k", "deaths per 1,000", "deaths (100 000)", "death %"]
)
def test_a_rate_is_no_count(header):
    assert "not a rate" in refusal(lines(f"county;population;{header} / A;9000;7 / B;7000;9"))


@pytest.mark.parametrize(("yes", "no"), [(1, 0), ("Yes", "No")])
@pytest.mark.parametrize("count", ["n", "Freq", "count"])
def test_a_frequency_table(yes, no, count):
    file = lines(f"ward,died,{count} / A,{no},42 / A,{yes},16 / B,{no},30 / B,{yes},21 / C,{no},55")
    assert rows(file) == [["A", 58, 16], ["B", 51, 21], ["C", 55, 0]]
    assert f"as many times as '{count}' says" in notes(file)


def test_one_patient_is_no_total():
    file = lines("ward,eye,infected / A,left,1 / A,both,1 / A,right,0 / B,left,0 / B,both,1")
    assert rows(file) == [["A", 3, 2], ["B", 2, 1]]


@pytest.mark.parametrize("header", ["x,y", "dose,response"])
def test_doses_from_one_up_are_no_row_numbers(header):
    assert rows(lines(f"{header} / 1,2 / 2,4 / 3,5"), XY) == [[1, 2], [2, 4], [3, 5]]


def test_row_numbers_are_groups_only_beside_named_counts():
    assert rows(lines(",hours,failures / 1,90,3 / 2,40,0"), POISSON) == [["1", 90, 3], ["2", 40, 0]]
    assert "use --group" in refusal(lines(",hours,voltage / 1,90,26 / 2,40,28"), POISSON)


def test_rare_counts_in_separate_years_are_no_frequency_table():
    file = lines("ward,year,n,deaths / A,2019,42,0 / A,2020,16,1 / B,2019,30,0")
    assert rows(file) == [["A", 58, 1], ["B", 30, 0]]


def test_a_name_its_code_and_its_state_leave_no_doubt():
    file = "Facility ID,Facility Name,State,Discharges,Readmissions / 01,A,AL,68,15 / 02,B,AL,18,3"
    assert rows(lines(file)) == [["A", 68, 15], ["B", 18, 3]]
    assert notes(lines(file)) == "Did not use the columns 'Facility ID', 'State'."


def test_two_rows_of_header():
    file = lines("ward,operations,,deaths, / ,men,women,men,women / A,31,32,7,3 / B,22,21,9,4")
    assert "'deaths (men)', 'deaths (women)'" in refusal(file)
    both = {
        role: [f"{name} men", f"{name} women"]
        for role, name in [("trials", "operations"), ("events", "deaths")]
    }
    assert rows(file, **both) == [["A", 63, 10], ["B", 43, 13]]
    years = file.replace("women", "2020").replace("men", "2019")
    assert "'deaths (2019)', 'deaths (2020)'" in refusal(years)


def test_a_total_that_is_marked_in_a_column_of_notes():
    file = (
        'Notes,State,Deaths,Population / ,N,13,480 / ,S,23,690 / Total,,36,1170 / --- / "Data: x"'
    )
    assert rows(lines(file).replace(",", "\t")) == [["N", 480, 13], ["S", 690, 23]]


def test_margins_in_two_columns():
    cells = [(s, y, 10 * i + j + 5, i + j) for i, s in enumerate("FM") for j, y in enumerate("12")]
    cells += [("F", "All", 11, 1), ("M", "All", 31, 3), ("Both", "1", 20, 1), ("Both", "2", 22, 3)]
    body = [f"{w},{s},{y},{n},{r}" for w in "AB" for s, y, n, r in [*cells, ("Both", "All", 42, 4)]]
    file = "\n".join(["ward,sex,year,n,deaths", *body])
    assert (
        rows(file, where="sex=Both") == rows(file, where="year=All") == [["A", 42, 4], ["B", 42, 4]]
    )


def test_equal_sizes_by_design_or_in_each_year_are_added():
    assert (
        rows(lines("batch,replicate,n,failed / A,x,20,3 / A,y,20,5 / B,x,20,2 / B,y,20,0"))[0][1]
        == 40
    )
    file = "county,year,population,cases / N,2019,500,3 / N,2020,500,5 / S,2019,900,2"
    assert rows(lines(file), POISSON) == [["N", 1000, 8], ["S", 900, 2]]


def test_a_clock_is_no_exposure():
    file = "site,time,count\n" + "".join(f"{s},{t},{t % 3}\n" for s in "AB" for t in range(1, 6))
    assert "may count 'time' twice" in refusal(file, POISSON)
    assert "use --events" in refusal(lines(",time,value / 1,1871,1120 / 2,1872,1160"), POISSON)


YEARS = lines(
    "ward,year,n,deaths / A,2019,5,1 / A,2020,6,2 / B,2020,9,0 / B,2021,7,3 / C,2020,4,<5"
)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (["year=2020", "Ward != c"], [["A", 6, 2], ["B", 9, 0]]),
        (["year=2019", "year=2021"], [["A", 5, 1], ["B", 7, 3]]),
        ({"year": [2019, 2021]}, [["A", 5, 1], ["B", 7, 3]]),
    ],
)
def test_where(where, expected):
    assert rows(YEARS, where=where) == expected


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("year=1999", "it holds '2019', '2020', '2021'"),
        ("year", "COLUMN=VALUE"),
        ("=1", "no column"),
    ],
)
def test_a_bad_where(where, cause):
    assert cause in refusal(YEARS, where=where)


def test_dropping_missing_values_says_what_each_group_lost():
    file = YEARS.replace("7,3", "7,")
    assert "(2 rows)" in refusal(file)
    assert "Rows lost by each group: 'B' 1 of 2, 'C' 1 of 1." in notes(file, drop_missing=True)


def test_the_file_may_follow_an_option_that_takes_several_names(tmp_path):
    (file := tmp_path / "wards.csv").touch()
    for words in (["--group", "a", "b", str(file)], [str(file), "--group", "a", "--group", "b"]):
        args = parse(words, BINOMIAL)
        assert (args.file, args.group) == (str(file), ["a", "b"])
    assert parse(["--group", "a", "b"], BINOMIAL).file is None


def test_a_caller_may_declare_roles_of_its_own():
    roles = Roles((GROUP, Role("wait", "wait delay"), Role("stops", "stops", count=True)))
    data = load(lines("site,Stops,Delay (min) / A,2,1.5 / A,0,3 / B,1,4"), roles)
    assert data.to_numpy().tolist() == [["A", 1.5, 2], ["A", 3, 0], ["B", 4, 1]]
    assert data.attrs["names"] == {"group": "site", "wait": "Delay (min)", "stops": "Stops"}
