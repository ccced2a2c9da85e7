"""A fourth kind of data, defined in this file alone, gets every comparison, the report and the
command. It has no quadrature, so all its answers come from draws.

    value | rate ~ Exponential(rate[group])
    rate         ~ Gamma(shape alpha, rate mu (alpha - 1)), so that the mean wait averages mu
"""

import json
from dataclasses import dataclass
from typing import ClassVar

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import special, stats

import cookbook as cb
from cookbook import report, schools
from cookbook.cli.grouped import main
from cookbook.errors import InputError
from cookbook.grouped.family import Baselines, Family, Words
from cookbook.grouped.priors import Constants
from cookbook.grouped.recipe import Recipe
from cookbook.grouped.support import POSITIVE
from tests.mcse import assert_agrees


class Waits(Family):
    """A group's effect is its mean wait, 1 / rate, which is InverseGamma(a, b)."""

    name = "exponential"
    hyper: ClassVar = {"mu": POSITIVE, "alpha": POSITIVE}
    effect, support, outcome_support = "wait", POSITIVE, POSITIVE
    words = Words(
        formulas=("value ~ Exponential(mean = wait[group])", "wait[group] ~ InverseGamma"),
        meanings={"mu": "population mean", "alpha": "how alike the groups are"},
        an_effect="a positive time",
        case_mix="divide each wait by the one expected",
    )

    @classmethod
    def from_frame(cls, data):
        values = data.groupby("group")["value"]
        return cls(data.group.cat.categories, values.size().to_numpy(float), values.mean().values)

    @staticmethod
    def population(values):
        return {"a": values["alpha"], "b": values["mu"] * (values["alpha"] - 1)}

    @staticmethod
    def distribution(params):
        return stats.invgamma(params["a"], scale=params["b"])

    def update(self, params):
        return {"a": params["a"] + self.size, "b": params["b"] + self.size * self.observed}

    def log_marginal(self, params):
        def log_constant(a, b):
            return special.gammaln(a) - a * np.log(b)

        return log_constant(**self.update(params)) - log_constant(**params)

    @staticmethod
    def predictive_cdf(params, size, outcome):
        return stats.betaprime.cdf(size * outcome / params["b"], size, params["a"])

    @staticmethod
    def sampling_variance(params, size):
        return params["b"] ** 2 / (params["a"] - 1) / (params["a"] - 2) / size

    def simulate(self, params, effects, rng):
        return rng.gamma(self.size, effects / self.size)

    def baselines(self):
        own = self.update({"a": 0, "b": 0})
        pooled = {name: values.sum() for name, values in own.items()}
        others = {name: pooled[name] - own[name] for name in own}
        return Baselines(*map(self.distribution, (own, pooled)), self.log_marginal(others))


@dataclass(frozen=True)
class Priors(Constants):
    typical: float = 10.0


def build(data, priors):
    with pm.Model(coords={"group": data.group.cat.categories}) as model:
        clinic = pm.Data("clinic", data.group.cat.codes.to_numpy("int32"), dims="row")
        waited = pm.Data("waited", data.value.to_numpy(), dims="row")
        (typical,) = priors.as_data() if priors else [waited.mean()]
        mu = pm.LogNormal("mu", pt.log(typical), 1)
        alpha = pm.Uniform("alpha", 2.5, 100)  # above 2, so that waits have a variance
        rate = pm.Gamma("rate", alpha, mu * (alpha - 1), dims="group")
        pm.Deterministic("wait", 1 / rate, dims="group")
        pm.Exponential("y", rate[clinic], observed=waited, dims="row")
    return model


def rate_step(model):
    alpha, mu, clinic = model["alpha"], model["mu"], model["clinic"]
    zeros = pt.zeros(model.dim_lengths["group"])
    n, total = zeros[clinic].inc(1), zeros[clinic].inc(model["waited"])
    conditional = pm.Gamma.dist(alpha + n, mu * (alpha - 1) + total)
    return cb.Conjugate(model["rate"], conditional, model=model)


RECIPE = Recipe("waits", schools.ROLES, Waits, Priors, build, rate_step, cb.derive, 2000)


@pytest.fixture(scope="module")
def data():
    """Fourteen ordinary clinics, and one that is a hundred times as slow."""
    rng = np.random.default_rng(0)
    clinic = np.arange(15).repeat(rng.integers(10, 40, 15))
    wait = np.r_[1 / rng.gamma(20, 1 / 190, 14), 1000]
    return pd.DataFrame({"clinic": clinic, "minutes": rng.exponential(wait[clinic])})


@pytest.fixture(scope="module")
def fit(data):
    tidy = RECIPE.load(data, group="clinic", value="minutes")
    return report.Fitted(RECIPE.fit(tidy, random_seed=1, progressbar=False))


def test_the_groups_are_estimated_ranked_and_flagged(fit):
    assert list(report.outliers(fit).flag) == ["no"] * 14 + ["high"]
    assert report.groups(fit, 100).p_above_threshold.round(2).tolist() == [0] * 14 + [1]
    assert report.rank_probabilities(fit).loc["14", 15] == 1
    assert report.compare(fit, "14", "0").lower["ratio"] > 10
    assert report.checks(fit).observed["highest group"] > 3
    pooling = report.pooling(fit)
    assert pooling.complete_median["14"] < pooling.partial_median["14"] < pooling.none_median["14"]
    assert pooling.partial_score.sum() > pooling.complete_score.sum() + 2
    priors = report.sensitivity(fit)
    assert priors.lecture_median["mu"] < priors.weak_median["mu"]


def test_predictions_match_simulation_from_the_model(fit):
    rng, (mu, alpha) = np.random.default_rng(1), (fit.draws(name) for name in Waits.hyper)
    wait = 1 / rng.gamma(alpha, 1 / (mu * (alpha - 1)))
    levels = {"lower": 0.025, "median": 0.5, "upper": 0.975}

    def mean_of_five(wait):
        return rng.exponential(wait, (len(wait), 5)).mean(1)

    funnel = report.funnel_limits(fit, [5]).rename(columns=lambda name: name.removesuffix("_95"))
    for draws, table in [
        (wait, report.new_group(fit)),
        (mean_of_five(wait), report.predict(fit, 5)),
        (mean_of_five(fit.effects[:, :1]), report.predict(fit, 5, group="0")),
        (mean_of_five(wait), funnel),
    ]:
        quantiles = {p: table[name].item() for name, p in levels.items() if name in table}
        assert_agrees(draws.reshape(4, -1), quantiles=quantiles)


def test_the_command_writes_a_report_that_can_be_reopened(data, fit, tmp_path, capsys):
    data.to_csv(tmp_path / "waits.csv", index=False)
    words = [str(tmp_path / "waits.csv"), "--group", "clinic", "--value", "minutes", "--seed", "1"]
    assert main(RECIPE, [*words, "--out", str(tmp_path)]) == 0
    screen, page = capsys.readouterr().out, (tmp_path / "report.html").read_text("utf-8")
    assert "Unusually high: clinic 14." in screen
    assert "Mean minutes, by clinic" in page
    assert "Unusually high: clinic 14." in page
    assert "exact" not in screen + page.partition("</style>")[2].lower()
    saved = az.from_netcdf(tmp_path / "posterior.nc")
    pd.testing.assert_frame_equal(report.groups(saved), report.groups(fit))
    assert json.loads(saved.attrs["names"]) == {"group": "clinic", "value": "minutes"}


@pytest.mark.parametrize("plot", ["marginals", "trace_plot", "rank_plot"])
def test_a_single_hyperparameter_is_plotted(fit, plot, monkeypatch):
    monkeypatch.setattr(Waits, "hyper", {"mu": POSITIVE})
    [axes] = getattr(report, plot)(fit).axes
    assert "log10 mu" in (axes.get_xlabel(), axes.get_ylabel(), axes.get_title("left"))


def test_what_is_missing_is_named(data, fit):
    with pytest.raises(InputError, match="waits has no exact answer"):
        RECIPE.exact(data, group="clinic", value="minutes")
    stray = fit.result.copy()
    stray.attrs = fit.attrs | {"recipe": "os"}
    with pytest.raises(InputError, match="the recipe 'os' made this fit; import the module"):
        report.groups(stray)
