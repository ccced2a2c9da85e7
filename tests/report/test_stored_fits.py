"""Fits that were stored in each format, which every later release must open.

Each NAME.nc is a report's posterior.nc, and NAME.csv is its groups.csv. Never write them afresh.

format_1/ is from version 0.1.0. Schools has weak priors, surgical has custom constants and pumps
has the lecture's. format_2/ has short runs on simulated data, one for each kind of fit.
"""

import subprocess
import sys
from pathlib import Path

import arviz as az
import pandas as pd
import pytest

from cookbook import report
from cookbook.errors import InputError

STORED = Path(__file__).parent / "format_1"
NAMES = ["schools", "surgical", "pumps"]
SECOND = STORED.with_name("format_2")
KINDS = ["skewed", "estimates", "expected", "adjusted_schools", "adjusted_surgical", "varied_pumps"]
REPORT = """
import sys
import arviz as az
from cookbook import report

for name in sys.argv[2:]:
    report.write(az.from_netcdf(f"{sys.argv[1]}/{name}.nc"), name, keep_rows=name != "pumps")
"""


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """Written by a new process, which has imported no recipe."""
    folder = tmp_path_factory.mktemp("reports")
    subprocess.run([sys.executable, "-c", REPORT, STORED, *NAMES], cwd=folder, check=True)
    return folder


def assert_same_table(found, stored):
    found, stored = pd.read_csv(found), pd.read_csv(stored)
    pd.testing.assert_frame_equal(found[list(stored)], stored, rtol=1e-6)


@pytest.mark.parametrize("name", NAMES)
def test_the_estimates_ranks_and_flags_are_the_same(reports, name):
    assert_same_table(reports / name / "groups.csv", STORED / f"{name}.csv")


@pytest.mark.parametrize("name", NAMES)
def test_the_fit_opens_whole_and_is_saved_whole(reports, name):
    stored, saved = map(az.from_netcdf, [STORED / f"{name}.nc", reports / name / "posterior.nc"])
    assert set(stored.children) == {"posterior", "sample_stats", "observed_data", "constant_data"}
    assert saved.attrs == stored.attrs | {"format": 2}
    for group in stored.children:
        assert saved[group].identical(stored[group])


def test_format_1_loses_its_rows_unless_they_are_asked_for(tmp_path, no_pictures):
    stored = az.from_netcdf(STORED / "schools.nc")
    report.write(stored, tmp_path)
    assert_same_table(tmp_path / "groups.csv", STORED / "schools.csv")
    saved = az.from_netcdf(tmp_path / "posterior.nc")
    assert not any("row" in node.dims for node in saved.subtree)
    pd.testing.assert_frame_equal(report.checks(saved), report.checks(stored))
    assert "format" not in stored.attrs


@pytest.mark.parametrize("kind", KINDS)
def test_format_2_gives_its_report_again(kind, tmp_path, no_pictures):
    stored = az.from_netcdf(SECOND / f"{kind}.nc")
    report.write(stored, tmp_path)
    assert_same_table(tmp_path / "groups.csv", SECOND / f"{kind}.csv")
    assert az.from_netcdf(tmp_path / "posterior.nc").identical(stored)


def test_a_later_format_is_refused():
    stored = az.from_netcdf(SECOND / "estimates.nc")
    stored.attrs["format"] = 3
    with pytest.raises(InputError, match="has format 3; open it with a newer"):
        report.groups(stored)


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
