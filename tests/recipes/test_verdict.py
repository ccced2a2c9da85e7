"""A recipe's `fit` stores and logs the verdict that its command gives."""

import json

import pytest

from cookbook import pins, pumps, regression, schools
from cookbook.cli import grouped, proportion
from cookbook.errors import InputError
from cookbook.foundations import discrete
from cookbook.grouped.quadrature import Quadrature
from tests.grouped.cases import scores

QUIET = {"random_seed": 1, "progressbar": False}
UNDER_PYMC = {"chains": 2, "cores": 1, "tune": 50}


def warnings(caplog):
    return [record.getMessage() for record in caplog.records if record.name == "cookbook"]


@pytest.mark.parametrize("recipe", [pumps, pins, regression])
def test_a_default_fit_has_converged_and_logs_nothing(recipe, caplog):
    attrs = recipe.fit(**QUIET).attrs
    assert (attrs["converged"], attrs["problems"], warnings(caplog)) == (1, "", [])


@pytest.mark.parametrize(
    ("recipe", "options"),
    [
        (pumps, {}),
        (pumps, {"driver": "pymc", **UNDER_PYMC}),
        (pumps, {"sampler": "nuts", **UNDER_PYMC}),
        (pumps, {"var_names": ["alpha"]}),
        (pins, {}),
        (regression, {}),
    ],
)
def test_a_short_fit_says_once_that_it_has_not(recipe, options, caplog):
    attrs = recipe.fit(draws=20, **QUIET, **options).attrs
    [warning] = warnings(caplog)
    assert not attrs["converged"]
    assert "ESS is too low" in attrs["problems"]
    assert "; ".join(attrs["problems"].splitlines()) in warning


@pytest.mark.parametrize("recipe", [pumps, pins])
def test_the_verdict_can_be_skipped(recipe, caplog):
    attrs = recipe.fit(draws=20, compute_convergence_checks=False, **QUIET).attrs
    assert (attrs["problems"], warnings(caplog)) == ("convergence was not checked", [])


def test_a_command_gives_the_same_verdict_in_one_message(caplog, capsys):
    words = ["--draws", "20", "--seed", "1", "--json"]
    for recipe, command in [
        (pumps, lambda: grouped.main(pumps.RECIPE, words)),
        (pins, lambda: proportion.main(pins.fit, (6, 10), {}, words)),
    ]:
        problems = recipe.fit(draws=20, **QUIET).attrs["problems"].splitlines()
        caplog.clear()
        assert command() == 3
        out, err = capsys.readouterr()
        assert (json.loads(out)["problems"], err.count("\n"), warnings(caplog)) == (problems, 1, [])


def test_a_chain_in_one_of_two_modes_misses_the_exact_answer(caplog):
    data, options = scores([4] * 22, 1500, 40, 10), {"chains": 1, "draws": 8000}
    attrs = schools.fit(data, priors="lecture", sampler="lecture", **options, **QUIET).attrs
    assert not attrs["converged"]
    assert "miss its exact" in attrs["problems"]
    assert "miss its exact" in warnings(caplog)[0]


def test_a_line_is_held_to_its_quadrature(caplog):
    wrong = regression.exact()
    wrong.loc["sigma"] *= 1.2
    attrs = regression.fit(known=wrong, **QUIET).attrs
    assert attrs["problems"].startswith("the draws of sigma miss its exact")
    assert len(warnings(caplog)) == 1


def test_a_constant_chain_passes_only_where_the_posterior_is_a_point(monkeypatch):
    options = {"prior": discrete([0.01, 0.6]), "draws": 500, **QUIET}
    assert pins.fit(60, 100, **options).attrs["converged"]
    monkeypatch.setattr(pins, "exact", lambda *_, **__: discrete([0.5, 0.6]).table())
    assert "miss its exact" in pins.fit(60, 100, **options).attrs["problems"]


def test_a_posterior_that_defeats_the_quadrature_is_still_sampled(monkeypatch):
    def refuse(_):
        raise InputError("too rough")

    monkeypatch.setattr(Quadrature, "hyperparameters", property(refuse))
    assert pumps.fit(**QUIET).attrs["converged"]
