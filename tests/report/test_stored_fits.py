"""Fits that version 0.1.0 stored. That is format 1, which every later release must open.

Each NAME.nc in format_1/ is a report's posterior.nc, and NAME.csv is its groups.csv. Schools has
weak priors, surgical has custom constants and pumps has the lecture's. Never write them afresh.
"""

import subprocess
import sys
from pathlib import Path

import arviz as az
import pandas as pd
import pytest

STORED = Path(__file__).parent / "format_1"
NAMES = ["schools", "surgical", "pumps"]
REPORT = """
import sys
import arviz as az
from cookbook import report
from cookbook.report import page

page.render = lambda *_: b""  # The pictures are drawn, but turning them into SVG is slow.
for name in sys.argv[2:]:
    report.write(az.from_netcdf(f"{sys.argv[1]}/{name}.nc"), name)
"""


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """Written by a new process, which has imported no recipe."""
    folder = tmp_path_factory.mktemp("reports")
    subprocess.run([sys.executable, "-c", REPORT, STORED, *NAMES], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize("name", NAMES)
def test_the_estimates_ranks_and_flags_are_the_same(reports, name):
    found, stored = pd.read_csv(reports / name / "groups.csv"), pd.read_csv(STORED / f"{name}.csv")
    pd.testing.assert_frame_equal(found, stored, rtol=1e-6)


@pytest.mark.parametrize("name", NAMES)
def test_the_fit_opens_whole_and_is_saved_whole(reports, name):
    stored = az.from_netcdf(STORED / f"{name}.nc")
    assert set(stored.children) == {"posterior", "sample_stats", "observed_data", "constant_data"}
    assert az.from_netcdf(reports / name / "posterior.nc").identical(stored)


@pytest.mark.parametrize(
    ("name", "title", "priors"),
    [
        ("schools", "Mean score, by school", 'priors="weak"'),
        ("surgical", "Deaths as a percentage of operations, by hospital", "a=1.0, b=0.02)"),
        ("pumps", "Failures per unit of time, by pump", 'priors="lecture"'),
    ],
)
def test_the_page_knows_the_columns_and_the_priors(reports, name, title, priors):
    page = (reports / name / "report.html").read_text("utf-8").replace("&#34;", '"')
    assert f"<h1>{title}</h1>" in page
    assert priors in page
