import pandas as pd
import pytest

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


def file_with(header):
    numbers = range(header.count(","))
    lines = [[label, *(str(90 - 10 * i + k) for i in numbers)] for k, label in enumerate("ABC")]
    return "\n".join([header, *map(",".join, lines)])


@pytest.mark.parametrize(
    ("roles", "header", "used"),
    [
        (NORMAL, "variety,height", "variety,height"),
        (NORMAL, "School Name,Year,Test score (%)", "School Name,Test score (%)"),
        (NORMAL, "school,pupil_id,height", "school,height"),
        (BINOMIAL, "hospital,cases,hospital deaths", "hospital,cases,hospital deaths"),
        (BINOMIAL, "county,population,cases", "county,population,cases"),
        (
            BINOMIAL,
            "x,No. of operations,Total deaths,DeathRate",
            "x,No. of operations,Total deaths",
        ),
        (BINOMIAL, "ward,n,r,expected rate", "ward,n,r"),
        (BINOMIAL, "Variant,Users,Signups", "Variant,Users,Signups"),
        (BINOMIAL, "campaign,impressions,clicks", "campaign,impressions,clicks"),
        (BINOMIAL, "school,candidates,passes", "school,candidates,passes"),
        (BINOMIAL, "clinic,treated,cured", "clinic,treated,cured"),
        (BINOMIAL, "school,entries,passes,pass rate", "school,entries,passes"),
        (BINOMIAL, "line,produced,rejects", "line,produced,rejects"),
        (BINOMIAL, "variant,views,clicks,ctr", "variant,views,clicks"),
        (POISSON, "vehicle,month,mileage,repairs", "vehicle,mileage,repairs"),
        (BINOMIAL, "ward,births,caesareans", "ward,births,caesareans"),
        (POISSON, "ward,year,patient_days,infections", "ward,patient_days,infections"),
        (POISSON, "area,expected deaths,observed deaths", "area,expected deaths,observed deaths"),
        (POISSON, "pump,time_khours,failure count", "pump,time_khours,failure count"),
        (POISSON, "pump,runtime,age_years,failures", "pump,runtime,failures"),
        (POISSON, "pump,hours run,age_years,repair hours,failures", "pump,hours run,failures"),
        (POISSON, "area,age-adjusted expected,deaths", "area,age-adjusted expected,deaths"),
        (XY, "name,X,Y,z", "X,Y"),
    ],
)
def test_a_header_that_leaves_no_doubt_needs_no_options(roles, header, used):
    assert ",".join(load(file_with(header), roles).attrs["names"].values()) == used


@pytest.mark.parametrize(
    ("roles", "header", "cause"),
    [
        (NORMAL, "school,maths,reading", "'maths', 'reading'; choose with --value"),
        (NORMAL, "school,score 2019,score 2020", "'score 2019', 'score 2020'"),
        (NORMAL, "town,district,score", "'town', 'district'; choose with --group"),
        (NORMAL, "school,age,height", "'age', 'height'; choose with --value"),
        (BINOMIAL, "ward,operations,mortality", "use --events"),
        (NORMAL, "school,score,score", "'score (column 2)', 'score (column 3)'"),
        (BINOMIAL, "ward,operations,deaths,complications", "'deaths', 'complications'"),
        (BINOMIAL, "county,population,cases,deaths", "could be any of"),
        (BINOMIAL, "ward,operations,death rate", "use --events"),
        (BINOMIAL, "ward,beds,deaths", "use --trials"),
        (BINOMIAL, "ward,a,b", "could be any of"),
        (POISSON, "pump,year,failures", "use --exposure"),
        (POISSON, "pump,usage,age_years,failures", "use --exposure"),
        (POISSON, "pump,hours run,service_years,failures", "could be any of"),
        (XY, "name,dose,growth", "could be any of 'dose', 'growth'"),
    ],
)
def test_a_doubtful_header_is_never_guessed(roles, header, cause):
    assert cause in refusal(file_with(header), roles)


@pytest.mark.parametrize("form", ["{}%", "£{}", "{} days"])
def test_a_year_is_not_fitted_in_place_of_numbers_with_a_unit(form):
    file = "school,year,attendance\nA,2019,{0}\nA,2020,{1}\nB,2019,{1}\n"
    file = file.format(form.format(85), form.format(88))
    assert list(load(file, NORMAL).value) == [85, 88, 88]


def test_a_school_and_its_classes_could_each_be_the_group():
    assert "'school', 'class'; choose" in refusal("school,class,score\nA,x,1\nA,y,2\nB,z,4", NORMAL)


def test_a_column_of_percentages_is_the_only_numeric_one():
    assert rows("school,attendance\nA,85%\nB,70%\n", NORMAL) == [["A", 85], ["B", 70]]


def test_a_row_of_y_and_n_is_no_header():
    file = "ward,emergency,died\nWard A,N,Y\nWard B,Y,N\nWard A,N,N\n"
    assert rows(file) == [["Ward A", 2, 1], ["Ward B", 1, 0]]


def test_options_choose_columns_whatever_their_case():
    file = "Title, 2020\nKlinik,2019,2020,Tote Ges\nA,1,47,0\nB,1,1480,18\nC,1,119,8\n"
    assert rows(file, group="klinik", trials="2020", events="tote_ges") == CLEAN
    assert rows(pd.DataFrame(CLEAN), group=0, trials=1, events=2) == CLEAN


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"events": "dead"}, "no column 'dead' among 'ward', 'operations', 'deaths'"),
        ({"events": "deaths", "trials": "deaths"}, "two roles"),
        ({"exposure": "operations"}, "not one of the options"),
        ({"decimal": ";"}, "decimal mark"),
        ({"sheet": "A"}, "text file"),
    ],
)
def test_bad_options(options, cause):
    assert cause in refusal(WARDS, **options)


def test_rows_of_one_group_are_added_up():
    file = "ward,year,operations,deaths\nB,2019,10,1\nA,2019,20,2\nB,2020,30,4\n"
    assert rows(file) == [["B", 40, 5], ["A", 20, 2]]
    assert notes(file).startswith("Added up 3 rows into 2 groups, told apart by 'year'.")


@pytest.mark.parametrize(("yes", "no"), [(1, 0), ("Yes", "no"), ("TRUE", "FALSE"), ("Y", "N")])
def test_one_row_per_patient(yes, no):
    file = f"patient,age,ward,died\n1,70,A,{yes}\n2,60,B,{no}\n3,50,A,{no}\n4,40,A,{yes}\n"
    assert rows(file) == [["A", 3, 2], ["B", 1, 0]]
    assert "each row as one trial" in notes(file)


def test_booleans_in_a_frame():
    frame = pd.DataFrame({"ward": list("ABA"), "died": [True, False, True]})
    assert rows(frame) == rows(frame.astype(object)) == [["A", 2, 2], ["B", 1, 0]]


def test_rare_events_are_not_mistaken_for_patients():
    file = "ward,bypasses,deaths\nA,50,1\nA,60,0\nB,70,0\n"
    assert "--trials bypasses --separate-rows if" in refusal(file)
    assert rows(file, trials="bypasses", separate_rows=True) == [["A", 110, 1], ["B", 70, 0]]
    assert rows(file, trials=1) == [["A", 2, 1], ["B", 1, 0]]
    assert rows("ward,x\nWard A,1\nWard B,0\n", trials=1) == [["Ward A", 1, 1], ["Ward B", 1, 0]]
    assert "use --trials" in refusal("ward,died\nA,1\nB,0\n")


def test_counts_with_equal_exposure():
    file = "pump,failures\nA,3\nB,0\nA,2\n"
    assert "--exposure 1" in refusal(file, POISSON)
    assert rows(file, POISSON, exposure="1") == [["A", 2, 5], ["B", 1, 0]]


@pytest.mark.parametrize("pair", ["deaths,survivors", "events,non-events", "died,alive"])
def test_events_and_non_events_add_up_to_trials(pair):
    data = load(f"ward,{pair}\nA,0,47\nB,18,1462\nC,8,111\n")
    assert data.to_numpy().tolist() == CLEAN
    assert data.attrs["names"]["trials"] == pair.replace(",", " + ")


def test_successes_and_failures_need_a_choice():
    file = "team,successes,failures\nA,3,5\nB,4,1\n"
    assert "choose with --events" in refusal(file)
    assert rows(file, events="successes") == [["A", 8, 3], ["B", 5, 4]]
