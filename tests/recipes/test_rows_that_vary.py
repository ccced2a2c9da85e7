"""Counts that vary between a group's rows by more than chance."""

import numpy as np
import pytest
from scipy import stats

from cookbook import pumps, report, surgical
from cookbook.gibbs.graphs.evaluation import interpret
from cookbook.grouped.multilevel import Design, variation
from tests.grouped.false_alarms import conclusions, yearly

RUN = {"random_seed": 1, "progressbar": False}


@pytest.mark.parametrize("recipe", [pumps, surgical])
def test_identical_sites_do_not_differ_and_their_intervals_cover(recipe):
    data = recipe.load(yearly(recipe, 0.4, np.random.default_rng(0)))
    fit = report.Fitted(recipe.fit(data, **RUN))
    covered, alarm, differ = conclusions(fit, 0.05)
    assert (covered >= 0.9, alarm, differ) == (True, False, False)
    assert np.median(fit.draws("sigma_row")) == pytest.approx(0.41, abs=0.09)
    assert not report.checks(fit).misfit.any()
    assert "vary from row to row by more than chance" in " ".join(report.findings(fit))
    # Next year's count has the year's own variation too: a negative binomial's sd is 21.
    assert report.predict(fit, 1000, group="0")["sd"].item() == pytest.approx(21, rel=0.2)


def test_the_lecture_s_model_adds_the_rows_up_and_fails_a_check(caplog):
    result = pumps.fit(yearly(pumps, 0.4, np.random.default_rng(0)), sampler="collapsed", **RUN)
    assert "intervals are too narrow" in caplog.text
    assert conclusions(result, 0.05)[0] < 0.7
    assert report.checks(result).misfit["variation between a group's rows"]


@pytest.mark.parametrize(
    ("recipe", "divisor"), [(pumps, 1), (pumps, 200), (surgical, 1), (surgical, 100)]
)
def test_the_test_has_its_level_for_large_and_small_counts(recipe, divisor):
    rng = np.random.default_rng(1)
    rows = recipe.load(yearly(recipe, 0.4, rng, sites=20, years=4))
    size = rows.iloc[:, 1] // divisor
    rows.iloc[:, 1], p_values = size, []
    for _ in range(100):
        events = rng.poisson(0.1 * size) if recipe is pumps else rng.binomial(size, 0.1)
        design = Design.of(rows.assign(events=events), recipe.RECIPE.family, merge=False)
        p_values.append(stats.chi2.sf(*variation.dispersion(design)))
    assert np.sum(np.array(p_values) < 0.05) <= stats.binom.ppf(0.999, 100, 0.05)
    assert 0.35 < np.median(p_values) < 0.65


def test_a_year_that_is_bad_for_every_site_is_added_up():
    rng = np.random.default_rng(2)
    table = yearly(pumps, 0, rng)
    table["failures"] = rng.poisson(table.hours * np.where(table.year == 2021, 0.15, 0.05))
    assert len(pumps.load(table)) == 30
    assert len(pumps.load(table.drop(columns="year"), separate_rows=True)) == 150


def test_counts_with_no_exposure_are_tested_too():
    table = yearly(pumps, 0.4, np.random.default_rng(2)).drop(columns="hours")[4:]
    data = pumps.load(table, exposure=1)
    assert (len(data), "alone" in data.attrs) == (146, False)


def test_many_rows_are_taken_in_batches_with_their_variance():
    data = pumps.load(yearly(pumps, 0.4, np.random.default_rng(3), sites=10, years=2000))
    design = Design.of(data, pumps.RECIPE.family)
    assert (len(design.size), design.outcome.sum()) == (5000, data.events.sum())
    mean = 0.05 * design.size
    z = (design.outcome - mean) / np.sqrt(mean + 0.4**2 * design.share * mean**2)
    assert z.var() == pytest.approx(1, abs=4 * np.sqrt(3 / 5000))


def test_rounding_makes_no_false_peak_where_the_rows_hardly_vary():
    model = surgical.model(yearly(surgical, 0.4, np.random.default_rng(0)))
    density = interpret(model.value_vars, model.logp([model["r"]]))
    point = model.initial_point()

    def at(shift, log_sigma):
        moved = {"effect": point["effect"] + shift, "sigma_row_log__": np.array(float(log_sigma))}
        return density(*(point | moved).values())

    assert at(0, -40) == pytest.approx(at(0, -15), rel=1e-6)
    assert max(at(shift, x) for shift in (-10, -60, 60) for x in (-15, -25, -40)) < 10 * at(0, -15)
