"""From a multilevel fit to plain data that say as much about each group.

A group's equivalent data are those that it would have had with the whole file's case mix. Their
size is such that chance alone makes them as uncertain as the model finds the group's own estimate,
with the extra variation between its rows and the doubt about the slopes. Flags, the funnel and
predictions then need no second form.
"""

import numpy as np
import pandas as pd
from xarray import DataTree, Variable

from cookbook.grouped.arrays import stacked
from cookbook.grouped.family import Check, Family
from cookbook.grouped.multilevel.curves import curves
from cookbook.grouped.multilevel.design import Design
from cookbook.grouped.multilevel.standardising import Mix
from cookbook.grouped.support import POSITIVE, Support


def reduce(result: DataTree, design: Design, data: pd.DataFrame) -> tuple[Family, list[Check]]:
    """The equivalent data and the checks of the rows. Counts also get their standardised rates."""
    posterior, family = result["posterior"], design.family
    draws = posterior.sizes["chain"] * posterior.sizes["draw"]
    slopes = np.empty((draws, 0))
    if len(design.terms):  # in the predictor's units, which for normal data are the values'
        slopes = stacked(result, "coefficient") * design.terms["scale"].to_numpy()
    centred, mix = slopes - slopes.mean(0), design.between.mix
    doubt = ((mix @ (centred.T @ centred / draws)) * mix).sum(1)
    risk = design.x @ slopes.mean(0)
    if family.outcome_support.step:
        _standardise(result, design, slopes)
        return _counts(result, design, risk, doubt, Mix(design, slopes.mean(0, keepdims=True)))
    residuals = data.assign(value=design.outcome - risk)
    groups = family.from_frame(residuals)
    checks, within = groups.row_checks(residuals), 1.0
    if "sigma2" in posterior:
        within = float(posterior["sigma2"].mean())
    if "sd" not in data and "se" not in data:
        errors = residuals["value"].to_numpy() - groups.observed[design.group]
        checks += curves(design, errors / within, design.size / within)
    return groups.resized(1 / (1 / groups.size + doubt / within)), checks


def reported(family: type[Family], result: DataTree) -> dict[str, Support]:
    """A fit's scalar parameters, from the population's mean on.

    In a multilevel model of counts the groups' effects are normal, and not Beta or Gamma.
    """
    if not (result.attrs.get("multilevel") and family.outcome_support.step):
        return family.hyper
    names = {"mu": family.support, "spread": POSITIVE, "sigma_row": POSITIVE}
    return {name: support for name, support in names.items() if name in result["posterior"]}


def judged(family: type[Family], result: DataTree) -> list[str]:
    """The variables on whose draws the verdict rests.

    For a multilevel fit they are the sampled ones, by which the length of its run was decided.
    """
    posterior, main = result["posterior"], [*reported(family, result), family.effect]
    if not (result.attrs.get("multilevel") and "effect" in posterior):
        return main
    derived = ["mu", family.effect] * family.outcome_support.step
    return [str(name) for name in posterior.data_vars if name not in derived]


def _standardise(result: DataTree, design: Design, slopes: np.ndarray) -> None:
    mix, effects = Mix(design, slopes), result["posterior"].to_dataset()["effect"]
    mean = mix.population_mean(stacked(result, "intercept"), stacked(result, "spread"))
    rates = mix.rates(stacked(result, "effect")).reshape(effects.shape)
    result["posterior"][design.family.effect] = Variable(effects.dims, rates)
    result["posterior"]["mu"] = Variable(effects.dims[:2], mean.reshape(effects.shape[:2]))


def _counts(
    result: DataTree, design: Design, risk: np.ndarray, doubt: np.ndarray, mix: Mix
) -> tuple[Family, list[Check]]:
    family, size, group = design.family, design.size, design.group
    effect = stacked(result, "effect").mean(0)
    rate = family.support.inverse_link(effect[group] + risk)
    extra = np.mean(stacked(result, "sigma_row") ** 2) * design.share if design.varied else 0
    weight = 1 / family.dispersion(rate, size, extra)
    information = design.total(weight * size * family.variance(rate))

    # The group's own effect makes its expected events equal its events.
    overall = design.total(design.outcome) / np.maximum(design.total(size), 1e-300)
    inside, own = family.variance(overall) > 0, effect.copy()
    for _ in range(100):
        fitted = family.support.inverse_link(own[group] + risk)
        residual, slope = design.outcome - size * fitted, size * family.variance(fitted)
        step = design.total(weight * residual) / (design.total(weight * slope) + 1e-300) * inside
        own += np.clip(step, -1, 1)
        if abs(step).max() < 1e-9:
            break
    raw = np.where(inside, mix.average(own[None])[0], overall)
    checks = curves(design, weight * residual * inside[group], weight * slope * inside[group])

    # The standardised rate has variance slope^2 (1 / information + doubt), by the delta method.
    standard, slope = (mix.average(effect[None], of)[0] for of in (np.positive, family.variance))
    equal = family.variance(standard) / slope**2 * information / (1 + information * doubt)
    return family(design.labels, equal, raw * equal), checks
