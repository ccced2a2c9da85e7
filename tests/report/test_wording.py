"""A report speaks in its reader's terms: titles, units, which end is good, and every name."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

from cookbook import report, surgical
from cookbook.errors import InputError
from cookbook.grouped.families import Ratios
from cookbook.report.labels import name_points, sheets, short_names
from cookbook.report.style import figure
from cookbook.report.units import event_in_words, in_words, units_of
from cookbook.report.view import View
from tests.grouped.cases import binomial, family_of, lecture, normal, poisson
from tests.grouped.fits import draw

SHARES, RATES, RARE = binomial([9, 9], [1, 2]), poisson([9, 9], [1, 2]), poisson([9e4, 9e4], [1, 2])


@pytest.mark.parametrize(
    ("data", "events", "size", "per", "quantity"),
    [
        (SHARES, "Deaths", "operations", None, "deaths as a percentage of operations"),
        (SHARES, "died", "rows", None, "percentage of cases marked “died”"),
        (SHARES, "died", "died + lived", 1000, "cases marked “died” per 1,000 cases"),
        (SHARES, "passed", "pupils", None, "percentage of pupils marked “passed”"),
        (binomial([10**6] * 2, [3, 1]), "r", "n", None, "events per 1,000,000 trials"),
        (SHARES, "r", "n", None, "events as a percentage of trials"),
        (RATES, "MRSA cases", "bed_days", 1000, "MRSA cases per 1,000 bed days"),
        (RATES, "falls", "bed.days", None, "falls per bed day"),
        (RATES, "failures", "time", 100, "failures per 100 units of time"),
        (RARE, "cases", "population", None, "cases per 100,000 population"),
        (RARE, "cases", "population", 1, "cases per unit of population"),
    ],
)
def test_headers_become_plain_words(data, events, size, per, quantity):
    names = {"events": events, data.columns[1]: size}
    names = {role: in_words(role, header) for role, header in names.items()}
    assert units_of(family_of(data), names, per).quantity == quantity


@pytest.mark.parametrize(("event", "said"), [("no", "survived: no"), ("yes", "survived")])
def test_the_title_says_which_outcome_is_the_event(event, said):
    rows = pd.DataFrame({"ward": list("aabb"), "survived": ["yes", "no", "yes", "yes"]})
    data = surgical.load(rows, events="survived", event_value=event)
    assert event_in_words("survived", data.attrs["notes"]) == said


def test_per_is_refused_for_means():
    with pytest.raises(InputError, match="per is for rates and proportions"):
        report.Options(per=1000).check(family_of(normal([1, 2], [3, 5])))


@pytest.fixture(scope="module")
def hundred():
    """Ninety-eight ordinary facilities, one that is far too high and one far too low."""
    rng = np.random.default_rng(2)
    exposure = rng.uniform(5000, 40_000, 100)
    data = poisson(exposure, rng.poisson(exposure * np.r_[0.03, 1e-4, rng.gamma(40, 1 / 8000, 98)]))
    data["group"] = data.group.cat.rename_categories([f"Site number {i}" for i in range(100)])
    names = {"group": "Facility", "exposure": "days", "events": "falls"}
    return report.Fitted(draw(data, draws=250, names=names))


def test_a_hundred_groups_keep_their_names(hundred):
    for plot in report.caterpillar, report.rank_distributions, report.funnel:
        written = {text.get_text() for text in plot(hundred).findobj(Text)}
        assert written >= set(hundred.family.labels)
    assert [len(range(100)[part]) for part in sheets(100)] == [34, 34, 32]


def test_each_hospital_in_the_funnel_has_a_name_that_no_other_covers():
    [axes] = report.funnel(draw(lecture("surgical"), "lecture", 100)).axes
    assert sorted(text.get_text() for text in axes.texts) == list("ABCDEFGHIJKL")
    boxes = [text.get_window_extent() for text in axes.texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_long_names_that_differ_in_the_middle_stay_apart():
    labels = [f"The Royal Infirmary, {wing} wing, University Trust" for wing in ("East", "West")]
    east, west = short_names(labels, 24)
    assert ("East" in east, "West" in west) == (True, True)


def test_an_axis_is_marked_in_round_numbers_of_the_report_s_units(hundred):
    [axes] = report.caterpillar(hundred, per=365, title="Falls").axes
    ticks = {tick.get_text(): tick.get_position()[0] for tick in axes.get_xticklabels()}
    assert (axes.get_xlabel(), ticks["10"]) == ("falls per 365 days", pytest.approx(10 / 365))


@pytest.mark.parametrize(("better", "best", "worst"), [("high", 0, 1), ("low", 1, 0)])
def test_better_turns_the_ranks_and_the_words_round(hundred, better, best, worst):
    best, worst = f"Site number {best}", f"Site number {worst}"
    table = View(hundred, better=better).standings
    assert (table.index[0], table.index[-1]) == (best, worst)
    assert (table.place[best], table.place[worst]) == (1, 100)
    assert (table.place_lower <= table.place_upper).all()
    text = " ".join(report.findings(hundred, 0.02 if better == "low" else 0.002, better=better))
    assert "2 facilities are out of line" in text
    assert f"which is worse: “{worst}”" in text
    assert f"truly best is “{best}”" in text
    assert f"it for “{worst}”." in text


def test_a_failed_check_stands_beside_every_conclusion_on_the_page(hundred, tmp_path, no_pictures):
    page = report.write(hundred, tmp_path, reference="Site number 5", title="<Falls>")
    head, *sections = page.read_text("utf-8").split('<h2 id="')
    assert "<h1>&lt;Falls&gt;</h1>" in head
    warned = [text.partition('"')[0] for text in sections if "The model fails" in text]
    assert warned == ["findings", "reference", "estimates", "outliers", "table", "ranks"]


def test_a_name_is_not_put_beside_another_point():
    """Each name of a crowd is either nearest to its own point, or clear of them all."""
    points = np.random.default_rng(0).normal(0.5, [0.12, 0.07], (14, 2))
    picture, axes = figure(4.2)
    axes.set(xlim=(0, 1), ylim=(0, 1))
    name_points(axes, [f"Ward {k}" for k in range(14)], *points.T)
    for own, text in enumerate(axes.texts):
        corners = text.get_window_extent().get_points()
        gaps = abs(axes.transData.transform(points) - corners.mean(0)) - np.ptp(corners, 0) / 2
        distances = np.hypot(*gaps.clip(0).T) * 72 / picture.dpi
        assert distances.argmin() == own or distances.min() > 8


def test_a_ratio_is_of_events_unless_the_header_counts_them():
    ratios = Ratios.from_frame(RATES)
    for header, said in ("deaths", "deaths"), ("died", "events"), ("observed", "events"):
        assert units_of(ratios, {"events": header}, None).quantity.endswith(f"expected {said}")
