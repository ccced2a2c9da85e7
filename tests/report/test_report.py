"""The pictures, the sentences and the three files, from a real fit with awkward labels."""

import base64
import re
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import arviz as az
import numpy as np
import pandas as pd
import pytest

from cookbook import pumps, report, schools, surgical
from cookbook.grouped.stored import as_dataset
from cookbook.report.files import as_text
from cookbook.report.style import render
from tests.grouped.cases import HARD, family_of, normal, poisson
from tests.grouped.fits import draw

LABELS = [
    "<script>x</script>",
    "=SUM(A1)",
    r"$\bad{$",
    "007",
    "NA",
    "Zürich & 北京",
    "a\x1bb",
    "Ward " * 30 + "9",
]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def svg_text(content):
    return [node.text for node in ElementTree.fromstring(content).iter() if node.tag[-4:] == "text"]


@pytest.fixture(scope="module")
def fit():
    data = pd.DataFrame(
        {"ward": LABELS, "<i>cases": 400, "$lost$": [38, 44, 41, 36, 45, 40, 39, 240]}
    )
    data = surgical.load(data, group="ward", trials="<i>cases", events="$lost$")
    return report.Fitted(surgical.fit(data, draws=500, random_seed=7, progressbar=False))


@pytest.fixture(scope="module")
def path(fit, tmp_path_factory):
    return report.write(fit, tmp_path_factory.mktemp("out") / "new", 0.2, "run <this> again \udcff")


def test_the_page_leads_with_findings_and_ends_with_how_to_reproduce_it(path):
    text = Page(path).text
    order = [
        "One ward is out of line",
        "One ward is clearly above the threshold of 20%",
        "not adjusted for case mix",
        "The wards in figures",
        "Appendix: for the statistician",
        "InverseGamma",
        "The chains have converged",
        r"run <this> again \udcff",
        "pymc 6",
    ]
    assert sorted(order, key=text.index) == order


def test_no_symbol_or_jargon_comes_before_the_appendix(path):
    main, _, appendix = Page(path).text.partition("Findings")[2].partition("Appendix: for")
    jargon = r"\b(?:mu|phi|theta|Beta|priors?|posterior|pooling|sampler|R-hat|p)\b"
    assert re.findall(jargon, main) == []
    assert len(set(re.findall(jargon, appendix))) >= 9


def test_the_page_fetches_nothing_and_labels_stay_text(path):
    page = Page(path)
    assert not page.tags & {"script", "i", "link"}
    assert all(link.startswith(("#", "data:image/svg+xml;base64,")) for link in page.links)
    assert not re.search(r"url\(|@import", page.text)
    assert all(label.replace("\x1b", r"\x1b") in page.text for label in LABELS)
    pictures = [base64.b64decode(link.split(",")[1]) for link in page.links if link[0] != "#"]
    caterpillar, *others = map(svg_text, pictures)
    assert len(others) == 6
    assert {*LABELS[:6], "percentage of <i>cases marked “$lost$”", "out of line", "20%"} <= set(
        caterpillar
    )


def test_the_table_holds_every_group_and_no_formula(fit, path):
    table = pd.read_csv(path.with_name("groups.csv"), dtype={"group": str}, keep_default_na=False)
    assert list(table.group) == [LABELS[0], "'=SUM(A1)", *LABELS[2:6], r"a\x1bb", LABELS[7]]
    assert '\n"007",400,' in path.with_name("groups.csv").read_text("utf-8")  # as "A;=1" must be
    assert list(table.flag) == ["no"] * 7 + ["high"]
    np.testing.assert_allclose(table["median"], np.median(fit.effects, axis=0))


def test_only_formulas_are_marked_as_text():
    formulas, others = ["=1", "+A1", "-2+3", "@x", " =1", "\t1"], ["-1", "+44", "a=b"]
    assert list(map(as_text, formulas + others)) == [f"'{text}" for text in formulas] + others


def test_a_cell_keeps_its_line_breaks_and_nothing_that_a_terminal_obeys():
    assert as_text("North\nwing\t\x1b[2J\r\u202e") == "North\nwing\t\\x1b[2J\\r\\u202e"


def test_the_reopened_draws_give_the_same_answers(fit, path):
    reopened = report.Fitted(az.from_netcdf(path.with_name("posterior.nc")))
    pd.testing.assert_frame_equal(report.groups(reopened), report.groups(fit))
    pd.testing.assert_frame_equal(report.new_group(reopened), report.new_group(fit))


@pytest.mark.parametrize(("recipe", "case"), [(schools, "two schools"), (pumps, "no exposure")])
def test_the_data_come_back_out_of_a_real_fit(recipe, case):
    data = recipe.load(HARD[case])
    result = recipe.fit(data, draws=50, random_seed=1, progressbar=False)
    family = report.Fitted(result).family
    for found in family, family.from_frame(family.to_frame()):
        assert as_dataset(found).round(12).equals(as_dataset(family_of(data)).round(12))


def test_a_short_single_chain_is_reported_as_unreliable(tmp_path):
    result = draw(HARD["identical schools"], draws=30).isel(chain=[0])
    text = Page(report.write(result, tmp_path)).text
    assert text.index("Do not rely on this report") < text.index("No group is out of line")
    assert "There is little sign that the groups really differ" in text
    assert 'schools.fit(data, priors="weak"' in text


def test_groups_of_one_observation_have_a_report(tmp_path):
    fit = report.Fitted(draw(normal([1], [2], [4])))
    assert report.pooling(fit)["none_median"].isna().all()
    assert "on all 3 features checked" in Page(report.write(fit, tmp_path)).text


def test_chains_that_agree_on_a_wrong_answer_are_reported_too(tmp_path, no_pictures):
    result = draw(HARD["yields near 1500"])
    result["posterior"]["sigma2"].values[:] *= 2
    text = Page(report.write(result, tmp_path)).text
    assert "have not converged: the draws of sigma2 miss its exact" in text
    assert text.index("Appendix: for") < text.index("The lecture's priors would give other answers")
    assert report.findings(result)[0].startswith("Do not rely on this report")


def test_priors_that_change_the_estimates_are_a_finding():
    text = " ".join(report.findings(draw(HARD["yields near 1500"], "lecture")))
    assert "The choice of priors matters" in text


def test_many_groups_keep_the_pictures_small_and_the_outlier_named():
    rng = np.random.default_rng(6)
    exposure = rng.uniform(5, 50, 2500)
    events = rng.poisson(exposure * np.r_[rng.gamma(20, 0.05, 2499), 6])
    fit = report.Fitted(draw(poisson(exposure, events), draws=100))
    for plot in report.caterpillar, report.funnel, report.shrinkage, report.rank_distributions:
        content = render(plot(fit), "svg")
        assert len(content) < 300_000
        assert len(svg_text(content)) < 40
        assert ("g2499" in svg_text(content)) == (plot is not report.rank_distributions)


def test_the_exact_curves_lie_on_the_histograms(fit):
    for axes in report.marginals(fit).axes:
        heights, edges, _ = axes.patches[0].get_data()
        x, density = axes.lines[0].get_data()
        exact = np.interp(edges[1:], x, np.cumsum(density) * (x[1] - x[0]))
        assert abs(np.cumsum(heights * np.diff(edges)) - exact).max() < 2 / 1000**0.5


def test_checking_a_folder_does_not_import_matplotlib(tmp_path):
    code = "import sys; from cookbook import report; report.check_folder('.'); "
    code += "sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 0
